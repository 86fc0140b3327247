//go:build unix

package fsutil

import (
	"errors"
	"os"
	"syscall"
)

// On Unix an open file never blocks a rename or a removal.

func openFile(path string, flag int) (*os.File, error) {
	return os.OpenFile(path, flag, PrivateFileMode)
}
func renameFile(from, to string) error { return os.Rename(from, to) }
func removeFile(path string) error     { return os.Remove(path) }

// RemoveAll deletes a directory with all that is in it.
func RemoveAll(path string) error { return os.RemoveAll(path) }

func lockExclusive(f *os.File) error {
	return syscall.Flock(int(f.Fd()), syscall.LOCK_EX|syscall.LOCK_NB)
}

func isLocked(f *os.File) bool {
	return errors.Is(syscall.Flock(int(f.Fd()), syscall.LOCK_SH|syscall.LOCK_NB), syscall.EWOULDBLOCK)
}
