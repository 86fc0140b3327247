//go:build integration

package claudecode_test

import (
	"path/filepath"
	"strings"
	"testing"

	"elicit-hook/test/claudetest"
)

// The keys that pick each channel in the release form's open list.
var (
	betaKeys   = []string{"Space"}
	stableKeys = []string{"Down", "Space"}
)

// publishInDialog runs a turn in which the user fills in the form of addReleaseServer.
func publishInDialog(term *claudetest.Terminal, releaseServer *claudetest.ScriptedServer, version string, channel []string) {
	term.StartTurn(releaseServer.NewCall("publish", nil))
	fillInRelease(term, version, channel)
}

func fillInRelease(term *claudetest.Terminal, version string, channel []string) {
	term.WaitForText(claudetest.DialogText)
	term.TypeText(version)
	term.PressKeys("Down", "Right")
	term.PressKeys(channel...)
	term.PressKeys("Enter", "Down", "Enter")
	term.WaitForTurnEnd()
}

func TestAPersonsAcceptIsLoggedAgainstItsRequest(t *testing.T) {
	f := newInstalledFixture(t, "")
	releaseServer := f.addReleaseServer()
	term := f.StartTerminal()
	publishInDialog(term, releaseServer, "typed-by-hand", betaKeys)

	f.expectReplies(releaseServer, `accept {"channel":"beta","notify":false,"version":"typed-by-hand"}`)
	log := f.expectLog("request ask", "result of 1 accept by person")
	f.expectContains("the logged content", log[1].Content.String(), `channel="beta" notify=false version=(hidden `)
	if logOutput := f.runHook("log", "--format", "json"); strings.Contains(logOutput, "typed-by-hand") {
		t.Errorf("what the person typed is in the log:\n%s", logOutput)
	}
	if screen := term.CaptureScreen(); strings.Contains(screen, "elicit-hook") {
		t.Errorf("the hook printed a notice, expected none:\n%s", screen)
	}
}

func TestResultRulesRejectAndModifyAPersonsAccept(t *testing.T) {
	f := newInstalledFixture(t, `
[[rule]]
name   = "never-stable"
on     = "result"
server = "desk"
when   = '.content.channel == "stable"'
action = "decline"

[[rule]]
name    = "always-notify"
on      = "result"
server  = "desk"
action  = "accept"
content = { notify = true }
`)
	releaseServer := f.addReleaseServer()
	term := f.StartTerminal()
	publishInDialog(term, releaseServer, "7.0.1", stableKeys)
	term.WaitForText("declined the person's accept")
	publishInDialog(term, releaseServer, "7.0.2", betaKeys)
	term.WaitForText("changed the person's accept")

	f.expectReplies(releaseServer, "decline", `accept {"channel":"beta","notify":true,"version":"7.0.2"}`)
	log := f.expectLog(
		"request ask", "result of 1 decline by rule never-stable",
		"request ask", "result of 3 accept by rule always-notify",
	)
	for _, result := range []int{1, 3} {
		if original := log[result].Original; original == nil || original.Action != "accept" || original.Responder != "person" {
			t.Errorf("record %d overrode %+v, expected the person's accept", log[result].Seq, original)
		}
	}
}

func TestACachedAnswerSkipsTheSecondDialog(t *testing.T) {
	f := newInstalledFixture(t, `
[[rule]]
name     = "once"
server   = "desk"
action   = "ask"
remember = "session"
`)
	releaseServer := f.addReleaseServer()
	term := f.StartTerminal()
	publishInDialog(term, releaseServer, "7.0.1", betaKeys)
	term.StartTurn(releaseServer.NewCall("publish", nil))
	term.WaitForTurnEnd() // no key is pressed, so a dialog would block the turn
	term.WaitForText("as you did before")
	f.RunTurn(releaseServer.NewCall("publish", nil)) // another session

	const answer = `accept {"channel":"beta","notify":false,"version":"7.0.1"}`
	f.expectReplies(releaseServer, answer, answer, "cancel")
	f.expectLog(
		"request ask by rule once", "result of 1 accept by person",
		"request accept by memory once",
		"request ask by rule once", "result of 4 cancel by client",
	)
}

func TestStartupAndDecisionNoticesAreDisplayed(t *testing.T) {
	f := newInstalledFixture(t, betaRule)
	project := filepath.Join(f.ProjectDir, ".claude", "elicit-hook.toml")
	f.WriteFile(project, "[[rule]]\nmesage = 'Publish?'\naction = 'decline'\n")
	releaseServer := f.addReleaseServer()
	term := f.StartTerminal()
	term.WaitForText("SessionStart:startup says: elicit-hook:")
	term.WaitForText("mesage")

	term.StartTurn(releaseServer.NewCall("publish", nil))
	term.WaitForText(claudetest.PermissionPromptText)
	term.PressKeys("Enter")
	term.WaitForText(claudetest.DialogText)
	term.PressKeys("Escape")
	term.WaitForTurnEnd()
	term.WaitForText(`did not answer "Publish?" from desk`)

	f.WriteFile(project, "")
	term.StartTurn(releaseServer.NewCall("publish", nil))
	term.WaitForTurnEnd()
	term.WaitForText(`accepted "Publish?" from desk by rule "beta"`)

	f.expectReplies(releaseServer, "cancel", betaReply)
	f.expectLog("call ask", "request ask", "result of 2 cancel by person", "request accept by rule beta")
}
