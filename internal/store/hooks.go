package store

import (
	"crypto/rand"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"elicit-hook/internal/digest"
	"elicit-hook/internal/fsutil"
)

// The hooks file lists the registrations of the hook that have run in one process, and a claim file
// lists those that have received one payload. Appends put both in one order, so they need no lock.
const (
	hooksPrefix = "hooks-"
	claimsDir   = "claims"
	// claimTTL is far longer than the hooks of one event start apart.
	claimTTL = time.Minute
)

func (s Session) getHooksPath() string { return s.Path(hooksPrefix + digest.HashKey(s.process)) }

// RegisterHook records that the hook with hookID runs in the session. A hook that cannot be recorded is alone.
func (s Session) RegisterHook(hookID string) (isNew, hasPeers bool) {
	hookIDs := readLines(s.getHooksPath())
	if !slices.Contains(hookIDs, hookID) {
		isNew = fsutil.AppendFile(s.getHooksPath(), os.O_CREATE, hookID+"\n") == nil
	}
	return isNew, slices.ContainsFunc(hookIDs, func(id string) bool { return id != hookID })
}

// WaitForHook reports whether the hook with hookID has run in the session, or does so within timeout.
func (s Session) WaitForHook(hookID string, timeout time.Duration) bool {
	const pollInterval = 2 * time.Millisecond
	deadline := time.Now().Add(timeout)
	for !slices.Contains(readLines(s.getHooksPath()), hookID) {
		if !time.Now().Before(deadline) {
			return false
		}
		time.Sleep(pollInterval)
	}
	return true
}

// ClaimEvent reports whether the hook with hookID is the first to receive an event. Identical events
// share an eventKey, so a hook's nth claim succeeds unless another hook has made its nth before.
func (s Session) ClaimEvent(eventKey, hookID string) bool {
	path := filepath.Join(s.Path(claimsDir), eventKey)
	ownLine := hookID + " " + rand.Text()
	if fsutil.AppendFile(path, os.O_CREATE, ownLine+"\n") != nil {
		return true
	}
	claimCounts := map[string]int{}
	maxCount := 0
	for _, line := range readLines(path) {
		if line == ownLine {
			return claimCounts[hookID] == maxCount
		}
		id, _, _ := strings.Cut(line, " ")
		claimCounts[id]++
		maxCount = max(maxCount, claimCounts[id])
	}
	return true
}

// DeleteExpiredClaims deletes the claims on events that every hook has received by now.
func (s Session) DeleteExpiredClaims(now time.Time) {
	paths, _ := fsutil.ListDir(s.Path(claimsDir), "") // what stays is deleted with the session
	for _, path := range paths {
		if isOlderThan(path, claimTTL, now) {
			_ = fsutil.RemoveIfExists(path)
		}
	}
}

// readLines returns nothing for a file that cannot be read.
func readLines(path string) []string {
	data, _ := fsutil.ReadStateFile(path)
	return strings.FieldsFunc(string(data), func(r rune) bool { return r == '\n' })
}
