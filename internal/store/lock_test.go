package store

import (
	"os"
	"strings"
	"testing"
	"time"

	"elicit-hook/internal/fsutil"
)

// holdLock takes the lock of a new directory, and returns its unlock function.
func holdLock(t *testing.T) (Dir, func()) {
	t.Helper()
	dir := Dir(t.TempDir())
	unlock, err := dir.Lock(LockTimeout)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(unlock)
	return dir, unlock
}

// simulateProgress changes the modification time of path every 5 ms, until the test ends.
func simulateProgress(t *testing.T, path string) {
	t.Helper()
	if err := fsutil.AppendFile(path, os.O_CREATE, ""); err != nil {
		t.Fatal(err)
	}
	go func() {
		for t.Context().Err() == nil {
			_ = os.Chtimes(path, time.Time{}, time.Now())
			time.Sleep(5 * time.Millisecond)
		}
	}()
}

const testTimeout = 300 * time.Millisecond

func TestLockFailsWithoutProgress(t *testing.T) {
	t.Parallel()
	dir, _ := holdLock(t)
	if _, err := dir.Lock(testTimeout); err == nil || !strings.Contains(err.Error(), "another process has held") {
		t.Errorf("expected a timeout, got %v", err)
	}
}

func TestLockWaitsDuringProgress(t *testing.T) {
	t.Parallel()
	for _, name := range []string{"lock", "head"} {
		dir, unlock := holdLock(t)
		simulateProgress(t, dir.Path(name))
		time.AfterFunc(3*testTimeout, unlock)
		unlockSecond, err := dir.Lock(testTimeout)
		if err != nil {
			t.Fatalf("with changes to %s: %v", name, err)
		}
		unlockSecond()
	}
}

func TestLockWithinIgnoresProgress(t *testing.T) {
	t.Parallel()
	dir, _ := holdLock(t)
	simulateProgress(t, dir.Path("lock"))
	if _, err := dir.LockWithin(testTimeout); err == nil || !strings.Contains(err.Error(), "in turn for more than 300ms") {
		t.Errorf("expected a timeout, got %v", err)
	}
}

func TestLockReportsProgressAfterWaiting(t *testing.T) {
	t.Parallel()
	dir, unlock := holdLock(t)
	before := dir.readLockProgress()
	time.AfterFunc(testTimeout, unlock)
	unlockSecond, err := dir.Lock(LockTimeout)
	if err != nil {
		t.Fatal(err)
	}
	defer unlockSecond()
	if dir.readLockProgress() == before {
		t.Error("expected the lock file's modification time to change")
	}
}
