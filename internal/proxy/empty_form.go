package proxy

import (
	"github.com/tidwall/gjson"

	"elicit-hook/internal/mcp"
)

// Codex in full-access mode accepts a form that has no fields, with nobody attending. So if a rule leaves such a form
// to a person, the client gets it with a required boolean, which the server never sees.

const emptyFormSchema = `{"type":"object","properties":{"approve":{"type":"boolean","title":"Accept"}},"required":["approve"]}`

func (e *elicitation) needsApprovalField() bool {
	isEmptyForm := e.getMode() == mcp.FormMode && len(e.params.Get("requestedSchema.properties").Map()) == 0
	return isEmptyForm && e.dialog != nil && e.dialog.RequiredByRule
}

// addApprovalField returns request as the client is to get it.
func (e *elicitation) addApprovalField(request string) string {
	if !e.needsApprovalField() {
		return request
	}
	return setMember(request, "params.requestedSchema", emptyFormSchema)
}

// removeApprovalField returns the client's answer as an answer to the server's form.
func (e *elicitation) removeApprovalField(answer gjson.Result) gjson.Result {
	switch {
	case !e.needsApprovalField() || answer.Get("action").Str != string(mcp.Accept):
		return answer
	case answer.Get("content.approve").Type == gjson.True:
		return gjson.Parse(`{"action":"accept","content":{}}`)
	}
	return gjson.Parse(`{"action":"decline"}`)
}
