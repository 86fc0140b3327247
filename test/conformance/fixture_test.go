//go:build integration

// Package conformance runs the MCP project's conformance suite and reference server through the proxy.
package conformance

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"elicit-hook/internal/audit"
	"elicit-hook/internal/mcp"
	"elicit-hook/test/claudetest"
)

// The latest revision of each generation of MCP.
const (
	handshakeRevision = "2025-11-25"
	statelessRevision = "2026-07-28"
)

// A fixture is a temporary home directory, with the product and a user rule file.
type fixture struct {
	t       *testing.T
	homeDir string
	program string
}

func newFixture(t *testing.T, rules string) fixture {
	t.Helper()
	claudetest.RequireLoopbackOnly(t)
	f := fixture{t: t, homeDir: t.TempDir(), program: claudetest.BuildProgram(t, t.TempDir(), "elicit-hook/cmd/elicit-hook")}
	rulesPath := filepath.Join(f.homeDir, ".claude", "elicit-hook.toml")
	requireNoError(t, os.Mkdir(filepath.Dir(rulesPath), 0o700))
	requireNoError(t, os.WriteFile(rulesPath, []byte(rules), 0o600))
	f.runProduct("check")
	return f
}

// newCommand returns a command that inherits nothing from the test's environment.
func (f fixture) newCommand(program string, args ...string) *exec.Cmd {
	cmd := exec.Command(program, args...)
	cmd.Dir = f.homeDir
	cmd.Env = []string{"HOME=" + f.homeDir, "PATH=/usr/bin:/bin"}
	cmd.Stderr = f.t.Output()
	return cmd
}

func (f fixture) newProxyCommand(serverName string, serverCommand ...string) *exec.Cmd {
	return f.newCommand(f.program, append([]string{"proxy", "--name", serverName, "--"}, serverCommand...)...)
}

// runProduct returns the stdout of a command, which must succeed.
func (f fixture) runProduct(args ...string) string {
	f.t.Helper()
	output, err := f.newCommand(f.program, args...).Output()
	if err != nil {
		f.t.Fatalf("elicit-hook %s: %v\n%s", strings.Join(args, " "), err, output)
	}
	return string(output)
}

// assertLogContains checks that the log verifies, and has a record with these fields.
func (f fixture) assertLogContains(event audit.Event, action mcp.Action, rule string) {
	f.t.Helper()
	f.runProduct("verify")
	records := f.runProduct("log", "--format", "json", "--limit", "0")
	for line := range strings.Lines(records) {
		var record audit.Record
		requireNoError(f.t, json.Unmarshal([]byte(line), &record))
		if record.Event == event && record.Action == action && record.Rule == rule {
			return
		}
	}
	f.t.Errorf("no record has event %q, action %q and rule %q:\n%s", event, action, rule, records)
}

func requireNoError(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
