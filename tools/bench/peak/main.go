//go:build unix

// Command peak runs a program, and writes its nanoseconds and peak resident bytes to descriptor 3.
//
// On Linux a child's ru_maxrss starts at its parent's. So the benchmark, which is large, starts
// programs through this one, which is about as small as a Go program can be.
package main

import (
	"os"
	"runtime"
	"strconv"
	"syscall"
	"time"
)

const metricsFD = 3

func main() {
	if err := run(os.Args[1:]); err != nil {
		_, _ = os.Stderr.WriteString("peak: " + err.Error() + "\n")
		os.Exit(1)
	}
}

type exitError syscall.WaitStatus

func (e exitError) Error() string { return "wait status 0x" + strconv.FormatUint(uint64(e), 16) }

// run avoids os.StartProcess, whose first call forks once more to probe the kernel.
func run(args []string) error {
	syscall.CloseOnExec(metricsFD)
	attributes := &syscall.ProcAttr{Env: os.Environ(), Files: []uintptr{0, 1, 2}}
	var status syscall.WaitStatus
	var usage syscall.Rusage
	start := time.Now()
	pid, err := syscall.ForkExec(args[0], args, attributes)
	if err == nil {
		_, err = syscall.Wait4(pid, &status, 0, &usage)
	}
	elapsed := time.Since(start)
	switch {
	case err != nil:
		return err
	case status != 0:
		return exitError(status)
	case runtime.GOOS != "darwin":
		usage.Maxrss *= 1024
	}
	_, err = syscall.Write(metricsFD, []byte(strconv.FormatInt(elapsed.Nanoseconds(), 10)+" "+strconv.Itoa(int(usage.Maxrss))))
	return err
}
