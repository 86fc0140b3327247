//go:build integration

package claudecode_test

import (
	"testing"

	"elicit-hook/test/claudetest"
)

func TestAlwaysAndAllowCoverAFormAndItsPrompt(t *testing.T) {
	f := newInstalledFixture(t, "")
	desk := f.AddReleaseDesk()
	f.AllowedTools = nil
	term := f.StartTerminal()
	deleteByHand := func(name string) {
		t.Helper()
		term.StartTurn(desk.NewCall("delete_draft", claudetest.Arguments{"name": name}))
		term.WaitForText(claudetest.PermissionPromptText)
		term.PressKeys("Enter")
		term.WaitForText(claudetest.DialogText)
		term.PressKeys("Space", "Enter", "Enter")
		f.expectResults(term.WaitForTurnEnd(), "deleted the draft")
	}

	deleteByHand("tmp-1")
	deleteByHand("tmp-2")
	term.WaitForText("/elicit always --match name='tmp-*'")
	term.RunSlashCommand("/elicit always --match name='tmp-*'", "To skip that too: /elicit allow --match name='tmp-*'")
	term.RunSlashCommand("/elicit allow --match name='tmp-*'", "Saved: approve delete_draft")

	term.StartTurn(desk.NewCall("delete_draft", claudetest.Arguments{"name": "tmp-3"}))
	f.expectResults(term.WaitForTurnEnd(), "deleted the draft") // no key is pressed, so a prompt or a dialog would block the turn
	deleteByHand("v2")
	f.runHook("verify")
}
