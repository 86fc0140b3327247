//go:build integration

package conformance

import (
	"context"
	"os/exec"
	"slices"
	"strings"
	"testing"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"elicit-hook/internal/audit"
	"elicit-hook/internal/mcp"
	"elicit-hook/test/claudetest"
)

// formTool is offered only to a client that declares the elicitation capability.
const formTool = "trigger-elicitation-request"

const referenceServerRules = `
[[rule]]
name    = "profile"
server  = "everything"
tool    = "` + formTool + `"
message = "Please provide inputs for the following fields:"
action  = "accept"
content = { name = "Test Name", check = true, integer = 7 }
defaults = true
`

func TestReferenceServerFormIsAnsweredForClientWithoutElicitation(t *testing.T) {
	t.Parallel()
	f := newFixture(t, referenceServerRules)
	node, script := claudetest.FindNode(t), claudetest.FindReferenceServer(t)
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()

	direct := connectClient(ctx, t, f.newCommand(node, script, "stdio"))
	if tools := listToolNames(ctx, t, direct); slices.Contains(tools, formTool) {
		t.Fatalf("the server offers %s without the proxy, so the client declares elicitation", formTool)
	}

	proxied := connectClient(ctx, t, f.newProxyCommand("everything", node, script, "stdio"))
	if tools := listToolNames(ctx, t, proxied); !slices.Contains(tools, formTool) {
		t.Fatalf("the tools through the proxy are %q, expected %s among them", tools, formTool)
	}
	text := callTool(ctx, t, proxied, formTool)
	for _, expected := range []string{"- Name: Test Name", "- Agreed to terms: true", "- Favorite Integer: 7"} {
		if !strings.Contains(text, expected) {
			t.Errorf("the result of %s lacks %q:\n%s", formTool, expected, text)
		}
	}
	requireNoError(t, proxied.Close())
	f.assertLogContains(audit.EventRequest, mcp.Accept, "profile")
}

// connectClient connects a client that declares no capability.
func connectClient(ctx context.Context, t *testing.T, cmd *exec.Cmd) *sdk.ClientSession {
	t.Helper()
	client := sdk.NewClient(&sdk.Implementation{Name: "test-client", Version: "1.0.0"}, &sdk.ClientOptions{Capabilities: &sdk.ClientCapabilities{}})
	session, err := client.Connect(ctx, &sdk.CommandTransport{Command: cmd}, nil)
	requireNoError(t, err)
	t.Cleanup(func() { requireNoError(t, session.Close()) })
	return session
}

func listToolNames(ctx context.Context, t *testing.T, session *sdk.ClientSession) (names []string) {
	t.Helper()
	for tool, err := range session.Tools(ctx, nil) {
		requireNoError(t, err)
		names = append(names, tool.Name)
	}
	return names
}

// callTool returns the text of the result.
func callTool(ctx context.Context, t *testing.T, session *sdk.ClientSession, name string) string {
	t.Helper()
	result, err := session.CallTool(ctx, &sdk.CallToolParams{Name: name, Arguments: struct{}{}})
	requireNoError(t, err)
	var text strings.Builder
	for _, content := range result.Content {
		if textContent, isText := content.(*sdk.TextContent); isText {
			text.WriteString(textContent.Text)
		}
	}
	return text.String()
}
