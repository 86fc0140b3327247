package store

import (
	"bytes"
	"encoding/json"
	"slices"
	"time"

	"elicit-hook/internal/fsutil"
	"elicit-hook/internal/uptime"
)

// CallPrefix starts the name of each call file. Such a file starts with a JSON object that includes a CallLifetime.
const CallPrefix = "call-"

const (
	// abandonedCallTTL is how long a call may still raise a form after the client stopped waiting for it.
	abandonedCallTTL = 10 * time.Minute
	// completedCallTTL is how long a call may still raise a form after it returned.
	completedCallTTL = 5 * time.Second
)

// CallLifetime is the period in which a tool call may raise a form. Each time is stored both as
// Unix seconds and as uptime, so that a jump of the wall clock cannot expire a call.
type CallLifetime struct {
	OpenedAt     float64       `json:"opened"`
	OpenedUptime time.Duration `json:"opened_uptime"`
	// StoppedAt is when the client stopped waiting for the call, or 0 while it waits.
	StoppedAt     int64         `json:"given_up"`
	StoppedUptime time.Duration `json:"given_up_uptime"`
	// Completed is set if the client stopped waiting because the call returned.
	Completed bool `json:"completed"`
}

// NewCallLifetime returns the lifetime of a call that opens at now.
func NewCallLifetime(now time.Time) CallLifetime {
	return CallLifetime{OpenedAt: float64(now.UnixMicro()) / 1e6, OpenedUptime: uptime.Now()}
}

func (l *CallLifetime) openedTime() time.Time { return time.UnixMicro(int64(l.OpenedAt * 1e6)) }

// StopWaiting records that the client stopped waiting at now.
func (l *CallLifetime) StopWaiting(now time.Time) {
	l.StoppedAt = now.Unix()
	l.StoppedUptime = uptime.Now()
}

// StopWaitingAt is StopWaiting for an earlier time, of which only the wall-clock value is known.
func (l *CallLifetime) StopWaitingAt(stopTime time.Time) {
	l.StopWaiting(stopTime)
	if duration := stopTime.Sub(l.openedTime()); duration >= 0 && duration < l.StoppedUptime-l.OpenedUptime {
		l.StoppedUptime = l.OpenedUptime + duration
	}
}

// IsExpired reports whether the call can no longer raise a form.
func (l *CallLifetime) IsExpired(now time.Time) bool {
	switch {
	case l.StoppedAt == 0:
		return hasElapsed(IdleTTL, now.Sub(l.openedTime()), l.OpenedUptime)
	case l.Completed:
		return hasElapsed(completedCallTTL, now.Sub(time.Unix(l.StoppedAt, 0)), l.StoppedUptime)
	}
	return hasElapsed(abandonedCallTTL, now.Sub(time.Unix(l.StoppedAt, 0)), l.StoppedUptime)
}

// hasElapsed reports whether both clocks have moved by more than ttl. A clock that has moved backwards
// was set or, for uptime, restarted by a reboot, so only the other one counts.
func hasElapsed(ttl, wallElapsed, startUptime time.Duration) bool {
	uptimeElapsed := uptime.Now() - startUptime
	return wallElapsed.Abs() > ttl && (uptimeElapsed > ttl || uptimeElapsed < 0)
}

// hasLiveCall reports whether sessionDir holds a call that has not expired.
func hasLiveCall(sessionDir string, now time.Time) bool {
	paths, _ := fsutil.ListDir(sessionDir, CallPrefix) // an unreadable directory cannot be deleted either
	return slices.ContainsFunc(paths, func(path string) bool {
		data, _ := fsutil.ReadStateFile(path) // on an error, decoding fails
		var lifetime CallLifetime
		err := json.NewDecoder(bytes.NewReader(data)).Decode(&lifetime)
		return err == nil && !lifetime.IsExpired(now)
	})
}
