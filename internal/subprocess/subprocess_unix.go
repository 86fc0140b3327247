//go:build unix

package subprocess

import (
	"runtime/debug"
	"syscall"
)

func newProcessGroupAttr() *syscall.SysProcAttr        { return &syscall.SysProcAttr{Setpgid: true} }
func newSessionAttr() *syscall.SysProcAttr             { return &syscall.SysProcAttr{Setsid: true} }
func signalGroup(pid int, signal syscall.Signal) error { return syscall.Kill(-pid, signal) }

// DisableExitCode2 makes a failure that cannot be recovered, such as running out of memory, end in a
// signal. Go would exit with 2, which Claude Code takes for a decline. No core is dumped, as it
// could hold what a person typed.
func DisableExitCode2() {
	debug.SetTraceback("crash")
	_ = syscall.Setrlimit(syscall.RLIMIT_CORE, &syscall.Rlimit{}) // lowering a limit is always allowed
}
