// Package ruleset finds and reads the rule files that are in force. The hook and every command use it.
package ruleset

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"elicit-hook/internal/fsutil"
	"elicit-hook/internal/gitrepo"
	"elicit-hook/internal/trust"
	"elicit-hook/policy"
	"elicit-hook/rules"
)

// FileName is the name of the user's and of a project's rule file.
const FileName = "elicit-hook.toml"

// Sources says where rule files are looked for. An empty path is not looked at.
type Sources struct {
	// ListAliases is the client's, and is passed on to the policy.
	ListAliases           func(server string) rules.Aliases
	ManagedPath, UserPath string
	ExplicitPaths         []string
	// ProjectDir is the directory where Claude Code was started, or that the session has moved to.
	ProjectDir string
	// GuardDir is another project directory, whose files only guard, or "".
	GuardDir string
	// PreloadedFile, if it is set, replaces the drop-in file at its path.
	PreloadedFile *policy.RuleFile

	// Cache, if it is set, saves a long-running process from parsing an unchanged file again.
	Cache Cache
	// resolvedDir is ProjectDir with its links resolved, so that every way to a project is the same one.
	resolvedDir string
	// checkout contains resolvedDir. Outside a repository, resolvedDir is its root.
	checkout       gitrepo.Checkout
	isInRepository bool
}

// GetManagedPath returns the administrator's rule file.
func GetManagedPath() string {
	return filepath.Join(fsutil.GetSystemDir("elicit-hook", "elicit-hook"), "rules.toml")
}

// GetUserDir returns the directory of the user's rule file, or "" if there is no home. It is Claude Code's for every client.
func GetUserDir() string {
	if dir := os.Getenv("CLAUDE_CONFIG_DIR"); dir != "" {
		return dir
	}
	home, err := os.UserHomeDir()
	if err != nil {
		return ""
	}
	return filepath.Join(home, ".claude")
}

// LocateAt finds the user's file and the project of projectDir.
func LocateAt(managedPath string, explicitPaths []string, projectDir string) Sources {
	s := Sources{ManagedPath: managedPath, ExplicitPaths: explicitPaths, ProjectDir: projectDir}
	if dir := GetUserDir(); dir != "" {
		s.UserPath, _ = filepath.Abs(filepath.Join(dir, FileName))
	}
	resolved, _ := filepath.EvalSymlinks(s.ProjectDir) // it is empty if the directory is gone
	s.resolvedDir = cmp.Or(resolved, s.ProjectDir)
	s.checkout, s.isInRepository = gitrepo.Find(s.resolvedDir)
	if !s.isInRepository {
		s.checkout = gitrepo.Checkout{Root: s.resolvedDir, MainRoot: s.resolvedDir}
	}
	return s
}

// SavedAnswersPath returns the path of the answers that the user saved, or "" if there is no home.
func (s Sources) SavedAnswersPath() string {
	if s.UserPath == "" {
		return ""
	}
	return filepath.Join(getDropInDir(s.UserPath), "always.toml")
}

// HasManagedRules reports whether an administrator may have put rules on this machine.
func (s Sources) HasManagedRules() bool {
	return s.ManagedPath != "" && (!isAbsent(s.ManagedPath) || !isAbsent(getDropInDir(s.ManagedPath)))
}

// getDropInDir returns the directory of drop-in files beside the managed or the user's file.
func getDropInDir(path string) string { return strings.TrimSuffix(path, ".toml") + ".d" }

// Repository returns the root of the main checkout, or outside a repository, ProjectDir.
func (s Sources) Repository() string { return s.checkout.MainRoot }

// isInWorktree reports whether ProjectDir is in a checkout other than the main one.
func (s Sources) isInWorktree() bool { return s.checkout.Root != s.checkout.MainRoot }

// MainCheckoutDir returns ProjectDir as it is called in the main checkout.
func (s Sources) MainCheckoutDir() string {
	if !s.isInWorktree() {
		return s.ProjectDir
	}
	return s.checkout.MapToMainCheckout(s.resolvedDir)
}

// walkProject returns the directories from ProjectDir up to the project's root, and their rule files. Outside a
// repository, the root is the nearest directory with a rule file. A worktree that lacks one gets the main checkout's.
func (s Sources) walkProject() (dirs, paths []string) {
	for dir := range gitrepo.WalkAncestors(s.resolvedDir) {
		dirs = append(dirs, dir)
		if path := s.findProjectFile(dir); path != "" {
			paths = append(paths, path)
		}
		if s.isInRepository && dir == s.checkout.Root || !s.isInRepository && paths != nil {
			return dirs, paths
		}
	}
	return []string{s.resolvedDir}, paths
}

// findProjectFile returns the project file that applies to a directory, or "". Its own links are not resolved:
// a link to a trusted file must not bring that trust into another project.
func (s Sources) findProjectFile(dir string) string {
	path := getRuleFilePath(dir)
	if s.isInWorktree() && isAbsent(path) {
		path = s.checkout.MapToMainCheckout(path)
	}
	if isAbsent(path) || s.isUserFile(path) {
		return ""
	}
	return path
}

func getRuleFilePath(dir string) string { return filepath.Join(dir, ".claude", FileName) }

// isAbsent is false for a link to nothing, and for a file that cannot be reached. Those are invalid files.
func isAbsent(path string) bool {
	_, err := os.Lstat(path)
	return fsutil.IsNotExist(err)
}

// isUserFile also knows the file in the home directory while CLAUDE_CONFIG_DIR puts another in its place.
func (s Sources) isUserFile(path string) bool {
	if path == s.UserPath || fsutil.IsSameFile(path, s.UserPath) {
		return true
	}
	home, err := os.UserHomeDir()
	return err == nil && getRuleFilePath(home) != s.UserPath && fsutil.IsSameFile(path, getRuleFilePath(home))
}

// getMainPath returns the path by which a project's file is known in every worktree.
func (s Sources) getMainPath(path string) string {
	if !s.isInWorktree() {
		return path
	}
	return s.checkout.MapToMainCheckout(path)
}

// Project returns what the trust in the project's files depends on.
func (s Sources) Project() trust.Project {
	return trust.Project{Dir: s.resolvedDir, Checkout: s.checkout}
}

// ListTrustPaths returns every path under which a file of the project could be trusted, even one that is missing on this branch.
func (s Sources) ListTrustPaths() (paths []string) {
	dirs, _ := s.walkProject()
	for _, dir := range dirs {
		paths = append(paths, getRuleFilePath(dir), s.getMainPath(getRuleFilePath(dir)))
	}
	return slices.Compact(paths)
}

// ResolveHomeDir returns the home directory with its links resolved, like a repository's root, or "".
func ResolveHomeDir() string {
	home, err := os.UserHomeDir()
	if err != nil {
		return ""
	}
	return fsutil.ResolveSymlinks(home)
}
