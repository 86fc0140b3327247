//go:build integration

package claudecode_test

import (
	"testing"

	"elicit-hook/test/claudetest"
)

func TestAnAbsentArgumentApprovesNeitherTheCallNorItsForm(t *testing.T) {
	const rules = `
[[rule]]
name   = "small"
on     = ["call", "request"]
server = "My DB.v2"
tool   = "drop"
when   = '.tool.input.rows < 10'
action = "accept"
`
	runOnEachRevision(t, rules, func(f *fixture) {
		db := f.addUnapprovedDatabase()
		results := f.RunTurn(db.newDropCall("users"), db.NewCall("drop", claudetest.Arguments{"table": "tmp_a", "rows": 3}))

		f.expectContains("the result of the call with no rows", results[0].Text, permissionDeniedText)
		f.expectReplies(db.ScriptedServer, "accept {}")
	})
}

func TestAMessageOnlyRuleDoesNotApproveTheCall(t *testing.T) {
	const rules = `
[[rule]]
name    = "form-only"
on      = ["call", "request"]
server  = "My DB.v2"
tool    = "drop"
message = "This looks destructive. Go on?"
action  = "accept"

[[rule]]
name      = "any-arguments"
on        = ["call", "request"]
server    = "My DB.v2"
tool      = "truncate"
message   = "This looks destructive. Go on?"
arguments = {}
action    = "accept"
`
	runOnEachRevision(t, rules, func(f *fixture) {
		db := f.addUnapprovedDatabase()
		results := f.RunTurn(db.newDropCall("users"), db.newTruncateCall("users"))

		f.expectContains("the result of drop", results[0].Text, permissionDeniedText)
		f.expectReplies(db.ScriptedServer, "accept {}")
		f.expectLog("call accept by rule any-arguments", "request accept by rule any-arguments")
	})
}
