package doctor

import (
	"bytes"
	"context"
	"os"
	"path/filepath"
	"slices"

	"github.com/tidwall/gjson"

	"elicit-hook/internal/claudecode"
	"elicit-hook/internal/claudecode/settings"
	"elicit-hook/internal/fsutil"
	"elicit-hook/internal/gitrepo"
)

const (
	maxJSONBytes   = 16 << 20
	configVariable = "CLAUDE_CONFIG_DIR"
)

// A settingsFile is a settings file and the result of its validation by Claude Code.
type settingsFile struct {
	*settings.File
	scope     settings.Scope
	issues    []validationIssue
	isDropped bool
}

// isTrusted reports whether scope is the user's or the administrator's. A project's files may come from anyone.
func isTrusted(scope settings.Scope) bool { return scope == settings.User || scope == settings.Managed }

func (d *Doctor) loadSettings(ctx context.Context, canValidate bool) {
	validate := func(group []*settingsFile) {
		if canValidate && len(group) > 0 {
			d.validateSettings(ctx, group)
		}
	}
	d.configDir = claudecode.GetConfigDir()
	if file, err := settings.Load(claudecode.GetGlobalConfigPath()); err == nil {
		d.globalConfig = []*settingsFile{{File: file, scope: settings.User}}
	}
	managed := d.loadFiles(settings.Managed, settings.ListManagedPaths(d.ManagedDir)...)
	slices.Reverse(managed)
	var rootLocal []*settingsFile // it applies in every directory of the repository
	if repository, found := gitrepo.Find(d.ProjectDir); found && !fsutil.IsSameFile(repository.MainRoot, d.ProjectDir) {
		rootLocal = d.loadFiles(settings.Local, filepath.Join(repository.MainRoot, ".claude", "settings.local.json"))
	}
	project := d.loadFiles(settings.Local, filepath.Join(d.ProjectDir, ".claude", "settings.local.json"))
	userPath, _ := settings.User.GetFilePath("") // without a home, there is no file
	if path, _ := settings.Project.GetFilePath(d.ProjectDir); !fsutil.IsSameFile(path, userPath) {
		project = append(project, d.loadFiles(settings.Project, path)...)
	}
	user := d.loadFiles(settings.User, userPath)
	validate(slices.Concat(managed, project, user))
	validate(rootLocal)
	d.files = slices.Concat(managed, rootLocal, project, user)

	if dir, source := d.lookupTrustedEnv(configVariable); source != nil && dir != "" && !fsutil.IsSameFile(dir, d.configDir) {
		d.addFinding(Note, "set "+configVariable+" in your shell too", "%s sets %s, so Claude Code takes your settings from %s", source.Path, configVariable, dir)
		d.configDir = dir
		user = d.loadFiles(settings.User, filepath.Join(dir, "settings.json"))
		validate(user)
		d.files = slices.Concat(managed, rootLocal, project, user)
	}
}

// loadFiles reports a file that is not JSON. Claude Code does not start with such a managed file, and skips any other.
func (d *Doctor) loadFiles(scope settings.Scope, paths ...string) (loaded []*settingsFile) {
	for _, path := range paths {
		if _, err := os.Stat(path); fsutil.IsNotExist(err) {
			continue
		}
		file, err := settings.Load(path)
		if err == nil {
			loaded = append(loaded, &settingsFile{File: file, scope: scope})
			continue
		}
		severity := Note
		content, _ := fsutil.ReadFile(path, maxJSONBytes) // an unreadable file is not known to register the hook
		if scope == settings.Managed || bytes.Contains(content, []byte(settings.ProgramName)) && bytes.Contains(content, []byte(`"hooks"`)) {
			severity = Fail
		}
		d.addFinding(severity, fixCorrectFile, "%v", err)
	}
	return loaded
}

// listActiveFiles returns the files that Claude Code does not drop, in order of precedence.
func (d *Doctor) listActiveFiles() []*settingsFile {
	return filterItems(d.files, func(f *settingsFile) bool { return !f.isDropped })
}

// listEnvFiles returns the files whose "env" reaches the hook, in order of precedence.
func (d *Doctor) listEnvFiles() []*settingsFile {
	return append(d.listActiveFiles(), d.globalConfig...)
}

// lookupTrustedEnv is lookupEnv without the project's files.
func (d *Doctor) lookupTrustedEnv(name string) (value string, source *settingsFile) {
	return lookupEnv(filterItems(d.listEnvFiles(), func(f *settingsFile) bool { return isTrusted(f.scope) }), name)
}

// lookupEnv returns the value that hooks get for name, and the file that sets it. source is nil for an inherited value.
func lookupEnv(envFiles []*settingsFile, name string) (value string, source *settingsFile) {
	for _, f := range envFiles {
		if setting := f.Value("env").Get(name); setting.Exists() {
			return formatEnvValue(setting), f
		}
	}
	return os.Getenv(name), nil
}

// formatEnvValue returns a number, a boolean or null as it is written, which is how a hook gets it.
func formatEnvValue(value gjson.Result) string {
	if value.Type == gjson.String {
		return value.Str
	}
	return value.Raw
}
