//go:build integration

package claudecode_test

import "testing"

func TestRulesAndWhyExplainCallsInTheTerminal(t *testing.T) {
	f := newInstalledFixture(t, `
[[rule]]
name = "no-production"
on = "call"
tool = "publish"
arguments = { target = "prod*" }
action = "decline"
`)
	releaseServer := f.addReleaseServer()
	term := f.StartTerminal()
	term.StartTurn(releaseServer.NewCall("publish", map[string]any{"target": "production"}))
	term.WaitForTurnEnd()
	term.RunSlashCommand("/elicit why", `It was denied, by rule "no-production"`)
	term.RunSlashCommand("/elicit rules", `line 2: rule "no-production" (1 decision`)
}
