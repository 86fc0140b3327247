//go:build integration

package claudecode_test

import (
	"strings"
	"testing"

	"elicit-hook/test/claudetest/scripted"
)

const shortNameGuards = `
[[rule]]
name   = "no-drops"
on     = "call"
server = "db"
tool   = "drop-table"
action = "decline"
reason = "Use the migration tool."

[[rule]]
name    = "no-forms"
server  = "db"
message = "Go on?"
action  = "decline"
reason  = "Ask the database team."
`

func TestAPluginServerIsGuardedByItsShortNameAndTheModelReceivesTheReason(t *testing.T) {
	runOnEachRevision(t, shortNameGuards, func(f *fixture) {
		confirm := []scripted.Request{scripted.NewConfirmRequest("Go on?")}
		f.AddScriptedServer("db", scripted.Script{Tools: []scripted.Tool{{Name: "drop_table"}, {Name: "truncate", Requests: confirm}}})
		db := f.MoveServerToPlugin("db", "data")
		results := f.RunTurn(db.NewCall("drop_table", nil), db.NewCall("truncate", nil))

		f.expectContains("the denial", results[0].Text, "Use the migration tool.")
		f.expectContains("the model's input", strings.Join(f.ModelRequests(), "\n"), "Ask the database team.")
		for _, record := range f.expectLog("call decline by rule no-drops", "request decline by rule no-forms") {
			f.expectEqual("the server", record.Server, "plugin:data:db")
		}
	})
}
