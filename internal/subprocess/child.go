package subprocess

import (
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"syscall"
	"time"

	"elicit-hook/internal/fsutil"
)

// A Child is a long-running process in a process group of its own, with pipes to its stdin and stdout.
type Child struct {
	Stdin  io.WriteCloser
	Stdout io.ReadCloser
	cmd    *exec.Cmd
	exited chan struct{}
}

// StartChild starts args with this process's environment and directory.
func StartChild(args []string, stderr io.Writer) (*Child, error) {
	child := &Child{cmd: exec.Command(args[0], args[1:]...), exited: make(chan struct{})}
	stdout, childStdout, err := os.Pipe() // Wait would close a StdoutPipe before its last line is read
	if err != nil {
		return nil, err
	}
	defer childStdout.Close()
	child.Stdout = stdout
	child.cmd.Stdout = childStdout
	child.cmd.Stderr = stderr
	child.cmd.SysProcAttr = newProcessGroupAttr()
	setParentDeathSignal(child.cmd.SysProcAttr)
	if child.Stdin, err = child.cmd.StdinPipe(); err == nil {
		err = child.cmd.Start()
	}
	if err != nil {
		stdout.Close()
		return nil, describeStartError(args[0], err)
	}
	go func() {
		_ = child.cmd.Wait() // Stop returns the exit code
		close(child.exited)
	}()
	return child, nil
}

func describeStartError(program string, err error) error {
	if notFound, ok := errors.AsType[*exec.Error](err); ok {
		err = notFound.Err
	}
	return fmt.Errorf("cannot start %s: %w", program, fsutil.UnwrapPathError(err))
}

// Exited returns a channel that is closed once the process has ended.
func (c *Child) Exited() <-chan struct{} { return c.exited }

// HasExited reports whether the process has ended.
func (c *Child) HasExited() bool {
	select {
	case <-c.exited:
		return true
	default:
		return false
	}
}

// Signal sends signal to the process group. On Windows it kills the group.
func (c *Child) Signal(signal os.Signal) {
	_ = signalGroup(c.cmd.Process.Pid, signal.(syscall.Signal)) // it may have ended
}

// Stop closes stdin, and waits for timeout before each of SIGTERM and SIGKILL. It ends what is left of the
// process group, and returns the exit code as a shell reports it.
func (c *Child) Stop(timeout time.Duration) (exitCode int) {
	_ = c.Stdin.Close() // Wait may have closed it
	for _, signal := range []syscall.Signal{syscall.SIGTERM, syscall.SIGKILL} {
		select {
		case <-c.exited:
		case <-time.After(timeout):
		}
		c.Signal(signal)
	}
	<-c.exited
	if status := c.cmd.ProcessState.Sys().(syscall.WaitStatus); status.Signaled() {
		return 128 + int(status.Signal())
	}
	return c.cmd.ProcessState.ExitCode()
}
