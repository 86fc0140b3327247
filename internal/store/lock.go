package store

import (
	"errors"
	"fmt"
	"os"
	"time"

	"github.com/gofrs/flock"

	"elicit-hook/internal/fsutil"
)

const (
	// LockTimeout is how long a process waits for a holder of the lock that makes no progress.
	LockTimeout = 5 * time.Second
	// maxTimeoutCount limits the total wait, in timeouts. A client that ends a slow hook goes on without its guards.
	maxTimeoutCount = 10
)

// Lock takes the one lock that all processes share. It keeps waiting while other processes take the lock in turn,
// and fails once none has made progress for timeout.
func (d Dir) Lock(timeout time.Duration) (unlock func(), err error) {
	return d.acquireLock(timeout, maxTimeoutCount*timeout)
}

// LockWithin is Lock for a caller that cannot wait for longer than timeout in total.
func (d Dir) LockWithin(timeout time.Duration) (unlock func(), err error) {
	return d.acquireLock(timeout, timeout)
}

func (d Dir) acquireLock(stallTimeout, totalTimeout time.Duration) (unlock func(), err error) {
	if d == "" {
		return nil, ErrNoStateDir
	}
	lock := flock.New(d.Path("lock"), flock.SetFlag(os.O_CREATE|os.O_RDWR|fsutil.NonblockFlag), flock.SetPermissions(fsutil.PrivateFileMode))
	isLocked, err := lock.TryLock()
	if errors.Is(err, os.ErrNotExist) {
		err = os.MkdirAll(string(d), fsutil.PrivateDirMode)
		if err == nil {
			isLocked, err = lock.TryLock()
		}
	}
	if !isLocked && err == nil {
		err = d.waitForLock(lock, stallTimeout, totalTimeout)
	}
	if err != nil {
		return nil, err
	}
	return func() { _ = lock.Unlock() }, nil // exiting releases it too
}

// waitForLock waits in the kernel, as polling would starve some of a hundred hooks.
func (d Dir) waitForLock(lock *flock.Flock, stallTimeout, totalTimeout time.Duration) error {
	acquired := make(chan error)
	returned := make(chan struct{})
	defer close(returned)
	go func() {
		select {
		case acquired <- lock.Lock():
		case <-returned:
			_ = lock.Unlock()
		}
	}()
	for elapsed := time.Duration(0); elapsed < totalTimeout; elapsed += stallTimeout {
		progress := d.readLockProgress()
		select {
		case err := <-acquired:
			_ = os.Chtimes(lock.Path(), time.Time{}, time.Now()) // if this fails, only records count as progress
			return err
		case <-time.After(stallTimeout):
		}
		if d.readLockProgress() == progress {
			return fmt.Errorf("another process has held %s for more than %v; end that process", lock.Path(), stallTimeout)
		}
	}
	return fmt.Errorf("other processes have held %s in turn for more than %v; run fewer at once", lock.Path(), totalTimeout)
}

// readLockProgress returns a value that changes when a waiting process takes the lock, and when a record is appended.
func (d Dir) readLockProgress() (modTimes [2]int64) {
	for i, path := range []string{d.Path("lock"), d.Log().HeadPath} {
		if info, err := os.Stat(path); err == nil {
			modTimes[i] = info.ModTime().UnixNano()
		}
	}
	return modTimes
}
