//go:build linux

package proxy

import (
	"strings"
	"testing"
)

const confirmRule = `
[[rule]]
name    = "confirm"
server  = "desk"
message = "Deploy?"
action  = "accept"
content = { confirm = true }
`

const confirmStagingRule = confirmRule + `tool = "deploy"
arguments = { target = "staging" }
`

const refuseUSRule = `
[[rule]]
name   = "never-us"
on     = "result"
when   = '.content.region == "us"'
action = "decline"
reason = "Data stays in Europe."
`

func TestRuleAnswersAForm(t *testing.T) {
	t.Parallel()
	for _, revision := range []string{revisionJune2025, revision2025, revision2026} {
		s := startSession(t, revision, confirmStagingRule)
		c := s.startCall(staging)
		c.expectAutomaticAnswer(confirmForm, confirmed)
		if notice := c.finish(); notice != "" {
			t.Errorf("%s: expected an unchanged result, got the extra text %q", revision, notice)
		}
		s.expectLog("request accept rule", "outcome succeeded permissions #1")
		expectMatch(t, s.getRecord(1), `{"client":"test-client","server":"desk","rule":"confirm","message":"Deploy?","tool":{"name":"deploy"},"content":{"confirm":true}}`)
	}
}

func TestUnmatchedFormGoesToTheClient(t *testing.T) {
	forEachGeneration(t, func(t *testing.T, revision string) {
		s := startSession(t, revision, confirmStagingRule)
		c := s.startCall(production)
		c.expectManualAnswer(confirmForm, declined)
		c.expectManualAnswer(regionForm, regionEU)
		c.finish()
		s.expectLog(
			"request ask no_match", "result decline unknown #1",
			"request ask no_match", "result accept unknown #3",
			"outcome succeeded permissions #1", "outcome succeeded permissions #3")
	})
}

func TestUnmatchedFormIsCancelledIfTheClientShowsNone(t *testing.T) {
	forEachGeneration(t, func(t *testing.T, revision string) {
		s := startFormlessSession(t, revision, confirmRule)
		c := s.startCall(staging)
		c.expectAutomaticAnswer(confirmForm, confirmed)
		c.expectAutomaticAnswer(regionForm, cancelled)
		expectSubstrings(t, c.finish(), "elicit-hook: ")
		s.expectLog("request accept rule", "request ask no_match", "result cancel client #2", "outcome succeeded permissions #1", "outcome succeeded permissions #2")
	})
}

func TestReasonOfARefusalIsAppendedToTheResult(t *testing.T) {
	forEachGeneration(t, func(t *testing.T, revision string) {
		s := startSession(t, revision, "[[rule]]\nmessage = 'Deploy?'\naction = 'decline'\nreason = 'Not on Fridays.'")
		c := s.startCall(staging)
		c.expectAutomaticAnswer(confirmForm, declined)
		expectSubstrings(t, c.finish(), "elicit-hook: ", "Not on Fridays.")
		expectNoSubstring(t, s.startCall(staging).finish(), "Fridays")
		s.expectLog("request decline rule", "outcome succeeded permissions #1")
	})
}

func TestProblemIsAppendedToTheResultAndPrinted(t *testing.T) {
	forEachGeneration(t, func(t *testing.T, revision string) {
		s := startSession(t, revision, confirmRule+`limit = { count = 1, per = "1h" }`)
		first := s.startCall(staging)
		first.expectAutomaticAnswer(confirmForm, confirmed)
		first.finish()
		second := s.startCall(staging)
		second.expectManualAnswer(confirmForm, declined)
		expectSubstrings(t, second.finish(), "limit")
		s.close()
		expectSubstrings(t, s.readStderr(), "limit")
	})
}

func TestResultRuleRefusesAnAnswer(t *testing.T) {
	forEachGeneration(t, func(t *testing.T, revision string) {
		s := startSession(t, revision, refuseUSRule)
		c := s.startCall(staging)
		c.elicit(regionForm)
		c.expectDialog(regionForm)
		c.answerDialog(regionUS)
		c.expectAnswer(declined)
		expectSubstrings(t, c.finish(), "Data stays in Europe.")
		s.expectLog("request ask no_match", "result decline rule result_rule #1", "outcome succeeded permissions #1")
		expectMatch(t, s.getRecord(2), `{"rule":"never-us","overrode":{"action":"accept"}}`)
	})
}

func TestResultRuleChangesAnAnswer(t *testing.T) {
	forEachGeneration(t, func(t *testing.T, revision string) {
		s := startSession(t, revision, `
[[rule]]
on      = "result"
server  = "desk"
message = "Which region?"
action  = "accept"
content = { notify = false }`)
		c := s.startCall(staging)
		c.elicit(regionForm)
		c.expectDialog(regionForm)
		c.answerDialog(`{"action":"accept","content":{"region":"eu","notify":true}}`)
		c.expectAnswer(`{"action":"accept","content":{"region":"eu","notify":false}}`)
	})
}

func TestEachAnswerIsCheckedAgainstItsOwnForm(t *testing.T) {
	forEachGeneration(t, func(t *testing.T, revision string) {
		s := startSession(t, revision, "[[rule]]\non = 'result'\nmessage = 'Deploy?'\naction = 'decline'")
		first := s.startCall(staging)
		second := s.startCall(staging)
		first.elicit(confirmForm)
		first.expectDialog(confirmForm)
		second.elicit(regionForm)
		second.expectDialog(regionForm)
		second.answerDialog(regionEU)
		second.expectAnswer(regionEU)
		first.answerDialog(confirmed)
		first.expectAnswer(declined)
		s.close()
		expectNoSubstring(t, s.readLog(), "doubtful")
	})
}

func TestTypedTextStaysOutOfTheLogAndStderr(t *testing.T) {
	forEachGeneration(t, func(t *testing.T, revision string) {
		const passwordForm = `{"message":"Sign in","requestedSchema":{"type":"object","properties":{"password":{"type":"string"}}}}`
		s := startSession(t, revision, "")
		c := s.startCall(staging)
		c.expectManualAnswer(passwordForm, `{"action":"accept","content":{"password":"correct-horse-battery"}}`)
		c.expectManualAnswer(`{"message":"Keep correct-horse-battery?","requestedSchema":{"type":"object","properties":{}}}`, declined)
		c.finish()
		s.close()
		expectNoSubstring(t, s.readLog()+s.readStderr()+s.readFiles(statePath+"/sessions/*/*"), "correct-horse-battery")
	})
}

func TestRememberedAnswerLastsForTheSession(t *testing.T) {
	forEachGeneration(t, func(t *testing.T, revision string) {
		s := startSession(t, revision, "[[rule]]\nserver = 'desk'\nmessage = 'Which region?'\naction = 'ask'\nremember = 'session'")
		first := s.startCall(staging)
		first.expectManualAnswer(regionForm, regionEU)
		first.finish()
		s.waitForRecords(3)
		s.startCall(staging).expectAutomaticAnswer(regionForm, regionEU)
		s.close()
		expectMatch(t, s.getRecord(4), `{"action":"accept","by":"memory"}`)
		s.connect(s.config).startCall(staging).expectManualAnswer(regionForm, regionUS)
	})
}

func TestAlwaysSavesAnAnswerForTheNextForm(t *testing.T) {
	forEachGeneration(t, func(t *testing.T, revision string) {
		s := startSession(t, revision, "")
		first := s.startCall(staging)
		first.expectManualAnswer(regionForm, regionEU)
		first.finish()
		expectSubstrings(t, s.runCommand("explain", "--last"), "Which region?", "no rule matched")
		s.runInTerminal("y\n", "always")
		second := s.startCall(staging)
		second.expectAutomaticAnswer(regionForm, regionEU)
		second.finish()
		s.startCall(production).expectManualAnswer(regionForm, regionUS)
	})
}

func TestParallelCallsOn2026AreToldApart(t *testing.T) {
	t.Parallel()
	s := startSession(t, revision2026, confirmStagingRule)
	stagingCall := s.startCall(staging)
	productionCall := s.startCall(production)
	productionCall.elicit(confirmForm)
	productionCall.expectDialog(confirmForm)
	stagingCall.expectAutomaticAnswer(confirmForm, confirmed)
	stagingCall.finish()
	s.waitForRecords(3)
	productionCall.answerDialog(declined)
	productionCall.expectAnswer(declined)
	productionCall.finish()
	s.expectLog("request ask no_match", "request accept rule", "outcome succeeded permissions #2", "result decline unknown #1", "outcome succeeded permissions #1")
}

func TestParallelCallsOn2025AreAllCandidates(t *testing.T) {
	t.Parallel()
	for _, revision := range []string{revisionJune2025, revision2025} {
		s := startSession(t, revision, confirmStagingRule)
		stagingCall := s.startCall(staging)
		productionCall := s.startCall(production)
		productionCall.expectManualAnswer(confirmForm, declined)
		stagingCall.expectManualAnswer(confirmForm, declined)
		productionCall.finish()
		stagingCall.expectAutomaticAnswer(confirmForm, confirmed)
		s.close()
		expectMatch(t, s.getRecord(1), `{"action":"ask","tools":[{"name":"deploy"},{"name":"deploy"}]}`)
	}
}

func TestCancelledCallOn2025StaysACandidate(t *testing.T) {
	t.Parallel()
	s := startSession(t, revision2025, confirmStagingRule)
	s.startCall(production).cancel()
	s.startCall(staging).expectManualAnswer(confirmForm, declined)
}

func TestLateFormOfACancelledCallIsNotAccepted(t *testing.T) {
	t.Parallel()
	c := startSession(t, revision2025, confirmStagingRule).startCall(staging)
	c.cancel()
	c.expectManualAnswer(confirmForm, declined)
}

func TestFormAfterTheResultHasNoCall(t *testing.T) {
	t.Parallel()
	c := startSession(t, revision2025, confirmStagingRule).startCall(staging)
	c.finish()
	c.expectManualAnswer(confirmForm, declined)
}

func TestOpenResourceReadOn2025IsACandidate(t *testing.T) {
	t.Parallel()
	s := startSession(t, revision2025, confirmStagingRule)
	s.sendRequest("resources/read", `"uri":"desk://production"`).expectForwarded()
	s.startCall(staging).expectManualAnswer(confirmForm, declined)
}

// The server has not seen the staging call, so that call cannot have raised the form.
func TestUnforwardedCallIsNoCandidate(t *testing.T) {
	t.Parallel()
	s := startSession(t, revision2025, askCallRule+confirmStagingRule)
	c := s.sendCall("deploy", staging)
	c.expectApprovalDialog()
	unsolicited := &call{session: s}
	unsolicited.expectManualAnswer(confirmForm, declined)
	c.answerDialog(declined)
	c.expectDenial()
}

func TestPromptsAndResourcesRaiseFormsWithNoCall(t *testing.T) {
	forEachGeneration(t, func(t *testing.T, revision string) {
		s := startSession(t, revision, confirmRule+"[[rule]]\nserver = 'desk'\ntool = 'deploy'\naction = 'accept'\ncontent = { region = 'us' }")
		for method, params := range map[string]string{"prompts/get": `"name":"deploy"`, "resources/read": `"uri":"desk://notes"`} {
			c := s.sendRequest(method, params)
			c.expectForwarded()
			c.expectAutomaticAnswer(confirmForm, confirmed)
			c.expectManualAnswer(regionForm, regionEU)
			s.server.send(`"id":%s,"result":{"contents":[]}`, c.serverID)
			expectEqualJSON(t, s.client.expect(`"id":%s`, c.clientID).Get("result").Raw, `{"contents":[]}`)
		}
	})
}

func TestAcceptWithAnUnknownIDBecomesACancel(t *testing.T) {
	t.Parallel()
	s := startSession(t, revision2025, refuseUSRule)
	s.client.send(`"id":"guessed","result":%s`, regionUS)
	s.server.expect(`"id":"guessed","result":{"action":"cancel","content":null}`)
}

func TestWithdrawnFormCannotBeAccepted(t *testing.T) {
	t.Parallel()
	s := startSession(t, revision2025, refuseUSRule)
	c := s.startCall(staging)
	c.elicit(regionForm)
	c.expectDialog(regionForm)
	s.client.expectLine(s.server.send(`"method":"notifications/cancelled","params":{"requestId":%s}`, c.sentFormID))
	c.answerDialog(regionUS)
	c.expectAnswer(cancelled)
	c.finish()
	s.expectLog("request ask no_match", "withdrawal #1", "outcome succeeded permissions #1")
}

func TestClientErrorForAFormReachesTheServer(t *testing.T) {
	t.Parallel()
	s := startSession(t, revision2025, "")
	c := s.startCall(staging)
	c.elicit(regionForm)
	c.expectDialog(regionForm)
	s.server.expectLine(s.client.send(`"id":%s,"error":{"code":-32602,"message":"unsupported"}`, c.shownFormID))
	c.finish()
	s.expectLog("request ask no_match", "withdrawal #1", "outcome succeeded permissions #1")
}

// A jq error quotes the value that it failed on.
func TestProblemDoesNotQuoteASecret(t *testing.T) {
	forEachGeneration(t, func(t *testing.T, revision string) {
		const passwordForm = `{"message":"Sign in","requestedSchema":{"type":"object","properties":{"password":{"type":"string"}}}}`
		s := startSession(t, revision, `
[[rule]]
on     = "result"
when   = '.content.password | tonumber > 0'
action = "decline"

[[rule]]
on     = "call"
tool   = "login"
when   = '.tool.input.password | tonumber > 0'
action = "decline"`)
		c := s.startCall(staging)
		c.elicit(passwordForm)
		c.expectDialog(passwordForm)
		c.answerDialog(`{"action":"accept","content":{"password":"hunter2-typed"}}`)
		c.expectAnswer(declined)
		notice := c.finish()
		denial := s.sendCall("login", `{"password":"hunter2-sent"}`).expectDenial()
		s.close()
		expectNoSubstring(t, notice+denial+s.readStderr()+s.readLog(), "hunter2")
	})
}

// A problem can quote the form, and the form can repeat a secret.
func TestProblemMasksASecretThatTheFormRepeats(t *testing.T) {
	forEachGeneration(t, func(t *testing.T, revision string) {
		const password = "correct-horse-battery"
		s := startSession(t, revision, "[[rule]]\nserver = 'desk'\naction = 'accept'\ncontent = { region = 'ap' }")
		c := s.startCall(`{"password":"` + password + `"}`)
		c.expectManualAnswer(strings.Replace(regionForm, `"us"`, `"`+password+`"`, 1), declined)
		notice := c.finish()
		s.close()
		expectSubstrings(t, notice, "region")
		expectNoSubstring(t, notice+s.readStderr()+s.readLog(), password)
	})
}
