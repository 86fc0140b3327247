package samplelog_test

import (
	"slices"
	"testing"
	"time"

	"elicit-hook/internal/audit"
	"elicit-hook/test/samplelog"
)

var end = time.Date(2026, 6, 30, 17, 0, 0, 0, time.UTC)

// writeVerifiedLog returns a new log that has passed verification, and its lines.
func writeVerifiedLog(t *testing.T, recordCount int, seed uint64) (log audit.Log, lines []audit.Line) {
	t.Helper()
	dir := t.TempDir()
	if err := samplelog.Write(dir, recordCount, seed, end); err != nil {
		t.Fatal(err)
	}
	log = audit.NewLog(dir)
	result, err := log.Verify(nil, func(line audit.Line) { lines = append(lines, line) })
	if err != nil || result.Tampering != "" || result.Notes != nil || result.RecordCount != int64(recordCount) {
		t.Fatalf("%d records: verify gave %+v, %v", recordCount, result, err)
	}
	return log, lines
}

func TestOutputDependsOnlyOnTheSeed(t *testing.T) {
	getLastLine := func(seed uint64) string { _, lines := writeVerifiedLog(t, 50, seed); return lines[49].Text }
	if line := getLastLine(1); line != getLastLine(1) || line == getLastLine(2) {
		t.Error("the last record does not depend on the seed alone")
	}
}

func TestSmallLogsVerify(t *testing.T) {
	for recordCount := range 4 {
		writeVerifiedLog(t, recordCount, 1)
	}
}

func TestLogCoversAllEventsAndResponders(t *testing.T) {
	log, lines := writeVerifiedLog(t, 15_000, 1)
	if segments, _ := log.ListSegments(); len(segments) != 2 {
		t.Errorf("got the segments %v, expected two", segments)
	}
	var times []string
	responders := map[string]bool{}
	events := map[string]bool{}
	changeCount := 0
	for _, line := range lines {
		times, responders[line.Field("by")] = append(times, line.Field("time")), true
		events[line.Field("event")] = true
		changeCount += len(line.FindDryRunChanges())
	}
	if !events["call"] || !events["withdrawal"] || !events["outcome"] || changeCount == 0 {
		t.Errorf("got the events %v, and %d observed changes", events, changeCount)
	}
	if !slices.IsSorted(times) || times[0] > "2026-01-02" || times[len(times)-1] != end.Format(audit.TimeLayout) {
		t.Errorf("times run from %s to %s, or are out of order", times[0], times[len(times)-1])
	}
	for _, expected := range []string{"rule", "memory", "delegate", "person", "client"} {
		if !responders[expected] {
			t.Errorf("nothing was answered by %s", expected)
		}
	}
}

func TestALogIsNotOverwritten(t *testing.T) {
	dir := t.TempDir()
	if firstErr, secondErr := samplelog.Write(dir, 3, 1, end), samplelog.Write(dir, 3, 1, end); firstErr != nil || secondErr == nil {
		t.Errorf("got %v and then %v, expected only the second to fail", firstErr, secondErr)
	}
}
