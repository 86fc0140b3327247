//go:build linux && integration

package managed_test

import (
	"strings"
	"testing"

	"elicit-hook/test/claudetest"
	"elicit-hook/test/claudetest/scripted"
)

// Managed hooks get PostToolUse for a call that failed. The server blocks the first call until the
// second has begun, so the form of the first comes during the second.
func TestAnAbandonedCallsFormIsNotAcceptedOnTheNextCall(t *testing.T) {
	const rules = `rule = [
  { server = "db", tool = "drop", when = '.tool.input.table == "tmp"', action = "accept" },
  { server = "db", tool = "drop", on = "call", action = "accept" },
]`
	f := newFixture(t)
	f.installManaged()
	abandonFunctions := map[string]func(*user, claudetest.Call) *claudetest.Terminal{
		"timeout": func(u *user, call claudetest.Call) *claudetest.Terminal {
			u.Env["MCP_TOOL_TIMEOUT"] = "3000"
			term := u.StartTerminal()
			term.StartTurn(call)
			term.WaitForTurnEnd()
			return term
		},
		"interrupt": func(u *user, call claudetest.Call) *claudetest.Terminal {
			term := u.StartTerminal()
			term.StartTurn(call)
			u.waitForRecords(f.hookPath, "call", 1)
			term.PressKeys("Escape")
			term.WaitForText(claudetest.InterruptedText)
			return term
		},
	}
	for name, abandonCall := range abandonFunctions {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			u := newUser(t)
			u.writeConfigFile("elicit-hook.toml", rules)
			drop := scripted.Tool{Name: "drop", Requests: []scripted.Request{scripted.NewConfirmRequest("Go on?")}}
			db := u.AddScriptedServer("db", scripted.Script{CallGroupSize: 2, Tools: []scripted.Tool{drop}})

			term := abandonCall(u, db.NewCall("drop", claudetest.Arguments{"table": "users"}))
			term.StartTurn(db.NewCall("drop", claudetest.Arguments{"table": "tmp"}))
			requests := u.waitForRecords(f.hookPath, "request", 2)

			if strings.Count(requests, `"action":"ask"`) != 2 {
				t.Errorf("expected two requests with the action ask, got:\n%s", requests)
			}
			outcome, _, _ := strings.Cut(u.waitForRecords(f.hookPath, "outcome", 1), "\n")
			if !strings.Contains(outcome, `"outcome":"unknown"`) {
				t.Errorf("expected the outcome unknown for the first call, got:\n%s", outcome)
			}
		})
	}
}

// waitForRecords returns the log's records of event, once there are at least recordCount.
func (u *user) waitForRecords(program, event string, recordCount int) (records string) {
	u.t.Helper()
	if !claudetest.WaitUntil(func() bool {
		records = u.RunCommand(program, "log", "--format", "json", "--event", event)
		return strings.Count(records, "\n") >= recordCount
	}) {
		u.t.Fatalf("expected %d %s records, got:\n%s", recordCount, event, records)
	}
	return records
}
