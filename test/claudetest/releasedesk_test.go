//go:build integration

package claudetest_test

import (
	"slices"
	"strings"
	"testing"

	"elicit-hook/test/claudetest"
)

func runOnEachRevision(t *testing.T, test func(*testing.T, *claudetest.Client)) {
	for _, revision := range claudetest.Revisions {
		t.Run(string(revision), func(t *testing.T) {
			client := claudetest.New(t)
			client.Revision = revision
			test(t, client)
		})
	}
}

func expectResultTexts(t *testing.T, results []claudetest.Result, expected ...string) {
	t.Helper()
	if !slices.EqualFunc(results, expected, func(r claudetest.Result, text string) bool { return strings.Contains(r.Text, text) }) {
		t.Errorf("got %+v, expected results that contain %q", results, expected)
	}
}

func TestReleaseDeskReportsCancelWhenHeadless(t *testing.T) {
	runOnEachRevision(t, func(t *testing.T, client *claudetest.Client) {
		server := client.AddReleaseDesk()
		results := client.RunTurn(
			server.NewCall("publish_release", nil),
			server.NewCall("request_signoff", nil),
			server.NewCall("delete_draft", claudetest.Arguments{"name": "old"}),
			server.NewCall("pick_region", nil),
			claudetest.Call{Tool: "ReadMcpResourceTool", Arguments: claudetest.Arguments{"server": "release-desk", "uri": "release://status"}},
		)
		expectResultTexts(t, results,
			"Cancelled: nothing was published.",
			"Cancelled: the sign-off was not started.",
			`Cancelled: the draft "old" was kept.`,
			"Cancelled: no region was picked.",
			"MCP revision: "+string(client.Revision))
	})
}

func TestReleaseDeskReportsWhatThePersonEntered(t *testing.T) {
	runOnEachRevision(t, func(t *testing.T, client *claudetest.Client) {
		server := client.AddReleaseDesk()
		term := client.StartTerminal()
		term.StartTurn(server.NewCall("publish_release", nil))
		term.WaitForText(claudetest.DialogText)
		term.TypeText("2.4.0")
		term.PressKeys("Down", "Right", "Space", "Enter", "Down", "Enter")
		expectResultTexts(t, term.WaitForTurnEnd(), "Accepted: published 2.4.0 to beta (notify: false).")
	})
}
