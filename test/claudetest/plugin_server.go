package claudetest

import "path/filepath"

// MoveServerToPlugin has a plugin define a server that was added, and returns it under its new name.
func (c *Client) MoveServerToPlugin(name, plugin string) Server {
	c.t.Helper()
	root := filepath.Join(c.rootDir, plugin)
	c.writeJSON(filepath.Join(root, ".claude-plugin", "plugin.json"), object{"name": plugin})
	c.writeJSON(filepath.Join(root, ".mcp.json"), object{"mcpServers": object{name: c.servers[name]}})
	delete(c.servers, name)
	c.readsConfigFiles = true
	c.Flags = append(c.Flags, "--plugin-dir", root)
	server := Server{toolPrefix: "mcp__plugin_" + plugin + "_" + name}
	c.AllowedTools = append(c.AllowedTools, server.toolPrefix)
	return server
}
