//go:build integration

package claudecode_test

import (
	"testing"

	"elicit-hook/test/claudetest"
	"elicit-hook/test/claudetest/scripted"
)

// runOnEachVersion runs test with the hook installed on the latest and on the oldest Claude Code.
func runOnEachVersion(t *testing.T, rules string, test func(*fixture)) {
	t.Parallel()
	for name, newClient := range map[string]func(claudetest.TB) *claudetest.Client{"latest": claudetest.New, "oldest": claudetest.NewOldest} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			f := newFixture(t, newClient(t))
			f.runHook("install")
			f.setRules(rules)
			test(f)
		})
	}
}

// The server blocks the call until a second one begins, so the call moves to the background and stays open.
func TestAPromptsOrAMentionsFormIsNotAcceptedOnABackgroundCall(t *testing.T) {
	const rule = `rule = [{ server = "db", tool = "drop", action = "accept" }]`
	runOnEachVersion(t, rule, func(f *fixture) {
		f.Env["CLAUDE_CODE_MCP_AUTO_BACKGROUND_MS"] = "1000"
		db := f.AddScriptedServer("db", scripted.Script{
			CallGroupSize: 2,
			Tools:         []scripted.Tool{{Name: "drop"}},
			FetchRequests: []scripted.Request{scripted.NewConfirmRequest("Go on?")},
		})
		term := f.StartTerminal()
		term.StartTurn(db.NewCall("drop", nil))
		f.expectResults(term.WaitForTurnEnd(), "moved to the background")

		for index, prompt := range []string{"/mcp__db__" + scripted.PromptName, "Read @db:" + scripted.ResourceURI + " now"} {
			term.RunSlashCommand(prompt, claudetest.DialogText)
			term.PressKeys("Escape")
			f.waitUntil("the dialog's answer", func() bool { return len(db.ReadReplies()) > index })
			term.PressKeys()
		}
		f.expectReplies(db, "cancel", "cancel")
		for _, record := range f.readRecords("--event", "request") {
			f.expectContains("the reason", record.Reason, "cannot be sure which one raised the form")
		}
	})
}
