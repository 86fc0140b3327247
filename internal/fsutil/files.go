// Package fsutil reads and writes files without blocking on a named pipe or leaving a partial file.
package fsutil

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
	"runtime"
	"strconv"
	"syscall"
)

// Modes of everything in the state directory.
const (
	PrivateFileMode fs.FileMode = 0o600
	PrivateDirMode  fs.FileMode = 0o700
)

// NonblockFlag keeps an open of a named pipe from waiting for its other end.
const NonblockFlag = syscall.O_NONBLOCK

// TempPrefix starts the name of a temporary file that is not yet renamed.
const TempPrefix = ".elicit-hook-tmp-"

// OpenRegular opens a regular file and returns its size. With os.O_CREATE it also makes the directories above it.
func OpenRegular(path string, flag int) (*os.File, int64, error) {
	flag |= NonblockFlag
	f, err := openFile(path, flag)
	if errors.Is(err, fs.ErrNotExist) && flag&os.O_CREATE != 0 {
		err = os.MkdirAll(filepath.Dir(path), PrivateDirMode)
		if err == nil {
			f, err = openFile(path, flag)
		}
	}
	if err != nil {
		return nil, 0, err
	}
	info, err := f.Stat()
	if err == nil && !info.Mode().IsRegular() {
		err = &fs.PathError{Op: "open", Path: path, Err: errors.New("not a regular file")}
	}
	if err != nil {
		return nil, 0, errors.Join(err, f.Close())
	}
	return f, info.Size(), nil
}

// ReadFile returns a regular file of at most limit bytes. The limit is a whole number of MiB.
func ReadFile(path string, limit int64) ([]byte, error) {
	f, size, err := OpenRegular(path, os.O_RDONLY)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	if size > limit {
		return nil, &fs.PathError{Op: "read", Path: path, Err: fmt.Errorf("larger than the limit of %d MiB", limit>>20)}
	}
	data := make([]byte, size)
	_, err = io.ReadFull(f, data)
	return data, err
}

// HashFile returns the hex SHA-256 of a regular file of any size.
func HashFile(path string) (string, error) {
	f, _, err := OpenRegular(path, os.O_RDONLY)
	if err != nil {
		return "", err
	}
	defer f.Close()
	sum := sha256.New()
	_, err = io.Copy(sum, f)
	return hex.EncodeToString(sum.Sum(nil)), err
}

// IsNotExist reports whether err says that nothing is at the path.
func IsNotExist(err error) bool {
	return errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR)
}

// Exists reports whether path exists, even as a dangling symlink.
func Exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}

// UnwrapPathError strips the operation and path from err, for a message that names the path itself.
func UnwrapPathError(err error) error {
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		return pathErr.Err
	}
	return err
}

// WriteAtomic atomically replaces path with a private file, so that no reader sees partial data.
func WriteAtomic(path string, data []byte) error {
	return replaceFile(path, data, func(*os.File) error { return nil })
}

// WriteDurable is WriteAtomic for a file that must survive a power failure.
func WriteDurable(path string, data []byte, mode fs.FileMode) error {
	return WriteDurableIf(path, data, mode, func() error { return nil })
}

// WriteDurableIf is WriteDurable that calls confirm once data is on disk, and replaces path only if that succeeds.
func WriteDurableIf(path string, data []byte, mode fs.FileMode, confirm func() error) error {
	var confirmErr error
	err := replaceFile(path, data, func(f *os.File) error {
		if err := errors.Join(f.Chmod(mode), f.Sync()); err != nil {
			return err
		}
		confirmErr = confirm()
		return confirmErr
	})
	if err != nil {
		return cmp.Or(confirmErr, err)
	}
	return SyncDir(filepath.Dir(path))
}

func replaceFile(path string, data []byte, beforeClose func(*os.File) error) error {
	if path == "" {
		return fs.ErrInvalid
	}
	temp := filepath.Join(filepath.Dir(path), TempPrefix+strconv.FormatUint(rand.Uint64(), 36))
	f, _, err := OpenRegular(temp, os.O_WRONLY|os.O_CREATE|os.O_EXCL)
	if err != nil {
		return &fs.PathError{Op: "write", Path: path, Err: UnwrapPathError(err)}
	}
	_, err = f.Write(data)
	if err == nil {
		err = beforeClose(f)
	}
	err = cmp.Or(err, f.Close())
	if err == nil {
		err = renameFile(temp, path)
	}
	if err != nil {
		_ = removeFile(temp)
		return &fs.PathError{Op: "write", Path: path, Err: UnwrapPathError(err)}
	}
	return nil
}

// RemoveIfExists deletes a file or an empty directory, if it is there.
func RemoveIfExists(path string) error {
	if err := removeFile(path); !IsNotExist(err) {
		return err
	}
	return nil
}

// SyncDir makes a directory's entries durable.
func SyncDir(path string) error {
	if runtime.GOOS == "windows" { // it cannot flush a directory opened for reading
		return nil
	}
	dir, err := os.Open(path)
	if err != nil {
		return err
	}
	defer dir.Close()
	return dir.Sync()
}

// ResolveSymlinks returns the target of path, or path itself if it cannot be resolved.
func ResolveSymlinks(path string) string {
	if target, err := filepath.EvalSymlinks(path); err == nil {
		return target
	}
	return path
}

// IsSameFile reports whether two paths lead to one existing file.
func IsSameFile(a, b string) bool {
	infoA, err := os.Stat(a)
	if err != nil {
		return false
	}
	infoB, err := os.Stat(b)
	return err == nil && os.SameFile(infoA, infoB)
}
