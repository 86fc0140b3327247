// Command faultinject is the hook with the two values that cannot be set in the real one: the path of
// the managed rule file, and the clock. It is a program of its own so that the race detector's
// memory does not count against a test's memory limit.
package main

import (
	"context"
	"fmt"
	"os"
	"runtime"
	"time"

	"elicit-hook/internal/claudecode/hook"
	"elicit-hook/internal/subprocess"
)

// strace counts calls for each thread, so only on one thread can it hit each of them in turn.
func init() { runtime.LockOSThread() }

func main() {
	subprocess.DisableExitCode2()
	if err := run(); err != nil {
		fmt.Fprintln(os.Stderr, "faultinject:", err)
		os.Exit(1)
	}
}

func run() error {
	offset, err := time.ParseDuration(os.Getenv("FAULTINJECT_CLOCK"))
	if err != nil {
		return err
	}
	h := hook.Hook{
		ManagedRulesPath: os.Getenv("FAULTINJECT_MANAGED"), Command: os.Args, Stdout: os.Stdout, Stderr: os.Stderr,
		Now: func() time.Time { return time.Now().Add(offset) }, Version: func() string { return "faultinject" },
	}
	return h.Run(context.Background(), os.Stdin)
}
