package uptime

import "golang.org/x/sys/unix"

// clockID is not CLOCK_MONOTONIC, which on macOS advances during sleep.
const clockID = unix.CLOCK_UPTIME_RAW
