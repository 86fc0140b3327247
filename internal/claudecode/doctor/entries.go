package doctor

import (
	"os"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"elicit-hook/internal/claudecode"
	"elicit-hook/internal/claudecode/settings"
)

const pluginsOnlySetting = "strictPluginOnlyCustomization"

// An entry is a hook entry and its origin.
type entry struct {
	settings.Handler
	path      string
	scope     settings.Scope
	plugin    *plugin // nil in a settings file
	isWrapper bool
	// rejection says why Claude Code's validation leaves the entry out, or is "".
	rejection string
}

// hasSameCommand reports whether Claude Code would run only one of the two entries on an event.
func (e entry) hasSameCommand(other entry) bool {
	hasSameArgs := slices.Equal(e.Args, other.Args) && (e.Args == nil) == (other.Args == nil)
	return e.Command == other.Command && hasSameArgs && e.plugin == other.plugin
}

func (e entry) getReinstallFix() string {
	if e.plugin != nil {
		return "install the plugin " + e.plugin.id + " again"
	}
	if e.isWrapper {
		return "correct that script or its entry"
	}
	return "run `elicit-hook install --scope " + string(e.scope) + "`"
}

func filterByEvent(entries []entry, events ...claudecode.Event) []entry {
	return filterItems(entries, func(e entry) bool { return slices.Contains(events, e.Event) })
}

// listEntries returns the hook entries of all programs, in the settings and in the enabled plugins.
func (d *Doctor) listEntries() (entries []entry) {
	for _, f := range d.files {
		wrappers := f.FindWrappers(d.ProjectDir)
		for _, h := range f.ListHandlers() {
			entries = append(entries, entry{Handler: h, path: f.Path, scope: f.scope, isWrapper: h.IsIn(wrappers), rejection: f.findRejection(h.Key)})
		}
	}
	for _, p := range d.listEnabledPlugins() {
		entries = append(entries, p.listEntries()...)
	}
	return entries
}

// findRejection says why Claude Code leaves out the entry at key, or returns "".
func (f *settingsFile) findRejection(key string) string {
	if f.isDropped {
		return "Claude Code ignores all of " + f.Path + f.describeFatalIssue()
	}
	for _, issue := range f.issues {
		isOnAncestor := strings.HasPrefix(key+".", issue.key+".")
		isOnMember := strings.HasPrefix(issue.key, key+".") && strings.Contains(issue.text, "entry ignored")
		if isOnAncestor || isOnMember {
			return "Claude Code ignores an entry of the hook in " + f.Path + ": " + issue.String()
		}
	}
	return ""
}

// findSkipReason says why Claude Code does not run e, or returns "". Only managed settings can disable a managed hook.
func (d *Doctor) findSkipReason(e entry) (reason, fix string) {
	const fixManagedInstall = "ask your administrator to run `elicit-hook install --scope managed`"
	if e.rejection != "" {
		return e.rejection, fixCorrectFile
	}
	if f := d.findDisablingFile(); f != nil && (e.scope != settings.Managed || f.scope == settings.Managed) {
		return "disableAllHooks is set in " + f.Path + ", so the hook does not run", "remove that setting"
	}
	if e.scope == settings.Managed {
		return "", ""
	}
	if f := d.findRestriction(settings.OnlyManagedHooksSetting, "hooks"); f != nil {
		fix = fixManagedInstall
		if len(d.hookEntries) > 0 && d.getSkipSeverity(e) == Note { // managed entries are listed first
			fix = "the managed hook does the work, so run `elicit-hook uninstall --scope " + string(e.scope) + "`"
		}
		return settings.OnlyManagedHooksSetting + " is set in " + f.Path + ", so your own hooks do not run", fix
	}
	if f := d.findRestriction(pluginsOnlySetting, "hooks"); f != nil && e.plugin == nil {
		return pluginsOnlySetting + " is set in " + f.Path + ", so hooks in your own settings do not run", "install the plugin, or " + fixManagedInstall
	}
	for _, name := range []string{"CLAUDE_CODE_SIMPLE", "CLAUDE_CODE_SAFE_MODE"} {
		if value, _ := d.lookupTrustedEnv(name); isTruthy(value) || isTruthy(os.Getenv(name)) {
			return name + " is set, so your own hooks do not run", "unset that variable"
		}
	}
	return "", ""
}

func isTruthy(value string) bool {
	return slices.Contains([]string{"1", "true", "yes", "on"}, strings.ToLower(strings.TrimSpace(value)))
}

// findDisablingFile returns the file whose disableAllHooks is in force, or nil.
// A false overrides the files below it, except in a project's shared file.
func (d *Doctor) findDisablingFile() *settingsFile {
	for _, f := range d.listActiveFiles() {
		switch value := f.Value("disableAllHooks"); {
		case value.Type == gjson.True:
			return f
		case value.Type == gjson.False && f.scope != settings.Project:
			return nil
		}
	}
	return nil
}

// findRestriction returns the managed file in which setting is on or lists feature, or nil. An invalid value counts as true.
func (d *Doctor) findRestriction(setting, feature string) *settingsFile {
	for _, f := range d.files {
		switch value := f.Value(setting); {
		case f.scope != settings.Managed || value.Type == gjson.Null:
		case value.Type == gjson.False:
			return nil
		case setting != pluginsOnlySetting || !value.IsArray() || value.Get(`#(=="`+feature+`")`).Exists():
			return f
		}
	}
	return nil
}
