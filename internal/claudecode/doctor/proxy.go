package doctor

import (
	"cmp"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"elicit-hook/internal/claudecode"
	"elicit-hook/internal/claudecode/settings"
	"elicit-hook/internal/fsutil"
	"elicit-hook/internal/gitrepo"
)

// A server is an MCP server in one of Claude Code's configuration files.
type server struct {
	name, path string
	config     gjson.Result
	plugin     *plugin // nil outside a plugin
}

// serverSet has the servers by name. A later definition replaces an earlier one.
type serverSet map[string]server

func (set serverSet) addServers(configs gjson.Result, path string, p *plugin) {
	for name, config := range configs.Map() {
		if p != nil {
			pluginName, _, _ := strings.Cut(p.id, "@")
			name = "plugin:" + pluginName + ":" + name
		}
		set[name] = server{name, path, config, p}
	}
}

// removeServers removes the servers that the JSON array names lists.
func (set serverSet) removeServers(names gjson.Result) {
	for _, name := range names.Array() {
		delete(set, name.Str)
	}
}

// listServers returns the servers that Claude Code starts in this project.
func (d *Doctor) listServers() serverSet {
	servers := serverSet{}
	if path := filepath.Join(d.ManagedDir, "managed-mcp.json"); fsutil.Exists(path) { // it excludes all other files
		servers.addServers(readJSON(path).Get("mcpServers"), path, nil)
		return servers
	}
	globalPath := claudecode.GetGlobalConfigPath()
	globalConfig := readJSON(globalPath)
	projects := globalConfig.Get("projects").Map()
	localConfig := projects[filepath.ToSlash(d.Sources.Repository())]
	if !localConfig.Exists() {
		localConfig = projects[filepath.ToSlash(d.ProjectDir)]
	}
	for _, p := range d.listEnabledPlugins() {
		p.addServers(servers)
	}
	servers.addServers(globalConfig.Get("mcpServers"), globalPath, nil)
	maps.Copy(servers, d.listProjectServers(localConfig))
	servers.addServers(localConfig.Get("mcpServers"), globalPath, nil)
	servers.removeServers(localConfig.Get("disabledMcpServers"))
	return servers
}

// listProjectServers returns the servers of each .mcp.json from the root down to the project, except those that the user rejected.
func (d *Doctor) listProjectServers(localConfig gjson.Result) serverSet {
	const rejectedKey = "disabledMcpjsonServers"
	servers := serverSet{}
	for _, dir := range slices.Backward(slices.Collect(gitrepo.WalkAncestors(d.ProjectDir))) {
		path := filepath.Join(dir, ".mcp.json")
		servers.addServers(readJSON(path).Get("mcpServers"), path, nil)
	}
	servers.removeServers(localConfig.Get(rejectedKey))
	for _, f := range d.listActiveFiles() {
		servers.removeServers(f.Value(rejectedKey))
	}
	return servers
}

// addServers adds the servers of .mcp.json, and those that the manifest or the listing names or contains.
func (p *plugin) addServers(servers serverSet) {
	addFile := func(name string) {
		path := filepath.Join(p.rootDir, name)
		configs := readJSON(path)
		if wrapped := configs.Get("mcpServers"); wrapped.Exists() {
			configs = wrapped
		}
		servers.addServers(configs, path, p)
	}
	addFile(".mcp.json")
	manifestPath := getManifestPath(p.rootDir)
	for _, declared := range slices.Concat(readJSON(manifestPath).Get("mcpServers").Array(), p.listing.Get("mcpServers").Array()) {
		if declared.Type == gjson.String {
			addFile(declared.Str)
		} else {
			servers.addServers(declared, manifestPath, p)
		}
	}
}

// listWords returns the server's program and arguments, with ${NAME} and ${NAME:-DEFAULT} expanded as Claude Code does.
func (s server) listWords() (words []string) {
	variablePattern := regexp.MustCompile(`\$\{(\w+)(?::-([^}]*))?\}`)
	expandVariable := func(reference string) string {
		groups := variablePattern.FindStringSubmatch(reference)
		if s.plugin != nil && groups[1] == "CLAUDE_PLUGIN_ROOT" {
			return s.plugin.rootDir
		}
		return cmp.Or(os.Getenv(groups[1]), groups[2], reference)
	}
	for _, word := range append(s.config.Get("command").Array(), s.config.Get("args").Array()...) {
		words = append(words, variablePattern.ReplaceAllStringFunc(word.String(), expandVariable))
	}
	return words
}

// listProxiedServers returns the servers that Claude Code reaches through the proxy, sorted by name.
func (d *Doctor) listProxiedServers() (proxied []server) {
	servers := d.listServers()
	for _, name := range slices.Sorted(maps.Keys(servers)) {
		if settings.RunsProxy(servers[name].listWords(), d.ProjectDir) {
			proxied = append(proxied, servers[name])
		}
	}
	return proxied
}

// checkProxiedServers reports each of servers whose forms or calls the hook gets too.
func (d *Doctor) checkProxiedServers(servers []server) {
	for _, s := range servers {
		index := slices.IndexFunc(d.hookEntries, s.isMatchedBy)
		if index < 0 {
			d.addFinding(OK, "", "the server %q in %s goes through the proxy", s.name, s.path)
			continue
		}
		fix := "in that file, give Claude Code only the command that follows `--`, as the hook covers the server"
		if s.plugin != nil {
			fix = s.plugin.getDisableFix() + ", and add its server without the proxy"
		}
		d.addFinding(Fail, fix+"; or remove the hook from "+d.hookEntries[index].path,
			"the server %q in %s goes through both the proxy and the hook, so approvers run twice, limits count twice and the log has decisions twice", s.name, s.path)
	}
}

// isMatchedBy reports whether e gets the server's forms or calls.
func (s server) isMatchedBy(e entry) bool {
	matchesTool := func(tool string) bool { return e.MatchesName(claudecode.NewCall(s.name, tool, "").QualifiedName) }
	return e.Event == claudecode.Elicitation && e.MatchesName(s.name) ||
		e.Event == claudecode.PreToolUse && slices.ContainsFunc(append(e.listMatcherWords(), "any"), matchesTool)
}
