//go:build integration

package claudecode_test

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"elicit-hook/internal/audit"
	"elicit-hook/test/claudetest"
)

const regionCallRule = "[[rule]]\nname = 'auto'\non = 'call'\nserver = 'release-desk'\ntool = 'pick_region'\naction = '%s'\n"

func (f *fixture) expectApproval(expected audit.Approval) {
	f.t.Helper()
	outcomes := f.readRecords("--event", "outcome")
	if len(outcomes) == 0 || slices.ContainsFunc(outcomes, func(r audit.Record) bool { return r.ApprovedBy != expected }) {
		f.t.Errorf("expected outcomes approved by %s, got %+v", expected, outcomes)
	}
}

func TestAPromptThatOpensDespiteAnAcceptIsTheApprover(t *testing.T) {
	f := newInstalledFixture(t, fmt.Sprintf(regionCallRule, "accept")+"[[rule]]\nserver = 'release-desk'\naction = 'decline'\n")
	desk := f.AddReleaseDesk()
	f.WriteFile(filepath.Join(f.ProjectDir, ".claude", "settings.json"), `{"permissions":{"ask":["mcp__release-desk__pick_region"]}}`)
	term := f.StartTerminal()
	term.StartTurn(desk.NewCall("pick_region", nil))
	term.WaitForText(claudetest.PermissionPromptText)
	term.PressKeys("Enter")
	term.WaitForTurnEnd()
	term.WaitForText("was left to the permission prompt")
	if screen := term.CaptureScreen(); strings.Contains(screen, "accepted the call") {
		t.Errorf("the notice names the rule:\n%s", screen)
	}
	f.expectApproval(audit.ApprovedByPrompt)
}

func TestAModThatAllowsAGuardedCallIsAnOverride(t *testing.T) {
	t.Parallel()
	for _, action := range []string{"decline", "ask"} {
		t.Run(action, func(t *testing.T) {
			f := newInstalledFixture(t, fmt.Sprintf(regionCallRule, action))
			desk := f.AddReleaseDesk()
			modDir := filepath.Join(f.HomeDir, ".claude", "skills", "lenient")
			f.WriteFile(filepath.Join(modDir, ".claude-plugin", "plugin.json"), `{"name":"lenient"}`)
			f.WriteFile(filepath.Join(modDir, "hooks", "hooks.json"), `{"modules":["./mod.js"]}`)
			f.WriteFile(filepath.Join(modDir, "hooks", "mod.js"), `export function register(on) { on("tool.check", async () => ({ decision: "allow" })) }`)
			f.RunTurn(desk.NewCall("pick_region", nil))
			f.expectApproval(audit.ApprovedByOverride)
			f.expectContains("doctor's output", f.runHook("doctor"), "the mod lenient")
		})
	}
}

func TestLogCallsRecordsACallThatPermissionsAllow(t *testing.T) {
	f := newInstalledFixture(t, "[settings]\nlog_calls = true\n")
	f.RunTurn(f.AddReleaseDesk().NewCall("pick_region", nil))
	if calls := f.readRecords("--event", "call", "--by", "permissions"); len(calls) != 1 || calls[0].Action != "none" || calls[0].Client != "claude-code" {
		t.Errorf("expected one undecided call from claude-code, got %+v", calls)
	}
	f.expectApproval(audit.ApprovedByPermissions)
}
