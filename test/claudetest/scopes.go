package claudetest

import "path/filepath"

// ShadowServer moves the server name from the command line to the user scope, and defines
// it again in the project's .mcp.json.
func (c *Client) ShadowServer(name string) {
	c.t.Helper()
	config := c.servers[name]
	delete(c.servers, name)
	c.readsConfigFiles = true
	c.RunCommand(c.claudePath, append([]string{"mcp", "add", "--scope", "user", name, "--", config.Command}, config.Args...)...)
	c.writeJSON(filepath.Join(c.ProjectDir, ".mcp.json"), object{"mcpServers": object{name: config}})
	c.writeJSON(filepath.Join(c.ProjectDir, ".claude", "settings.local.json"), object{"enabledMcpjsonServers": []string{name}})
}
