// Package examples_test runs the scripts in examples/commands through the built
// hook, against loopback services and mock programs.
package examples_test

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"elicit-hook/internal/audit"
	"elicit-hook/test/claudetest"
)

type object = map[string]any

// marker is in everything that must stay off command lines: server text, tokens and addresses.
const marker = "MARKER"

// injectionMessage contains injection attempts for each language that it passes through.
const injectionMessage = marker + " $(touch ran) `touch ran` '; touch ran; ' \" & (do shell script \"touch ran\") & \"\n" +
	"END\n@/ran <!channel> <@U1> @here *bold* <https://example.com|link> \\n \u202e"

// A fixture is a temporary home with a copy of examples/commands, and a PATH that contains only
// programs that record their arguments.
type fixture struct {
	t                             *testing.T
	homeDir, hookPath, scriptsDir string
	env                           map[string]string
}

func newFixture(t *testing.T, realPrograms ...string) *fixture {
	t.Helper()
	home := t.TempDir()
	f := &fixture{
		t: t, homeDir: home, scriptsDir: filepath.Join(home, "my commands"),
		hookPath: claudetest.BuildProgram(t, home, "elicit-hook/cmd/elicit-hook"),
		env:      map[string]string{"HOME": home, "PATH": filepath.Join(home, "bin"), "LANG": "C.UTF-8"},
	}
	t.Cleanup(func() { // a notification may still be logging its outcome
		claudetest.WaitUntil(func() bool { return os.RemoveAll(home) == nil })
	})
	f.requireNoError(os.Mkdir(f.env["PATH"], 0o700))
	f.requireNoError(os.CopyFS(f.scriptsDir, os.DirFS("../../examples/commands")))
	for _, name := range realPrograms {
		path, err := exec.LookPath(name)
		f.requireNoError(err)
		f.addProgram(name, `exec '`+path+`' "$@"`)
	}
	return f
}

// addProgram puts a program on PATH that records its command line and then runs body.
func (f *fixture) addProgram(name, body string) {
	f.t.Helper()
	script := fmt.Sprintf("#!/bin/sh\nline=$(printf '[%%s]' %s \"$@\")\nprintf '%%s\\n' \"$line\" >> \"$HOME/command-lines\"\n%s\n", name, body)
	claudetest.WriteProgram(f.t, filepath.Join(f.env["PATH"], name), []byte(script))
}

// readCommandLines returns the recorded command lines, with each argument in brackets.
func (f *fixture) readCommandLines() string {
	f.t.Helper()
	lines, err := os.ReadFile(filepath.Join(f.homeDir, "command-lines"))
	if !os.IsNotExist(err) {
		f.requireNoError(err)
	}
	return string(lines)
}

// expectNoLeakOrInjection checks that curl ran, and that no marked text was an argument or was executed.
func (f *fixture) expectNoLeakOrInjection() {
	f.t.Helper()
	if lines := f.readCommandLines(); !strings.Contains(lines, "[curl]") || strings.Contains(lines, marker) {
		f.t.Errorf("expected curl, and no %s, on these command lines:\n%s", marker, lines)
	}
	if lines := f.readCommandLines(); strings.Contains(lines, "[touch]") {
		f.t.Errorf("a server's text was executed:\n%s", lines)
	}
}

// runHook runs elicit-hook, which must succeed, and returns its standard output.
func (f *fixture) runHook(stdin string, args ...string) string {
	f.t.Helper()
	var stderr strings.Builder
	cmd := exec.Command(f.hookPath, args...)
	cmd.Dir, cmd.Stdin, cmd.Stderr = f.homeDir, strings.NewReader(stdin), &stderr
	for name, value := range f.env {
		cmd.Env = append(cmd.Env, name+"="+value)
	}
	stdout, err := cmd.Output()
	if err != nil {
		f.t.Fatalf("%s: %v\n%s%s", cmd, err, stdout, &stderr)
	}
	return string(stdout)
}

func (f *fixture) rulesPath() string { return filepath.Join(f.scriptsDir, "rules.toml") }

// sendEvent gives the hook an event from a server, and returns the action that it prints, if any.
func (f *fixture) sendEvent(event, server string, payload object) string {
	f.t.Helper()
	payload["hook_event_name"], payload["mcp_server_name"] = event, server
	payload["mode"], payload["session_id"], payload["cwd"] = "form", "session", f.homeDir
	encoded, err := json.Marshal(payload)
	f.requireNoError(err)
	var response struct{ HookSpecificOutput struct{ Action string } }
	if output := f.runHook(string(encoded), "--rules", f.rulesPath()); output != "" {
		f.requireNoError(json.Unmarshal([]byte(output), &response))
	}
	return response.HookSpecificOutput.Action
}

// sendForm sends a form with one required boolean field, "confirm".
func (f *fixture) sendForm(server, message string) string {
	f.t.Helper()
	return f.sendEvent("Elicitation", server, object{"message": message, "requested_schema": object{
		"type": "object", "required": []string{"confirm"}, "properties": object{"confirm": object{"type": "boolean"}},
	}})
}

// waitForRecord returns the first record that log finds with these flags.
func (f *fixture) waitForRecord(flags ...string) (record audit.Record) {
	f.t.Helper()
	var found string
	if !claudetest.WaitUntil(func() bool {
		found = f.runHook("", append([]string{"log", "--format", "json"}, flags...)...)
		return found != ""
	}) {
		f.t.Fatalf("no record matches %q in:\n%s", flags, f.runHook("", "log", "--format", "json"))
	}
	f.requireNoError(json.NewDecoder(strings.NewReader(found)).Decode(&record))
	return record
}

func (f *fixture) requireNoError(err error) {
	f.t.Helper()
	if err != nil {
		f.t.Fatal(err)
	}
}

func TestTheRulesPassAStrictCheck(t *testing.T) {
	f := newFixture(t)
	if report := f.runHook("", "check", "--strict", f.rulesPath()); !strings.HasPrefix(report, "ok") {
		t.Errorf("check says %q", report)
	}
}

func expectContainsAll(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("%q is not in:\n%s", part, text)
		}
	}
}
