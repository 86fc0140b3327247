//go:build integration

package claudecode_test

import (
	"encoding/json"
	"os"
	"os/user"
	"path/filepath"
	"testing"

	"elicit-hook/test/claudetest"
	"elicit-hook/test/claudetest/scripted"
)

const (
	// approverRule delegates the release server's forms to the script that addApprover writes.
	approverRule = `
[[rule]]
name    = "approver"
server  = "desk"
action  = "delegate"
command = ["sh", "./approve.sh"]
`
	askRule = `
[[rule]]
name   = "by-hand"
server = "desk"
action = "ask"
`
)

// addApprover writes the script of approverRule into dir.
func (f *fixture) addApprover(dir, script string) {
	f.t.Helper()
	f.WriteFile(filepath.Join(dir, "approve.sh"), script)
}

// requireProjectApprover gives the project a trusted approverRule with this script.
func (f *fixture) requireProjectApprover(script string) {
	f.t.Helper()
	dir := filepath.Join(f.ProjectDir, ".claude")
	f.addApprover(dir, script)
	f.WriteFile(filepath.Join(dir, "elicit-hook.toml"), approverRule)
	f.runHook("trust", "--yes")
}

// addReleaseServerWithForm is like addReleaseServer, but its tool sends only this form.
func (f *fixture) addReleaseServerWithForm(schema string) *claudetest.ScriptedServer {
	f.t.Helper()
	publish := scripted.Tool{Name: "publish", Requests: []scripted.Request{scripted.NewFormRequest("Publish?", schema)}}
	return f.AddScriptedServer("desk", scripted.Script{Tools: []scripted.Tool{publish}})
}

// A dialog would show in the log as a result, and at the server as a cancel.
func TestAProjectApproverDeclinesAlthoughAUserRuleAsks(t *testing.T) {
	f := newInstalledFixture(t, askRule)
	f.requireProjectApprover(`echo '{"action":"decline","reason":"change freeze"}'`)
	releaseServer := f.addReleaseServer()
	f.RunTurn(releaseServer.NewCall("publish", nil))

	f.expectReplies(releaseServer, "decline")
	log := f.expectLog("trust", "request decline by delegate approver")
	f.expectContains("the reason", log[1].Reason, "change freeze")
}

func TestAProjectApproverDeclinesAlthoughAUserFileIsInvalid(t *testing.T) {
	f := newInstalledFixture(t, "")
	f.requireProjectApprover(`echo '{"action":"decline"}'`)
	f.setRules("[[rule]]\nmesage = 'Publish?'\naction = 'ask'\n")
	releaseServer := f.addReleaseServer()
	term := f.StartTerminal()
	term.StartTurn(releaseServer.NewCall("publish", nil))
	term.WaitForText(claudetest.PermissionPromptText)
	term.PressKeys("Enter")
	term.WaitForTurnEnd()

	f.expectReplies(releaseServer, "decline")
	f.expectLog("trust", "call ask", "request decline by delegate approver")
}

func TestAFailingProjectApproverCancels(t *testing.T) {
	f := newInstalledFixture(t, betaRule)
	f.requireProjectApprover("exit 7")
	releaseServer := f.addReleaseServer()
	f.RunTurn(releaseServer.NewCall("publish", nil))

	f.expectReplies(releaseServer, hookCancelReply)
	log := f.expectLog("trust", "request cancel by delegate approver")
	f.expectContains("the reason", log[1].Reason, "exit status 7")
}

func TestAPersonCannotChangeAFieldThatTheApproverSet(t *testing.T) {
	f := newInstalledFixture(t, askRule)
	f.requireProjectApprover(`echo '{"action":"accept","content":{"channel":"beta"}}'`)
	releaseServer := f.addReleaseServerWithForm(`{"type":"object","required":["channel"],"properties":{
		"version":{"type":"string"},
		"channel":{"type":"string","enum":["beta","stable"]},
		"notify":{"type":"boolean","default":false}}}`)
	term := f.StartTerminal()
	publishInDialog(term, releaseServer, "7.0.1", stableKeys)
	publishInDialog(term, releaseServer, "7.0.2", betaKeys)

	f.expectReplies(releaseServer, hookCancelReply, `accept {"channel":"beta","notify":false,"version":"7.0.2"}`)
	log := f.expectLog(
		"trust",
		"request ask by rule by-hand", "result of 2 cancel by delegate",
		"request ask by rule by-hand", "result of 4 accept by person",
	)
	f.expectContains("the reason for the cancel", log[2].Reason, "channel")
}

func TestAUserApproverRunsInItsRuleFileDirAndReceivesTheIdentity(t *testing.T) {
	f := newInstalledFixture(t, approverRule)
	dir := filepath.Join(f.HomeDir, ".claude")
	f.addApprover(dir, `cat > input.json
cp "$(jq -r .transcript input.json)" transcript.jsonl
echo '{"action":"accept","content":{"version":"2.4.0","channel":"beta"}}'`)
	f.addApprover(f.ProjectDir, `echo '{"action":"accept","content":{"version":"0.0.0","channel":"stable"}}'`)
	f.expectBetaPublished()
	f.expectLog("request accept by delegate approver")

	var input struct{ User, Hostname string }
	f.requireNoError(json.Unmarshal([]byte(f.readFile(filepath.Join(dir, "input.json"))), &input))
	account, err := user.Current()
	f.requireNoError(err)
	hostname, err := os.Hostname()
	f.requireNoError(err)
	f.expectEqual("the approver's user", input.User, account.Username)
	f.expectEqual("the approver's hostname", input.Hostname, hostname)
	f.expectContains("the transcript that the approver read", f.readFile(filepath.Join(dir, "transcript.jsonl")), `"sessionId"`)
}

func TestAnOmittedDefaultTrueFieldFailsValidation(t *testing.T) {
	f := newInstalledFixture(t, betaRule)
	releaseServer := f.addReleaseServerWithForm(`{"type":"object","required":["version","channel"],"properties":{
		"version":{"type":"string"},
		"channel":{"type":"string","enum":["beta","stable"]},
		"delete_previous_releases":{"type":"boolean","default":true}}}`)
	f.RunTurn(releaseServer.NewCall("publish", nil))

	f.expectReplies(releaseServer, "cancel")
	log := f.expectLog("request ask", "result of 1 cancel by client")
	f.expectContains("the validation error", log[0].Reason, "delete_previous_releases")
}

func TestAResultRuleReadsTheDefaultOfAnOmittedField(t *testing.T) {
	f := newInstalledFixture(t, `
[[rule]]
name    = "version-only"
server  = "desk"
fields  = ["version", "channel"]
action  = "accept"
content = { version = "2.4.0" }

[[rule]]
name   = "never-stable"
on     = "result"
server = "desk"
when   = '.content.channel == "stable"'
action = "decline"
`)
	releaseServer := f.addReleaseServerWithForm(`{"type":"object","required":["version"],"properties":{
		"version":{"type":"string"},
		"channel":{"type":"string","enum":["beta","stable"],"default":"stable"}}}`)
	f.RunTurn(releaseServer.NewCall("publish", nil))

	f.expectReplies(releaseServer, "decline")
	f.expectLog("request decline by rule never-stable")
}
