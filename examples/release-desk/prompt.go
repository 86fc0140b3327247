package main

import (
	"context"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

func addPrompt(server *mcp.Server) {
	server.AddPrompt(&mcp.Prompt{
		Name:        "ship_release",
		Description: "Pick a region, publish a release and report the status.",
	}, shipRelease)
}

func shipRelease(context.Context, *mcp.GetPromptRequest) (*mcp.GetPromptResult, error) {
	const steps = "Call pick_region, then publish_release. Stop if either is declined or cancelled. " +
		"Otherwise read release://status and tell me what it says."
	return &mcp.GetPromptResult{
		Messages: []*mcp.PromptMessage{{Role: "user", Content: &mcp.TextContent{Text: steps}}},
	}, nil
}
