package fuzz

import (
	"bytes"
	"encoding/csv"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"elicit-hook/internal/audit"
	"elicit-hook/internal/audit/query"
	"elicit-hook/internal/digest"
	"elicit-hook/internal/mcp"
)

// FuzzLog damages a real log whose head is one record behind, as after a crash. It cuts bytes from
// the end, adds a tail and then padding, which crosses the readers' buffers, and may replace the head.
func FuzzLog(f *testing.F) {
	const externalRecord = `{"v":1,"seq":4,"time":"2027-03-01T12:00:00.000Z","event":"request","server":"=1+1","action":"ask",` +
		`"message":"\u001b[2J漢\u202e","tool":{"name":"t","input":{"a":{"fingerprint":"ab"}}},"form":[{"name":"a","options":["x"]}]}` + "\n"
	f.Add(uint16(0), "", uint16(0), "")
	f.Add(uint16(1), "", uint16(0), "")
	f.Add(uint16(40), "\x00\x00", uint16(5000), "")
	f.Add(uint16(0), `{"v":1,"seq":4,`+"\n\n", uint16(0), "")
	f.Add(uint16(400), externalRecord, uint16(0), "lost")
	f.Add(uint16(0), externalRecord+`{"seq":5,"event":"result","request":4,"action":"accept","content":{"a":"\t"}}`, uint16(0), "")
	f.Add(uint16(0), `{"seq":9,"event":"prune","pruned":{"through":2},"recovered":{"head_lost":true}}`+"\n", uint16(0), "")
	f.Add(uint16(0), "", uint16(0), "2 "+strings.Repeat("0", 64)+" 1 10 0")

	validLog := audit.NewLog(createScratchDir(f))
	appendRecord(f, validLog)
	appendRecord(f, validLog)
	validHead, err := os.ReadFile(validLog.HeadPath)
	requireNoError(f, err)
	appendRecord(f, validLog)
	segments, err := validLog.ListSegments()
	requireNoError(f, err)
	records, err := os.ReadFile(segments[0])
	requireNoError(f, err)

	f.Fuzz(func(t *testing.T, truncatedBytes uint16, tail string, padding uint16, head string) {
		data := string(records[:max(0, len(records)-int(truncatedBytes))]) + tail + strings.Repeat("x", int(padding))
		if len(data) > audit.MaxLineBytes {
			return
		}
		log, keepsHead := validLog, head == ""
		if keepsHead {
			head = string(validHead)
		}
		requireNoError(t, os.RemoveAll(log.Dir))
		requireNoError(t, os.Mkdir(log.Dir, 0o700))
		requireNoError(t, os.WriteFile(segments[0], []byte(data), 0o600))
		requireNoError(t, os.WriteFile(log.HeadPath, []byte(head), 0o600))

		checkReaders(t, log, data)
		checkViews(t, log)
		before := verifyLog(t, log)
		checkAppend(t, log)
		after := verifyLog(t, log)
		if keepsHead && (before.Tampering == "") != (after.Tampering == "") {
			t.Fatalf("appending changed the verify result from %q to %q", before.Tampering, after.Tampering)
		}
	})
}

// createScratchDir prefers a directory in memory, where syncing is free.
func createScratchDir(tb testing.TB) string {
	dir, err := os.MkdirTemp("/dev/shm", "elicit-hook-fuzz-")
	if err != nil {
		return tb.TempDir()
	}
	tb.Cleanup(func() { os.RemoveAll(dir) })
	return dir
}

func appendRecord(tb testing.TB, log audit.Log) string {
	w, err := log.OpenWriter(func() time.Time { return now })
	requireNoError(tb, err)
	defer w.Close()
	line, err := w.Append(&audit.Record{Event: audit.EventRequest, Server: "desk", Action: mcp.Accept})
	requireNoError(tb, err)
	return line
}

func readForward(t *testing.T, log audit.Log) (lines []audit.Line) {
	cursor, err := log.OpenCursor(audit.Position{}, time.Time{})
	requireNoError(t, err)
	for line, hasNext := cursor.Next(); hasNext; line, hasNext = cursor.Next() {
		lines = append(lines, line)
	}
	requireNoError(t, cursor.Err())
	return lines
}

func checkReaders(t *testing.T, log audit.Log, data string) {
	forward := readForward(t, log)
	if !slices.EqualFunc(forward, slices.Collect(strings.Lines(data)), func(actual audit.Line, expected string) bool {
		body, isTerminated := strings.CutSuffix(expected, "\n")
		return actual.Text == body && actual.IsTerminated == isTerminated && data[actual.Offset:actual.End] == expected
	}) {
		t.Fatalf("the lines are not those of the file: %+v", forward)
	}
	var backward []audit.Line
	for line, err := range log.ReadBackward() {
		requireNoError(t, err)
		backward = append(backward, line)
	}
	slices.Reverse(backward)
	if !slices.Equal(forward, backward) {
		t.Fatalf("the readers disagree:\nforward  %+v\nbackward %+v", forward, backward)
	}
}

func checkViews(t *testing.T, log audit.Log) {
	var wide, narrow, csvOutput, escaped, detail bytes.Buffer
	search := &query.Search{Logs: []audit.Log{log}, Warn: func(string) {}}
	for _, sink := range []query.Sink{
		(&query.Table{}).OpenSink(search, &wide, 0), (&query.Table{Width: 50, ShowHostnames: true}).OpenSink(search, &narrow, 2),
		search.NewCSVSink(&csvOutput, 0), search.NewJSONSink(&escaped, true, 0),
	} {
		requireNoError(t, search.Run(sink))
	}
	for _, line := range readForward(t, log) {
		if r, err := line.Decode(); err == nil && line.IsRecord() {
			query.PrintDetails(&detail, []*audit.Record{r})
		}
	}
	for name, output := range map[string]*bytes.Buffer{"table": &wide, "narrow table": &narrow, "CSV": &csvOutput, "JSON": &escaped, "detail": &detail} {
		expectPrintable(t, "the "+name, output.String())
	}
	rows, err := csv.NewReader(&csvOutput).ReadAll()
	requireNoError(t, err)
	for _, cell := range slices.Concat(rows...) {
		if strings.IndexAny(strings.TrimSpace(cell), "=+-@") == 0 {
			t.Fatalf("a spreadsheet would take %q for a formula", cell)
		}
	}
}

func verifyLog(t *testing.T, log audit.Log) audit.VerifyResult {
	result, err := log.Verify(nil, nil)
	requireNoError(t, err)
	expectPrintable(t, "the verify result", result.Tampering+strings.Join(result.Notes, "\n"))
	return result
}

// checkAppend requires that two more hooks each leave a record that can be found, and that the two are chained.
func checkAppend(t *testing.T, log audit.Log) {
	first, second := appendRecord(t, log), appendRecord(t, log)
	lines := readForward(t, log)
	for _, written := range []string{first, second} {
		if !slices.ContainsFunc(lines, func(line audit.Line) bool { return line.Text == written && line.IsTerminated && line.IsRecord() }) {
			t.Fatalf("no reader finds the record %s", written)
		}
	}
	if (audit.Line{Text: second}).Field("prev") != digest.SHA256(first) {
		t.Fatalf("%s does not follow %s", second, first)
	}
}
