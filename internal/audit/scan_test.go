package audit

import (
	"errors"
	"os"
	"strconv"
	"strings"
	"testing"
	"time"
)

const scannedLineCount = 20_000 + 7

// writeNumberedLog returns a log whose lines are the numbers from 0 on.
func writeNumberedLog(t *testing.T) Log {
	var lines strings.Builder
	for n := range scannedLineCount {
		lines.WriteString(strconv.Itoa(n) + "\n")
	}
	log := Log{Dir: t.TempDir()}
	if err := os.WriteFile(log.getSegmentPath(1), []byte(lines.String()), 0o600); err != nil {
		t.Fatal(err)
	}
	return log
}

var errLimitReached = errors.New("enough")

// scanNumbers checks that the numbers come in order, and returns how many came before the end, the limit or an error.
func scanNumbers(t *testing.T, log Log, limit int, onProcess func(n int)) (count int, err error) {
	process := func(entry *Entry) int {
		n, _ := strconv.Atoi(entry.Line.Text)
		onProcess(n)
		return n
	}
	consume := func(entry *Entry, n int) error {
		if n != count || entry.Line.Text != strconv.Itoa(count) {
			t.Fatalf("line %d is %q, with %d", count, entry.Line.Text, n)
		}
		if count == limit {
			return errLimitReached
		}
		count++
		return nil
	}
	err = Scan[int]{Logs: []Log{log}, Process: process, Consume: consume}.Run()
	return count, err
}

func TestScanKeepsOrderWhenEarlyBatchesAreSlow(t *testing.T) {
	count, err := scanNumbers(t, writeNumberedLog(t), -1, func(n int) {
		if n%2000 == 0 {
			time.Sleep(2 * time.Millisecond)
		}
	})
	if count != scannedLineCount || err != nil {
		t.Errorf("got %d lines and %v", count, err)
	}
}

func TestScanEndsAtTheConsumersError(t *testing.T) {
	for _, limit := range []int{0, 1000, scannedLineCount - 1} {
		if count, err := scanNumbers(t, writeNumberedLog(t), limit, func(int) {}); count != limit || !errors.Is(err, errLimitReached) {
			t.Errorf("got %d of %d lines and %v", count, limit, err)
		}
	}
}

func TestScanReportsAReadErrorAfterTheLinesBeforeIt(t *testing.T) {
	log := writeNumberedLog(t)
	if err := os.Mkdir(log.getSegmentPath(maxSeq), 0o700); err != nil {
		t.Fatal(err)
	}
	if count, err := scanNumbers(t, log, -1, func(int) {}); count != scannedLineCount || err == nil {
		t.Errorf("got %d lines and %v", count, err)
	}
}

func TestScanTurnsAPanicIntoAnError(t *testing.T) {
	count, err := scanNumbers(t, writeNumberedLog(t), -1, func(n int) {
		if n == 1000 {
			panic("boom")
		}
	})
	if count > 1000 || err == nil || !strings.Contains(err.Error(), "boom") {
		t.Errorf("got %d lines and %v", count, err)
	}
}
