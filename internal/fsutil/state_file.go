package fsutil

import (
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"strings"

	"elicit-hook/internal/text"
)

// maxStateFileBytes bounds a file of state. The largest hold a payload, as JSON inside JSON.
const maxStateFileBytes = 256 << 20

// ReadStateFile returns a file that the program itself wrote.
func ReadStateFile(path string) ([]byte, error) { return ReadFile(path, maxStateFileBytes) }

// ReadJSON decodes a file that WriteJSON wrote.
func ReadJSON[T any](path string) (value T, err error) {
	data, err := ReadStateFile(path)
	if err == nil {
		err = json.Unmarshal(data, &value)
	}
	return value, err
}

// WriteJSON atomically replaces path with a private file that holds value as JSON.
func WriteJSON[T any](path string, value T) error {
	data, err := text.EncodeJSON(value)
	if err != nil {
		return err
	}
	return WriteAtomic(path, []byte(data))
}

// WriteJSONOrMarker is WriteJSON, but on failure creates an empty file, which usually succeeds on a full disk. Readers treat an
// empty file as an unknown value.
func WriteJSONOrMarker[T any](path string, value T) error {
	err := WriteJSON(path, value)
	if err != nil {
		_ = AppendFile(path, os.O_CREATE, "")
	}
	return err
}

// AppendFile appends data to a file. flag holds additional flags of os.OpenFile, such as os.O_CREATE.
func AppendFile(path string, flag int, data string) error {
	f, _, err := OpenRegular(path, os.O_WRONLY|os.O_APPEND|flag)
	if err != nil {
		return err
	}
	_, err = f.WriteString(data)
	return errors.Join(err, f.Close())
}

// TruncateFile empties an existing file, which needs no free disk space.
func TruncateFile(path string) error { return AppendFile(path, os.O_TRUNC, "") }

// ListDir returns the paths in a directory whose names start with prefix, sorted. A missing directory is empty.
func ListDir(dir, prefix string) ([]string, error) {
	entries, err := os.ReadDir(dir)
	if IsNotExist(err) {
		return nil, nil
	}
	var paths []string
	for _, entry := range entries {
		if strings.HasPrefix(entry.Name(), prefix) {
			paths = append(paths, filepath.Join(dir, entry.Name()))
		}
	}
	return paths, err
}

// CreateLockFile makes an empty file, and locks it until it is closed or this process ends. Unlike a file
// that a locking library opens, another process can remove it meanwhile, on Windows too.
func CreateLockFile(path string) (*os.File, error) {
	f, _, err := OpenRegular(path, os.O_RDWR|os.O_CREATE)
	if err != nil {
		return nil, err
	}
	if err := lockExclusive(f); err != nil {
		return nil, errors.Join(err, f.Close())
	}
	return f, nil
}

// IsLocked reports whether a process holds the lock of CreateLockFile on path.
func IsLocked(path string) bool {
	f, _, err := OpenRegular(path, os.O_RDONLY)
	if err != nil {
		return false
	}
	defer f.Close()
	return isLocked(f)
}
