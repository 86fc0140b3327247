// Command picture draws docs/always.svg from a run of the real Claude Code, with a scripted model.
//
// Set ELICIT_HOOK_TEST_NPM, and run it from the repository's root:
//
//	test/claudetest/isolated go run ./tools/picture
package main

import (
	"fmt"
	"os"
	"slices"
	"strings"

	"elicit-hook/test/claudetest"
)

const (
	outputPath  = "docs/always.svg"
	columnCount = 100
	prompt      = "Pick a region"
)

func main() {
	if err := claudetest.RunStandalone(recordScreens); err != nil {
		fmt.Fprintln(os.Stderr, "picture:", err)
		os.Exit(1)
	}
	fmt.Println("Wrote", outputPath)
}

// recordScreens answers a form by hand, saves the answer, and has the form come again.
func recordScreens(t claudetest.TB) {
	client := claudetest.New(t)
	client.RunCommand(client.BuildProgram("elicit-hook/cmd/elicit-hook"), "install")
	pickRegion := client.AddReleaseDesk().NewCall("pick_region", nil)
	client.AllowedTools = nil
	term := client.StartTerminal()
	term.ResizeWindow(columnCount)
	captureRows := func(first, last string) []row {
		// The scratch directory's name differs on each run, and says nothing to a reader.
		screen := strings.ReplaceAll(term.CaptureColoredScreen(), client.ProjectDir, "/home/user/app")
		// Few fonts have Claude Code's corner sign.
		screen = strings.ReplaceAll(screen, "⎿", "└")
		return cropRows(t, parseRows(screen), first, last)
	}

	term.StartCustomTurn(prompt, "Europe it is.", pickRegion)
	term.WaitForText(claudetest.PermissionPromptText)
	term.PressKeys("Enter")
	term.WaitForText(claudetest.DialogText)
	term.PressKeys("Right")
	form := captureRows(claudetest.DialogText, "Decline")
	term.PressKeys("Space", "Enter", "Enter")
	term.WaitForTurnEnd()

	term.RunSlashCommand("/elicit always", "Saved:")
	saved := captureRows("blocked by hook", "/elicit undo")

	term.RunSlashCommand("/elicit allow", "Saved: approve")
	saved = append(saved, captureRows("blocked by hook", "/elicit undo")...)
	const finalReply = "Europe gets the release first."
	term.StartCustomTurn(prompt, finalReply, pickRegion)
	term.WaitForTurnEnd()
	notice := captureRows(prompt, finalReply)

	svg := renderSVG([]panel{
		{"1. A server asks, and you answer by hand.", form},
		{"2. You type /elicit always, and /elicit allow for the permission prompt.", saved},
		{"3. Next time there is no prompt and no dialog, only a notice.", notice},
	})
	if err := os.WriteFile(outputPath, []byte(svg), 0o600); err != nil {
		t.Fatalf("%v", err)
	}
}

// cropRows returns the rows from the lowest one that holds first, down to the next one that holds last.
func cropRows(t claudetest.TB, rows []row, first, last string) []row {
	for start, r := range slices.Backward(rows) {
		if !r.contains(first) {
			continue
		}
		length := slices.IndexFunc(rows[start:], func(r row) bool { return r.contains(last) })
		if length >= 0 {
			return rows[start : start+length+1]
		}
	}
	t.Fatalf("the screen does not show %q and then %q", first, last)
	return nil
}
