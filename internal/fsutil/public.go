package fsutil

import (
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
)

// Modes of what an administrator puts in place for every user.
const (
	PublicFileMode fs.FileMode = 0o644
	PublicDirMode  fs.FileMode = 0o755
)

// MakePublicDir makes a directory and those above it, open to all whatever the umask. Those that exist stay as they are.
func MakePublicDir(path string) error {
	if _, err := os.Stat(path); !IsNotExist(err) || path == filepath.Dir(path) {
		return err
	}
	if err := MakePublicDir(filepath.Dir(path)); err != nil {
		return err
	}
	if err := os.Mkdir(path, PublicDirMode); err != nil {
		return err
	}
	return os.Chmod(path, PublicDirMode)
}

// GetSystemDir returns a program's directory that only an administrator can write.
// It reads no variable, so that a user cannot move it.
func GetSystemDir(unixName, appName string) string {
	switch runtime.GOOS {
	case "darwin":
		return "/Library/Application Support/" + appName
	case "windows":
		return `C:\Program Files\` + appName
	}
	return "/etc/" + unixName
}
