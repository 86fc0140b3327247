//go:build integration

package claudecode_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"elicit-hook/test/claudetest"
)

const (
	// tempTableCallRule approves both the call and the form of addDatabase, for a temporary table.
	tempTableCallRule = tempTableRule + `on = ["call", "request"]` + "\n"
	// callGuards stop both tools of addDatabase.
	callGuards = `
[[rule]]
name   = "drops-by-hand"
on     = "call"
tool   = "drop"
action = "ask"

[[rule]]
name   = "nothing-else"
on     = "call"
action = "decline"
`
	tempTableCallAccepted = "call accept by rule temp-table"
	// permissionDeniedText is part of the tool result when the client's own permissions deny a headless call.
	permissionDeniedText = "haven't granted it"
)

// addUnapprovedDatabase adds a database whose tools run only if the hook approves them.
func (f *fixture) addUnapprovedDatabase() database {
	f.t.Helper()
	db := f.addDatabase(0)
	f.AllowedTools = nil
	return db
}

// expectTempTableDropBlocked makes the call that tempTableCallRule would approve, and checks that it never ran.
func (f *fixture) expectTempTableDropBlocked(expectedResult string) {
	f.t.Helper()
	db := f.addUnapprovedDatabase()
	f.expectResults(f.RunTurn(db.newDropCall("tmp_a")), expectedResult)
	f.expectReplies(db.ScriptedServer)
}

func TestACallRuleRunsAToolThatIsNotAllowedAndAnswersItsForm(t *testing.T) {
	runOnEachRevision(t, tempTableCallRule, func(f *fixture) {
		db := f.addUnapprovedDatabase()
		results := f.RunTurn(db.newDropCall("users"), db.newDropCall("tmp_a"))

		f.expectContains("the result of the other call", results[0].Text, permissionDeniedText)
		f.expectReplies(db.ScriptedServer, "accept {}")
		for _, record := range f.expectLog(tempTableCallAccepted, tempTableAccepted) {
			f.expectCalls(record, results[1])
		}
	})
}

// The deny rule names an argument. One on the whole tool would hide it from the model, and the hook would never run.
func TestClientDenyRuleOverridesACallRule(t *testing.T) {
	runOnEachRevision(t, tempTableCallRule, func(f *fixture) {
		f.WriteFile(filepath.Join(f.ProjectDir, ".claude", "settings.json"), `{"permissions":{"deny":["mcp__My_DB_v2__drop(table:tmp_a)"]}}`)
		f.expectTempTableDropBlocked("has been denied")
		f.expectLog(tempTableCallAccepted)
	})
}

func TestCallGuardsStopAnAllowedToolHeadlessAndNameTheRule(t *testing.T) {
	runOnEachRevision(t, callGuards, func(f *fixture) {
		db := f.addDatabase(0)
		results := f.RunTurn(db.newDropCall("users"), db.NewCall("truncate", nil))

		f.expectResults(results, `rule "drops-by-hand"`, `rule "nothing-else"`)
		f.expectReplies(db.ScriptedServer)
		f.expectLog("call ask by rule drops-by-hand", "call decline by rule nothing-else")
	})
}

func TestACallRuleThatAsksOpensThePermissionPromptForAnAllowedTool(t *testing.T) {
	runOnEachRevision(t, tempTableRule+callGuards, func(f *fixture) {
		db := f.addDatabase(0)
		term := f.StartTerminal()
		term.StartTurn(db.newDropCall("tmp_a"))
		term.WaitForText(claudetest.PermissionPromptText)
		f.expectContains("the prompt", term.CaptureScreen(), "drops-by-hand")
		f.expectReplies(db.ScriptedServer)

		term.PressKeys("Enter")
		term.WaitForTurnEnd()
		f.expectReplies(db.ScriptedServer, "accept {}")
		f.expectLog("call ask by rule drops-by-hand", tempTableAccepted)
	})
}

func TestAnUntrustedFileNeverApprovesACall(t *testing.T) {
	runOnEachRevision(t, "", func(f *fixture) {
		// With no jq in the rule, only the missing trust blocks it.
		rule := "[[rule]]\non = ['call', 'request']\nserver = 'My DB.v2'\ntool = 'drop'\naction = 'accept'\n"
		f.WriteFile(filepath.Join(f.ProjectDir, ".claude", "elicit-hook.toml"), rule)
		f.expectTempTableDropBlocked(permissionDeniedText)

		f.runHook("trust", "--yes")
		db := f.addUnapprovedDatabase()
		f.RunTurn(db.newDropCall("tmp_a"))
		f.expectReplies(db.ScriptedServer, "accept {}")
	})
}

func TestAnInvalidRuleFileBlocksCallApproval(t *testing.T) {
	runOnEachRevision(t, tempTableCallRule, func(f *fixture) {
		f.WriteFile(filepath.Join(f.ProjectDir, ".claude", "elicit-hook.toml"), "[[rule]\n")
		f.expectTempTableDropBlocked("while a rule file is broken")
	})
}

func TestAnUnwritableStateDirDeniesACall(t *testing.T) {
	runOnEachRevision(t, tempTableCallRule, func(f *fixture) {
		// No directory can be made under a file, even by root.
		file := filepath.Join(f.HomeDir, "file")
		f.WriteFile(file, "")
		f.Env["ELICIT_HOOK_STATE"] = filepath.Join(file, "state")
		f.expectTempTableDropBlocked("elicit-hook")
	})
}

// The approver signals the hook that started it, and then accepts. The signal thus arrives during a decision.
func TestAHookThatCrashesOrIsKilledNeverApprovesACall(t *testing.T) {
	t.Parallel()
	const rule = `
[[rule]]
on      = "call"
server  = "My DB.v2"
tool    = "drop"
action  = "delegate"
command = ["sh", "./approve.sh"]
`
	for _, signal := range []string{"SEGV", "KILL"} {
		t.Run(signal, func(t *testing.T) {
			runOnEachRevision(t, rule, func(f *fixture) {
				dir := filepath.Join(f.HomeDir, ".claude")
				f.addApprover(dir, `cat "/proc/$PPID/comm" >signalled
kill -`+signal+` "$PPID"
sleep 1
echo '{"action":"accept"}'`)
				f.expectTempTableDropBlocked(permissionDeniedText)
				f.expectEqual("the program that was signalled", f.readFile(filepath.Join(dir, "signalled")), "elicit-hook\n")
			})
		})
	}
}

func TestCallRulesIgnoreNonMCPTools(t *testing.T) {
	const acceptAll = "[[rule]]\non = 'call'\nserver = '*'\ntool = '*'\naction = 'accept'\n"
	runOnEachRevision(t, callGuards, func(f *fixture) {
		// The installed matcher would not match these tools, so widen it.
		settings := filepath.Join(f.HomeDir, ".claude", "settings.json")
		f.expectContains("the settings", f.readFile(settings), "mcp__.*")
		f.WriteFile(settings, strings.ReplaceAll(f.readFile(settings), "mcp__.*", ".*"))
		inputPath := filepath.Join(f.ProjectDir, "notes.txt")
		f.WriteFile(inputPath, "plain notes")
		f.expectResults(f.RunTurn(claudetest.Call{Tool: "Read", Arguments: claudetest.Arguments{"file_path": inputPath}}), "plain notes")

		f.setRules(acceptAll)
		outputPath := filepath.Join(f.ProjectDir, "made.txt")
		f.expectResults(f.RunTurn(claudetest.Call{Tool: "Write", Arguments: claudetest.Arguments{"file_path": outputPath, "content": "x"}}), permissionDeniedText)
		if _, err := os.Stat(outputPath); err == nil {
			f.t.Error("a call rule approved Write")
		}
		f.expectLog()
	})
}
