package main

import (
	"encoding/json"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/rogpeppe/go-internal/testscript"

	"elicit-hook/internal/store"
)

// backdateState backdates every call and file in the state directory: age DURATION
func backdateState(ts *testscript.TestScript, _ bool, args []string) {
	duration := parseDuration(ts, args[0])
	backdateCalls(ts, duration, duration)
	backdateFiles(ts, duration)
}

// jumpClock simulates a jump of the wall clock, in which uptime does not advance: jump DURATION
func jumpClock(ts *testscript.TestScript, _ bool, args []string) {
	duration := parseDuration(ts, args[0])
	backdateCalls(ts, duration, 0)
	backdateFiles(ts, duration)
}

// elapseCallTime advances both clocks for the stored calls only: elapse DURATION
func elapseCallTime(ts *testscript.TestScript, _ bool, args []string) {
	duration := parseDuration(ts, args[0])
	backdateCalls(ts, duration, duration)
}

func parseDuration(ts *testscript.TestScript, value string) time.Duration {
	duration, err := time.ParseDuration(value)
	ts.Check(err)
	return duration
}

func backdateFiles(ts *testscript.TestScript, duration time.Duration) {
	modified := time.Now().Add(-duration)
	ts.Check(filepath.WalkDir(ts.Getenv("ELICIT_HOOK_STATE"), func(path string, _ fs.DirEntry, _ error) error {
		return os.Chtimes(path, modified, modified)
	}))
}

func backdateCalls(ts *testscript.TestScript, wallDuration, uptimeDuration time.Duration) {
	paths, err := filepath.Glob(filepath.Join(ts.Getenv("ELICIT_HOOK_STATE"), "sessions", "*", store.CallPrefix+"*"))
	ts.Check(err)
	for _, path := range paths {
		head, records, _ := strings.Cut(ts.ReadFile(path), "\n")
		var lifetime store.CallLifetime
		var members map[string]json.RawMessage
		ts.Check(json.Unmarshal([]byte(head), &lifetime))
		ts.Check(json.Unmarshal([]byte(head), &members))
		lifetime.OpenedAt -= wallDuration.Seconds()
		lifetime.OpenedUptime -= uptimeDuration
		if lifetime.StoppedAt != 0 {
			lifetime.StoppedAt -= int64(wallDuration.Seconds())
			lifetime.StoppedUptime -= uptimeDuration
		}
		encoded, err := json.Marshal(lifetime)
		ts.Check(err)
		ts.Check(json.Unmarshal(encoded, &members))
		encoded, err = json.Marshal(members)
		ts.Check(err)
		ts.Check(os.WriteFile(path, []byte(string(encoded)+"\n"+records), 0o600))
	}
}
