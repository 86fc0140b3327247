//go:build integration

package clients_test

import (
	"testing"

	"elicit-hook/test/claudetest"
)

// codexFormText is the footer of a form in Codex. A boolean field lists True, which is selected, and then False.
const codexFormText = "enter to submit"

// startCodexTerminal starts Codex without its daemon, which would outlive the test.
func (f *fixture) startCodexTerminal() *claudetest.Pane {
	f.t.Helper()
	codex := f.StartPane(f.configureCodex("--no-daemon")...)
	codex.WaitForText(modelName + " default")
	return codex
}

// startTurn submits a prompt to which the model replies with a call for target, and then with finalText.
func (f *fixture) startTurn(codex *claudetest.Pane, target string) (finalText string) {
	f.t.Helper()
	finalText = f.model.addCalls(target)
	codex.TypeText(prompt)
	codex.PressKeys("Enter")
	return finalText
}

func TestAnAnswerSavedFromATerminalIsRepeatedInCodex(t *testing.T) {
	t.Parallel()
	f := newFixture(t, "")
	codex := f.startCodexTerminal()

	finalText := f.startTurn(codex, "staging")
	codex.WaitForText(formMessage)
	codex.PressKeys("Enter")
	codex.WaitForText(finalText)
	f.requireReplies("staging accept map[confirm:true]")

	terminal := f.StartPane(f.hookPath, "always")
	terminal.WaitForText("[y/N]")
	terminal.PressKeys("y", "Enter")
	terminal.WaitForText("Saved")

	codex.WaitForText(f.startTurn(codex, "staging"))
	f.requireReplies("staging accept map[confirm:true]", "staging accept map[confirm:true]")
	f.requireLog(
		"request ask", "result accept unknown", "outcome succeeded permissions",
		"save",
		"request accept rule", "outcome succeeded permissions",
	)
}

func TestAnAskInCodexRunsTheCallOnlyIfApproved(t *testing.T) {
	t.Parallel()
	f := newFixture(t, askRule+`
[[rule]]
server  = "db"
message = "`+formMessage+`"
action  = "accept"
content = { confirm = true }
`)
	codex := f.startCodexTerminal()

	finalText := f.startTurn(codex, "canary")
	codex.WaitForText(codexFormText)
	codex.PressKeys("Down", "Enter")
	codex.WaitForText(finalText)
	f.requireReplies()

	finalText = f.startTurn(codex, "canary")
	codex.WaitForText(codexFormText)
	codex.PressKeys("Enter")
	codex.WaitForText(finalText)
	f.requireReplies("canary accept map[confirm:true]")
	f.requireLog(
		"call ask rule", "outcome failed",
		"call ask rule", "request accept rule", "outcome succeeded prompt", "outcome succeeded prompt",
	)
}
