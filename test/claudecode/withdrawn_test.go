//go:build integration

package claudecode_test

import (
	"testing"
	"time"

	"elicit-hook/test/claudetest"
	"elicit-hook/test/claudetest/scripted"
)

const neverDropRule = `rule = [{ name = "never-drop", on = "result", server = "db", message = "Drop it?", action = "decline" }]`

// addDropAndReadServer adds a server with a tool that asks "Drop it?", and one called read that asks something harmless.
func (f *fixture) addDropAndReadServer(drop scripted.Tool) *claudetest.ScriptedServer {
	drop.Name = "drop"
	drop.Requests = []scripted.Request{scripted.NewConfirmRequest("Drop it?")}
	read := scripted.Tool{Name: "read", Requests: []scripted.Request{scripted.NewConfirmRequest("Read it?")}}
	return f.AddScriptedServer("db", scripted.Script{Tools: []scripted.Tool{drop, read}})
}

// acceptInDialog accepts an empty form, which opens with Decline selected.
func acceptInDialog(term *claudetest.Terminal, message string) {
	term.WaitForText(claudetest.DialogText)
	term.WaitForText(message)
	term.PressKeys("Left", "Enter")
}

func TestAWithdrawnDialogIsLoggedAndTheNextAnswerIsCorrelated(t *testing.T) {
	f := newInstalledFixture(t, neverDropRule)
	db := f.addDropAndReadServer(scripted.Tool{WithdrawAfter: 3 * time.Second})
	term := f.StartTerminal()
	term.StartTurn(db.NewCall("drop", nil))
	term.WaitForTurnEnd()
	f.waitUntil("the withdrawal", func() bool { return len(f.readRecords("--event", "withdrawal")) > 0 })
	term.StartTurn(db.NewCall("read", nil))
	acceptInDialog(term, "Read it?")
	term.WaitForTurnEnd()

	f.expectReplies(db, scripted.WithdrawnError, "accept {}")
	f.expectLog("request ask", "withdrawal of 1", "request ask", "result of 3 accept by person")
}

func TestAResultGuardAppliesToADialogThatOutlivesItsCall(t *testing.T) {
	f := newInstalledFixture(t, neverDropRule)
	db := f.addDropAndReadServer(scripted.Tool{ReturnAfter: 2 * time.Second})
	term := f.StartTerminal()
	term.StartTurn(db.NewCall("drop", nil), db.NewCall("read", nil))
	f.waitUntil("the second request", func() bool { return len(f.readDecisions()) == 2 })
	acceptInDialog(term, "Drop it?")
	term.WaitForText("Read it?")
	term.PressKeys("Escape")
	term.WaitForTurnEnd()
	term.StartTurn(db.NewCall("read", nil))
	acceptInDialog(term, "Read it?")
	term.WaitForTurnEnd()

	f.expectReplies(db, "decline", "cancel", "accept {}")
	f.expectLog(
		"request ask", "request ask", "result decline by rule never-drop", "result cancel by person",
		"request ask", "result of 5 accept by person",
	)
}

func TestARequestWithdrawnWhileItsApproverRunsIsLogged(t *testing.T) {
	f := newInstalledFixture(t, `rule = [{ server = "db", message = "Drop it?", action = "delegate", command = ["sleep", "20"] }]`)
	db := f.addDropAndReadServer(scripted.Tool{WithdrawAfter: 3 * time.Second})
	term := f.StartTerminal()
	term.StartTurn(db.NewCall("drop", nil))
	term.WaitForTurnEnd()
	f.waitUntil("the withdrawal", func() bool { return len(f.readRecords("--event", "withdrawal")) > 0 })
	term.StartTurn(db.NewCall("read", nil))
	acceptInDialog(term, "Read it?")
	term.WaitForTurnEnd()

	// The client stops the hook and sends the notification at once, so either may be logged first.
	f.expectReplies(db, scripted.WithdrawnError, "accept {}")
	f.expectEqual("the request of the answer", f.readRecords("--event", "result")[0].Message, "Read it?")
}
