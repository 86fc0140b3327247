package store

import (
	"os"
	"path/filepath"
	"strings"
	"time"

	"elicit-hook/internal/digest"
	"elicit-hook/internal/fsutil"
)

const (
	// IdleTTL is how long a session's state outlasts its last change, and the longest that a call is kept.
	IdleTTL         = 48 * time.Hour
	cleanupInterval = time.Hour
	cleanupFile     = "sweep" // its modification time is when the next cleanup is due
)

// DeleteExpiredIfDue costs one system call unless a cleanup is due.
func (d Dir) DeleteExpiredIfDue(now time.Time, timeout time.Duration) {
	info, err := os.Lstat(d.Path(cleanupFile))
	if err != nil || !info.ModTime().After(now) || info.ModTime().After(now.Add(2*cleanupInterval)) {
		d.DeleteExpired(now, timeout)
	}
}

// DeleteExpired deletes what has expired. After timeout it stops, and the next run continues.
// It ignores errors, as expired state is never used.
func (d Dir) DeleteExpired(now time.Time, timeout time.Duration) {
	if _, err := os.Stat(string(d)); err != nil {
		return
	}
	startTime := time.Now()
	pass := &cleanupPass{now: now, nextRun: now.Add(cleanupInterval)}
	_ = d.scheduleCleanup(pass.nextRun)
	_ = d.migrateSavedVersions() // it is tried again until it succeeds
	for _, dir := range []string{"memory", "sessions", "limits", repeatsDir, unsolicitedDir, notifyFailuresDir} {
		paths, _ := fsutil.ListDir(d.Path(dir), "")
		for _, path := range paths {
			if !isStateFileName(filepath.Base(path)) || !pass.isExpired(dir, path) {
				continue
			}
			_ = fsutil.RemoveAll(path)
			if time.Since(startTime) > timeout {
				_ = d.scheduleCleanup(now)
				return
			}
		}
	}
	_ = d.advanceCleanup(pass.nextRun)
}

// A cleanupPass is one pass over the state directory.
type cleanupPass struct {
	now time.Time
	// nextRun is when the next one is needed. What is about to expire brings it forward.
	nextRun time.Time
}

// isExpired reports whether path, which is an entry of the subdirectory dir, may be deleted.
func (pass *cleanupPass) isExpired(dir, path string) bool {
	switch dir {
	case "memory":
		return pass.isAnswerExpired(path)
	case "sessions":
		return pass.isSessionExpired(path)
	case "limits":
		counter, _ := fsutil.ReadJSON[rateCounter](path)
		return isOlderThan(path, IdleTTL, pass.now) && pass.now.After(counter.Expires)
	case repeatsDir:
		return isOlderThan(path, repeatTTL, pass.now)
	case unsolicitedDir:
		return isOlderThan(path, unsolicitedTTL, pass.now)
	}
	return isOlderThan(path, notifyFailureTTL, pass.now)
}

// isOlderThan reports whether path was last modified more than ttl before now.
func isOlderThan(path string, ttl time.Duration, now time.Time) bool {
	info, err := os.Lstat(path)
	return err == nil && now.Sub(info.ModTime()) > ttl
}

func (pass *cleanupPass) isAnswerExpired(path string) bool {
	answer := loadCachedAnswer(path)
	if answer == nil {
		return isOlderThan(path, cleanupInterval, pass.now)
	}
	if answer.IsValidAt(pass.now) && answer.ExpiresAt().Before(pass.nextRun) {
		pass.nextRun = answer.ExpiresAt()
	}
	return !pass.now.Before(answer.ExpiresAt())
}

// isSessionExpired also deletes the session's last exchange on time, and an empty directory early.
func (pass *cleanupPass) isSessionExpired(path string) bool {
	// These come first, as deleting the last exchange touches the directory.
	wasIdle := isOlderThan(path, cleanupInterval, pass.now)
	isAbandoned := isOlderThan(path, IdleTTL, pass.now)
	expiresAt := expireLastExchange(path, pass.now)
	if !expiresAt.IsZero() && expiresAt.Before(pass.nextRun) {
		pass.nextRun = expiresAt
	}
	if isAbandoned {
		return !hasLiveCall(path, pass.now) // after a jump of the clock, a session with an open call looks idle
	}
	return wasIdle && fsutil.RemoveIfExists(path) == nil // that fails unless it is empty
}

// isStateFileName excludes other files from cleanup, in case the state directory is one that is also used for something else.
func isStateFileName(name string) bool {
	return digest.IsHashKey(strings.TrimPrefix(name, cachedAnswerPrefix)) || strings.HasPrefix(name, fsutil.TempPrefix)
}

// advanceCleanup brings the next cleanup forward to a time, if it is due later.
func (d Dir) advanceCleanup(dueAt time.Time) error {
	if info, err := os.Lstat(d.Path(cleanupFile)); err != nil || info.ModTime().Before(dueAt) {
		return nil
	}
	return d.scheduleCleanup(dueAt)
}

func (d Dir) scheduleCleanup(dueAt time.Time) error {
	f, _, err := fsutil.OpenRegular(d.Path(cleanupFile), os.O_WRONLY|os.O_CREATE)
	if err != nil {
		return err
	}
	_ = f.Close()
	return os.Chtimes(d.Path(cleanupFile), dueAt, dueAt)
}
