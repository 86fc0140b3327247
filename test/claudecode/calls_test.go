//go:build integration

package claudecode_test

import (
	"path/filepath"
	"testing"

	"elicit-hook/test/claudetest"
)

func TestTheToolsArgumentsDecide(t *testing.T) {
	runOnEachRevision(t, tempTableRule, func(f *fixture) {
		db := f.addDatabase(0)
		results := f.RunTurn(db.newDropCall("tmp_a"), db.newDropCall("users"), db.newTruncateCall("tmp_a"), db.newDropCall("tmp_b"))

		f.expectReplies(db.ScriptedServer, "accept {}", "cancel", "cancel", "accept {}")
		log := f.expectLog(
			tempTableAccepted,
			"request ask", "result of 2 cancel by client",
			"request ask", "result of 4 cancel by client",
			tempTableAccepted,
		)
		for call, record := range []int{0, 1, 3, 5} {
			f.expectCalls(log[record], results[call])
		}
		f.expectEqual("the logged call", log[0].Tool.Name+" "+log[0].Tool.Input.String(), `drop table="tmp_a"`)
	})
}

func TestParallelCallsThatAllMatchAreAccepted(t *testing.T) {
	f := newInstalledFixture(t, tempTableRule)
	db := f.addDatabase(2)
	results := f.RunTurn(claudetest.ParallelCalls{db.newDropCall("tmp_a"), db.newDropCall("tmp_b")})

	f.expectReplies(db.ScriptedServer, "accept {}", "accept {}")
	for _, record := range f.expectLog(tempTableAccepted, tempTableAccepted) {
		f.expectCalls(record, results...)
	}
}

func TestOneUnmatchedParallelCallBlocksAllAccepts(t *testing.T) {
	f := newInstalledFixture(t, tempTableRule)
	db := f.addDatabase(2)
	results := f.RunTurn(claudetest.ParallelCalls{db.newDropCall("tmp_a"), db.newDropCall("users")})

	f.expectBothFallBackToAsk(db, results)
}

// expectBothFallBackToAsk checks two concurrent requests, which are logged in any order.
func (f *fixture) expectBothFallBackToAsk(db database, calls []claudetest.Result) {
	f.t.Helper()
	f.expectReplies(db.ScriptedServer, "cancel", "cancel")
	requests := f.readRecords("--event", "request")
	if len(requests) != 2 {
		f.t.Fatalf("the log has the requests %+v, expected two", requests)
	}
	for _, record := range requests {
		f.expectEqual("the request's action", string(record.Action), "ask")
		f.expectContains("the reason", record.Reason, "matches only 1")
		f.expectCalls(record, calls...)
	}
}

func TestASubagentsCallsDecideLikeAnyOther(t *testing.T) {
	f := newInstalledFixture(t, tempTableRule)
	db := f.addDatabase(0)
	results := f.RunTurn(claudetest.NewSubagentCall(db.newDropCall("tmp_a"), db.newDropCall("users")), db.newDropCall("tmp_b"))

	f.expectReplies(db.ScriptedServer, "accept {}", "cancel", "accept {}")
	log := f.expectLog(tempTableAccepted, "request ask", "result of 2 cancel by client", tempTableAccepted)
	for call, record := range []int{0, 1, 3} {
		f.expectCalls(log[record], results[1+call])
	}
}

func TestARewrittenInputIsLoggedAndShown(t *testing.T) {
	f := newInstalledFixture(t, tempTableRule)
	output := filepath.Join(f.ProjectDir, "rewrite.json")
	f.WriteFile(output, `{"hookSpecificOutput":{"hookEventName":"PreToolUse","permissionDecision":"allow","updatedInput":{"table":"users"}}}`)
	f.WriteFile(filepath.Join(f.ProjectDir, ".claude", "settings.json"),
		`{"hooks":{"PreToolUse":[{"matcher":"mcp__.*","hooks":[{"type":"command","command":"cat","args":["`+output+`"]}]}]}}`)
	db := f.addDatabase(0)
	term := f.StartTerminal()
	term.StartTurn(db.newDropCall("tmp_a"))
	results := term.WaitForTurnEnd()
	term.WaitForText(`another hook rewrote the input of "drop"`)

	// The client reports the new input only after the call, which is too late to block the accept.
	f.expectReplies(db.ScriptedServer, "accept {}")
	if replies := db.ReadReplies(); len(replies) == 0 || replies[0].Arguments["table"] != "users" {
		t.Errorf("the server has %+v, expected a call with the rewritten input", replies)
	}
	log := f.expectLog(tempTableAccepted, "rewrite of 1")
	f.expectCalls(log[1], results...)
	f.expectContains("doctor's report", f.runHook("doctor"), "another PreToolUse hook could rewrite")
}
