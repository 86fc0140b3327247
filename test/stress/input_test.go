//go:build linux && integration

package stress

import (
	"fmt"
	"strings"
)

// deskRules declines one message of the server "desk", and accepts all others.
// It has no jq and no regex, whose timeout a busy machine could use up.
const deskRules = `
[[rule]]
message = "Drop it?"
action = "decline"
` + acceptRule

// acceptRule can have more keys appended. The default value that it sends is logged as a fingerprint.
const acceptRule = `
[[rule]]
server = "desk"
action = "accept"
content = { ok = true }
defaults = true
`

const (
	refusedMessage = "Drop it?"
	deskSchema     = `{"type":"object","properties":{"ok":{"type":"boolean"},"note":{"type":"string","default":"none"}}}`
)

func buildPayload(event, members string) string {
	return `{"hook_event_name":"` + event + `","session_id":"s","prompt_id":"p"` + members + `}`
}

// buildRequest takes a message that needs no escaping.
func buildRequest(message string) string { return buildFormRequest(message, deskSchema) }

func buildFormRequest(message, schema string) string {
	return buildPayload("Elicitation", `,"mcp_server_name":"desk","mode":"form","message":"`+message+`","requested_schema":`+schema)
}

func buildToolEvent(event, id, input string) string {
	return buildPayload(event, `,"tool_name":"mcp__desk__ship","mcp_server":{"name":"desk"},"tool_use_id":"`+id+`","tool_input":`+input)
}

var (
	sessionStart = buildPayload("SessionStart", "")
	acceptResult = buildPayload("ElicitationResult", `,"mcp_server_name":"desk","mode":"form","action":"accept","content":{"ok":true}`)
	// postToolUse is the event at which the hook prints the notices of a call.
	postToolUse = buildToolEvent("PostToolUse", "call", "{}")
)

// repeatNumbered repeats a format with one number in it, up to about size bytes.
func repeatNumbered(format string, size int) string {
	var b strings.Builder
	for i := 0; b.Len() < size; i++ {
		fmt.Fprintf(&b, format, i)
	}
	return b.String()
}

// repeatToSize repeats fragment up to at most size bytes.
func repeatToSize(fragment string, size int) string {
	return strings.Repeat(fragment, size/len(fragment))
}

func buildNested(opening, innermost, closing string, depth int) string {
	return strings.Repeat(opening, depth) + innermost + strings.Repeat(closing, depth)
}
