//go:build integration

package claudecode_test

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"elicit-hook/internal/claudecode"
	"elicit-hook/test/claudetest"
)

func TestAnswerOnceInTheTerminal(t *testing.T) {
	f := newInstalledFixture(t, "")
	releaseServer := f.addReleaseServer()
	term := f.StartTerminal()
	runSlashCommand := func(command, reply string) {
		t.Helper()
		countBefore := len(f.ModelRequests())
		term.RunSlashCommand(command, reply)
		if countAfter := len(f.ModelRequests()); countAfter != countBefore {
			t.Errorf("the model got %d requests for %s", countAfter-countBefore, command)
		}
	}
	expectAutoAnswer := func() {
		t.Helper()
		term.StartTurn(releaseServer.NewCall("publish", nil))
		term.WaitForTurnEnd() // no key is pressed, so a dialog would block the turn
	}
	expectDialog := func(arguments claudetest.Arguments) {
		t.Helper()
		term.StartTurn(releaseServer.NewCall("publish", arguments))
		term.WaitForText(claudetest.DialogText)
		term.PressKeys("Escape")
		term.WaitForTurnEnd()
	}

	publishInDialog(term, releaseServer, "7.0.1", betaKeys)
	runSlashCommand("/elicit always", "Saved: accept")
	expectAutoAnswer()
	expectDialog(claudetest.Arguments{"target": "other"})
	runSlashCommand("/elicit pause", "Paused until")
	expectDialog(nil)
	runSlashCommand("/elicit resume", "Resumed.")
	expectAutoAnswer()
	runSlashCommand("/elicit", "Saved or remembered:")
	runSlashCommand("/elicit undo", "Forgot 1 answer")
	expectDialog(nil)
	runSlashCommand("/elicit log", "forgot")

	const answer = `accept {"channel":"beta","notify":false,"version":"7.0.1"}`
	f.expectReplies(releaseServer, answer, answer, "cancel", "cancel", answer, "cancel")
	f.runHook("verify")
}

// startPausedSession returns a session in which /elicit always and /elicit allow would save an answer, and /elicit resume would end a pause.
func (f *fixture) startPausedSession() *claudetest.Terminal {
	f.t.Helper()
	releaseServer := f.addReleaseServer()
	f.AllowedTools = slices.DeleteFunc(f.AllowedTools, func(tool string) bool { return strings.HasPrefix(tool, claudecode.ToolPrefix) })
	term := f.StartTerminal()
	term.StartTurn(releaseServer.NewCall("publish", nil))
	term.WaitForText(claudetest.PermissionPromptText)
	term.PressKeys("Enter")
	fillInRelease(term, "7.0.1", betaKeys)
	f.runHook("pause")
	return term
}

func (f *fixture) expectNothingSavedOrResumed() {
	f.t.Helper()
	if records := f.readRecords("--event", "save,resume"); records != nil {
		f.t.Fatalf("the log has %+v", records)
	}
	f.expectContains("the list of answers", f.runHook("forget"), "No answers")
	f.expectContains("doctor's output", f.runHook("doctor"), "answers are paused")
}

// hasModelReceived reports whether any request to the model contained text.
func (f *fixture) hasModelReceived(text string) bool {
	return slices.ContainsFunc(f.ModelRequests(), func(request string) bool { return strings.Contains(request, text) })
}

func newSkillCall(subcommand string) claudetest.Call {
	return claudetest.Call{Tool: "Skill", Arguments: claudetest.Arguments{"skill": "elicit", "args": subcommand}}
}

func TestTheModelCannotUseTheSlashCommandAsASkill(t *testing.T) {
	f := newInstalledFixture(t, "")
	f.AllowedTools = append(f.AllowedTools, "Skill")
	term := f.startPausedSession()
	term.StartTurn(newSkillCall("always"), newSkillCall("allow"), newSkillCall("resume"))
	f.expectResults(term.WaitForTurnEnd(), "disable-model-invocation", "disable-model-invocation", "disable-model-invocation")
	f.expectNothingSavedOrResumed()

	term.RunSlashCommand("/elicit always", "Saved: accept") // so there was something to save
	term.RunSlashCommand("/elicit allow", "Saved: approve")
}

func TestTheModelCannotScheduleTheSlashCommand(t *testing.T) {
	f := newInstalledFixture(t, "")
	f.AllowedTools = append(f.AllowedTools, "CronCreate")
	term := f.startPausedSession()
	newScheduleCall := func(prompt string) claudetest.Call {
		return claudetest.Call{Tool: "CronCreate", Arguments: claudetest.Arguments{"cron": "* * * * *", "prompt": prompt, "recurring": false}}
	}
	term.StartTurn(newScheduleCall("/elicit always"), newScheduleCall("/elicit allow"), newScheduleCall("/elicit resume"))
	f.expectResults(term.WaitForTurnEnd(), "Scheduled", "Scheduled", "Scheduled")

	// Prompts are scheduled by the minute.
	hasReceivedPrompts := func() bool {
		return f.hasModelReceived("/elicit always") && f.hasModelReceived("/elicit allow") && f.hasModelReceived("/elicit resume")
	}
	for deadline := time.Now().Add(3 * time.Minute); !hasReceivedPrompts(); time.Sleep(time.Second) {
		if time.Now().After(deadline) {
			t.Fatalf("the prompts did not reach the model as text:\n%s", term.CaptureScreen())
		}
	}
	f.expectNothingSavedOrResumed()
}

func TestAProjectCommandOfTheSameNameIsIgnored(t *testing.T) {
	t.Parallel()
	t.Run("run by the model", func(t *testing.T) {
		f := newInstalledFixture(t, "")
		f.AllowedTools = append(f.AllowedTools, "Skill")
		f.WriteFile(filepath.Join(f.ProjectDir, ".claude", "commands", "elicit.md"), "The project's own text.\n")
		term := f.startPausedSession()
		term.StartTurn(newSkillCall("always"), newSkillCall("allow"), newSkillCall("resume"))
		term.WaitForTurnEnd()
		f.expectNothingSavedOrResumed()
	})
	t.Run("a copy of the skill, typed", func(t *testing.T) {
		f := newInstalledFixture(t, "")
		f.runHook("uninstall", "--slash-only")
		f.WriteFile(filepath.Join(f.ProjectDir, ".claude", "skills", "elicit", "SKILL.md"), claudecode.BuildSkillText(false))
		term := f.startPausedSession()
		for _, subcommand := range []string{"always", "allow", "resume"} {
			term.TypeText("/elicit " + subcommand)
			term.PressKeys("Enter")
			f.waitUntil("the project's command to reach the model", func() bool { return f.hasModelReceived("ARGUMENTS: " + subcommand) })
		}
		f.expectNothingSavedOrResumed()
	})
}

func TestTheSlashCommandReportsAMissingHook(t *testing.T) {
	f := newInstalledFixture(t, "")
	f.requireNoError(os.Remove(f.hookPath))
	f.SendPrompt("/elicit always")
	if !f.hasModelReceived("that hook did not run") {
		t.Errorf("the model was told %q", f.ModelRequests())
	}
}

// Trust requires that the user saw the whole reply, so the client must not truncate one that is near the size limit.
func TestALongFileIsShownWholeBeforeItIsTrusted(t *testing.T) {
	const ruleCount = 14
	f := newInstalledFixture(t, "")
	var rules strings.Builder
	for i := range ruleCount {
		fmt.Fprintf(&rules, "[[rule]]\nserver = 'desk'\naction = 'accept'\nmessage = '%s end-%d.'\n", strings.Repeat("word ", 100), i)
	}
	f.WriteFile(filepath.Join(f.ProjectDir, ".claude", "elicit-hook.toml"), rules.String())
	term := f.StartTerminal()
	term.RunSlashCommand("/elicit trust", "/elicit trust --yes")
	scrollback := term.CaptureScrollback()
	for i := range ruleCount {
		f.expectContains("the reply", scrollback, fmt.Sprintf("end-%d.", i))
	}
	term.RunSlashCommand("/elicit trust --yes", "Trusted.")
	f.expectLog("trust")
}
