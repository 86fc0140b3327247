package claudecode

import (
	"bytes"
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"elicit-hook/internal/fsutil"
	"elicit-hook/internal/gitrepo"
	"elicit-hook/internal/mcp"
)

const maxConfigBytes = 256 << 20

// GetGlobalConfigPath returns the file that holds the servers which the user configured, or "" if there is no home.
func GetGlobalConfigPath() string {
	home, _ := os.UserHomeDir()
	dir := cmp.Or(os.Getenv("CLAUDE_CONFIG_DIR"), home)
	if dir == "" {
		return ""
	}
	return filepath.Join(dir, ".claude.json")
}

// FindServerSource returns where a server is configured, or "" if no file says. It is for a form that
// comes without a tool call, as only a call's payload names the source. projectDirs are the session's directories.
func FindServerSource(server string, projectDirs ...string) string {
	config, _ := readConfig(GetGlobalConfigPath()) // Claude Code loads no server from a file that cannot be read
	localServers := config.Get("projects").Get(gjson.Escape(projectDirs[0])).Get("mcpServers")
	switch {
	case localServers.Get(gjson.Escape(server)).Exists():
		return mcp.SourceLocal
	case slices.ContainsFunc(projectDirs, func(dir string) bool { return projectDefinesServer(dir, server) }):
		return mcp.SourceProject
	case config.Get("mcpServers").Get(gjson.Escape(server)).Exists():
		return mcp.SourceUser
	}
	return ""
}

// projectDefinesServer searches .mcp.json in projectDir and its ancestors, as Claude Code does.
func projectDefinesServer(projectDir, server string) bool {
	if projectDir == "" {
		return false
	}
	for dir := range gitrepo.WalkAncestors(projectDir) {
		config, _ := readConfig(filepath.Join(dir, ".mcp.json"))
		for key, servers := range config.ForEach { // Get would see only the first of duplicate keys
			if key.Str == "mcpServers" && hasServer(servers, server) {
				return true
			}
		}
	}
	return false
}

// IsUserServerName reports whether a name belongs to a server of the user: one for all projects or
// for any single one, a plugin's, or a connector. If the configuration cannot be read, it may.
func IsUserServerName(server string) bool {
	lowerName := strings.ToLower(server)
	if strings.HasPrefix(lowerName, pluginPrefix) || strings.HasPrefix(lowerName, connectorPrefix) {
		return true
	}
	config, err := readConfig(GetGlobalConfigPath())
	if err != nil {
		return !fsutil.IsNotExist(err)
	}
	for _, project := range config.Get("projects").ForEach {
		if hasServer(project.Get("mcpServers"), server) {
			return true
		}
	}
	return hasServer(config.Get("mcpServers"), server)
}

// hasServer ignores letter case, as a rule's server condition does.
func hasServer(servers gjson.Result, server string) bool {
	for name := range servers.ForEach {
		if strings.EqualFold(name.Str, server) {
			return true
		}
	}
	return false
}

func readConfig(path string) (gjson.Result, error) {
	data, err := fsutil.ReadFile(path, maxConfigBytes)
	return gjson.ParseBytes(bytes.TrimPrefix(data, []byte("\ufeff"))), err
}
