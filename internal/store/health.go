package store

import (
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"strconv"

	"elicit-hook/internal/fsutil"
)

// CheckWritable reports what would keep a record or a dialog from being stored. It leaves nothing behind.
func (d Dir) CheckWritable() error {
	if d == "" {
		return ErrNoStateDir
	}
	log := d.Log()
	segments, err := log.ListSegments()
	if err != nil {
		return err
	}
	for _, path := range append([]string{log.HeadPath, d.Path("lock")}, segments[max(0, len(segments)-1):]...) {
		if f, _, err := fsutil.OpenRegular(path, os.O_RDWR); err == nil {
			_ = f.Close()
		} else if !fsutil.IsNotExist(err) {
			return err
		}
	}
	for _, dir := range []string{string(d), log.Dir, d.Path("sessions")} {
		for !fsutil.Exists(dir) && dir != filepath.Dir(dir) {
			dir = filepath.Dir(dir)
		}
		if err := writeProbeFile(dir); err != nil {
			return err
		}
	}
	if !fsutil.Exists(d.Path("lock")) {
		return nil
	}
	unlock, err := d.Lock(LockTimeout)
	if err == nil {
		unlock()
	}
	return err
}

// CheckWritable reports what would keep one of the session's files from being stored.
func (s Session) CheckWritable() error { return writeProbeFile(s.Path("")) }

func writeProbeFile(dir string) error {
	probePath := filepath.Join(dir, ".elicit-hook-probe-"+strconv.Itoa(os.Getpid()))
	if err := fsutil.WriteAtomic(probePath, []byte("x")); err != nil {
		return &fs.PathError{Op: "write in", Path: dir, Err: fsutil.UnwrapPathError(err)}
	}
	_ = fsutil.RemoveIfExists(probePath)
	return nil
}

// FindExposedPath returns the first part of the directory that other users have access to, or "".
func (d Dir) FindExposedPath() (path string) {
	if runtime.GOOS == "windows" { // Windows has no permission bits
		return ""
	}
	_ = fs.WalkDir(os.DirFS(string(d)), ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil {
			return fs.SkipDir
		}
		if info, err := entry.Info(); err == nil && info.Mode().Perm()&0o077 != 0 {
			path = d.Path(name)
			return fs.SkipAll
		}
		return nil
	})
	return path
}
