package subprocess

import (
	"os/exec"
	"runtime/debug"
	"strconv"
	"syscall"
)

const detachedProcess = 0x00000008

func newProcessGroupAttr() *syscall.SysProcAttr {
	return &syscall.SysProcAttr{CreationFlags: syscall.CREATE_NEW_PROCESS_GROUP, HideWindow: true}
}

func newSessionAttr() *syscall.SysProcAttr {
	return &syscall.SysProcAttr{CreationFlags: syscall.CREATE_NEW_PROCESS_GROUP | detachedProcess}
}

// signalGroup kills the process and its descendants, as Windows has no signals.
func signalGroup(pid int, _ syscall.Signal) error {
	return exec.Command("taskkill", "/T", "/F", "/PID", strconv.Itoa(pid)).Run()
}

// DisableExitCode2 makes a failure that cannot be recovered end in an exception. Go would exit with 2,
// which Claude Code takes for a decline.
func DisableExitCode2() { debug.SetTraceback("crash") }
