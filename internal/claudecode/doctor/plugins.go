package doctor

import (
	"cmp"
	"iter"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"elicit-hook/internal/claudecode"
	"elicit-hook/internal/claudecode/settings"
	"elicit-hook/internal/fsutil"
)

const (
	// pluginDirsVariable lists plugins that Claude Code loads without installation. A project cannot set it.
	pluginDirsVariable = "CLAUDE_CODE_PLUGIN_DIRS"
	// These end the ID of a plugin from pluginDirsVariable, and of one in a skills directory.
	inlineMarketplace = "@inline"
	skillsMarketplace = "@skills-dir"
)

// A plugin is one that is enabled and on this machine.
type plugin struct {
	id, rootDir string
	// scope is Managed if managed settings enable it, User if the user enabled or installed it, and else Project.
	scope settings.Scope
	// listing is its entry in a marketplace, which may declare hooks too.
	listing gjson.Result
}

func (p *plugin) getDisableFix() string {
	if strings.HasSuffix(p.id, inlineMarketplace) {
		return "take " + p.rootDir + " out of " + pluginDirsVariable
	}
	return "run `claude plugin disable " + p.id + "`"
}

func getManifestPath(rootDir string) string {
	return filepath.Join(rootDir, ".claude-plugin", "plugin.json")
}

// readJSON returns nothing for an unreadable or invalid file, from which Claude Code loads nothing either.
func readJSON(path ...string) gjson.Result {
	data, _ := fsutil.ReadFile(filepath.Join(path...), maxJSONBytes)
	if content := strings.TrimPrefix(string(data), "\ufeff"); gjson.Valid(content) {
		return gjson.Parse(content)
	}
	return gjson.Result{}
}

func (d *Doctor) listEnabledPlugins() (plugins []*plugin) {
	scopes := map[string]settings.Scope{}
	isDisabled := map[string]bool{}
	for _, f := range slices.Backward(d.listActiveFiles()) {
		for id, value := range f.Value("enabledPlugins").Map() {
			scopes[id] = f.scope
			isDisabled[id] = value.Type == gjson.False
		}
	}
	for _, id := range slices.Sorted(maps.Keys(scopes)) {
		plugins = append(plugins, d.locatePlugin(id, scopes[id]))
	}
	plugins = slices.Concat(plugins, d.listInlinePlugins(), findPlugins(filepath.Join(d.configDir, "skills"), skillsMarketplace, settings.User))
	if dir := filepath.Join(d.ProjectDir, ".claude"); !fsutil.IsSameFile(dir, d.configDir) {
		plugins = append(plugins, findPlugins(filepath.Join(dir, "skills"), skillsMarketplace, settings.Project)...)
	}
	return filterItems(plugins, func(p *plugin) bool { return !isDisabled[p.id] && fsutil.Exists(p.rootDir) })
}

// findPlugins returns the subdirectories of dir that have a manifest.
func findPlugins(dir, marketplace string, scope settings.Scope) (plugins []*plugin) {
	rootDirs, _ := fsutil.ListDir(dir, "") // what cannot be listed is not loaded
	for _, rootDir := range rootDirs {
		if name := readJSON(getManifestPath(rootDir)).Get("name").Str; name != "" {
			plugins = append(plugins, &plugin{id: name + marketplace, rootDir: rootDir, scope: scope})
		}
	}
	return plugins
}

// listInlinePlugins reads pluginDirsVariable. A directory without a manifest is a plugin, and so are its subdirectories with one.
func (d *Doctor) listInlinePlugins() (plugins []*plugin) {
	dirs, _ := d.lookupTrustedEnv(pluginDirsVariable)
	home, _ := os.UserHomeDir()
	for _, dir := range filepath.SplitList(dirs) {
		dir = strings.TrimSpace(dir)
		if rest, found := strings.CutPrefix(dir, "~"); found {
			dir = filepath.Join(home, rest)
		}
		switch name := readJSON(getManifestPath(dir)).Get("name").Str; {
		case !filepath.IsAbs(dir): // Claude Code skips it
		case filepath.Ext(dir) == ".zip":
			d.addFinding(Note, "", "not checked: the hooks in %s, which %s names", dir, pluginDirsVariable)
		case name == "":
			plugins = append(plugins, &plugin{id: filepath.Base(dir) + inlineMarketplace, rootDir: dir, scope: settings.User})
			plugins = append(plugins, findPlugins(dir, inlineMarketplace, settings.User)...)
		default:
			plugins = append(plugins, &plugin{id: name + inlineMarketplace, rootDir: dir, scope: settings.User})
		}
	}
	for _, p := range filterItems(plugins, d.isInProject) {
		p.scope = settings.Project
	}
	return plugins
}

// locatePlugin finds the plugin in its marketplace if that is a local directory, and else in its installed copy.
func (d *Doctor) locatePlugin(id string, scope settings.Scope) *plugin {
	name, marketplaceName, _ := strings.Cut(id, "@")
	cacheDir := cmp.Or(os.Getenv("CLAUDE_CODE_PLUGIN_CACHE_DIR"), filepath.Join(d.configDir, "plugins"))
	installs := readJSON(cacheDir, "installed_plugins.json").Get("plugins").Map()[id].Array()
	marketplace := readJSON(cacheDir, "known_marketplaces.json").Map()[marketplaceName]
	marketplaceDir := marketplace.Get("installLocation").Str

	p := &plugin{id: id, scope: scope}
	for _, install := range installs {
		if p.rootDir == "" || fsutil.IsSameFile(install.Get("projectPath").Str, d.ProjectDir) {
			p.rootDir = install.Get("installPath").Str
		}
	}
	for _, listing := range slices.Backward(readJSON(marketplaceDir, ".claude-plugin", "marketplace.json").Get("plugins").Array()) {
		if marketplaceDir != "" && listing.Get("name").Str == name {
			p.listing = listing
		}
	}
	if source := p.listing.Get("source").Str; source != "" && (p.rootDir == "" || marketplace.Get("source.source").Str == "directory") {
		p.rootDir = filepath.Join(marketplaceDir, source)
	}
	if !isTrusted(scope) && len(installs) > 0 && !d.isInProject(p) {
		p.scope = settings.User
	}
	return p
}

func (d *Doctor) isInProject(p *plugin) bool {
	return claudecode.ContainsPath(d.Sources.Repository(), fsutil.ResolveSymlinks(p.rootDir))
}

// readHookFiles returns, by path, hooks/hooks.json and the hooks that the manifest or the listing names or contains.
func (p *plugin) readHookFiles() iter.Seq2[string, string] {
	return func(yield func(path, content string) bool) {
		paths := []string{filepath.Join(p.rootDir, "hooks", "hooks.json")}
		manifestPath := getManifestPath(p.rootDir)
		for _, declared := range slices.Concat(readJSON(manifestPath).Get("hooks").Array(), p.listing.Get("hooks").Array()) {
			content := `{"hooks":` + declared.Raw + `}`
			if declared.Get("hooks").Exists() || declared.Get("modules").Exists() {
				content = declared.Raw
			}
			if declared.Type == gjson.String {
				paths = append(paths, filepath.Join(p.rootDir, declared.Str))
			} else if !yield(manifestPath, content) {
				return
			}
		}
		slices.Sort(paths)
		for _, path := range slices.Compact(paths) {
			if !yield(path, readJSON(path).Raw) {
				return
			}
		}
	}
}

func (p *plugin) listEntries() (entries []entry) {
	for path, content := range p.readHookFiles() {
		if file, err := settings.Parse(path, []byte(content)); err == nil {
			for _, h := range file.ListHandlers() {
				entries = append(entries, entry{Handler: h, path: path, scope: p.scope, plugin: p})
			}
		}
	}
	return entries
}

// listModules returns the paths of the code that makes the plugin a mod, which runs inside Claude Code.
func (p *plugin) listModules() (paths []string) {
	for path, content := range p.readHookFiles() {
		for _, module := range gjson.Get(content, "modules").Array() {
			paths = append(paths, filepath.Join(filepath.Dir(path), module.String()))
		}
	}
	return paths
}
