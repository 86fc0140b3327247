//go:build unix && !darwin

package uptime

import "golang.org/x/sys/unix"

const clockID = unix.CLOCK_MONOTONIC
