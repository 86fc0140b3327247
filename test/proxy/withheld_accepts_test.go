//go:build linux

package proxy

import (
	"fmt"
	"testing"
)

// startCallWithAnswer sends a first request that has an answer to the key "region", which must not reach the server.
func (s *session) startCallWithAnswer(requestState, answer string) *call {
	s.t.Helper()
	c := &call{session: s, method: "tools/call", params: `"name":"deploy"`, sentFormID: `"region"`}
	c.sendRound(fmt.Sprintf(`,"requestState":%q,"inputResponses":{"region":%s}`, requestState, answer))
	expectNoSubstring(s.t, c.expectForwarded().Raw, "accept")
	return c
}

func (c *call) requireRegion() {
	c.t.Helper()
	c.requireInput(`{"region":` + formatElicitation(regionForm) + `}`)
}

func TestWithheldAcceptPassesThroughTheRules(t *testing.T) {
	for name, testCase := range map[string]struct{ rules, answer, expectedAnswer string }{
		"no rule matches":         {refuseUSRule, regionEU, regionEU},
		"a result rule declines":  {refuseUSRule, regionUS, declined},
		"a request rule declines": {"[[rule]]\nserver = 'desk'\naction = 'decline'", regionEU, declined},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			c := startSession(t, revision2026, testCase.rules).startCallWithAnswer(serverState, testCase.answer)
			c.requireRegion()
			c.expectAnswer(testCase.expectedAnswer)
			c.finish()
		})
	}
}

func TestWithheldAcceptDoesNotReplaceADialog(t *testing.T) {
	for name, testCase := range map[string]struct{ rules, requestState string }{
		"a rule asks":              {"[[rule]]\nserver = 'desk'\naction = 'ask'", serverState},
		"the requestState differs": {refuseUSRule, "another-state"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			c := startSession(t, revision2026, testCase.rules).startCallWithAnswer(testCase.requestState, regionEU)
			c.requireRegion()
			c.expectDialog(regionForm)
		})
	}
}

func TestWithheldAcceptIsUsedOnce(t *testing.T) {
	t.Parallel()
	c := startSession(t, revision2026, refuseUSRule).startCallWithAnswer(serverState, regionEU)
	c.requireRegion()
	c.expectAnswer(regionEU)
	c.requireRegion()
	c.expectDialog(regionForm)
}

func TestWithheldAcceptIsNotUsedWithABrokenRuleFile(t *testing.T) {
	t.Parallel()
	s := startSession(t, revision2026, refuseUSRule)
	c := s.startCallWithAnswer(serverState, regionEU)
	s.writeFile(userRulesPath, "[[rule")
	c.requireRegion()
	c.expectDialog(regionForm)
}
