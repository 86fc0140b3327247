//go:build integration

package claudecode_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"elicit-hook/test/claudetest"
	"elicit-hook/test/claudetest/scripted"
)

// expectBetaPublished checks that the client runs the hook, and the hook has betaRule.
func (f *fixture) expectBetaPublished() {
	f.t.Helper()
	releaseServer := f.addReleaseServer()
	f.RunTurn(releaseServer.NewCall("publish", nil))
	f.expectReplies(releaseServer, betaReply)
}

func TestInstallScriptLeavesAWorkingHook(t *testing.T) {
	f := newUnregisteredFixture(t)
	f.requireNoError(os.Remove(f.hookPath))
	f.hookPath = filepath.Join(f.HomeDir, ".local", "bin", "elicit-hook")

	// The script gets Go and its caches, and no time limit: it may have to compile everything.
	script := f.NewCommand(f.resolveRepoPath("install.sh"))
	script.Env = append(script.Env, "GOPROXY=off", "GOTOOLCHAIN=local",
		"GOCACHE="+f.getGoEnv("GOCACHE"), "GOMODCACHE="+f.getGoEnv("GOMODCACHE"),
		"PATH="+filepath.Join(f.getGoEnv("GOROOT"), "bin")+":"+f.Env["PATH"])
	if output, err := script.CombinedOutput(); err != nil {
		t.Fatalf("install.sh: %v\n%s", err, output)
	}
	f.setRules(betaRule)

	f.expectBetaPublished()
	f.expectLog("request accept by rule beta")
}

func (f *fixture) getGoEnv(name string) string {
	f.t.Helper()
	value, err := exec.Command("go", "env", name).Output()
	f.requireNoError(err)
	return strings.TrimSpace(string(value))
}

func TestNamedRulesAndStateWorkInAProjectsScopes(t *testing.T) {
	t.Parallel()
	for scope, settings := range map[string]string{"project": "settings.json", "local": "settings.local.json"} {
		t.Run(scope, func(t *testing.T) {
			f := newUnregisteredFixture(t)
			rules := filepath.Join(f.ProjectDir, "team rules", "hook.toml")
			f.WriteFile(rules, betaRule)
			f.runHook("install", "--scope", scope, "--rules", "team rules/hook.toml", "--state", "state")
			settingsContent := f.readFile(filepath.Join(f.ProjectDir, ".claude", settings))
			if isPortable := !strings.Contains(settingsContent, f.ProjectDir); isPortable != (scope == "project") {
				t.Errorf("only the shared file should be free of this machine's paths, but %s has:\n%s", settings, settingsContent)
			}

			f.expectBetaPublished()
			f.Env["ELICIT_HOOK_STATE"] = filepath.Join(f.ProjectDir, "state")
			log := f.expectLog("request accept by rule beta")
			f.expectEqual("the rule's source", log[0].Source, rules)
			f.runHook("doctor")
		})
	}
}

func TestUninstallLeavesFormsToTheClient(t *testing.T) {
	f := newInstalledFixture(t, betaRule)
	f.runHook("uninstall")
	releaseServer := f.addReleaseServer()
	f.RunTurn(releaseServer.NewCall("publish", nil))

	f.expectReplies(releaseServer, "cancel")
	f.expectLog()
}

func TestTheOldestClientStartsWithNoWarningAndAnswers(t *testing.T) {
	t.Parallel()
	f := newFixture(t, claudetest.NewOldest(t))
	f.WriteFile(filepath.Join(f.ProjectDir, "named.toml"), betaRule+`
[[rule]]
on     = "call"
server = "My Server.v2"
action = "decline"
`)
	f.runHook("install", "--rules", "named.toml")
	releaseServer := f.addReleaseServer()
	specialNameServer := f.AddScriptedServer("My Server.v2", scripted.Script{Tools: []scripted.Tool{{Name: "drop"}}})

	term := f.StartTerminal() // a warning's dialog would block input
	start := strings.ToLower(term.CaptureScreen())
	for _, word := range []string{"warning", "invalid", "error", "unknown"} {
		if strings.Contains(start, word) {
			t.Errorf("the first screen has %q:\n%s", word, start)
		}
	}
	// This release takes a prompt before its servers have connected.
	callWhenConnected := func(call claudetest.Call) (result string) {
		f.waitUntil(call.Tool, func() bool {
			term.StartTurn(call)
			result = term.WaitForTurnEnd()[0].Text
			return !strings.Contains(result, "No such tool available")
		})
		return result
	}
	f.expectContains("the refused call", callWhenConnected(specialNameServer.NewCall("drop", nil)), "declined this call")
	f.expectContains("the call with a form", callWhenConnected(releaseServer.NewCall("publish", nil)), "asked")
	f.expectReplies(releaseServer, betaReply)
	term.RunSlashCommand("/elicit pause", "aused")
}

func TestAnEntryThatAPersonEditedStillAnswersAfterAnUpgrade(t *testing.T) {
	f := newUnregisteredFixture(t)
	f.requireNoError(os.Symlink(f.hookPath, filepath.Join(f.HomeDir, "elicit-hook")))
	settings := filepath.Join(f.HomeDir, ".claude", "settings.json")
	f.WriteFile(settings, `{"hooks":{"Elicitation":[{"hooks":[{"type":"command","command":"\"$HOME/elicit-hook\"","async":true}]}]}}`)
	f.runHook("install")
	f.setRules(betaRule)

	if upgradedSettings := f.readFile(settings); strings.Contains(upgradedSettings, f.hookPath) {
		t.Errorf("the edited command was not kept: %s", upgradedSettings)
	}
	f.expectBetaPublished()
}
