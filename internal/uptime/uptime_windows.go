// Package uptime reads a monotonic clock that all processes of a machine share.
package uptime

import (
	"time"

	"golang.org/x/sys/windows"
)

// Now returns the time since boot. Setting the wall clock does not change it.
func Now() time.Duration { return windows.DurationSinceBoot() }
