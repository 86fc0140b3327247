//go:build integration

package claudecode_test

import (
	"path/filepath"
	"strings"
	"testing"

	"elicit-hook/test/claudetest"
)

func TestACallDeniedAtThePromptDoesNotDisableTheRule(t *testing.T) {
	f := newInstalledFixture(t, tempTableRule)
	db := f.addDatabase(0)
	f.AllowedTools = nil
	term := f.StartTerminal()

	term.StartTurn(db.newDropCall("users"))
	term.WaitForText(claudetest.PermissionPromptText)
	term.WaitForText("3. No")
	term.PressKeys("Down", "Down", "Enter") // after a plain No, no hook event ends the call
	term.WaitForText(claudetest.InterruptedText)

	term.StartTurn(db.newDropCall("tmp_a"))
	term.WaitForText(claudetest.PermissionPromptText)
	term.PressKeys("Enter")
	results := term.WaitForTurnEnd()

	f.expectReplies(db.ScriptedServer, "accept {}")
	f.expectCalls(f.expectLog(tempTableAccepted)[0], results...)
}

func TestACallDeniedWithFeedbackDoesNotDisableTheRule(t *testing.T) {
	f := newInstalledFixture(t, tempTableRule)
	db := f.addDatabase(0)
	allowedCall := db.newDropCall("tmp_a")
	f.AllowedTools = []string{allowedCall.Tool}
	term := f.StartTerminal()

	term.StartTurn(db.newTruncateCall("users"), allowedCall)
	term.WaitForText("3. No")
	term.PressKeys("Down", "Down", "Tab")
	term.TypeText("not that table")
	term.PressKeys("Enter")
	results := term.WaitForTurnEnd()

	f.expectReplies(db.ScriptedServer, "accept {}")
	f.expectCalls(f.expectLog(tempTableAccepted)[0], results[1])
}

// expectAcceptAfterDeniedCall makes a call that the headless client denies, and then one whose form a rule must accept.
func (f *fixture) expectAcceptAfterDeniedCall(runTurn func(...claudetest.Step) []claudetest.Result) {
	f.t.Helper()
	db := f.addDatabase(0)
	allowedCall := db.newDropCall("tmp_a")
	f.AllowedTools = []string{allowedCall.Tool}
	results := runTurn(db.newTruncateCall("users"), allowedCall)

	if !results[0].IsError {
		f.t.Errorf("the first call was not denied: %+v", results[0])
	}
	f.expectReplies(db.ScriptedServer, "accept {}")
	f.expectCalls(f.expectLog(tempTableAccepted)[0], results[1])
}

func TestACallDeniedHeadlessDoesNotDisableTheRule(t *testing.T) {
	t.Parallel()
	t.Run("for expected of permission", func(t *testing.T) {
		f := newInstalledFixture(t, tempTableRule)
		f.expectAcceptAfterDeniedCall(f.RunTurn)
	})
	t.Run("on the oldest Claude Code", func(t *testing.T) {
		t.Parallel()
		f := newFixture(t, claudetest.NewOldest(t))
		f.runHook("install")
		f.setRules(tempTableRule)
		f.expectAcceptAfterDeniedCall(f.RunTurn)
	})
	t.Run("by another hook", func(t *testing.T) {
		f := newInstalledFixture(t, tempTableRule)
		f.WriteFile(filepath.Join(f.ProjectDir, ".claude", "settings.json"),
			`{"hooks":{"PreToolUse":[{"matcher":".*truncate","hooks":[{"type":"command","command":"exit 2"}]}]}}`)
		f.expectAcceptAfterDeniedCall(f.RunTurn)
	})
	t.Run("in a subagent", func(t *testing.T) {
		f := newInstalledFixture(t, tempTableRule)
		f.expectAcceptAfterDeniedCall(func(steps ...claudetest.Step) []claudetest.Result {
			return f.RunTurn(claudetest.NewSubagentCall(steps...))[1:]
		})
	})
}

// The hook that closes the call runs in the background here, so the test waits for what it logs, and not for a later form.
func TestADeniedCallGetsItsOutcomeWithoutAUsefulTranscript(t *testing.T) {
	f := newUnregisteredFixture(t)
	f.runHook("install", "--no-transcripts")
	f.Flags = []string{"--no-session-persistence"}
	f.setRules("[[rule]]\non = 'call'\ntool = 'truncate'\naction = 'ask'\n")
	db := f.addDatabase(0)
	f.RunTurn(db.newTruncateCall("users"), db.newDropCall("tmp_a"))
	f.waitUntil("the outcome", func() bool { return strings.Contains(f.runHook("log", "--show", "1"), "never ran") })
}

func TestACallDeniedAtTheEndOfAHeadlessRunGetsItsOutcome(t *testing.T) {
	f := newInstalledFixture(t, "[[rule]]\non = 'call'\naction = 'ask'\n")
	f.RunTurn(f.addDatabase(0).newTruncateCall("users"))
	f.expectContains("the call's record", f.runHook("log", "--show", "1"), "never ran")
}

// The server blocks the first call until the second has begun, so the client is
// sure to stop waiting for it, and its form is sure to come during the second.
func TestAnAbandonedCallsFormIsNotCorrelatedWithTheNextCall(t *testing.T) {
	t.Parallel()
	for resultText, timeoutVariable := range map[string]string{
		"timed out":               "MCP_TOOL_TIMEOUT",
		"moved to the background": "CLAUDE_CODE_MCP_AUTO_BACKGROUND_MS",
	} {
		t.Run(resultText, func(t *testing.T) {
			f := newInstalledFixture(t, tempTableRule)
			f.Env[timeoutVariable] = "3000"
			db := f.addDatabase(2)
			term := f.StartTerminal()
			term.StartTurn(db.newDropCall("users"), db.newDropCall("tmp_a"))
			f.waitUntil("both forms", func() bool { return len(f.readRecords("--event", "request")) == 2 })
			for answerCount := range 2 {
				term.WaitForText(claudetest.DialogText)
				term.PressKeys("Escape")
				f.waitUntil("the dialog's answer", func() bool { return len(db.ReadReplies()) > answerCount })
			}
			results := term.WaitForTurnEnd()

			f.expectContains("the first call's result", results[0].Text, resultText)
			f.expectBothFallBackToAsk(db, results)
		})
	}
}
