//go:build unix

package fsutil

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"
)

// CheckPublic returns an error unless every user can reach and use the program or directory at an
// absolute path, and none but root can change what the path leads to.
func CheckPublic(path string) error {
	info, err := os.Stat(path) // which also rules out a loop of links
	if err != nil {
		return err
	}
	if err := checkPathComponents(path); err != nil {
		return err
	}
	if info.IsDir() && info.Mode().Perm()&0o006 != 0o004 {
		return fmt.Errorf("%s must be readable by all and writable only by root, but has mode %04o", path, info.Mode().Perm())
	}
	return nil
}

// checkPathComponents checks a path, each directory above it, and the target of each link among them.
func checkPathComponents(path string) error {
	parent := filepath.Dir(path)
	if parent != path {
		if err := checkPathComponents(parent); err != nil {
			return err
		}
	}
	info, err := os.Lstat(path)
	if err != nil {
		return err
	}
	owner, _ := info.Sys().(*syscall.Stat_t)
	if owner == nil || owner.Uid != 0 {
		return fmt.Errorf("%s does not belong to root", path)
	}
	mode := info.Mode()
	if mode&fs.ModeSymlink != 0 {
		return checkLinkTarget(path)
	}
	isWritable := mode&0o002 != 0 || mode&0o020 != 0 && owner.Gid != 0
	isSticky := mode.IsDir() && mode&fs.ModeSticky != 0 // only an entry's owner can replace it
	if isWritable && !isSticky {
		return fmt.Errorf("others than root can change %s (mode %04o)", path, mode.Perm())
	}
	if mode&0o001 == 0 {
		return fmt.Errorf("%s is closed to other users (mode %04o)", path, mode.Perm())
	}
	return nil
}

func checkLinkTarget(link string) error {
	target, err := os.Readlink(link)
	if err != nil {
		return err
	}
	if filepath.IsAbs(target) {
		return checkPathComponents(target)
	}
	dir, err := filepath.EvalSymlinks(filepath.Dir(link))
	if err != nil {
		return err
	}
	return checkPathComponents(filepath.Join(dir, target))
}
