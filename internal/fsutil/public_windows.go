package fsutil

import (
	"fmt"
	"path/filepath"
	"strings"
)

// CheckPublic returns an error unless a path leads into Program Files, which by default all users
// can read and only administrators can change. It does not read access lists.
func CheckPublic(path string) error {
	const programFiles = `C:\Program Files\`
	target, err := filepath.EvalSymlinks(path)
	if err != nil {
		return err
	}
	for _, p := range []string{path, target} {
		if !strings.HasPrefix(strings.ToLower(p), strings.ToLower(programFiles)) {
			return fmt.Errorf("%s is not in %s", p, programFiles)
		}
	}
	return nil
}
