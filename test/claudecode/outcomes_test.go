//go:build integration

package claudecode_test

import (
	"testing"

	"elicit-hook/internal/audit"
	"elicit-hook/test/claudetest"
	"elicit-hook/test/claudetest/scripted"
)

func TestTheLogRecordsEachCallsOutcomeAndAgent(t *testing.T) {
	const rules = `rule = [
  { on = "call", server = "db", tool = ["select", "vacuum"], action = "accept" },
  { on = "call", server = "db", tool = "drop", action = "ask" },
]`
	runOnEachRevision(t, rules, func(f *fixture) {
		db := f.AddScriptedServer("db", scripted.Script{Tools: []scripted.Tool{{Name: "select"}, {Name: "vacuum", ToolError: "locked"}, {Name: "drop"}}})
		f.RunTurn(db.NewCall("vacuum", nil), db.NewCall("drop", nil), claudetest.NewSubagentCall(db.NewCall("select", nil)))

		f.expectOutcomes(audit.CallFailed, audit.CallFailed, audit.CallSucceeded)
		calls := f.readRecords("--event", "call")
		if calls[0].Agent != "" || calls[2].Agent == "" || calls[2].AgentType == "" {
			f.t.Errorf("only the last call was a subagent's: %+v", calls)
		}
		f.expectEqual("the server's source", calls[0].Tool.Source, "dynamic")
	})
}
