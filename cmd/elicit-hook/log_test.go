package main

import (
	"slices"
	"strings"
	"testing"
	"time"

	"elicit-hook/test/samplelog"
)

// Reading only the end of the log must give the rows that reading all of it ends with.
func TestLogTailMatchesFullScan(t *testing.T) {
	t.Setenv("COLUMNS", "")
	for seed := range uint64(10) {
		dir := t.TempDir()
		if err := samplelog.Write(dir, 600, seed, time.Now()); err != nil {
			t.Fatal(err)
		}
		for _, args := range [][]string{
			nil,
			{"--format", "csv", "--limit", "20"},
			{"--by", "rule", "--limit", "20"},
			{"--by", "rule", "--format", "csv", "--limit", "20"},
			{"--action", "accept", "--outcome", "succeeded", "--limit", "20"},
		} {
			latest := listLogRows(t, dir, args...)
			all := listLogRows(t, dir, append(args, "--limit", "0")...)
			if expected := all[len(all)-defaultRowCount:]; !slices.Equal(latest, expected) {
				t.Errorf("seed %d, %v: got\n%s\nexpected\n%s", seed, args, strings.Join(latest, "\n"), strings.Join(expected, "\n"))
			}
		}
	}
}

// listLogRows returns what log prints below its header, without the padding of columns.
func listLogRows(t *testing.T, dir string, args ...string) (rows []string) {
	t.Helper()
	var out strings.Builder
	a := &app{stdout: &out, stderr: &out}
	if a.run(append([]string{"log", dir}, args...)) != 0 {
		t.Fatal(out.String())
	}
	for line := range strings.Lines(out.String()) {
		rows = append(rows, strings.Join(strings.Fields(line), " "))
	}
	return rows[1:]
}
