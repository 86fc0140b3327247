package main

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/rogpeppe/go-internal/testscript"

	"elicit-hook/internal/audit"
	"elicit-hook/internal/store"
)

// assertLogged asserts a jq condition on the last record, or with "!", that no record meets it.
func assertLogged(ts *testscript.TestScript, negated bool, args []string) {
	if negated {
		ts.Check(ts.Exec("elicit-hook", "log", "--format", "json", "--jq", args[0]))
	} else {
		last, err := store.Dir(ts.Getenv("ELICIT_HOOK_STATE")).Log().Verify(nil, nil)
		ts.Check(err)
		ts.Check(ts.Exec("elicit-hook", "log", "--format", "json", "--jq", fmt.Sprintf(".seq == %d and (%s)", last.Head.Seq, args[0])))
	}
	found := ts.ReadFile("stdout") != ""
	if found == negated || ts.ReadFile("stderr") != "" {
		ts.Check(ts.Exec("elicit-hook", "log", "--format", "json", "--limit", "2"))
		ts.Fatalf("the log does not satisfy the assertion on %s", args[0])
	}
}

// writeLines makes a file of lines: write FILE LINE... A line in double quotes is a Go string, and gets no newline.
func writeLines(ts *testscript.TestScript, _ bool, args []string) {
	var text string
	for _, line := range args[1:] {
		unquoted, err := strconv.Unquote(line)
		if err != nil {
			unquoted = line + "\n"
		}
		text += unquoted
	}
	ts.Check(os.MkdirAll(filepath.Dir(ts.MkAbs(args[0])), 0o700))
	ts.Check(os.WriteFile(ts.MkAbs(args[0]), []byte(text), 0o600))
}

// editLine changes a file at a line: edit FILE LINE delete | swap | copy | halve | replace OLD NEW | append TEXT
func editLine(ts *testscript.TestScript, _ bool, args []string) {
	lines := slices.Collect(strings.Lines(ts.ReadFile(args[0])))
	index, err := strconv.Atoi(args[1])
	ts.Check(err)
	index-- // scripts count lines from 1
	switch args[2] {
	case "delete":
		lines = slices.Delete(lines, index, index+1)
	case "swap":
		lines[index], lines[index+1] = lines[index+1], lines[index]
	case "copy":
		lines = slices.Insert(lines, index, lines[index])
	case "halve":
		lines[index] = lines[index][:len(lines[index])/2]
	case "replace":
		lines[index] = strings.Replace(lines[index], args[3], args[4], 1)
	case "append":
		lines[index] += strings.ReplaceAll(args[3], `\n`, "\n")
	}
	ts.Check(os.WriteFile(ts.MkAbs(args[0]), []byte(strings.Join(lines, "")), 0o600))
}

// waitUntilFileContains waits until a file holds some text: await FILE TEXT
func waitUntilFileContains(ts *testscript.TestScript, _ bool, args []string) {
	for range 1200 {
		if data, _ := os.ReadFile(ts.MkAbs(args[0])); strings.Contains(string(data), args[1]) {
			return
		}
		time.Sleep(25 * time.Millisecond)
	}
	ts.Fatalf("%s did not contain %q before the timeout", args[0], args[1])
}

// appendDailySegments appends a segment of three records for each day: fill DAY...
func appendDailySegments(ts *testscript.TestScript, _ bool, days []string) {
	log := store.Dir(ts.Getenv("ELICIT_HOOK_STATE")).Log()
	for _, day := range days {
		startTime, err := time.Parse(time.DateOnly, day)
		ts.Check(err)
		for i := range 3 {
			log.MaxSegmentBytes = audit.DefaultMaxSegmentBytes
			if i == 0 {
				log.MaxSegmentBytes = 0
			}
			w, err := log.OpenWriter(func() time.Time { return startTime.Add(time.Duration(i) * 11 * time.Hour) })
			ts.Check(err)
			_, err = w.Append(&audit.Record{Event: audit.EventRequest, Server: "old", Action: "decline", Responder: "rule", Message: day})
			w.Close()
			ts.Check(err)
		}
	}
}

// assertStored asserts that some file in the state directory holds a text: stored TEXT
func assertStored(ts *testscript.TestScript, negated bool, args []string) {
	found := false
	ts.Check(filepath.WalkDir(ts.Getenv("ELICIT_HOOK_STATE"), func(path string, _ fs.DirEntry, err error) error {
		data, _ := os.ReadFile(path)
		found = found || strings.Contains(string(data), args[0])
		return err
	}))
	if found == negated {
		ts.Fatalf("%q is in the state directory: %v", args[0], found)
	}
}
