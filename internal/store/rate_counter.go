package store

import (
	"fmt"
	"maps"
	"slices"
	"time"

	"elicit-hook/internal/fsutil"
)

// A rateCounter is when a rule answered, in Unix milliseconds.
type rateCounter struct {
	Times []int64 `json:"times"`
	// CountedCallIDs holds the calls that were counted and whose form has not come yet, each with its time.
	CountedCallIDs map[string]int64 `json:"paid,omitempty"`
	Expires        time.Time        `json:"expires"`
}

// UsageKey is one answer that counts against a limit. A call and its form count once between them.
type UsageKey struct {
	// CallID names the call that is being decided, if this answer is about one.
	CallID string
	// CandidateCallIDs names the calls that may have raised the form, if this answer is about one.
	CandidateCallIDs []string
}

// findCountedCall returns a call that has already been counted for a form, or "".
func (counter rateCounter) findCountedCall(usageKey UsageKey) string {
	for _, callID := range usageKey.CandidateCallIDs {
		if _, isCounted := counter.CountedCallIDs[callID]; isCounted {
			return callID
		}
	}
	return ""
}

// loadRateCounter keeps times that are in the future, so a clock that is set back frees nothing.
func (d Dir) loadRateCounter(key string, window time.Duration, now time.Time) (rateCounter, error) {
	path := d.Path("limits", key)
	counter, err := fsutil.ReadJSON[rateCounter](path)
	if err != nil && !fsutil.IsNotExist(err) {
		return counter, fmt.Errorf("%s is unreadable; delete it to start the count again", path)
	}
	start := now.Add(-window).UnixMilli()
	counter.Times = slices.DeleteFunc(counter.Times, func(timestamp int64) bool { return timestamp <= start })
	maps.DeleteFunc(counter.CountedCallIDs, func(_ string, timestamp int64) bool { return timestamp <= start })
	return counter, nil
}

// GetUsageCount counts a rule's answers in the last period, without the call that was already counted for usageKey.
func (d Dir) GetUsageCount(key string, window time.Duration, now time.Time, usageKey UsageKey) (int64, error) {
	counter, err := d.loadRateCounter(key, window, now)
	usageCount := int64(len(counter.Times))
	if counter.findCountedCall(usageKey) != "" {
		usageCount--
	}
	return usageCount, err
}

// IncrementCounter adds an answer, and returns a function that rolls it back. The caller holds the lock.
func (d Dir) IncrementCounter(key string, window time.Duration, now time.Time, usageKey UsageKey) (undo func(), err error) {
	before, err := d.loadRateCounter(key, window, now)
	if err != nil {
		return nil, err
	}
	after := rateCounter{Times: slices.Clone(before.Times), CountedCallIDs: map[string]int64{}}
	maps.Copy(after.CountedCallIDs, before.CountedCallIDs)
	if callID := before.findCountedCall(usageKey); callID != "" {
		delete(after.CountedCallIDs, callID)
	} else {
		after.Times = append(after.Times, now.UnixMilli())
	}
	if usageKey.CallID != "" {
		after.CountedCallIDs[usageKey.CallID] = now.UnixMilli()
	}
	latest := slices.Max(append(after.Times, now.UnixMilli()))
	after.Expires = time.UnixMilli(latest).Add(window)
	path := d.Path("limits", key)
	undo = func() { _ = fsutil.WriteJSON(path, before) } // a count left too high only asks sooner
	return undo, fsutil.WriteJSON(path, after)
}
