package fsutil

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/rogpeppe/go-internal/robustio"
	"golang.org/x/sys/windows"
)

// On Windows, a file from os.OpenFile cannot be replaced or removed until it is closed. One from an
// os.Root can, as that opens with FILE_SHARE_DELETE and renames with POSIX semantics. Where the file
// system lacks those, or another program holds the file, robustio tries again for up to two seconds.

func openFile(path string, flag int) (*os.File, error) {
	target := ResolveSymlinks(path) // a root follows no link that leaves it
	root, err := os.OpenRoot(filepath.Dir(target))
	if err != nil {
		return nil, &fs.PathError{Op: "open", Path: path, Err: UnwrapPathError(err)}
	}
	defer root.Close()
	f, err := root.OpenFile(filepath.Base(target), flag, PrivateFileMode)
	if err != nil {
		return nil, &fs.PathError{Op: "open", Path: path, Err: UnwrapPathError(err)}
	}
	return f, nil
}

// renameFile moves a file within its directory.
func renameFile(from, to string) error {
	root, err := os.OpenRoot(filepath.Dir(to))
	if err != nil {
		return err
	}
	defer root.Close()
	if root.Rename(filepath.Base(from), filepath.Base(to)) == nil {
		return nil
	}
	return robustio.Rename(from, to)
}

func removeFile(path string) error {
	err := os.Remove(path)
	if err == nil || IsNotExist(err) {
		return err
	}
	if info, statErr := os.Lstat(path); statErr == nil && info.IsDir() { // a directory must be empty
		return err
	}
	return robustio.RemoveAll(path)
}

// RemoveAll deletes a directory with all that is in it.
func RemoveAll(path string) error { return robustio.RemoveAll(path) }

func lockExclusive(f *os.File) error { return tryLock(f, windows.LOCKFILE_EXCLUSIVE_LOCK) }
func isLocked(f *os.File) bool       { return errors.Is(tryLock(f, 0), windows.ERROR_LOCK_VIOLATION) }

func tryLock(f *os.File, flags uint32) error {
	return windows.LockFileEx(windows.Handle(f.Fd()), flags|windows.LOCKFILE_FAIL_IMMEDIATELY, 0, 1, 0, &windows.Overlapped{})
}
