// Package gitrepo finds the git checkout that a directory is in. It reads files, and runs no git.
package gitrepo

import (
	"iter"
	"os"
	"path/filepath"
	"strings"

	"elicit-hook/internal/fsutil"
)

// Checkout is a working tree of a repository.
type Checkout struct {
	Root string
	// MainRoot is the root of the repository's main checkout. It differs from Root in a linked worktree.
	// For a bare repository, which has no checkout of its own, it is the repository's directory.
	MainRoot string
}

// Find returns the checkout that holds a directory. The directory's path must be absolute and free of links.
func Find(dir string) (c Checkout, found bool) {
	for root := range WalkAncestors(dir) {
		info, err := os.Lstat(filepath.Join(root, ".git"))
		switch {
		case err != nil:
		case !info.IsDir():
			return Checkout{Root: root, MainRoot: findMainRoot(root)}, true
		case hasHead(root):
			return Checkout{Root: root, MainRoot: root}, true
		case !found: // git ignores such a directory, so it counts only if no repository is around it
			c = Checkout{Root: root, MainRoot: root}
			found = true
		}
	}
	return c, found
}

func hasHead(root string) bool {
	_, err := os.Lstat(filepath.Join(root, ".git", "HEAD"))
	return !fsutil.IsNotExist(err)
}

// WalkAncestors yields a directory and every directory above it.
func WalkAncestors(dir string) iter.Seq[string] {
	return func(yield func(string) bool) {
		for yield(dir) && dir != filepath.Dir(dir) {
			dir = filepath.Dir(dir)
		}
	}
}

// MapToMainCheckout returns the path in the main checkout that corresponds to a path in this one.
func (c Checkout) MapToMainCheckout(path string) string {
	relativePath, err := filepath.Rel(c.Root, path)
	if err != nil || !filepath.IsLocal(relativePath) {
		return path
	}
	return filepath.Join(c.MainRoot, relativePath)
}

// findMainRoot returns the main checkout of a linked worktree. Any directory can claim to be one, so the
// repository must list it. Otherwise, as for a submodule, the directory is its own main checkout.
func findMainRoot(root string) string {
	worktreeGitDir := readPath(root, ".git", "gitdir:")
	if worktreeGitDir == "" || filepath.Base(filepath.Dir(worktreeGitDir)) != "worktrees" {
		return root
	}
	registeredPath := readPath(worktreeGitDir, "gitdir", "")
	if registeredPath == "" || !fsutil.IsSameFile(filepath.Dir(registeredPath), root) {
		return root
	}
	repository := filepath.Dir(filepath.Dir(worktreeGitDir))
	if filepath.Base(repository) == ".git" {
		return filepath.Dir(repository)
	}
	return repository
}

// readPath reads a file that holds a path after a prefix, and returns where that leads, or "".
func readPath(dir, name, prefix string) string {
	data, err := fsutil.ReadFile(filepath.Join(dir, name), 1<<20)
	path, found := strings.CutPrefix(string(data), prefix)
	if err != nil || !found {
		return ""
	}
	path = filepath.FromSlash(strings.TrimSpace(path))
	if !filepath.IsAbs(path) {
		path = filepath.Join(dir, path)
	}
	parent, err := filepath.EvalSymlinks(filepath.Dir(path))
	if err != nil {
		return ""
	}
	return filepath.Join(parent, filepath.Base(path))
}
