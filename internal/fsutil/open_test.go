package fsutil_test

import (
	"io"
	"os"
	"path/filepath"
	"testing"
	"time"

	"elicit-hook/internal/fsutil"
)

// openForReading makes a file that says "old", and returns it open.
func openForReading(t *testing.T) (string, *os.File) {
	t.Helper()
	path := filepath.Join(t.TempDir(), "new directory", "state")
	if err := fsutil.WriteAtomic(path, []byte("old")); err != nil {
		t.Fatal(err)
	}
	f, _, err := fsutil.OpenRegular(path, os.O_RDONLY)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = f.Close() })
	return path, f
}

func TestRemoveSucceedsWithOpenReader(t *testing.T) {
	path, f := openForReading(t)
	if err := fsutil.RemoveIfExists(path); err != nil {
		t.Fatal(err)
	}
	if data, err := io.ReadAll(f); string(data) != "old" {
		t.Errorf("the reader got %q, %v", data, err)
	}
}

func TestReplaceSucceedsWithOpenReader(t *testing.T) {
	path, f := openForReading(t)
	time.AfterFunc(50*time.Millisecond, func() { _ = f.Close() })
	if err := fsutil.WriteAtomic(path, []byte("new")); err != nil {
		t.Fatal(err)
	}
	if data, err := fsutil.ReadStateFile(path); string(data) != "new" {
		t.Errorf("got %q, %v", data, err)
	}
}

func TestLockFileIsDetectedAndRemovable(t *testing.T) {
	path := filepath.Join(t.TempDir(), "mark")
	f, err := fsutil.CreateLockFile(path)
	if err != nil || !fsutil.IsLocked(path) {
		t.Fatalf("expected a lock: %v", err)
	}
	_ = f.Close()
	if fsutil.IsLocked(path) {
		t.Error("the file is locked after Close")
	}
	f, err = fsutil.CreateLockFile(path)
	if err != nil {
		t.Fatal(err)
	}
	defer f.Close()
	if err := fsutil.RemoveIfExists(path); err != nil {
		t.Error(err)
	}
}
