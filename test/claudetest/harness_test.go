//go:build integration

package claudetest_test

import (
	"slices"
	"testing"

	"elicit-hook/test/claudetest"
	"elicit-hook/test/claudetest/scripted"
)

func newConfirmScript(tool string) scripted.Script {
	return scripted.Script{Tools: []scripted.Tool{{Name: tool, Requests: []scripted.Request{scripted.NewConfirmRequest("Go on?")}}}}
}

func TestScriptedServerRecordsOverlappingCalls(t *testing.T) {
	runOnEachRevision(t, func(t *testing.T, client *claudetest.Client) {
		server := client.AddScriptedServer("My Server.v2", scripted.Script{CallGroupSize: 2, Tools: []scripted.Tool{{
			Name: "look", IsReadOnly: true, SendsConcurrently: true,
			Requests: []scripted.Request{scripted.NewConfirmRequest("form"), scripted.NewURLRequest("url", "https://example.com/")},
		}}})
		results := client.RunTurn(claudetest.ParallelCalls{
			server.NewCall("look", claudetest.Arguments{"at": "a"}),
			server.NewCall("look", claudetest.Arguments{"at": "b"}),
		})
		expectResultTexts(t, results, "asked", "asked")

		var actual []string
		for _, reply := range server.ReadReplies() {
			actual = append(actual, reply.Arguments["at"].(string)+" "+reply.Message+" "+reply.Action)
			if reply.Revision != string(client.Revision) {
				t.Errorf("the server used revision %s", reply.Revision)
			}
		}
		slices.Sort(actual)
		if expected := []string{"a form cancel", "a url cancel", "b form cancel", "b url cancel"}; !slices.Equal(actual, expected) {
			t.Errorf("got %q, expected %q", actual, expected)
		}
	})
}

func TestHeadlessSubagentAndSecondTurn(t *testing.T) {
	client := claudetest.New(t)
	server, referenceServer := client.AddScriptedServer("desk", newConfirmScript("ask")), client.AddReferenceServer()
	expectResultTexts(t, client.RunTurn(claudetest.NewSubagentCall(server.NewCall("ask", nil))), "is over", "asked")
	expectResultTexts(t, client.ContinueSession(referenceServer.NewCall("trigger-elicitation-request", nil)), "cancelled")
}

func TestTerminalAnswersPromptsAndDialogs(t *testing.T) {
	client := claudetest.New(t)
	server := client.AddScriptedServer("desk", newConfirmScript("ask"))
	client.AllowedTools = nil
	term := client.StartTerminal()

	term.StartTurn(server.NewCall("ask", nil))
	term.WaitForText(claudetest.PermissionPromptText)
	term.PressKeys("Escape")
	term.WaitForText(claudetest.InterruptedText)

	term.StartTurn(claudetest.NewSubagentCall(server.NewCall("ask", nil)))
	term.WaitForText(claudetest.PermissionPromptText)
	term.PressKeys("Enter")
	term.WaitForText(claudetest.DialogText)
	term.PressKeys("Left", "Enter") // an empty form opens with Decline selected
	expectResultTexts(t, term.WaitForTurnEnd(), "agent launched", "asked")

	if replies := server.ReadReplies(); len(replies) != 1 || replies[0].Action != "accept" || replies[0].Content == nil {
		t.Errorf("got %+v, expected one accept with empty content", replies)
	}
}
