// Package claudetest runs a real Claude Code with no account and no network: in
// a temporary home, with an environment built from nothing, against a scripted
// mock model on loopback.
//
// ELICIT_HOOK_TEST_NPM names the npm prefix that holds Claude Code. Without it
// tests fail. Run them under the isolated script in this
// directory.
package claudetest

import (
	"maps"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
)

const placeholderKey = "placeholder-for-the-loopback-model"

// A Revision is a version of MCP.
type Revision string

// The two ways in which elicitation works.
const (
	Revision2025 Revision = "2025-11-25"
	Revision2026 Revision = "2026-07-28"
)

// Revisions lists every Revision.
var Revisions = []Revision{Revision2025, Revision2026}

// A Client is one temporary installation of Claude Code. Changes to its fields
// apply from the next start.
type Client struct {
	*Workspace
	// Revision is what the client offers to servers. It starts as Revision2025.
	Revision Revision
	// AllowedTools has the permission rules. Adding a server allows its tools.
	AllowedTools []string
	// Flags are added to every start.
	Flags []string

	claudePath string
	model      *mockModel
	servers    map[string]serverConfig
	// readsConfigFiles also loads the servers of .claude.json and .mcp.json.
	readsConfigFiles bool
}

// New prepares a client, which is removed when the test ends.
func New(t TB) *Client {
	t.Helper()
	claude := findClaude(t)
	requireNoManagedSettings(t)
	return newClient(t, claude)
}

// NewOldest is like New, with the oldest Claude Code that install allows.
func NewOldest(t TB) *Client {
	t.Helper()
	claude := findOldestClaude(t)
	requireNoManagedSettings(t)
	return newClient(t, claude)
}

func newClient(t TB, claude string) *Client {
	t.Helper()
	c := &Client{
		Workspace:  NewWorkspace(t),
		Revision:   Revision2025,
		claudePath: claude,
		model:      newModel(),
		servers:    map[string]serverConfig{},
	}
	c.commandHooks = append(c.commandHooks, c.setNegotiation)
	requireNoError(t, os.Symlink(claude, filepath.Join(c.binDir(), "claude")))
	api := httptest.NewServer(c.model)
	t.Cleanup(api.Close)
	maps.Copy(c.Env, map[string]string{
		"CLAUDE_CODE_TMPDIR":  c.Env["TMPDIR"],
		"ANTHROPIC_BASE_URL":  api.URL,
		"ANTHROPIC_API_KEY":   placeholderKey,
		"DISABLE_AUTOUPDATER": "1",
		"ENABLE_TOOL_SEARCH":  "false",

		"CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
	})
	c.skipOnboarding()
	return c
}

// setNegotiation sets the variable that makes Claude Code offer c.Revision.
func (c *Client) setNegotiation(cmd *exec.Cmd) {
	negotiation := "legacy"
	if c.Revision == Revision2026 {
		negotiation = "auto"
	}
	cmd.Env = append(cmd.Env, "MCP_PROTOCOL_NEGOTIATION="+negotiation)
}

func (c *Client) skipOnboarding() {
	c.t.Helper()
	keySuffix := placeholderKey[len(placeholderKey)-20:]
	c.writeJSON(filepath.Join(c.HomeDir, ".claude.json"), object{
		"hasCompletedOnboarding": true,
		"customApiKeyResponses":  object{"approved": []string{keySuffix}},
		"projects":               object{c.ProjectDir: object{"hasTrustDialogAccepted": true}},
	})
}

type object = map[string]any
