//go:build integration

package claudecode_test

import (
	"path/filepath"
	"strings"
	"testing"

	"elicit-hook/test/claudetest"
	"elicit-hook/test/claudetest/scripted"
)

// The server blocks the first call until the second has begun. The client looks for idle calls every 30 s.
func TestAnIdleTimedOutCallsFormIsNotCorrelatedWithTheNextCall(t *testing.T) {
	f := newInstalledFixture(t, tempTableRule)
	f.Env["CLAUDE_CODE_MCP_TOOL_IDLE_TIMEOUT"] = "1000"
	db := f.addDatabase(2)
	results := f.RunTurn(db.newDropCall("users"), db.newDropCall("tmp_a"))

	f.expectContains("the first call's result", results[0].Text, "no response or progress")
	f.expectBothFallBackToAsk(db, results)
}

func TestAServersOwnErrorDoesNotDisableTheRule(t *testing.T) {
	runOnEachRevision(t, tempTableRule, func(f *fixture) {
		db := database{f.AddScriptedServer("My DB.v2", scripted.Script{Tools: []scripted.Tool{
			{Name: "drop", Requests: []scripted.Request{scripted.NewConfirmRequest("Go on?")}},
			{Name: "select", ToolError: "no such table"},
			{Name: "vacuum", ProtocolError: "database is locked"},
		}})}
		results := f.RunTurn(db.NewCall("select", nil), db.NewCall("vacuum", nil), db.newDropCall("tmp_a"))

		f.expectResults(results, "no such table", "database is locked", "asked")
		f.expectReplies(db.ScriptedServer, "accept {}")
		f.expectCalls(f.expectLog(tempTableAccepted)[0], results[2])
	})
}

func TestASubagentsNoticeReachesTheMainConversationOnce(t *testing.T) {
	const notice = `accepted "Publish?" from desk`
	t.Parallel()
	for mode, disableBackground := range map[string]string{"foreground": "1", "background": "0"} {
		t.Run(mode, func(t *testing.T) {
			f := newInstalledFixture(t, betaRule)
			f.Env["CLAUDE_CODE_DISABLE_BACKGROUND_TASKS"] = disableBackground
			releaseServer := f.addReleaseServer()
			term := f.StartTerminal()
			term.StartTurn(claudetest.NewSubagentCall(releaseServer.NewCall("publish", nil)))
			term.WaitForTurnEnd()
			term.WaitForText(notice)
			term.StartTurn()
			term.WaitForTurnEnd()

			f.expectReplies(releaseServer, betaReply)
			screen := term.CaptureScreen()
			if strings.Count(screen, notice) != 1 || strings.Contains(screen, "Backgrounded") != (mode == "background") {
				t.Errorf("expected one notice from a subagent in the %s:\n%s", mode, screen)
			}
		})
	}
}

func TestAnUnwritableLogCancelsTheFormWithANotice(t *testing.T) {
	f := newInstalledFixture(t, "")
	f.Env["ELICIT_HOOK_STATE"] = filepath.Join(f.HomeDir, "state")
	f.WriteFile(f.Env["ELICIT_HOOK_STATE"], "a file, where a directory should be")
	releaseServer := f.addReleaseServer()
	term := f.StartTerminal()
	term.StartTurn(releaseServer.NewCall("publish", nil))
	term.WaitForTurnEnd()

	term.WaitForText("publish says: elicit-hook: the log cannot be written")
	f.expectReplies(releaseServer, hookCancelReply)
}
