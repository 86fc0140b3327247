package claudecode

import (
	"path/filepath"

	"github.com/tidwall/gjson"

	"elicit-hook/internal/gitrepo"
	"elicit-hook/internal/names"
)

// ListConfiguredServers returns the names of the user's servers, for all projects or for any single
// one, and of those that .mcp.json defines for projectDir. It skips a file that cannot be read.
func ListConfiguredServers(projectDir string) names.Servers {
	servers := names.Servers{ListAliases: ListAliases}
	addServers := func(config gjson.Result) {
		for name := range config.Get("mcpServers").ForEach {
			if name.Str != "" {
				servers.Configured = append(servers.Configured, name.Str)
			}
		}
	}
	globalConfig, _ := readConfig(GetGlobalConfigPath())
	addServers(globalConfig)
	for _, project := range globalConfig.Get("projects").ForEach {
		addServers(project)
	}
	for dir := range gitrepo.WalkAncestors(projectDir) {
		projectConfig, _ := readConfig(filepath.Join(dir, ".mcp.json"))
		addServers(projectConfig)
	}
	return servers
}
