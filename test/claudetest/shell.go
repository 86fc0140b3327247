package claudetest

// StartTerminalFromShell runs script in sh, and returns without waiting. The script must start the claude on its PATH,
// which gets none of the client's flags or servers.
func (c *Client) StartTerminalFromShell(script string) *Terminal {
	c.t.Helper()
	return &Terminal{Pane: c.StartPane("sh", "-ec", script), client: c}
}
