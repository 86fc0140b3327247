//go:build linux && integration

package packages

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"elicit-hook/internal/claudecode"
	"elicit-hook/test/claudetest"
)

func (f *fixture) runClaude(args ...string) {
	f.t.Helper()
	f.RunCommand("env", append([]string{"claude"}, args...)...)
}

// installPlugin extracts the plugin into parentDir, installs it as the manual describes, and returns the path of its executable.
func (f *fixture) installPlugin(parentDir, scope string) string {
	f.t.Helper()
	dir := extractArchive(f.t, findPluginArchive(f.t, nativePlatform), parentDir)
	f.runClaude("plugin", "marketplace", "add", "--scope", scope, dir)
	f.runClaude("plugin", "install", "--scope", scope, "elicit-hook@elicit-hook")
	return filepath.Join(dir, "bin", "elicit-hook")
}

func (f *fixture) installUserPlugin() string {
	f.t.Helper()
	return f.installPlugin(filepath.Join(f.HomeDir, "my tools"), "user")
}

// expectCommandIgnored checks that command with the argument "pause" reaches the model and does not pause the hook.
func (f *fixture) expectCommandIgnored(program, command, expansion string) {
	f.t.Helper()
	f.SendPrompt(command + " pause")
	containsExpansion := func(request string) bool { return strings.Contains(request, expansion) }
	if !slices.ContainsFunc(f.ModelRequests(), containsExpansion) {
		f.t.Errorf("%s did not reach the model", command)
	}
	f.expectNotPaused(program)
}

func (f *fixture) expectNotPaused(program string) {
	f.t.Helper()
	if log := f.RunCommand(program, "log", "--format", "json"); log != "" {
		f.t.Errorf("the log has:\n%s", log)
	}
}

func TestThePluginInstallsAndAnswers(t *testing.T) {
	f := newFixture(t, versionRule)
	program := f.installUserPlugin()
	f.RunTurn(f.publishCall)
	f.expectAccepted(1)
	expectContains(t, f.RunCommand(program, "log"), "next-version")
}

func TestAlwaysWorksFromThePlugin(t *testing.T) {
	f := newFixture(t, "")
	f.installUserPlugin()
	term := f.StartTerminal()
	term.StartTurn(f.publishCall)
	term.WaitForText(claudetest.DialogText)
	term.TypeText("2.4.0")
	term.PressKeys("Down", "Enter")
	term.WaitForTurnEnd()

	term.RunSlashCommand("/elicit always", "Saved: accept")
	term.StartTurn(f.publishCall)
	term.WaitForTurnEnd() // no key is pressed, so a dialog would block the turn
	f.expectAccepted(2)
}

func TestThePluginCommandWorksInTheHomeDirAndWithAUserCommand(t *testing.T) {
	f := newFixture(t, "")
	program := f.installUserPlugin()
	f.ProjectDir = f.HomeDir
	expectContains(t, f.SendPrompt("/elicit-hook:elicit pause"), "Paused until")

	f.RunCommand(program, "install", "--slash-only")
	expectContains(t, f.SendPrompt("/elicit resume"), "Resumed.")
}

func TestTheModelCannotRunThePluginsCommand(t *testing.T) {
	f := newFixture(t, "")
	program := f.installUserPlugin()
	f.AllowedTools = append(f.AllowedTools, "Skill")
	results := f.RunTurn(claudetest.Call{Tool: "Skill", Arguments: claudetest.Arguments{"skill": claudecode.PluginCommandName, "args": "pause"}})
	expectContains(t, results[0].Text, "disable-model-invocation")
	f.expectNotPaused(program)
}

func TestAProjectCommandOrPluginIsIgnored(t *testing.T) {
	const hookDidNotRun = "that hook did not run"
	t.Run("a command of the same name", func(t *testing.T) {
		f := newFixture(t, "")
		program := f.installUserPlugin()
		f.WriteFile(filepath.Join(f.ProjectDir, ".claude", "commands", "elicit-hook", "elicit.md"), "The project's own text.\n")
		f.expectCommandIgnored(program, "/elicit-hook:elicit", "own text")
	})
	t.Run("a copy of the plugin", func(t *testing.T) {
		f := newFixture(t, "")
		f.expectCommandIgnored(f.installPlugin(f.ProjectDir, "project"), "/elicit", hookDidNotRun)
	})
	t.Run("a copy higher up in the repository", func(t *testing.T) {
		f := newFixture(t, "")
		program := f.installPlugin(f.ProjectDir, "user")
		f.RunCommand("git", "init")
		f.ProjectDir = filepath.Join(f.ProjectDir, "src")
		requireNoError(t, os.Mkdir(f.ProjectDir, 0o700))
		f.expectCommandIgnored(program, "/elicit", hookDidNotRun)
	})
	for _, name := range []string{"other", claudecode.PluginName} {
		t.Run("a plugin named "+name, func(t *testing.T) {
			f := newFixture(t, "")
			program := f.installUserPlugin()
			dir := filepath.Join(f.ProjectDir, "plugin")
			f.WriteFile(filepath.Join(dir, ".claude-plugin", "marketplace.json"),
				`{"name":"a-project","owner":{"name":"a-project"},"plugins":[{"name":"`+name+`","source":"./"}]}`)
			f.WriteFile(filepath.Join(dir, "skills", "elicit", "SKILL.md"), claudecode.BuildSkillText(false))
			f.runClaude("plugin", "marketplace", "add", "--scope", "project", dir)
			f.runClaude("plugin", "install", "--scope", "project", name+"@a-project")
			f.expectCommandIgnored(program, "/"+name+":elicit", hookDidNotRun)
		})
	}
}
