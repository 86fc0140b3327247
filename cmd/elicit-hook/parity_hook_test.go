//go:build unix

package main

import (
	"fmt"
	"maps"
	"strings"

	"github.com/tidwall/gjson"

	"elicit-hook/internal/claudecode"
)

// A hookDriver sends the events that Claude Code would.
type hookDriver struct {
	*parityFixture
	server    string
	callCount int
	openCalls []map[string]any
}

// sendEvent runs the hook, and returns its hookSpecificOutput.
func (h *hookDriver) sendEvent(event string, fields map[string]any) gjson.Result {
	payload := map[string]any{"hook_event_name": event, "session_id": "s1", "prompt_id": "p1", "cwd": h.getPath("app")}
	maps.Copy(payload, fields)
	cmd := h.newCommand()
	cmd.Env = append(cmd.Environ(), "CLAUDE_PROJECT_DIR="+h.getPath("app"))
	cmd.Stdin = strings.NewReader(encodeTestJSON(h.t, payload))
	output, err := cmd.Output()
	requireNoTestError(h.t, err)
	return gjson.GetBytes(output, "hookSpecificOutput")
}

func (h *hookDriver) startCall(call string) callOutcome {
	tool, input := splitCall(call)
	h.callCount++
	fields := map[string]any{
		"tool_name": claudecode.NewCall(h.server, tool, "").QualifiedName, "tool_input": input, "tool_use_id": fmt.Sprint("call-", h.callCount),
		"mcp_server": map[string]string{"name": h.server, "source": "user"},
	}
	permission := h.sendEvent("PreToolUse", fields).Get("permissionDecision").Str
	if permission == "deny" {
		return callDenied
	}
	h.openCalls = append(h.openCalls, fields)
	if permission == "ask" {
		return callPrompted
	}
	return callForwarded
}

func (h *hookDriver) sendRequest(r parityRequest, personAnswer *parityAnswer) (delivered gjson.Result, isShown bool) {
	fields := r.buildParams("requested_schema")
	fields["mcp_server_name"] = h.server
	if delivered = h.sendEvent("Elicitation", fields); delivered.Get("action").Exists() {
		return delivered, false
	}
	if personAnswer == nil {
		return gjson.Result{}, true
	}
	result := map[string]any{"mcp_server_name": h.server, "mode": fields["mode"], "action": personAnswer.Action, "content": personAnswer.Content}
	if delivered = h.sendEvent("ElicitationResult", result); delivered.Get("action").Exists() {
		return delivered, true
	}
	return gjson.Parse(encodeTestJSON(h.t, personAnswer)), true
}

func (h *hookDriver) finishCalls() {
	h.sendEvent("Notification", map[string]any{
		"notification_type": claudecode.ElicitationResponseType, "message": `Elicitation response for server "` + h.server + `": accept`,
	})
	for _, fields := range h.openCalls {
		h.sendEvent("PostToolUse", fields)
	}
	h.openCalls = nil
}
