package store

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"elicit-hook/internal/digest"
	"elicit-hook/internal/fsutil"
	"elicit-hook/rules"
)

// Each server has a file in namesDir, with a line for each name. Lines are only appended, so parallel
// hooks need no lock: at worst a line is there twice.
const (
	namesDir           = "names"
	maxNamesFileCount  = 200
	maxNamesFileBytes  = 64 << 10
	maxSiblingCount    = 100 // the tools of a server, or the arguments or fields of a tool
	nameNoticesDir     = "name-notices"
	maxNameNoticeCount = 1000
)

// A SeenName is the name of a server, or of one of its tools, arguments or fields. No part contains a control character.
type SeenName struct {
	Kind   rules.NameKind
	Server string
	// Tool is the tool of an argument, or of a field whose form came from a known call.
	Tool string
	Text string
}

// formatPrefix returns the start of the name's line, which its siblings share.
func (n SeenName) formatPrefix() string {
	return "\n" + string(n.Kind) + "\t" + n.Server + "\t" + n.Tool + "\t"
}

// formatLine starts with the newline, so that it never continues a line that a full disk has truncated.
func (n SeenName) formatLine() string { return n.formatPrefix() + n.Text + "\t" }

// RecordNames stores those names of server that are new, within the limits, and accepted by isAllowed.
// If none is new, it only reads one file.
func (d Dir) RecordNames(server string, names []SeenName, isAllowed func(SeenName) bool) error {
	path := d.Path(namesDir, digest.HashKey(server))
	data, err := fsutil.ReadStateFile(path)
	if err != nil && !fsutil.IsNotExist(err) {
		return err
	}
	content := string(data)
	for _, name := range names {
		line := name.formatLine()
		if strings.Contains(content, line) {
			continue
		}
		hasCapacity := len(content)+len(line) <= maxNamesFileBytes && strings.Count(content, name.formatPrefix()) < maxSiblingCount
		if hasCapacity && isAllowed(name) {
			content += line
		}
	}
	if len(content) == len(data) {
		return nil
	}
	if err := fsutil.AppendFile(path, os.O_CREATE, content[len(data):]); err != nil || len(data) > 0 {
		return err
	}
	return deleteOldestFiles(d.Path(namesDir), maxNamesFileCount)
}

// ListSeenNames returns the stored names of all servers. It skips what cannot be read.
func (d Dir) ListSeenNames() (names []SeenName) {
	paths, _ := fsutil.ListDir(d.Path(namesDir), "")
	for _, path := range paths {
		data, _ := fsutil.ReadStateFile(path)
		for line := range strings.SplitSeq(string(data), "\n") {
			if parts := strings.Split(line, "\t"); len(parts) == 5 {
				names = append(names, SeenName{rules.NameKind(parts[0]), parts[1], parts[2], parts[3]})
			}
		}
	}
	return names
}

// ClaimNameNotice returns true once for each key, whichever process or session asks.
func (d Dir) ClaimNameNotice(key string) (isFirst bool, err error) {
	err = fsutil.AppendFile(d.Path(nameNoticesDir, key), os.O_CREATE|os.O_EXCL, "")
	switch {
	case errors.Is(err, fs.ErrExist):
		return false, nil
	case err != nil:
		return false, err
	}
	return true, deleteOldestFiles(d.Path(nameNoticesDir), maxNameNoticeCount)
}

// deleteOldestFiles deletes all but the maxCount most recently modified state files in dir.
func deleteOldestFiles(dir string, maxCount int) error {
	paths, err := listByModificationTime(dir)
	paths = slices.DeleteFunc(paths, func(path string) bool { return !isStateFileName(filepath.Base(path)) })
	for _, path := range paths[:max(0, len(paths)-maxCount)] {
		err = errors.Join(err, fsutil.RemoveIfExists(path))
	}
	return err
}
