package subprocess

import "syscall"

// setParentDeathSignal ends the child even if this process is killed.
func setParentDeathSignal(attr *syscall.SysProcAttr) { attr.Pdeathsig = syscall.SIGTERM }
