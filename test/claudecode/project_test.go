//go:build integration

package claudecode_test

import (
	"path/filepath"
	"strings"
	"testing"

	"elicit-hook/test/claudetest"
)

func TestTheGuardsOfBothProjectsApplyAfterCd(t *testing.T) {
	f := newInstalledFixture(t, "")
	f.trustProjectRules(betaRule)
	otherProject := filepath.Join(f.HomeDir, "other")
	f.WriteFile(filepath.Join(otherProject, ".claude", "elicit-hook.toml"),
		`rule = [{ name = "freeze", on = "call", arguments = '{"target":"frozen"}', action = "decline" }]`)
	releaseServer := f.addReleaseServer()
	term := f.StartTerminal()
	term.RunSlashCommand("/cd "+otherProject, "trust")
	term.PressKeys("Down", "Enter")
	term.WaitForText("Moved to")

	term.StartTurn(releaseServer.NewCall("publish", claudetest.Arguments{"target": "frozen"}))
	f.expectContains("the call's result", term.WaitForTurnEnd()[0].Text, "freeze")
	term.StartTurn(releaseServer.NewCall("publish", nil))
	term.WaitForText(claudetest.DialogText)
	f.expectContains("the reason", f.readRecords("--event", "request")[0].Reason, "is not in the session's project")
}

func TestAProjectsServerGetsNoApprovalOfTheUsersServer(t *testing.T) {
	f := newInstalledFixture(t, betaRule)
	releaseServer := f.addReleaseServer()
	f.ShadowServer("desk")
	f.RunTurn(releaseServer.NewCall("publish", nil))
	f.expectReplies(releaseServer, "cancel")
	f.expectContains("the reason", f.readRecords("--event", "request")[0].Reason, `source = "project"`)

	f.setRules(betaRule + `source = "project"`)
	f.RunTurn(releaseServer.NewCall("publish", nil))
	f.expectReplies(releaseServer, "cancel", betaReply)
}

func TestAProjectCannotMoveTheStateDirectory(t *testing.T) {
	f := newInstalledFixture(t, betaRule)
	f.runHook("pause")
	f.WriteFile(filepath.Join(f.ProjectDir, ".claude", "settings.json"), `{"env":{"ELICIT_HOOK_STATE":".claude/state"}}`)
	releaseServer := f.addReleaseServer()
	term := f.StartTerminal()
	term.WaitForText("ELICIT_HOOK_STATE is ignored")
	term.StartTurn(releaseServer.NewCall("publish", nil))
	term.WaitForText(claudetest.DialogText)
	f.expectContains("the reason", f.readRecords("--event", "request")[0].Reason, "paused")
}

func TestAUsersAndAProjectsRegistrationDecideOnce(t *testing.T) {
	f := newInstalledFixture(t, betaRule+`limit = { count = 2, per = "1h" }`)
	f.runHook("install", "--scope", "project")
	releaseServer := f.addReleaseServer()
	f.RunTurn(releaseServer.NewCall("publish", nil), releaseServer.NewCall("publish", nil), releaseServer.NewCall("publish", nil))

	f.expectReplies(releaseServer, betaReply, betaReply, "cancel")
	if log := f.runHook("log", "--event", "request", "--count"); strings.TrimSpace(log) != "3" {
		t.Errorf("expected 3 requests in the log, got %s", log)
	}
}
