package audit

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"elicit-hook/internal/fsutil"
)

// maxDepth is how many levels below a given directory logs are found: HOST/USER, and one more.
const maxDepth = 3

const pathHint = "name a state directory or a copy of its audit directory"

// FindLogs returns the logs at paths, each once. A path is a state directory, a directory of segments,
// or an ancestor of those. With an error it still returns the logs that it found.
func FindLogs(paths []string) (logs []Log, err error) {
	var seenDirs []os.FileInfo
	for _, path := range paths {
		found, findErr := findLogsBelow(path, 0)
		if found == nil && findErr == nil {
			findErr = fmt.Errorf("%s holds no log; %s", path, pathHint)
		}
		err = errors.Join(err, findErr)
		for _, log := range found {
			info, _ := os.Stat(log.Dir) // a missing directory equals no other
			if !slices.ContainsFunc(seenDirs, func(seen os.FileInfo) bool { return os.SameFile(info, seen) }) {
				seenDirs = append(seenDirs, info)
				logs = append(logs, log)
			}
		}
	}
	return logs, err
}

func findLogsBelow(path string, depth int) (logs []Log, err error) {
	if log, isLog := detectLog(path, depth); isLog {
		return []Log{log}, nil
	}
	if depth == maxDepth {
		return nil, nil
	}
	entries, err := os.ReadDir(path)
	if err != nil {
		return nil, fmt.Errorf("%s: %w; %s", path, fsutil.UnwrapPathError(err), pathHint)
	}
	for _, entry := range entries {
		if child := filepath.Join(path, entry.Name()); isDir(child) && entry.Name() != "lost+found" {
			found, findErr := findLogsBelow(child, depth+1)
			logs = append(logs, found...)
			err = errors.Join(err, findErr)
		}
	}
	return logs, err
}

// detectLog returns the log at path, and whether path is a state directory or a directory of segments.
// A machine or a user may be named audit or head, so those names alone do not identify a log.
func detectLog(path string, depth int) (Log, bool) {
	stateDir := path
	if depth == 0 && filepath.Base(path) == segmentDirName && !isDir(NewLog(path).Dir) {
		stateDir = filepath.Dir(filepath.Clean(path))
	}
	log := NewLog(stateDir)
	log.Depth = depth
	if fsutil.Exists(log.HeadPath) && !isDir(log.HeadPath) {
		return log, true
	}
	entries, err := os.ReadDir(log.Dir) // findLogsBelow reports the error
	if err == nil && len(entries) == 0 || slices.ContainsFunc(entries, isSegment) {
		hasStateFile := func(name string) bool { return fsutil.Exists(filepath.Join(stateDir, name)) }
		if !slices.ContainsFunc([]string{"lock", "key", "versions"}, hasStateFile) {
			log.HeadPath = "" // only a copy of the segments alone may lack the head
		}
		return log, true
	}
	log.Dir = path
	log.HeadPath = ""
	// Other programs write JSON lines too, so below the given path, a file must be named like a segment.
	segments, _ := log.ListSegments()
	return log, slices.ContainsFunc(segments, func(segment string) bool { return depth == 0 || parseFirstSeq(segment) > 0 })
}

func isDir(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}
