//go:build integration

package clients_test

import (
	"path/filepath"
	"strings"
	"testing"

	"elicit-hook/test/claudetest/scripted"
)

const (
	denialReason = "Production changes need a ticket."

	headlessUserRules = `
[[rule]]
server    = "db"
tool      = "migrate"
arguments = { target = "staging" }
action    = "accept"
content   = { confirm = true }

[[rule]]
on        = "call"
server    = "db"
arguments = { target = "production" }
action    = "decline"
reason    = "` + denialReason + `"
`

	askRule = `
[[rule]]
on        = "call"
server    = "db"
arguments = { target = "canary" }
action    = "ask"
`
)

func TestRulesApplyInEachHeadlessClient(t *testing.T) {
	t.Parallel()
	for _, client := range []struct {
		name      string
		configure func(*fixture) []string
		// clientName is the name in its clientInfo.
		clientName string
		// refusalAction is what the server receives for a form that no rule answers, and refusalResponder is logged for it.
		refusalAction, refusalResponder string
	}{
		{"codex", (*fixture).configureCodexHeadless, "codex-mcp-client", "cancel", "unknown"},
		{"codex-full-access", (*fixture).configureCodexFullAccess, "codex-mcp-client", "decline", "unknown"},
		{"copilot", (*fixture).configureCopilot, "copilot-cli", "decline", "unknown"},
		{"gemini", (*fixture).configureGemini, "gemini-cli-mcp-client", "cancel", "client"},
		{"opencode", (*fixture).configureOpencode, "opencode", "cancel", "client"},
	} {
		t.Run(client.name, func(t *testing.T) {
			t.Parallel()
			f := newFixture(t, headlessUserRules)
			// The proxy finds this file only if the client starts it in the project.
			f.WriteFile(filepath.Join(f.ProjectDir, ".claude", "elicit-hook.toml"), askRule)
			f.model.addCalls("production", "canary", "staging", "development")

			command := client.configure(f)
			output := f.RunCommand(command[0], command[1:]...)

			results := f.model.listToolResults()
			if len(results) != 4 {
				t.Fatalf("the model received the results %q, expected 4; the client printed:\n%s", results, output)
			}
			f.requireReplies("staging accept map[confirm:true]", "development "+client.refusalAction+" map[]")
			for i, expectedText := range []string{"elicit-hook: rule 2 declined this call: " + denialReason, "it was denied", "asked", "asked"} {
				if !strings.Contains(results[i], expectedText) {
					t.Errorf("result %d is %s, expected it to contain %q", i, results[i], expectedText)
				}
			}
			f.requireLog(
				"call decline rule",
				"call ask rule", "outcome failed",
				"request accept rule", "outcome succeeded permissions",
				"request ask", "result "+client.refusalAction+" "+client.refusalResponder, "outcome succeeded permissions",
			)
			for _, record := range f.readRecords() {
				if record.Client != client.clientName {
					t.Errorf("record %d has client %q, expected %q", record.Seq, record.Client, client.clientName)
				}
			}
		})
	}
}

func TestCodexInFullAccessModeCannotAcceptAnEmptyFormThatARuleLeavesToAPerson(t *testing.T) {
	t.Parallel()
	const rules = `
[[rule]]
arguments = { target = "production" }
action    = "ask"

[[rule]]
server    = "db"
arguments = { target = "staging" }
action    = "ask"
remember  = "1h"
`
	f := newFixtureWithForm(t, rules, scripted.NewConfirmRequest(formMessage))
	f.model.addCalls("production", "staging", "development")
	command := f.configureCodexFullAccess()
	f.RunCommand(command[0], command[1:]...)
	// No rule matches the last form, so Codex accepts it as it would without the proxy.
	f.requireReplies("production decline map[]", "staging decline map[]", "development accept map[]")
}
