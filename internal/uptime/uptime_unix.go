//go:build unix

// Package uptime reads a monotonic clock that all processes of a machine share.
package uptime

import (
	"time"

	"golang.org/x/sys/unix"
)

// Now returns the time since boot. Setting the wall clock does not change it, and it does not advance during suspend.
func Now() time.Duration {
	var value unix.Timespec
	_ = unix.ClockGettime(clockID, &value) // it fails only for an invalid clockID
	return time.Duration(value.Nano())
}
