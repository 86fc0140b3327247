//go:build !linux

package subprocess

import "syscall"

// setParentDeathSignal does nothing here: if this process is killed, the child sees only the end of its stdin.
func setParentDeathSignal(*syscall.SysProcAttr) {}
