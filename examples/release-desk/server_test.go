package main

import (
	"context"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

type values = map[string]any

// A client gives one reply to every question and keeps the last question.
type client struct {
	*mcp.ClientSession
	reply       mcp.ElicitResult
	lastRequest *mcp.ElicitParams
}

func runOnEachRevision(t *testing.T, test func(t *testing.T, c *client, revision string)) {
	for _, revision := range []string{"2025-11-25", "2026-07-28"} {
		t.Run(revision, func(t *testing.T) { test(t, connectClient(t, revision), revision) })
	}
}

func connectClient(t *testing.T, revision string) *client {
	t.Helper()
	serverTransport, clientTransport := mcp.NewInMemoryTransports()
	if _, err := newServer().Connect(t.Context(), serverTransport, nil); err != nil {
		t.Fatal(err)
	}
	c := new(client)
	options := &mcp.ClientOptions{
		Capabilities: &mcp.ClientCapabilities{Elicitation: &mcp.ElicitationCapabilities{
			Form: &mcp.FormElicitationCapabilities{},
			URL:  &mcp.URLElicitationCapabilities{},
		}},
		ElicitationHandler: func(_ context.Context, req *mcp.ElicitRequest) (*mcp.ElicitResult, error) {
			c.lastRequest = req.Params
			return new(c.reply), nil
		},
	}
	session, err := mcp.NewClient(&mcp.Implementation{Name: "test", Version: "1"}, options).
		Connect(t.Context(), clientTransport, &mcp.ClientSessionOptions{ProtocolVersion: revision})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = session.Close() })
	c.ClientSession = session
	return c
}

func (c *client) callTool(t *testing.T, tool string, arguments values, reply mcp.ElicitResult) string {
	t.Helper()
	c.reply = reply
	result, err := c.CallTool(t.Context(), &mcp.CallToolParams{Name: tool, Arguments: arguments})
	if err != nil {
		t.Fatalf("%s: %v", tool, err)
	}
	return result.Content[0].(*mcp.TextContent).Text
}

func (c *client) readResource(t *testing.T, uri string) string {
	t.Helper()
	result, err := c.ReadResource(t.Context(), &mcp.ReadResourceParams{URI: uri})
	if err != nil {
		t.Fatalf("%s: %v", uri, err)
	}
	return result.Contents[0].Text
}

func newAccept(content values) mcp.ElicitResult {
	return mcp.ElicitResult{Action: "accept", Content: content}
}

func expectEqual(t *testing.T, actual, expected string) {
	t.Helper()
	if actual != expected {
		t.Errorf("got %q, expected %q", actual, expected)
	}
}

func TestToolsDistinguishActions(t *testing.T) {
	tools := []struct {
		name                    string
		arguments, content      values
		message, url            string
		acceptText, refusalText string
	}{
		{
			name: "publish_release", arguments: values{}, content: values{"version": "2.4.0", "channel": "beta", "notify": true},
			message:    "Confirm the release details",
			acceptText: "published 2.4.0 to beta (notify: true).", refusalText: "nothing was published.",
		},
		{
			name: "request_signoff", arguments: values{},
			message: "Sign off the next release", url: "https://signoff.example.com/releases/next",
			acceptText: "the sign-off continues in the browser.", refusalText: "the sign-off was not started.",
		},
		{
			name: "delete_draft", arguments: values{"name": "old"}, content: values{"confirm": true},
			message:    `Delete the draft "old"?`,
			acceptText: `deleted the draft "old" (confirm: true).`, refusalText: `the draft "old" was kept.`,
		},
		{
			name: "delete_draft", arguments: values{"name": "new"}, content: values{"confirm": false},
			message:    `Delete the draft "new"?`,
			acceptText: `kept the draft "new" (confirm: false).`, refusalText: `the draft "new" was kept.`,
		},
		{
			name: "pick_region", arguments: values{}, content: values{"region": "ap-south"},
			message:    "Which region gets the release first?",
			acceptText: "ap-south gets the release first.", refusalText: "no region was picked.",
		},
	}
	runOnEachRevision(t, func(t *testing.T, c *client, _ string) {
		for _, tool := range tools {
			expectEqual(t, c.callTool(t, tool.name, tool.arguments, newAccept(tool.content)), "Accepted: "+tool.acceptText)
			expectEqual(t, c.callTool(t, tool.name, tool.arguments, mcp.ElicitResult{Action: "decline"}), "Declined: "+tool.refusalText)
			expectEqual(t, c.callTool(t, tool.name, tool.arguments, mcp.ElicitResult{Action: "cancel"}), "Cancelled: "+tool.refusalText)
			expectEqual(t, c.lastRequest.Message, tool.message)
			expectEqual(t, c.lastRequest.URL, tool.url)
		}
	})
}

func TestAcceptWithoutContentPublishesNothing(t *testing.T) {
	runOnEachRevision(t, func(t *testing.T, c *client, revision string) {
		if actual := c.callTool(t, "publish_release", values{}, newAccept(nil)); !strings.Contains(actual, "does not fit the form") {
			t.Errorf("got %q, expected a validation error", actual)
		}
		expectEqual(t, c.readResource(t, "release://status"), "MCP revision: "+revision+"\nReleases: 0")
	})
}

func TestResourcesShowPublishedReleases(t *testing.T) {
	runOnEachRevision(t, func(t *testing.T, c *client, revision string) {
		c.callTool(t, "publish_release", values{}, newAccept(values{"version": "2.4.0", "channel": "stable"}))
		expectEqual(t, c.readResource(t, "release://status"), "MCP revision: "+revision+"\nReleases: 1\n- 2.4.0 to stable (notify: false)")
		expectEqual(t, c.readResource(t, "release://notes/2.4.0"), "Version 2.4.0 is out on the stable channel.")
		if _, err := c.ReadResource(t.Context(), &mcp.ReadResourceParams{URI: "release://notes/9.9.9"}); err == nil {
			t.Error("an unpublished version has notes")
		}
	})
}

func TestPromptLeadsToARelease(t *testing.T) {
	runOnEachRevision(t, func(t *testing.T, c *client, _ string) {
		result, err := c.GetPrompt(t.Context(), &mcp.GetPromptParams{Name: "ship_release"})
		if err != nil {
			t.Fatal(err)
		}
		if text := result.Messages[0].Content.(*mcp.TextContent).Text; !strings.Contains(text, "publish_release") {
			t.Errorf("the prompt %q does not name publish_release", text)
		}
	})
}
