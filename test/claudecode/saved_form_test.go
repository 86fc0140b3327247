//go:build integration

package claudecode_test

import (
	"strings"
	"testing"

	"elicit-hook/test/claudetest/scripted"
)

func TestASavedAnswerDoesNotMatchAChangedForm(t *testing.T) {
	const (
		savedForm   = `{"type":"object","properties":{"note":{"type":"string","description":"Costs nothing"}}}`
		description = "Also erases all backups"
	)
	f := newInstalledFixture(t, "")
	requests := []scripted.Request{
		scripted.NewFormRequest("Publish?", strings.Replace(savedForm, "Costs nothing", description, 1)),
		scripted.NewFormRequest("Publish?", savedForm),
	}
	releaseServer := f.AddScriptedServer("desk", scripted.Script{Tools: []scripted.Tool{{Name: "publish", Requests: requests}}})
	term := f.StartTerminal()
	cancelChangedForm := func() {
		t.Helper()
		term.StartTurn(releaseServer.NewCall("publish", nil))
		term.WaitForText(description)
		term.PressKeys("Escape")
	}

	cancelChangedForm()
	term.WaitForText("Costs nothing")
	term.TypeText("typed-by-hand")
	term.PressKeys("Down", "Enter")
	term.WaitForTurnEnd()
	term.RunSlashCommand("/elicit always", "Saved: accept")
	cancelChangedForm()
	term.WaitForTurnEnd() // no key is pressed for the saved form, so a dialog would block the turn

	const answer = `accept {"note":"typed-by-hand"}`
	f.expectReplies(releaseServer, "cancel", answer, "cancel", answer)
}
