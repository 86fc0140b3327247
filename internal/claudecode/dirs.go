package claudecode

import (
	"cmp"
	"errors"
	"os"
	"path/filepath"
	"slices"

	"elicit-hook/internal/fsutil"
	"elicit-hook/internal/gitrepo"
	"elicit-hook/internal/ruleset"
)

// SessionDirs is what a payload says about where its session works.
type SessionDirs struct {
	// Root follows /cd and EnterWorktree. Not every Claude Code sends it.
	Root string
	// Cwd also follows a shell's cd.
	Cwd string
}

// ResolveProjects returns the session's project directory, and another whose guards still apply, or "".
// The model can move a session, so a move never takes a guard away.
func (d SessionDirs) ResolveProjects() (projectDir, guardDir string) {
	startDir := os.Getenv(ProjectVariable)
	if startDir == "" {
		if _, err := os.Stat(d.Cwd); err == nil { // a payload from another machine names one that is not here
			startDir = d.Cwd
		}
	}
	startDir, _ = filepath.Abs(startDir)
	projectDir, guardDir = startDir, cmp.Or(d.Cwd, startDir)
	if d.Root != "" {
		projectDir, guardDir = filepath.Clean(d.Root), startDir
	}
	if guardDir == projectDir || fsutil.IsSameFile(guardDir, projectDir) {
		return startDir, ""
	}
	return projectDir, guardDir
}

// LocateRules returns where the session's rule files are. In a terminal, d is zero.
func (d SessionDirs) LocateRules(managedPath string, explicitPaths []string) ruleset.Sources {
	projectDir, guardDir := d.ResolveProjects()
	sources := ruleset.LocateAt(managedPath, explicitPaths, projectDir)
	sources.GuardDir = guardDir
	sources.ListAliases = ListAliases
	return sources
}

// ListProjectDirs returns the directories whose settings can apply in startDir: itself and the roots of its repository.
// A directory that holds the user's own settings, as the home directory does, is not a project.
func ListProjectDirs(startDir string, repository gitrepo.Checkout) []string {
	dirs := slices.Compact([]string{startDir, repository.Root, repository.MainRoot})
	return slices.DeleteFunc(dirs, func(dir string) bool { return dir == "" || ContainsPath(dir, GetConfigDir()) })
}

// ContainsPath reports whether path is dir or lies below it.
func ContainsPath(dir, path string) bool {
	for ancestor := range gitrepo.WalkAncestors(path) {
		if fsutil.IsSameFile(ancestor, dir) {
			return true
		}
	}
	return false
}

// ErrNoHome means that no environment variable names the directory of the user's settings.
var ErrNoHome = errors.New("no home directory; set HOME or CLAUDE_CONFIG_DIR")

// GetConfigDir returns the directory of the user's Claude Code settings, or "" if there is no home.
func GetConfigDir() string { return ruleset.GetUserDir() }

// GetManagedDir returns the directory of Claude Code's managed settings.
func GetManagedDir() string { return fsutil.GetSystemDir("claude-code", "ClaudeCode") }

// ProjectVariable names the project root in a hook's environment.
const ProjectVariable = "CLAUDE_PROJECT_DIR"

// ProcessVariable holds the process ID of Claude Code in a hook's environment.
const ProcessVariable = "CLAUDE_PID"
