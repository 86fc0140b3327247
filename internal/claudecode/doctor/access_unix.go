//go:build unix

package doctor

import "golang.org/x/sys/unix"

// isUserWritable reports whether anyone but root and the owner of systemDir can write path.
func isUserWritable(path, systemDir string) bool {
	var file, system unix.Stat_t
	if unix.Stat(path, &file) != nil || unix.Stat(systemDir, &system) != nil {
		return false
	}
	isOwnerWritable := file.Uid != 0 && file.Uid != system.Uid
	isGroupWritable := file.Mode&0o020 != 0 && file.Gid != 0
	return isOwnerWritable || isGroupWritable || file.Mode&0o002 != 0
}
