//go:build integration

// Package claudecode_test runs the built hook under a real Claude Code. Each test
// asserts what the server received and what the log says. See
// test/claudetest for what it needs.
package claudecode_test

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"elicit-hook/internal/audit"
	"elicit-hook/test/claudetest"
)

// A fixture is a client with a copy of the hook.
type fixture struct {
	*claudetest.Client
	t        *testing.T
	hookPath string
}

// newUnregisteredFixture marks the test parallel, and returns a client with the hook on its PATH but not in its settings.
func newUnregisteredFixture(t *testing.T) *fixture {
	t.Helper()
	t.Parallel()
	return newFixture(t, claudetest.New(t))
}

func newFixture(t *testing.T, client *claudetest.Client) *fixture {
	t.Helper()
	return &fixture{Client: client, t: t, hookPath: client.BuildProgram("elicit-hook/cmd/elicit-hook")}
}

// newInstalledFixture is like newUnregisteredFixture, but runs install and writes the user's rules.
func newInstalledFixture(t *testing.T, rules string) *fixture {
	t.Helper()
	f := newUnregisteredFixture(t)
	f.runHook("install")
	f.setRules(rules)
	return f
}

func runOnEachRevision(t *testing.T, rules string, test func(*fixture)) {
	t.Parallel()
	for _, revision := range claudetest.Revisions {
		t.Run(string(revision), func(t *testing.T) {
			f := newInstalledFixture(t, rules)
			f.Revision = revision
			test(f)
		})
	}
}

func (f *fixture) setRules(rules string) {
	f.t.Helper()
	f.WriteFile(filepath.Join(f.HomeDir, ".claude", "elicit-hook.toml"), rules)
}

// runHook runs a command of elicit-hook, which must succeed.
func (f *fixture) runHook(args ...string) string {
	f.t.Helper()
	return f.RunCommand(f.hookPath, args...)
}

// readRecords returns what log prints with these flags.
func (f *fixture) readRecords(flags ...string) []audit.Record {
	f.t.Helper()
	var records []audit.Record
	for line := range strings.Lines(f.runHook(append([]string{"log", "--format", "json"}, flags...)...)) {
		var record audit.Record
		f.requireNoError(json.Unmarshal([]byte(line), &record))
		records = append(records, record)
	}
	return records
}

func (f *fixture) requireNoError(err error) {
	f.t.Helper()
	if err != nil {
		f.t.Fatal(err)
	}
}

func (f *fixture) waitUntil(description string, condition func() bool) {
	f.t.Helper()
	if !claudetest.WaitUntil(condition) {
		f.t.Fatalf("timed out waiting for %s; the log has:\n%s", description, f.runHook("log", "--format", "json"))
	}
}

// resolveRepoPath returns the absolute path of a file in the repository.
func (f *fixture) resolveRepoPath(name string) string {
	f.t.Helper()
	path, err := filepath.Abs(filepath.Join("..", "..", name))
	f.requireNoError(err)
	_, err = os.ReadDir(filepath.Dir(path)) // so that an edit there invalidates a cached test result
	f.requireNoError(err)
	return path
}

func (f *fixture) readFile(path string) string {
	f.t.Helper()
	content, err := os.ReadFile(path)
	f.requireNoError(err)
	return string(content)
}
