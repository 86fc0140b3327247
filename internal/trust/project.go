// Package trust stores which versions of a project's rule files, and of the scripts that they run, a person has approved.
package trust

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"elicit-hook/internal/audit"
	"elicit-hook/internal/digest"
	"elicit-hook/internal/fsutil"
	"elicit-hook/internal/gitrepo"
	"elicit-hook/internal/store"
	"elicit-hook/internal/tomlfile"
	"elicit-hook/policy"
)

// Project is the directory that a rule file's commands are resolved against.
type Project struct {
	// Dir is the session's directory, with its links resolved.
	Dir      string
	Checkout gitrepo.Checkout
}

// BuildGrant returns what trust in a valid file would cover now.
func (p Project) BuildGrant(file *policy.RuleFile) Grant {
	grant := Grant{Path: file.Identity(), Hash: file.Hash, FileHashes: map[string]string{}}
	for name, path := range p.FindReferencedFiles(file) {
		hash, err := fsutil.HashFile(path)
		if err != nil {
			hash = "unreadable"
		}
		grant.FileHashes[name] = hash
	}
	return grant
}

// IsTrusted reports whether a valid file and its referenced files are trusted as they are now.
func (p Project) IsTrusted(dir store.Dir, file *policy.RuleFile) bool {
	grant := p.BuildGrant(file)
	return IsGranted(dir, grant) || len(grant.FileHashes) == 0 && HasVersion1Trust(dir, file)
}

// SaveGrant stores a grant that BuildGrant returned, logs record, and makes file the last good version.
// It also stores the referenced files that are small enough, so that a later change can be shown.
func (p Project) SaveGrant(dir store.Dir, file *policy.RuleFile, grant Grant, record *audit.Record) error {
	err := dir.SaveLastGood(file)
	for name, path := range p.FindReferencedFiles(file) {
		content, readErr := fsutil.ReadFile(path, tomlfile.MaxFileBytes)
		if readErr == nil && digest.SHA256(content) == grant.FileHashes[name] {
			err = errors.Join(err, dir.SaveVersion(grant.FileHashes[name], content))
		}
	}
	if err != nil {
		return err
	}
	grant.CreatedAt = time.Now()
	data, err := json.Marshal(grant)
	if err != nil {
		return err
	}
	unlock, err := dir.Lock(store.LockTimeout)
	if err != nil {
		return fmt.Errorf("the log cannot be written: %w; run `elicit-hook doctor`", err)
	}
	defer unlock()
	return dir.WriteWithRecords(getGrantPath(dir, grant), data, record)
}

// FindReferencedFiles returns the project's files that the commands of a rule file name. It maps each, as the
// command writes it, to its path.
func (p Project) FindReferencedFiles(file *policy.RuleFile) map[string]string {
	paths := map[string]string{}
	seen := map[string]bool{}
	dirVariables := strings.NewReplacer(startVariable, p.Dir, rootVariable, p.Checkout.Root)
	for _, command := range file.File.ListCommands() {
		for _, name := range listCandidatePaths(command.Args) {
			if seen[name] {
				continue
			}
			seen[name] = true
			path := dirVariables.Replace(name)
			if !filepath.IsAbs(path) {
				// Join would remove "..", which changes the target after a symbolic link.
				path = file.Dir() + string(filepath.Separator) + path
			} else if !p.isInProject(file, path) {
				continue
			}
			if info, err := os.Stat(path); err == nil && info.Mode().IsRegular() {
				paths[name] = path
			}
		}
	}
	return paths
}

// isInProject reports whether an absolute path lies in the project, before or after resolving links.
func (p Project) isInProject(file *policy.RuleFile, path string) bool {
	resolved, _ := filepath.EvalSymlinks(path)
	for _, rootDir := range []string{p.Checkout.Root, p.Checkout.MainRoot, filepath.Dir(file.Dir())} {
		for _, candidate := range []string{path, resolved} {
			if relative, err := filepath.Rel(rootDir, candidate); err == nil && filepath.IsLocal(relative) {
				return true
			}
		}
	}
	return false
}
