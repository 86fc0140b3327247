//go:build integration

// Package clients_test runs the proxy in real MCP clients, each with the configuration that docs/proxy.md gives for it,
// a temporary home and a mock model on loopback. See test/claudetest for what it needs.
package clients_test

import (
	"encoding/json"
	"fmt"
	"net/http/httptest"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"elicit-hook/internal/audit"
	"elicit-hook/test/claudetest"
	"elicit-hook/test/claudetest/scripted"
)

const (
	manualPath = "../../docs/proxy.md"
	// serverProgram is the server's command in the manual.
	serverProgram = "db-server"
	toolName      = "migrate"
	formMessage   = "Run the migration?"
	formSchema    = `{"type":"object","properties":{"confirm":{"type":"boolean"}},"required":["confirm"]}`
	modelName     = "mock"
	prompt        = "Continue the migration."
)

// A fixture is a workspace with elicit-hook and serverProgram on its PATH. Each call of the server's one tool sends
// one form, so the server's replies list the calls that ran.
type fixture struct {
	*claudetest.Workspace
	t        *testing.T
	hookPath string
	server   *claudetest.ScriptedServer
	model    *mockModel
	modelURL string
}

func newFixture(t *testing.T, userRules string) *fixture {
	t.Helper()
	return newFixtureWithForm(t, userRules, scripted.NewFormRequest(formMessage, formSchema))
}

func newFixtureWithForm(t *testing.T, userRules string, form scripted.Request) *fixture {
	t.Helper()
	claudetest.RequireLoopbackOnly(t)
	f := &fixture{Workspace: claudetest.NewWorkspace(t), t: t, model: new(mockModel)}
	f.hookPath = f.BuildProgram("elicit-hook/cmd/elicit-hook")

	tool := scripted.Tool{Name: toolName, Requests: []scripted.Request{form}}
	f.server = f.BuildScriptedServer(scripted.Script{Tools: []scripted.Tool{tool}})
	launcher := fmt.Sprintf("#!/bin/sh\nexec '%s'\n", strings.Join(f.server.Command, "' '"))
	claudetest.WriteProgram(t, filepath.Join(filepath.Dir(f.hookPath), serverProgram), []byte(launcher))

	api := httptest.NewServer(f.model.newHandler())
	t.Cleanup(api.Close)
	f.modelURL = api.URL

	// With these directories relocated, a test fails if the client does not pass the variables to the proxy.
	f.Env["CLAUDE_CONFIG_DIR"] = filepath.Join(f.HomeDir, "relocated-config")
	f.Env["ELICIT_HOOK_STATE"] = filepath.Join(f.HomeDir, "relocated-state")
	f.WriteFile(filepath.Join(f.Env["CLAUDE_CONFIG_DIR"], "elicit-hook.toml"), userRules)
	return f
}

// installDocumentedConfig writes the file that the manual shows under heading, and returns the client version that it names.
func (f *fixture) installDocumentedConfig(heading string) (version string) {
	f.t.Helper()
	page, err := os.ReadFile(manualPath)
	f.requireNoError(err)
	sectionPattern := regexp.MustCompile("### " + heading + "\n\nIn `~/(\\S+)`, tested with (\\S+):\n\n```\\w+\n([^`]+)```")
	match := sectionPattern.FindStringSubmatch(string(page))
	if match == nil {
		f.t.Fatalf("%s has no section that matches %q", manualPath, sectionPattern)
	}
	path, version, config := match[1], match[2], match[3]
	f.WriteFile(filepath.Join(f.HomeDir, path), config)
	return version
}

// requireReplies checks each reply that the server has received, formatted as "TARGET ACTION CONTENT".
func (f *fixture) requireReplies(expected ...string) {
	f.t.Helper()
	var actual []string
	for _, reply := range f.server.ReadReplies() {
		actual = append(actual, fmt.Sprintf("%v %s %v", reply.Arguments["target"], reply.Action, reply.Content))
	}
	if !slices.Equal(actual, expected) {
		f.t.Fatalf("the server received %q, expected %q; the tool results are %q", actual, expected, f.model.listToolResults())
	}
}

// requireLog verifies the log, and compares its records with expected, each formatted as "EVENT ACTION RESPONDER" or
// "outcome OUTCOME APPROVED_BY". The order is ignored, because an outcome is logged after the client has the result.
func (f *fixture) requireLog(expected ...string) {
	f.t.Helper()
	claudetest.WaitUntil(func() bool { return len(f.readRecords()) >= len(expected) })
	f.RunCommand(f.hookPath, "verify")
	var actual []string
	for _, record := range f.readRecords() {
		summary := fmt.Sprintln(record.Event, record.Action, record.Responder, record.Outcome, record.ApprovedBy)
		actual = append(actual, strings.Join(strings.Fields(summary), " "))
	}
	if !slices.Equal(slices.Sorted(slices.Values(actual)), slices.Sorted(slices.Values(expected))) {
		f.t.Errorf("the log has %q, expected %q", actual, expected)
	}
}

func (f *fixture) readRecords() (records []audit.Record) {
	f.t.Helper()
	for line := range strings.Lines(f.RunCommand(f.hookPath, "log", "--format", "json")) {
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
