//go:build integration

// Package recipetest runs a recipe under a real Claude Code, against a server
// whose service is a mock on loopback.
package recipetest

import (
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"elicit-hook/test/claudetest"
)

// A Client is a Claude Code with the hook installed.
type Client struct {
	*claudetest.Client
	T        *testing.T
	hookPath string
}

// RunOnEachRevision runs a test once for each revision of MCP, each with a new Host.
func RunOnEachRevision(t *testing.T, test func(*Client)) {
	t.Parallel()
	for _, revision := range claudetest.Revisions {
		t.Run(string(revision), func(t *testing.T) {
			t.Parallel()
			c := &Client{Client: claudetest.New(t), T: t}
			claudetest.RequireLoopbackOnly(t)
			c.Revision = revision
			c.Env["DO_NOT_TRACK"] = "1"
			c.hookPath = c.BuildProgram("elicit-hook/cmd/elicit-hook")
			c.RunCommand(c.hookPath, "install")
			test(c)
		})
	}
}

// UseRecipe makes a shipped recipe the user's rules.
func (c *Client) UseRecipe(name string) {
	c.T.Helper()
	rules, err := os.ReadFile(filepath.Join("..", "..", "..", "examples", "recipes", name, "rules.toml"))
	c.RequireNoError(err)
	c.WriteFile(filepath.Join(c.HomeDir, ".claude", "elicit-hook.toml"), string(rules))
}

// ReadDecisions returns "ACTION RULE" for each record of this event in the log.
func (c *Client) ReadDecisions(event string) []string {
	c.T.Helper()
	var decisions []string
	for line := range strings.Lines(c.RunCommand(c.hookPath, "log", "--format", "json")) {
		var record struct{ Event, Action, Rule string }
		c.RequireNoError(json.Unmarshal([]byte(line), &record))
		if record.Event == event {
			decisions = append(decisions, record.Action+" "+record.Rule)
		}
	}
	return decisions
}

// ExpectEqual fails the test unless actual equals expected.
func (c *Client) ExpectEqual(description string, actual []string, expected ...string) {
	c.T.Helper()
	if !slices.Equal(actual, expected) {
		c.T.Errorf("%s:\n got %q\nexpected %q", description, actual, expected)
	}
}

// RequireNoError ends the test on an error.
func (c *Client) RequireNoError(err error) {
	c.T.Helper()
	if err != nil {
		c.T.Fatal(err)
	}
}
