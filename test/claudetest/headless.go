package claudetest

import (
	"path/filepath"
	"strings"
)

// RunTurn runs one headless turn in a new session, and returns the results of its
// calls in the order of steps.
func (c *Client) RunTurn(steps ...Step) []Result {
	c.t.Helper()
	results, err := c.runHeadless(c.claudePath, steps)
	requireNoError(c.t, err)
	return results
}

// ContinueSession is like Run, but appends the turn to the latest session.
func (c *Client) ContinueSession(steps ...Step) []Result {
	c.t.Helper()
	results, err := c.runHeadless(c.claudePath, steps, "--continue")
	requireNoError(c.t, err)
	return results
}

// SendPrompt sends an unscripted prompt, such as a slash command, to a headless session and returns the output.
func (c *Client) SendPrompt(prompt string) string {
	c.t.Helper()
	return c.RunCommand(c.claudePath, append(c.prepareFlags(), "-p", prompt)...)
}

// RunWithWrapper is like Run, but starts a wrapper, which must pass its arguments
// on to the claude on its PATH. If the wrapper fails once the turn is over, the
// error wraps its *exec.ExitError and has its output.
func (c *Client) RunWithWrapper(wrapper string, steps ...Step) ([]Result, error) {
	c.t.Helper()
	return c.runHeadless(wrapper, steps)
}

func (c *Client) runHeadless(program string, steps []Step, flags ...string) ([]Result, error) {
	c.t.Helper()
	turn := c.model.registerTurn(steps)
	output, err := c.tryCommand(program, append(c.prepareFlags(), append(flags, "-p", turn.prompt)...)...)
	results, isComplete := c.model.collectResults(turn)
	if !isComplete {
		c.t.Fatalf("the client exited before the script ended, with results %+v, error %v and output:\n%s", results, err, output)
	}
	return results, err
}

// prepareFlags writes the MCP configuration file and returns the client's command-line flags.
func (c *Client) prepareFlags() []string {
	c.t.Helper()
	config := filepath.Join(c.rootDir, "mcp.json")
	c.writeJSON(config, object{"mcpServers": c.servers})
	flags := []string{"--mcp-config", config}
	if !c.readsConfigFiles {
		flags = append(flags, "--strict-mcp-config")
	}
	if len(c.AllowedTools) > 0 {
		flags = append(flags, "--allowedTools", strings.Join(c.AllowedTools, ","))
	}
	flags = append(flags, c.Flags...)
	return append(flags, "--permission-mode", "default")
}
