package claudecode

import (
	"slices"
	"strings"

	"elicit-hook/internal/mcp"
	"elicit-hook/rules"
)

// The name of a plugin's server is plugin:PLUGIN:SERVER, and that of a connector is "claude.ai SERVER".
const (
	pluginPrefix    = "plugin:"
	connectorPrefix = "claude.ai "
	nameSeparator   = "__"
)

// ListAliases returns the names that Claude Code shows for a server and its tools.
func ListAliases(server string) rules.Aliases {
	names := []string{server}
	if rest, isPlugin := strings.CutPrefix(server, pluginPrefix); isPlugin {
		_, shortName, _ := strings.Cut(rest, ":")
		names = append(names, rest, shortName)
	}
	if shortName, isConnector := strings.CutPrefix(server, connectorPrefix); isConnector {
		names = append(names, shortName)
	}
	aliases := rules.Aliases{Separator: nameSeparator}
	for _, name := range names {
		normalized := mcp.NormalizeToolName(name)
		aliases.Servers = append(aliases.Servers, name, normalized)
		aliases.Qualifiers = append(aliases.Qualifiers, ToolPrefix+normalized)
	}
	aliases.Servers = slices.Compact(aliases.Servers)[1:] // the first is server itself
	return aliases
}

// ListFullNames returns the names of which shortName is an alias: a connector's, and that of a server in each of plugins.
func ListFullNames(shortName string, plugins []string) []string {
	names := []string{connectorPrefix + shortName}
	for _, plugin := range plugins {
		names = append(names, pluginPrefix+plugin+":"+shortName)
	}
	return names
}
