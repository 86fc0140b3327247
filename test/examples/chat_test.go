//go:build integration

package examples_test

import (
	"encoding/json"
	"net/http"
	"strings"
	"testing"
	"unicode/utf8"
)

type chatText struct {
	Type, Text string
	Emoji      bool
}

// parseChatFields checks that a message is a fixed title and plain text within the limit, and returns that text.
func (f *fixture) parseChatFields(received httpRequest) string {
	f.t.Helper()
	const title, maxFieldLength = "A production request was approved", 2000
	var message struct {
		Text   string
		Blocks []struct {
			Text   chatText
			Fields []chatText
		}
	}
	f.requireNoError(json.Unmarshal(received.body, &message))
	if message.Text != title || len(message.Blocks) != 1 || message.Blocks[0].Text.Text != title {
		f.t.Fatalf("the message is not one block under the fixed title: %s", received.body)
	}
	var lines []string
	for _, field := range message.Blocks[0].Fields {
		if field.Type != "plain_text" || field.Emoji || strings.ContainsAny(field.Text, "<>\n\u202e") ||
			utf8.RuneCountInString(field.Text) > maxFieldLength {
			f.t.Errorf("a field is not plain text within the length limit: %+v", field)
		}
		lines = append(lines, field.Text)
	}
	return strings.Join(lines, "\n")
}

func TestChatReceivesAnApprovalAsPlainText(t *testing.T) {
	f := newHTTPFixture(t)
	f.addApprover(http.StatusOK, approval)
	chat := f.addService("CHAT_WEBHOOK_URL", http.StatusOK, "ok")
	f.env["POST_TOKEN"] = "meant for something else"
	f.sendForm("Prod-DB", injectionMessage+strings.Repeat("&", 1000))

	received := chat.waitForSinglePost(t)
	expectContainsAll(t, f.parseChatFields(received), "Server: Prod-DB\n", "Question: "+marker+" $(touch ran)", "&lt;!channel&gt;", "Approved by: on-call\n", "Record: 1 of ")
	if actual := received.header.Get("Authorization"); actual != "" {
		t.Errorf("the webhook received the authorization %q", actual)
	}
	f.expectNoLeakOrInjection()
}

func TestChatShowsTheRecordedSQLAndNoOtherArgument(t *testing.T) {
	f := newHTTPFixture(t)
	f.addApprover(http.StatusOK, approval)
	chat := f.addService("CHAT_WEBHOOK_URL", http.StatusOK, "ok")
	f.sendEvent("PreToolUse", "prod-db", object{
		"tool_name": "mcp__prod-db__run", "tool_use_id": "t1", "mcp_server": object{"name": "prod-db"},
		"tool_input": object{"query": `drop table "users" -- <!channel>`, "note": "private", "password": "private"},
	})
	f.sendForm("prod-db", "Run it?")

	expectContainsAll(t, f.parseChatFields(chat.waitForSinglePost(t)), "Tool: run\n", `Arguments: query=drop table "users" -- &lt;!channel&gt;`+"\n")
}

func TestChatReceivesOnlyProductionAccepts(t *testing.T) {
	f := newHTTPFixture(t)
	f.addApprover(http.StatusOK, `{"action":"ask"}`)
	chat := f.addService("CHAT_WEBHOOK_URL", http.StatusOK, "ok")
	f.env["CLAUDE_CODE_SESSION_ATTENDED"] = "1"
	f.env["CLAUDE_CODE_ENTRYPOINT"] = "cli"
	answerForm := func(server, message string, result object) {
		f.sendForm(server, message)
		f.sendEvent("ElicitationResult", server, result)
	}
	answerForm("staging-db", "Elsewhere?", object{"action": "accept", "content": object{"confirm": true}})
	answerForm("prod-db", "Refused?", object{"action": "decline"})
	answerForm("prod-db", "Approved?", object{"action": "accept", "content": object{"confirm": true}})

	expectContainsAll(t, f.parseChatFields(chat.waitForSinglePost(t)), "Question: Approved?\n", "Approved by: person\n")
}

func TestAFailedChatMessageIsLogged(t *testing.T) {
	f := newHTTPFixture(t)
	f.addApprover(http.StatusOK, approval)
	f.addService("CHAT_WEBHOOK_URL", http.StatusNotFound, "")

	if action := f.sendForm("prod-db", "Go on?"); action != "accept" {
		t.Errorf("the hook answered %q, expected accept", action)
	}
	expectContainsAll(t, f.waitForRecord("--event", "error").Reason, "notify 1 failed for record 1", "exit status 22")
}
