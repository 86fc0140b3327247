//go:build linux

package proxy

import "testing"

func TestEmptyFormThatARuleLeavesToAPersonNeedsApproval(t *testing.T) {
	const emptyForm = `{"message":"Deploy?","requestedSchema":{"type":"object","properties":{}}}`
	forEachGeneration(t, func(t *testing.T, revision string) {
		s := startSession(t, revision, "[[rule]]\narguments = { target = 'production' }\naction = 'ask'")
		c := s.startCall(production)
		for _, answer := range []struct{ fromClient, toServer string }{
			{approved, `{"action":"accept","content":{}}`},
			{`{"action":"accept","content":{"approve":false}}`, declined},
			{accepted, declined},
			{cancelled, cancelled},
		} {
			c.elicit(emptyForm)
			c.expectApprovalDialog()
			c.answerDialog(answer.fromClient)
			c.expectAnswer(answer.toServer)
		}
		c.expectManualAnswer(confirmForm, confirmed)
		c.finish()
		s.startCall(staging).expectManualAnswer(emptyForm, accepted)
	})
}
