package fsutil

import (
	"os"

	"golang.org/x/sys/unix"
)

// GrowPipeBuffer lets a pipe hold 1 MiB in place of 64 KiB, so that a writer of much output seldom waits for its reader.
func GrowPipeBuffer(f *os.File) {
	_, _ = unix.FcntlInt(f.Fd(), unix.F_SETPIPE_SZ, 1<<20) // it fails on what is no pipe, which stays as it is
}
