package claudecode

import (
	"bytes"
	"encoding/json"
	"os"
	"path/filepath"
	"strings"

	"elicit-hook/internal/fsutil"
	"elicit-hook/internal/gitrepo"
)

// SlashName is the hook's slash command.
const SlashName = "elicit"

// CommandPrefix is what a person types in a conversation before one of the hook's commands.
const CommandPrefix = "/" + SlashName + " "

// SlashCommand is a slash command that a person typed.
type SlashCommand struct{ Name, Args, Source string }

// FindSkill returns the file that declares the typed command. It checks only the sources that may declare
// /elicit. A project is never one of them, as the model or a third party may have written its files.
func (c SlashCommand) FindSkill() Skill {
	switch {
	case c.Name == SlashName && c.Source == "userSettings":
		return FindUserSkill()
	case c.Name == SlashName && c.Source == "policySettings":
		return FindManagedSkill(GetManagedDir())
	case c.Name == PluginCommandName && c.Source == "plugin":
		return findPluginSkill()
	}
	return Skill{}
}

// PluginCommandName is what Claude Code calls the slash command of the hook's plugin, even when /elicit is typed.
const PluginCommandName = PluginName + ":" + SlashName

// PluginName names the hook's plugin, and the marketplace that holds it.
const PluginName = "elicit-hook"

// findPluginSkill searches the plugin whose bin directory holds this program, unless the command may be a project's.
// It goes by the program's own path, as a project's settings can set CLAUDE_PLUGIN_ROOT.
func findPluginSkill() Skill {
	program, err := os.Executable()
	if err != nil {
		return Skill{}
	}
	startDir, err := filepath.EvalSymlinks(os.Getenv(ProjectVariable))
	if err != nil || !filepath.IsAbs(startDir) {
		return Skill{}
	}
	plugin := filepath.Dir(filepath.Dir(program))
	repository, _ := gitrepo.Find(startDir)
	for _, project := range ListProjectDirs(startDir, repository) {
		if ContainsPath(project, plugin) || enablesSameNamePlugin(project) {
			return Skill{}
		}
	}
	return readSkill(filepath.Join(plugin, "skills", SlashName, "SKILL.md"))
}

// enablesSameNamePlugin reports whether a project's settings enable a plugin named PluginName from another marketplace.
// Its command could replace this plugin's, and the payload would not show that.
func enablesSameNamePlugin(project string) bool {
	for _, name := range []string{"settings.json", "settings.local.json"} {
		var settings struct{ EnabledPlugins map[string]json.RawMessage }
		data, err := fsutil.ReadFile(filepath.Join(project, ".claude", name), 16<<20)
		if err != nil && !fsutil.IsNotExist(err) {
			return true // an unreadable file may enable one
		}
		_ = json.Unmarshal(bytes.TrimPrefix(data, []byte("\ufeff")), &settings) // a file that is not JSON enables nothing
		for id, enabled := range settings.EnabledPlugins {
			plugin, marketplace, _ := strings.Cut(id, "@")
			if plugin == PluginName && marketplace != PluginName && string(enabled) != "false" {
				return true
			}
		}
	}
	return false
}
