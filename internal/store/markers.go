package store

import (
	"os"
	"time"

	"elicit-hook/internal/digest"
	"elicit-hook/internal/fsutil"
)

const (
	// unsolicitedDir has an empty file for each server that has sent a request with no call open.
	unsolicitedDir = "unsolicited"
	unsolicitedTTL = 30 * 24 * time.Hour
)

// RecordUnsolicitedRequest records that server has sent a request with no call open.
func (d Dir) RecordUnsolicitedRequest(server string, now time.Time) error {
	const refreshInterval = 24 * time.Hour
	path := d.Path(unsolicitedDir, digest.HashKey(server))
	if info, err := os.Lstat(path); err == nil && now.Sub(info.ModTime()) < refreshInterval {
		return nil
	}
	return fsutil.WriteAtomic(path, nil)
}

// SendsUnsolicitedRequests reports whether server has sent a request with no call open.
func (d Dir) SendsUnsolicitedRequests(server string) bool {
	return fsutil.Exists(d.Path(unsolicitedDir, digest.HashKey(server)))
}

const (
	notifyFailuresDir = "notify-failures"
	notifyFailureTTL  = 7 * 24 * time.Hour
)

// RecordNotifyResult stores the latest failure of a notification, until it succeeds. An empty failure is a success.
func (d Dir) RecordNotifyResult(key, failure string) error {
	if failure == "" {
		return fsutil.RemoveIfExists(d.Path(notifyFailuresDir, key))
	}
	return fsutil.WriteAtomic(d.Path(notifyFailuresDir, key), []byte(failure))
}

// ReadNotifyFailure returns the failure that RecordNotifyResult stored, or "".
func (d Dir) ReadNotifyFailure(key string) string {
	failure, _ := fsutil.ReadFile(d.Path(notifyFailuresDir, key), 1<<20)
	return string(failure)
}

const pauseFile = "paused"

// PausedUntil returns when the pause ends, or the zero time if answers are not paused.
// A pause that cannot be read lasts until someone resumes.
func (d Dir) PausedUntil(now time.Time) time.Time {
	until, err := fsutil.ReadJSON[time.Time](d.Path(pauseFile))
	switch {
	case err != nil && !fsutil.IsNotExist(err) && fsutil.Exists(d.Path(pauseFile)):
		return now.Add(time.Hour)
	case until.After(now):
		return until
	}
	return time.Time{}
}

// Pause stops every session from approving until a time.
func (d Dir) Pause(until time.Time) error {
	data, err := until.MarshalJSON()
	if err != nil {
		return err
	}
	return fsutil.WriteDurable(d.Path(pauseFile), data, fsutil.PrivateFileMode)
}

// Resume ends the pause.
func (d Dir) Resume() error { return fsutil.RemoveIfExists(d.Path(pauseFile)) }
