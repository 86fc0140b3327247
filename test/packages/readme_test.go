//go:build linux && integration

package packages

import (
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"elicit-hook/test/claudetest"
)

// demoScriptPattern matches the README's commands that prepare the demo, and the one that starts Claude Code.
var demoScriptPattern = regexp.MustCompile("(?s)```sh\n(cd " + demoDir + "\n.*?)(claude .*?)```")

func TestTheReadmeDemoWorksFromAnArchive(t *testing.T) {
	t.Parallel()
	client := claudetest.New(t)
	client.ProjectDir = extractArchive(t, findProgramArchive(t, nativePlatform), client.HomeDir)
	readme := readFile(t, client.ProjectDir, "README.md")
	requireInReadme := func(text string) string {
		t.Helper()
		if !strings.Contains(readme, text) {
			t.Fatalf("README.md does not contain %q", text)
		}
		return text
	}
	match := demoScriptPattern.FindStringSubmatch(readme)
	if match == nil {
		t.Fatalf("README.md has no match for %s", demoScriptPattern)
	}

	client.RunCommand(requireInReadme("./install.sh"))
	term := client.StartTerminalFromShell(match[1] + "exec " + match[2])
	selectOption(t, term, requireInReadme("Yes, I trust this folder"))
	selectOption(t, term, requireInReadme("Use this MCP server"))
	term.WaitForText("? for shortcuts")

	prompt := requireInReadme("Pick a region")
	pickRegion := claudetest.Call{Tool: "mcp__release-desk__pick_region"}
	term.StartCustomTurn(prompt, "The first turn has ended.", pickRegion)
	term.WaitForText(claudetest.PermissionPromptText)
	term.PressKeys("Enter")
	term.WaitForText(claudetest.DialogText)
	term.PressKeys("Right", "Space", "Enter", "Enter")
	term.WaitForTurnEnd()
	term.RunSlashCommand(requireInReadme("/elicit always"), "Saved: accept")
	term.RunSlashCommand(requireInReadme("/elicit allow"), "Saved: approve")

	term.StartCustomTurn(prompt, "The second turn has ended.", pickRegion)
	term.WaitForTurnEnd() // no key is pressed, so a prompt or a dialog would block the turn
	term.WaitForText("with your saved answer")
	term.RunSlashCommand(requireInReadme("/elicit why"), "Today's rules would accept")
	term.RunSlashCommand(requireInReadme("/elicit undo"), "Forgot 1 answer")
	expectContains(t, client.RunCommand(filepath.Join(client.HomeDir, ".local", "bin", "elicit-hook"), "log"), "release-desk")
}

// selectOption moves the cursor of a menu to the option with exactly this label, and confirms it.
func selectOption(t *testing.T, term *claudetest.Terminal, label string) {
	t.Helper()
	const maxOptionCount = 5
	term.WaitForText(label)
	selectedPattern := regexp.MustCompile(`(?m)❯ +(\d\. )?` + regexp.QuoteMeta(label) + ` *$`)
	for range maxOptionCount {
		if selectedPattern.MatchString(term.CaptureScreen()) {
			term.PressKeys("Enter")
			return
		}
		term.PressKeys("Down")
	}
	t.Fatalf("cannot select %q in:\n%s", label, term.CaptureScreen())
}
