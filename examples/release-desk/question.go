package main

import (
	"encoding/json"
	"fmt"

	"github.com/google/jsonschema-go/jsonschema"
	"github.com/modelcontextprotocol/go-sdk/mcp"
)

const questionKey = "question"

// A question is one elicitation whose accepted content decodes into an Answer.
type question[Answer any] struct {
	params mcp.ElicitParams
	// refusalText says what a decline or a cancel leaves undone.
	refusalText string
	// onAccept acts on the answer and says what it did.
	onAccept func(Answer) string
}

// elicit runs twice for one tool call: first it returns the question, then it
// reads the reply. That is the 2026-07-28 flow. For an older client the SDK
// sends elicitation/create between the two runs.
func (q question[Answer]) elicit(req *mcp.CallToolRequest) (*mcp.CallToolResult, any, error) {
	reply, hasReply := req.Params.InputResponses[questionKey].(*mcp.ElicitResult)
	if !hasReply {
		return &mcp.CallToolResult{InputRequests: mcp.InputRequestMap{questionKey: &q.params}}, nil, nil
	}
	outcome, err := q.handleReply(reply)
	if err != nil {
		return nil, nil, err
	}
	return &mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{Text: outcome}}}, nil, nil
}

func (q question[Answer]) handleReply(reply *mcp.ElicitResult) (string, error) {
	switch reply.Action {
	case "accept":
		answer, err := q.decodeAnswer(reply.Content)
		if err != nil {
			return "", fmt.Errorf("the answer does not fit the form, so %s: %w", q.refusalText, err)
		}
		return "Accepted: " + q.onAccept(answer) + ".", nil
	case "decline":
		return "Declined: " + q.refusalText + ".", nil
	case "cancel":
		return "Cancelled: " + q.refusalText + ".", nil
	default:
		return "", fmt.Errorf("unknown action %q, so %s", reply.Action, q.refusalText)
	}
}

// decodeAnswer checks content against the form, which the SDK does only for older
// clients. A URL request has no form and gives the zero Answer.
func (q question[Answer]) decodeAnswer(content map[string]any) (Answer, error) {
	var answer Answer
	form, isForm := q.params.RequestedSchema.(*jsonschema.Schema)
	if !isForm {
		return answer, nil
	}
	resolved, err := form.Resolve(nil)
	if err != nil {
		return answer, err
	}
	if err := resolved.Validate(content); err != nil {
		return answer, err
	}
	encoded, err := json.Marshal(content)
	if err != nil {
		return answer, err
	}
	err = json.Unmarshal(encoded, &answer)
	return answer, err
}
