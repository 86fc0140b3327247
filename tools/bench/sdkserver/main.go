// Command sdkserver is a stdio MCP server, built on the official Go SDK, whose tools do no work.
// Its arguments are the message and the schema of the form that publish_release sends.
package main

import (
	"context"
	"encoding/json"
	"log"
	"os"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

type arguments struct {
	Text string `json:"text"`
}

func main() {
	if len(os.Args) != 3 {
		log.Fatal("usage: sdkserver MESSAGE SCHEMA")
	}
	form := &mcp.ElicitParams{Message: os.Args[1], RequestedSchema: json.RawMessage(os.Args[2])}
	server := mcp.NewServer(&mcp.Implementation{Name: "sdkserver", Version: "1.0.0"}, nil)
	mcp.AddTool(server, &mcp.Tool{Name: "echo"}, echoText)
	mcp.AddTool(server, &mcp.Tool{Name: "run_query"}, echoText)
	mcp.AddTool(server, &mcp.Tool{Name: "publish_release"}, newFormHandler(form))
	if err := server.Run(context.Background(), &mcp.StdioTransport{}); err != nil {
		log.Fatal(err)
	}
}

func echoText(_ context.Context, _ *mcp.CallToolRequest, input arguments) (*mcp.CallToolResult, any, error) {
	return newTextResult(input.Text), nil, nil
}

// newFormHandler returns a handler that sends form, and returns the action and the content of the answer.
func newFormHandler(form *mcp.ElicitParams) mcp.ToolHandlerFor[arguments, any] {
	const requestKey = "release"
	return func(_ context.Context, request *mcp.CallToolRequest, _ arguments) (*mcp.CallToolResult, any, error) {
		answer, isAnswered := request.Params.InputResponses[requestKey].(*mcp.ElicitResult)
		if !isAnswered {
			return &mcp.CallToolResult{InputRequests: mcp.InputRequestMap{requestKey: form}}, nil, nil
		}
		content, err := json.Marshal(answer.Content)
		return newTextResult(answer.Action + " " + string(content)), nil, err
	}
}

func newTextResult(text string) *mcp.CallToolResult {
	return &mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{Text: text}}}
}
