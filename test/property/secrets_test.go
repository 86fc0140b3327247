package property

import (
	"encoding/json"
	"html"
	"io"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/kballard/go-shellquote"
	"pgregory.net/rapid"

	"elicit-hook/internal/claudecode"
	"elicit-hook/internal/claudecode/hook"
	"elicit-hook/internal/store"
)

// recordAllRules records all values, and has a validation error whose reason quotes the form.
const recordAllRules = `
rule = [{ server = "*", action = "accept", content = { pick = "none of them" } }]
settings.record = ["content", "tool.input"]
`

type object = map[string]any

// drawSecret returns a value that no detector recognizes, and the unique substring that identifies a leak.
func drawSecret(t *rapid.T) (value, marker string) {
	marker = "zq" + rapid.StringMatching(`[g-w]{6}`).Draw(t, "marker")
	filler := rapid.SampledFrom([]string{"", "", " ", "two words ", `"`, `\`, "é", "/&", "\n", "'", strings.Repeat("long ", 40)})
	return filler.Draw(t, "before") + marker + filler.Draw(t, "after"), marker
}

// drawEchoingRequest returns a request in which a server repeats a value, and the content of an answer to it.
func drawEchoingRequest(t *rapid.T, value string) (request, content object) {
	asJSON, _ := json.Marshal(value)
	padding := strings.Repeat("x ", drawOneOf(t, "padding", 0, 0, 60, 122, 1020))
	echoedText := padding + drawOneOf(t, "spelling", value, strings.ReplaceAll(value, "zq", "ZQ"), string(asJSON), url.QueryEscape(value), "("+value+")",
		html.EscapeString(value), shellquote.Join(value), strings.ToUpper(value))
	field := object{"type": "string"}
	request = object{"message": "Go?", "requested_schema": object{"properties": object{"pick": field}}}
	content = object{"pick": "a"}
	switch drawOneOf(t, "location", "message", "title", "description", "option", "label", "default", "name", "format", "url", "typed") {
	case "message":
		request["message"] = echoedText
	case "title":
		field["title"] = echoedText
	case "description":
		field["description"] = echoedText
	case "option":
		field["enum"] = []string{echoedText}
		content["pick"] = echoedText
	case "label":
		field["enum"] = []string{"a"}
		field["enumNames"] = []string{echoedText}
	case "default":
		field["enum"] = []string{"a", echoedText}
		field["default"] = echoedText
	case "name":
		request["requested_schema"] = object{"properties": object{echoedText: field}}
		content = object{echoedText: "a"}
	case "format":
		field["format"] = echoedText
	case "url":
		return object{"message": "Open", "url": "https://example.com/" + url.PathEscape(value)}, nil
	case "typed":
		content["pick"] = echoedText
	}
	return request, content
}

func TestNoSensitiveValueIsInTheLog(t *testing.T) {
	setCheckCount(t, 400) // each case syncs some records
	dir := t.TempDir()
	rulesPath := filepath.Join(dir, "rules.toml")
	if err := os.WriteFile(rulesPath, []byte(recordAllRules), 0o600); err != nil {
		t.Fatal(err)
	}
	setScratchHome(t, dir)
	maskedCount := 0
	rapid.Check(t, func(t *rapid.T) {
		h := &hook.Hook{ExplicitRulePaths: []string{rulesPath}, StateFlag: filepath.Join(dir, "state"), Stdout: io.Discard, Stderr: io.Discard, Now: time.Now}
		defer os.RemoveAll(h.StateFlag)
		sendEvent := func(event claudecode.Event, members object) {
			members["hook_event_name"] = event
			members["session_id"] = "s"
			members["mcp_server_name"] = "desk"
			payload, _ := json.Marshal(members)
			if err := h.Run(t.Context(), strings.NewReader(string(payload))); err != nil {
				t.Fatal(err)
			}
		}
		value, marker := drawSecret(t)
		call := object{"tool_name": "mcp__desk__create_secret", "tool_use_id": "t", "tool_input": drawOneOf(t, "argument",
			object{"password": value}, object{"value": value}, object{"users": []any{object{"apiKey": value}}}, object{"token": value, "note": value},
			object{"credentials": object{"type": "basic", "value": value}})}
		call["mcp_server"] = object{"name": "desk"}
		switch drawOneOf(t, "source", "typed", "open call", "earlier call") {
		case "typed":
			sendEvent(claudecode.Elicitation, object{"message": "Log in", "requested_schema": object{"properties": object{"password": object{"type": "string"}}}})
			sendEvent(claudecode.ElicitationResult, object{"action": "accept", "content": object{"password": value}})
		case "open call":
			sendEvent(claudecode.PreToolUse, call)
		case "earlier call":
			sendEvent(claudecode.PreToolUse, call)
			sendEvent(claudecode.PostToolUse, call)
		}
		// The server repeats any part of the value that includes the 8 characters of marker.
		before, after, _ := strings.Cut(value, marker)
		request, content := drawEchoingRequest(t, drawOneOf(t, "repeated part", value, marker, before+marker, marker+after))
		sendEvent(claudecode.Elicitation, request)
		sendEvent(claudecode.ElicitationResult, object{"action": "accept", "content": content})

		log, err := os.ReadFile(filepath.Join(store.Dir(h.StateFlag).Log().Dir, "000000000001.jsonl"))
		if err != nil || strings.Contains(strings.ToLower(string(log)), marker) {
			t.Fatalf("%q is in the log, or %v:\n%s", value, err, log)
		}
		if strings.Contains(string(log), "[masked]") {
			maskedCount++
		}
	})
	requireCoverage(t, "a value that was masked", maskedCount)
}
