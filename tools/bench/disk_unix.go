//go:build unix

package main

import (
	"fmt"
	"syscall"
)

// requireDisk refuses a directory in which a sync would cost nothing.
func requireDisk(dir string) error {
	const tmpfs = 0x01021994
	var info syscall.Statfs_t
	if err := syscall.Statfs(dir, &info); err != nil {
		return fmt.Errorf("%s: %w; name another directory with --dir", dir, err)
	}
	if info.Type == tmpfs {
		return fmt.Errorf("%s is in memory; name a directory on a disk with --dir", dir)
	}
	return nil
}
