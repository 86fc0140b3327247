package store

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"elicit-hook/internal/digest"
	"elicit-hook/internal/fsutil"
	"elicit-hook/internal/tomlfile"
)

// migratedFile exists once versions/ has no copy of the saved answers.
const migratedFile = "versions-migrated"

// migrateSavedVersions replaces each copy of the saved answers that format version 2 left in versions/
// by its summary. It runs once. The caller does not hold the lock.
func (d Dir) migrateSavedVersions() error {
	if fsutil.Exists(d.Path(migratedFile)) {
		return nil
	}
	paths, err := listByModificationTime(d.Path("versions"))
	if err != nil {
		return err
	}
	if len(paths) > 0 {
		if err := d.migrateSavedGuards(); err != nil {
			return err
		}
	}
	cache := summarizer{}
	var parentHash string
	var parent summarySet
	for _, path := range paths {
		content, isSaved := readSavedCopy(path)
		if !isSaved {
			continue
		}
		hash := filepath.Base(path)
		if digest.SHA256(content) == hash && !fsutil.Exists(d.getSummaryPath(hash)) {
			summaries := cache.summarizeFile(content)
			if err := d.storeDelta(hash, summaries, parentHash, parent); err != nil {
				return err
			}
			parentHash, parent = hash, summaries
		}
		if err := fsutil.RemoveIfExists(path); err != nil {
			return err
		}
	}
	return fsutil.WriteAtomic(d.Path(migratedFile), nil)
}

// migrateSavedGuards keeps the guards of each last good version that is about to be deleted.
func (d Dir) migrateSavedGuards() error {
	unlock, err := d.LockWithin(time.Second)
	if err != nil {
		return err
	}
	defer unlock()
	paths, err := fsutil.ListDir(d.Path("last-good"), "")
	for _, path := range paths {
		hash, _ := fsutil.ReadFile(path, 1<<20)
		if !digest.IsSHA256(string(hash)) {
			continue
		}
		if content, isSaved := readSavedCopy(d.Path("versions", string(hash))); isSaved {
			err = errors.Join(err, writeGuards(path, extractGuards(content)))
		}
	}
	return err
}

func readSavedCopy(path string) (content []byte, isSaved bool) {
	name := filepath.Base(path)
	if !digest.IsSHA256(name) && !strings.HasPrefix(name, fsutil.TempPrefix) {
		return nil, false
	}
	content, _ = fsutil.ReadFile(path, tomlfile.MaxFileBytes) // a copy is a regular file within that limit
	return content, strings.Contains("\n"+tomlfile.NormalizeSource(content), "\n"+SavedFileMarker)
}

// listByModificationTime returns the paths in dir, oldest first.
func listByModificationTime(dir string) ([]string, error) {
	paths, err := fsutil.ListDir(dir, "")
	modificationTimes := make(map[string]time.Time, len(paths))
	for _, path := range paths {
		if info, err := os.Lstat(path); err == nil {
			modificationTimes[path] = info.ModTime()
		}
	}
	slices.SortStableFunc(paths, func(a, b string) int { return modificationTimes[a].Compare(modificationTimes[b]) })
	return paths, err
}
