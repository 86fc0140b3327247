//go:build linux

package proxy

import (
	"testing"
)

const (
	approverPath     = ".claude/approve.sh"
	approverRule     = "[[rule]]\nname = 'approver'\nserver = 'desk'\naction = 'delegate'\ncommand = ['sh', 'approve.sh']\n"
	callApproverRule = approverRule + "on = 'call'\ntool = 'deploy'\n"
)

// installBlockingApprover installs an approver that writes its input to "question", and accepts once releaseApprover is called.
func (f *fixture) installBlockingApprover() {
	f.writeFile(approverPath, `cat > ~/question; until [ -e ~/release ]; do sleep 0.02; done; echo '`+confirmed+`'`)
}

func (f *fixture) waitForApprover() { f.waitForLine("question") }

func (f *fixture) releaseApprover() { f.writeFile("release", "") }

func TestApproverAnswersAForm(t *testing.T) {
	forEachGeneration(t, func(t *testing.T, revision string) {
		s := startSession(t, revision, approverRule)
		s.writeFile(approverPath, `cat > ~/question; echo '{"action":"accept","content":{"confirm":true},"approver":"calendar"}'`)
		c := s.startCall(staging)
		c.expectAutomaticAnswer(confirmForm, confirmed)
		c.finish()
		s.expectLog("request accept delegate", "outcome succeeded permissions #1")
		expectMatch(t, s.readFile("question"), `{"on":"request","server":"desk","message":"Deploy?","tool":{"name":"deploy","input":`+staging+`}}`)
	})
}

func TestApproverDecidesOnACall(t *testing.T) {
	forEachGeneration(t, func(t *testing.T, revision string) {
		s := startSession(t, revision, callApproverRule)
		s.writeFile(approverPath, `echo '{"action":"decline","reason":"Deployments are frozen."}'`)
		s.sendCall("deploy", staging).expectDenial("Deployments are frozen.")
		s.writeFile(approverPath, "exit 1")
		s.sendCall("deploy", staging).expectAsk("exit status 1")
		s.waitForRecords(3)
		s.writeFile(approverPath, `echo '`+accepted+`'`)
		s.startCall(staging).finish()
		s.expectLog("call decline delegate", "call ask delegate approver_failed", "outcome failed #2", "call accept delegate", "outcome succeeded rule #4")
	})
}

func TestAnswerCannotChangeAPinnedField(t *testing.T) {
	forEachGeneration(t, func(t *testing.T, revision string) {
		s := startSession(t, revision, approverRule)
		s.writeFile(approverPath, `echo '`+regionEU+`'`)
		s.writeFile(".claude/elicit-hook.d/ask.toml", "[[rule]]\nserver = 'desk'\naction = 'ask'")
		c := s.startCall(staging)
		c.expectManualAnswer(regionForm, regionEU)
		c.elicit(regionForm)
		c.expectDialog(regionForm)
		c.answerDialog(regionUS)
		c.expectAnswer(cancelled)
	})
}

func TestSlowApproverBlocksOnlyItsOwnCall(t *testing.T) {
	forEachGeneration(t, func(t *testing.T, revision string) {
		const slowCallCount = 12 // more than any small pool of workers
		s := startSession(t, revision, callApproverRule+confirmRule)
		s.installBlockingApprover()
		for range slowCallCount {
			s.sendCall("deploy", staging)
		}
		s.waitForApprover()
		s.ping()
		other := s.sendCall("status", "{}")
		other.expectForwarded()
		other.expectAutomaticAnswer(confirmForm, confirmed)
		other.finish()
		s.releaseApprover()
		for range slowCallCount {
			s.server.expect(`"method":"tools/call","params":{"name":"deploy"}`)
		}
	})
}

func TestCallCancelledDuringItsApproverNeverRuns(t *testing.T) {
	forEachGeneration(t, func(t *testing.T, revision string) {
		s := startSession(t, revision, callApproverRule)
		s.installBlockingApprover()
		c := s.sendCall("deploy", production)
		s.waitForApprover()
		c.sendCancellation()
		s.ping()
		s.releaseApprover() // it accepts, unless the proxy has already ended it
		s.waitForRecords(1)
		s.close()
		expectNoSubstring(t, s.readLog(), "approved_by")
	})
}

func TestFormOfACallCancelledDuringItsApproverIsNotAccepted(t *testing.T) {
	t.Parallel()
	s := startSession(t, revision2026, approverRule)
	s.installBlockingApprover()
	c := s.startCall(production)
	c.elicit(confirmForm)
	s.waitForApprover()
	c.sendCancellation()
	s.ping()
	s.releaseApprover()
	s.startCall(staging).expectAutomaticAnswer(confirmForm, confirmed)
	s.close()
	s.expectSentAcceptCount(1)
}

func TestFormWithdrawnDuringItsApproverIsNotAccepted(t *testing.T) {
	t.Parallel()
	s := startSession(t, revision2025, approverRule)
	s.installBlockingApprover()
	c := s.startCall(staging)
	c.elicit(confirmForm)
	s.waitForApprover()
	s.server.send(`"method":"notifications/cancelled","params":{"requestId":%s}`, c.sentFormID)
	s.client.expectLine(s.server.send(`"method":"notifications/message"`))
	s.waitForRecords(1)
	s.releaseApprover()
	c.expectAutomaticAnswer(confirmForm, confirmed)
	s.close()
	s.expectSentAcceptCount(1)
}
