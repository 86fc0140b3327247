package trust

import (
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"time"

	"elicit-hook/internal/digest"
	"elicit-hook/internal/fsutil"
	"elicit-hook/internal/store"
	"elicit-hook/policy"
)

// Grant is what a person trusts: one version of a rule file, with the files that its commands reference.
type Grant struct {
	Path string `json:"path"`
	Hash string `json:"hash"`
	// FileHashes maps each referenced file, as the command writes it, to the hash of its content.
	FileHashes map[string]string `json:"named,omitempty"`
	CreatedAt  time.Time         `json:"given"`
}

// Key changes whenever anything that the grant covers does.
func (g Grant) Key() string {
	parts := []string{g.Path, g.Hash}
	for _, name := range slices.Sorted(maps.Keys(g.FileHashes)) {
		parts = append(parts, name, g.FileHashes[name])
	}
	return digest.HashKey(parts...)
}

// getGrantsDir returns the directory with a file for each trusted version of the rule file at path.
func getGrantsDir(dir store.Dir, path string) string {
	return dir.Path("trust", digest.HashKey(path)+".d")
}

func getGrantPath(dir store.Dir, grant Grant) string {
	return filepath.Join(getGrantsDir(dir, grant.Path), grant.Key())
}

// IsGranted reports whether exactly this grant is stored.
func IsGranted(dir store.Dir, grant Grant) bool {
	stored, err := fsutil.ReadJSON[Grant](getGrantPath(dir, grant))
	return err == nil && stored.Key() == grant.Key()
}

// FindLatestGrant returns the newest grant for the rule file at path.
func FindLatestGrant(dir store.Dir, path string) (latest Grant, found bool) {
	grantPaths, _ := fsutil.ListDir(getGrantsDir(dir, path), "") // a grant that cannot be read gives no trust either
	for _, grantPath := range grantPaths {
		grant, err := fsutil.ReadJSON[Grant](grantPath)
		if err == nil && !grant.CreatedAt.Before(latest.CreatedAt) {
			latest = grant
			found = true
		}
	}
	return latest, found
}

// RevokeGrants deletes every grant for the rule files at paths, and returns the paths that had one.
func RevokeGrants(dir store.Dir, paths []string) (revoked []string, err error) {
	for _, path := range paths {
		grantsDir, version1Path := getGrantsDir(dir, path), getVersion1Path(dir, path)
		if !fsutil.Exists(grantsDir) && !fsutil.Exists(version1Path) {
			continue
		}
		if err := errors.Join(fsutil.RemoveAll(grantsDir), fsutil.RemoveIfExists(version1Path)); err != nil {
			return revoked, fmt.Errorf("cannot revoke the trust in %s: %w", path, err)
		}
		revoked = append(revoked, path)
	}
	return revoked, nil
}

// In format version 1, a path had one trusted hash.
func getVersion1Path(dir store.Dir, path string) string {
	return dir.Path("trust", digest.HashKey(path))
}

// HasVersion1Trust reports whether format version 1 trusts the file's content. That trust covers no script.
func HasVersion1Trust(dir store.Dir, file *policy.RuleFile) bool {
	return slices.ContainsFunc([]string{file.Path, file.Identity()}, func(path string) bool {
		entry, err := fsutil.ReadFile(getVersion1Path(dir, path), 1<<20)
		return err == nil && string(entry) == file.Hash+" "+path+"\n"
	})
}

const shownFile = "shown-for-trust"

// RecordShown stores the grants that a person has just been shown, in place of any earlier ones.
func RecordShown(session store.Session, grants []Grant) error {
	return fsutil.WriteJSON(session.Path(shownFile), grants)
}

// WasShown reports whether exactly this grant was shown, and whether any version of its file was.
func WasShown(session store.Session, grant Grant) (sameVersion, anyVersion bool) {
	grants, _ := fsutil.ReadJSON[[]Grant](session.Path(shownFile)) // if it cannot be read, nothing was shown
	sameVersion = slices.ContainsFunc(grants, func(shown Grant) bool { return shown.Key() == grant.Key() })
	anyVersion = slices.ContainsFunc(grants, func(shown Grant) bool { return shown.Path == grant.Path })
	return sameVersion, anyVersion
}
