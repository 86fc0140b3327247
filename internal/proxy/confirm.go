package proxy

import (
	"context"
	"errors"
	"fmt"

	"github.com/tidwall/gjson"

	"elicit-hook/internal/mcp"
	"elicit-hook/internal/text"
)

// confirmationSchema has a required field, as some clients accept an empty form by themselves.
const confirmationSchema = `{"type":"object","properties":{"approve":{"type":"boolean","title":"Run this call"}},"required":["approve"]}`

// confirmCall asks the person, in the proxy's own form, whether the call may run. reason says which rule asks.
func (x *exchange) confirmCall(reason string) error {
	client := x.proxy.clientInfo.Load()
	if !client.showsForms {
		return errors.New("the client shows no forms")
	}
	if x.ctx.Err() != nil {
		return context.Cause(x.ctx)
	}
	question := fmt.Sprintf("Run %s on %s with %s?", text.Truncate(x.call.Tool, 256), x.call.Server, formatArguments(x.call))
	params := `{"mode":"form","message":` + encodeJSON(text.EscapeControls(question)+"\n"+formatNotice(reason)) + `,"requestedSchema":` + confirmationSchema + "}"
	request := `{"method":"` + elicitMethod + `","params":` + params + "}"

	var answer gjson.Result
	if client.isStateless {
		const key = "elicit-hook"
		original := x.request
		if err := x.requestInput(`{"resultType":"input_required","inputRequests":{"` + key + `":` + request + "}}"); err != nil {
			return err
		}
		answer = x.request.get("params.inputResponses." + key)
		x.request.raw = setMember(x.request.raw, "params.inputResponses", "")
		x.request.raw = setMember(x.request.raw, "params.requestState", original.get("params.requestState").Raw)
	} else {
		id := encodeJSON(x.proxy.newID())
		line := setMember(setMember(request, "id", id), "jsonrpc", `"2.0"`)
		if response := x.proxy.client.sendRequest(x.ctx, id, line, func(*message) {})(); response != nil && response.err == nil {
			answer = response.get("result")
		}
	}
	if answer.Get("action").Str != string(mcp.Accept) || answer.Get("content.approve").Type != gjson.True {
		return errors.New("nobody approved it")
	}
	return nil
}

// formatArguments truncates each value by itself, so that a long one hides no other, and says how much is missing.
func formatArguments(call *mcp.Call) string {
	const maxValueBytes = 2000
	redacted, _ := call.WithoutSensitive()
	shown := jsonObject{}
	for name, value := range redacted.Arguments() {
		shown[name] = encodeJSON(value)
		if size := len(shown[name]); size > maxValueBytes {
			shown[name] = fmt.Sprintf("%s (truncated from %d bytes)", text.TruncateWithEllipsis(shown[name], maxValueBytes), size)
		}
	}
	return shown.String()
}
