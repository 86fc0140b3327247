//go:build linux

package proxy

import (
	"path/filepath"
	"strings"
	"testing"
)

func TestRuleEditAppliesToTheNextMessage(t *testing.T) {
	forEachGeneration(t, func(t *testing.T, revision string) {
		s := startSession(t, revision, "")
		s.startCall(production).finish()
		s.writeFile(userRulesPath, denyProductionRule)
		s.sendCall("deploy", production).expectDenial("no-production")
		s.writeFile(userRulesPath, strings.Replace(denyProductionRule, `"desk"`, `"dusk"`, 1)) // the size stays the same
		s.startCall(production).finish()
		s.writeFile(".claude/elicit-hook.d/new.toml", denyProductionRule)
		s.sendCall("deploy", production).expectDenial("no-production")
	})
}

func TestProjectRulesApproveOnlyWhileTrusted(t *testing.T) {
	forEachGeneration(t, func(t *testing.T, revision string) {
		s := startSession(t, revision, "")
		s.writeFile(projectRulesPath, denyProductionRule+confirmRule)
		expectNoSubstring(t, s.sendCall("deploy", production).expectDenial("no-production"), "release train")
		c := s.startCall(staging)
		c.expectManualAnswer(confirmForm, declined)
		s.runCommand("trust", "--yes")
		c.expectAutomaticAnswer(confirmForm, confirmed)
		s.runCommand("trust", "--revoke")
		c.expectManualAnswer(confirmForm, declined)
		expectSubstrings(t, c.finish(), "elicit-hook trust")
	})
}

func TestPauseStopsApprovalsAndKeepsGuards(t *testing.T) {
	forEachGeneration(t, func(t *testing.T, revision string) {
		s := startSession(t, revision, denyProductionRule+confirmRule)
		c := s.startCall(staging)
		c.expectAutomaticAnswer(confirmForm, confirmed)
		s.runCommand("pause")
		c.expectManualAnswer(confirmForm, declined)
		s.sendCall("deploy", production).expectDenial("no-production")
		s.runCommand("resume")
		c.expectAutomaticAnswer(confirmForm, confirmed)
		expectNoSubstring(t, c.finish(), "/elicit ")
	})
}

func TestBrokenRuleFileKeepsItsGuardsAndApprovesNothing(t *testing.T) {
	forEachGeneration(t, func(t *testing.T, revision string) {
		s := startFormlessSession(t, revision, denyProductionRule+confirmRule)
		c := s.startCall(staging)
		s.writeFile(userRulesPath, "[[rule")
		s.sendCall("deploy", production).expectDenial("no-production")
		s.sendCall("deploy", staging).expectDenial("elicit-hook.toml:1")
		c.expectAutomaticAnswer(confirmForm, cancelled)
		s.close()
		expectSubstrings(t, s.readStderr(), "elicit-hook.toml:1")
	})
}

func TestRulesAndStateFlags(t *testing.T) {
	t.Parallel()
	f := newFixture(t, denyProductionRule)
	f.writeFile("app/named.toml", confirmRule)
	s := f.connect(config{revision: revision2026, flags: []string{"--rules", "named.toml", "--state", "../other-state"}})
	s.startCall(production).expectAutomaticAnswer(confirmForm, confirmed)
	s.expectLog()
	expectSubstrings(t, f.readFiles(filepath.Join("other-state", "audit", "*.jsonl")), `"rule":"confirm"`)
}

func TestNotificationGetsTheRecord(t *testing.T) {
	forEachGeneration(t, func(t *testing.T, revision string) {
		s := startSession(t, revision, confirmRule+"[[notify]]\ncommand = ['sh', '-c', 'cat > ~/notification']")
		s.startCall(staging).expectAutomaticAnswer(confirmForm, confirmed)
		expectEqualJSON(t, s.waitForLine("notification"), s.getRecord(1))
	})
}

func TestFormCapabilityIsAddedOnlyIfARuleCanAnswer(t *testing.T) {
	const otherCapabilities = `{"roots":{"listChanged":true}}`
	const addedCapabilities = `{"roots":{"listChanged":true},"elicitation":{"form":{}}}`
	forEachGeneration(t, func(t *testing.T, revision string) {
		for _, test := range []struct{ rules, declared, expected string }{
			{confirmRule, otherCapabilities, addedCapabilities},
			{confirmRule, `{"elicitation":{"url":{}}}`, withForms},
			{confirmRule, `{"elicitation":{}}`, `{"elicitation":{}}`},
			{approverRule, otherCapabilities, addedCapabilities},
			{"", otherCapabilities, otherCapabilities},
			{denyProductionRule + acceptCallRule + refuseUSRule + refuseURLRule, otherCapabilities, otherCapabilities},
			{strings.Replace(confirmRule, "desk", "wiki", 1), otherCapabilities, otherCapabilities},
		} {
			s := newFixture(t, test.rules).startProxy(config{revision: revision, capabilities: test.declared})
			path := "params.capabilities"
			if revision == revision2026 {
				path = `params._meta.io\.modelcontextprotocol/clientCapabilities`
				s.sendRequest("tools/list", "")
			} else {
				s.sendInitialize()
			}
			expectEqualJSON(t, s.server.expect(`"params":{}`).Get(path).Raw, test.expected)
		}
	})
}
