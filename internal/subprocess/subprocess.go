// Package subprocess runs other programs: with no shell, a time limit, and bounded output.
package subprocess

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"

	"elicit-hook/internal/timeparse"
)

// MaxOutputBytes is the most that a command may print as its answer.
const MaxOutputBytes = 1 << 20

var errOutputLimit = fmt.Errorf("printed more than the limit of %d MiB", MaxOutputBytes>>20)

// Job is a command to run.
type Job struct {
	Args    []string
	Dir     string   // where it runs; empty for this process's directory
	Env     []string // the whole environment
	Stdin   string
	Timeout time.Duration
	// SanitizeEnv is for an administrator's command, which the user's environment must not replace.
	SanitizeEnv bool
	// DiscardOutput discards the command's output, however much it is.
	DiscardOutput bool
}

// Output is what a command printed. It may hold secrets, so it is not for the log.
type Output struct{ Stdout, Stderr string }

// A limitedBuffer discards writes past MaxOutputBytes.
type limitedBuffer struct {
	data       bytes.Buffer
	onOverflow func()
}

func (b *limitedBuffer) Write(p []byte) (int, error) {
	if b.data.Len()+len(p) <= MaxOutputBytes {
		b.data.Write(p)
	} else if b.onOverflow != nil {
		b.onOverflow()
	}
	return len(p), nil
}

// Run waits for a command. A timeout, endless output or a signal to this process ends it and its children.
func Run(ctx context.Context, job Job) (Output, error) {
	ctx, stop := signal.NotifyContext(ctx, os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	defer stop()
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	timer := time.AfterFunc(job.Timeout, func() { cancel(fmt.Errorf("timed out after %s", timeparse.FormatDuration(job.Timeout))) })
	defer timer.Stop()

	program := job.Args[0]
	if job.SanitizeEnv {
		program = findSystemProgram(program)
		if program == "" {
			return Output{}, fmt.Errorf("cannot start %s: not found in %s; use an absolute path", job.Args[0], GetSystemPath())
		}
	}
	cmd := exec.CommandContext(ctx, program, job.Args[1:]...)
	stdout := &limitedBuffer{onOverflow: func() { cancel(errOutputLimit) }}
	stderr := &limitedBuffer{}
	cmd.Dir = job.Dir
	cmd.Env = slices.Clone(job.Env)
	if job.Dir != "" {
		cmd.Env = append(cmd.Env, "PWD="+job.Dir)
	}
	if job.SanitizeEnv {
		cmd.Env = sanitizeEnvironment(cmd.Env)
	}
	cmd.Stdin = strings.NewReader(job.Stdin)
	if !job.DiscardOutput {
		cmd.Stdout = stdout
		cmd.Stderr = stderr
	}
	cmd.SysProcAttr = newProcessGroupAttr()
	setParentDeathSignal(cmd.SysProcAttr) // nothing else would enforce the timeout
	cmd.Cancel = func() error { return signalGroup(cmd.Process.Pid, syscall.SIGKILL) }
	cmd.WaitDelay = 250 * time.Millisecond // for a child that it left holding its output open
	if err := cmd.Start(); err != nil {
		return Output{}, describeStartError(job.Args[0], err)
	}
	err := cmd.Wait()
	switch {
	case ctx.Err() != nil:
		err = context.Cause(ctx)
	case errors.Is(err, exec.ErrWaitDelay):
		err = nil
	case err != nil:
		err = fmt.Errorf("%w from %s; run it by hand to see why", err, filepath.Base(job.Args[0]))
	}
	return Output{stdout.data.String(), stderr.data.String()}, err
}

// Detach starts a command that outlives this process, and holds none of its streams.
func Detach(args, env []string, stdin []byte) error {
	cmd := exec.Command(args[0], args[1:]...)
	cmd.Env = env
	cmd.SysProcAttr = newSessionAttr()
	pipe, err := cmd.StdinPipe()
	if err != nil {
		return err
	}
	if err := cmd.Start(); err != nil {
		return err
	}
	_, err = pipe.Write(stdin)
	return errors.Join(err, pipe.Close(), cmd.Process.Release())
}
