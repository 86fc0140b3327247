package audit

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"
	"time"
)

// writeLog numbers records, each given as the inside of a JSON object.
func writeLog(t *testing.T, records []string) Log {
	t.Helper()
	var lines strings.Builder
	for i, fields := range records {
		fmt.Fprintf(&lines, `{"seq":%d,%s}`+"\n", i+1, fields)
	}
	log := Log{Dir: t.TempDir()}
	if err := os.WriteFile(log.getSegmentPath(1), []byte(lines.String()), 0o600); err != nil {
		t.Fatal(err)
	}
	return log
}

func listSeqs(x *Exchange) []int64 {
	seqs := []int64{x.First.Seq}
	for _, entry := range x.Later {
		seqs = append(seqs, entry.Seq)
	}
	return seqs
}

func TestJoinerGroupsRecords(t *testing.T) {
	const (
		asked      = `"event":"request","action":"ask"`
		accepted   = `"event":"request","action":"accept"`
		result     = `"event":"result","request":`
		ambiguous  = `"event":"result","doubtful":true,"candidates":`
		errorEvent = `"event":"error","request":`
	)
	for name, c := range map[string]struct {
		records  []string
		expected string
	}{
		"out of order":                    {[]string{asked, asked, result + "2", result + "1"}, "[[1 4] [2 3]]"},
		"doubtful":                        {[]string{asked, asked, ambiguous + "[1,2]", ambiguous + "[1,2]"}, "[[1 3 4] [2 3 4]]"},
		"no candidate is there":           {[]string{asked, ambiguous + "[0,7]"}, "[[1] [2]]"},
		"a second result":                 {[]string{asked, result + "1", result + "1"}, "[[1 2] [3]]"},
		"never asked":                     {[]string{accepted, result + "1"}, "[[1] [2]]"},
		"an error on a result":            {[]string{asked, accepted, result + "1", errorEvent + "3"}, "[[1 3 4] [2]]"},
		"an error on an ambiguous result": {[]string{asked, asked, ambiguous + "[1,2]", errorEvent + "3"}, "[[1 3] [2 3] [4]]"},
	} {
		t.Run(name, func(t *testing.T) {
			log := writeLog(t, c.records)
			exchanges := joinAll(t, log)
			if actual := fmt.Sprint(exchanges); actual != c.expected {
				t.Errorf("got %s, expected %s", actual, c.expected)
			}
			for i := range c.records {
				checkLookup(t, log, int64(i+1), exchanges)
			}
		})
	}
}

func joinAll(t *testing.T, log Log) (exchanges [][]int64) {
	t.Helper()
	joiner := NewJoiner(func(x *Exchange) error {
		exchanges = append(exchanges, listSeqs(x))
		return nil
	})
	for entry, err := range mergeLogs([]Log{log}, []Position{{}}, time.Time{}) {
		if err == nil {
			err = joiner.Add(entry)
		}
		if err != nil {
			t.Fatal(err)
		}
	}
	if err := joiner.Flush(); err != nil {
		t.Fatal(err)
	}
	return exchanges
}

// checkLookup requires that looking up one record finds what reading the whole log did.
func checkLookup(t *testing.T, log Log, seq int64, exchanges [][]int64) {
	t.Helper()
	expected := slices.DeleteFunc(slices.Clone(exchanges), func(records []int64) bool { return !slices.Contains(records, seq) })
	actual, err := log.FindExchanges(seq)
	if err != nil || !slices.EqualFunc(actual, expected, func(x *Exchange, records []int64) bool { return slices.Equal(listSeqs(x), records) }) {
		t.Errorf("record %d: got %d exchanges and %v, expected %v", seq, len(actual), err, expected)
	}
}

func TestFindPrevAtAnyKeyPosition(t *testing.T) {
	hash := strings.Repeat("a", len(genesisHash))
	for _, text := range []string{
		`{"seq":1,"prev":"` + hash + `"}`,
		`{"prev":"` + hash + `","seq":1}`,
		`{"prev":"` + hash + `","tool":{"name":"x","prev":"` + genesisHash + `"}}`,
	} {
		if actual := (Line{Text: text}).findPrev(); actual != hash {
			t.Errorf("got %q from %s", actual, text)
		}
	}
}
