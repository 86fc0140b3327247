//go:build linux

package proxy

import (
	"testing"
)

const denyProductionRule = `
[[rule]]
name      = "no-production"
on        = "call"
server    = "desk"
tool      = "deploy"
arguments = { target = "production" }
action    = "decline"
reason    = "Use the release train."
`

const askCallRule = `
[[rule]]
name   = "ask-first"
on     = "call"
tool   = "deploy"
action = "ask"
reason = "Deployments need a person."
`

const acceptCallRule = `
[[rule]]
name   = "any-deploy"
on     = "call"
server = "desk"
tool   = "deploy"
action = "accept"
`

func TestDeniedCallNeverReachesTheServer(t *testing.T) {
	forEachGeneration(t, func(t *testing.T, revision string) {
		s := startSession(t, revision, denyProductionRule)
		s.sendCall("deploy", production).expectDenial("no-production", "Use the release train.")
		s.sendCall("deploy", `{"t\u0061rget":"\u0070roduction"}`).expectDenial("no-production")
		s.startCall(staging).finish()
		s.expectLog("call decline rule", "call decline rule")
		expectMatch(t, s.getRecord(1), `{"client":"test-client","server":"desk","rule":"no-production","tool":{"name":"deploy"},"project_dir":"`+s.resolvePath(projectPath)+`"}`)
	})
}

func TestOutcomeSaysHowTheCallEnded(t *testing.T) {
	forEachGeneration(t, func(t *testing.T, revision string) {
		s := startSession(t, revision, acceptCallRule)
		s.startCall(staging).finish()
		s.waitForRecords(2)
		s.client.expectLine(s.server.send(`"id":%s,"result":{"content":[],"isError":true}`, s.startCall(staging).serverID))
		s.waitForRecords(4)
		s.client.expectLine(s.server.send(`"id":%s,"error":{"code":-32603,"message":"broken"}`, s.startCall(staging).serverID))
		s.waitForRecords(6)
		s.startCall(staging)
		s.expectLog(
			"call accept rule", "outcome succeeded rule #1",
			"call accept rule", "outcome failed rule #3",
			"call accept rule", "outcome failed rule #5",
			"call accept rule", "outcome unknown rule #7")
	})
}

func TestLogCallsRecordsUndecidedCalls(t *testing.T) {
	forEachGeneration(t, func(t *testing.T, revision string) {
		s := startSession(t, revision, "[settings]\nlog_calls = true")
		s.startCall(`{"password":"correct-horse-battery"}`).finish()
		s.expectLog("call none no_match", "outcome succeeded permissions #1")
		expectNoSubstring(t, s.readLog(), "correct-horse-battery")
	})
}

func TestApprovedCallRunsWithoutTheApproval(t *testing.T) {
	forEachGeneration(t, func(t *testing.T, revision string) {
		s := startSession(t, revision, askCallRule)
		c := s.sendCall("deploy", staging)
		expectSubstrings(t, c.expectApprovalDialog(), "deploy", "staging", "Deployments need a person.")
		s.ping()
		c.answerDialog(approved)
		expectMatch(t, c.expectForwarded().Raw, `{"inputResponses":null,"requestState":null}`)
		c.finish()
		s.expectLog("call ask rule", "outcome succeeded prompt #1")
	})
}

func TestOnlyAnExplicitApprovalRunsTheCall(t *testing.T) {
	forEachGeneration(t, func(t *testing.T, revision string) {
		s := startSession(t, revision, askCallRule)
		for _, answer := range []string{
			declined, cancelled, accepted, `{}`,
			`{"action":"accept","content":{}}`,
			`{"action":"accept","content":{"approve":false}}`,
			`{"action":"accept","content":{"approve":"true"}}`,
			`{"action":"accept","content":{"approve":1}}`,
			`{"action":"decline","content":{"approve":true}}`,
		} {
			c := s.sendCall("deploy", staging)
			c.expectApprovalDialog()
			c.answerDialog(answer)
			c.expectDenial()
		}
		s.close()
		expectNoSubstring(t, s.readLog(), "approved_by")
	})
}

func TestErrorResponseToTheApprovalDeniesTheCall(t *testing.T) {
	t.Parallel()
	s := startSession(t, revision2025, askCallRule)
	c := s.sendCall("deploy", staging)
	c.expectApprovalDialog()
	s.client.send(`"id":%s,"error":{"code":-32601,"message":"no forms"}`, c.shownFormID)
	c.expectDenial()
}

func TestApprovalAppliesOnlyToItsOwnCall(t *testing.T) {
	forEachGeneration(t, func(t *testing.T, revision string) {
		s := startSession(t, revision, askCallRule)
		stagingCall := s.sendCall("deploy", staging)
		stagingCall.expectApprovalDialog()
		productionCall := s.sendCall("deploy", production)
		productionCall.expectApprovalDialog()
		stagingCall.answerDialog(approved)
		stagingCall.expectForwarded()
		productionCall.answerDialog(declined)
		productionCall.expectDenial()
		stagingCall.finish()
	})
}

func TestAskDeniesIfTheClientShowsNoForms(t *testing.T) {
	forEachGeneration(t, func(t *testing.T, revision string) {
		for _, capabilities := range []string{withoutForms, `{"elicitation":{"url":{}}}`} {
			s := newFixture(t, askCallRule).connect(config{revision: revision, capabilities: capabilities})
			s.sendCall("deploy", staging).expectDenial("ask-first", "Deployments need a person.")
			s.close()
			expectNoSubstring(t, s.readLog(), "approved_by")
			expectSubstrings(t, s.runCommand("log"), "needed a person's approval")
		}
	})
}

func TestCallAndItsFormCountOnceAgainstALimit(t *testing.T) {
	forEachGeneration(t, func(t *testing.T, revision string) {
		s := startSession(t, revision, `
[[rule]]
on      = ["call", "request"]
server  = "desk"
tool    = "deploy"
action  = "accept"
content = { confirm = true }
limit   = { count = 2, per = "1h" }`)
		for range 2 {
			c := s.startCall(staging)
			c.expectAutomaticAnswer(confirmForm, confirmed)
			c.finish()
		}
		s.sendCall("deploy", staging).expectAsk("limit")
	})
}

// Two clients both number their requests from 1.
func TestLimitCountsCallsOfEverySession(t *testing.T) {
	forEachGeneration(t, func(t *testing.T, revision string) {
		f := newFixture(t, acceptCallRule+`limit = { count = 1, per = "1h" }`)
		first := f.connect(config{revision: revision})
		first.startCall(staging).finish()
		first.close()
		f.connect(config{revision: revision}).sendCall("deploy", staging).expectAsk()
	})
}

func TestLimitCountsCallsThatReuseAClosedID(t *testing.T) {
	forEachGeneration(t, func(t *testing.T, revision string) {
		s := startSession(t, revision, acceptCallRule+`limit = { count = 1, per = "1h" }`)
		s.startCall(staging).finish()
		s.lastID = 0
		s.sendCall("deploy", staging).expectAsk()
	})
}

func TestExplainLastDescribesADeniedCall(t *testing.T) {
	forEachGeneration(t, func(t *testing.T, revision string) {
		s := startSession(t, revision, denyProductionRule)
		s.sendCall("deploy", production).expectDenial()
		expectSubstrings(t, s.runCommand("explain", "--last"), "deploy", "no-production")
	})
}
