package claudetest

import (
	"errors"
	"fmt"
	"runtime"
	"slices"
	"time"
)

// waitTimeout bounds every wait. It is long enough for a loaded machine.
const waitTimeout = 60 * time.Second

// TB is the part of testing.TB that the harness uses.
type TB interface {
	Helper()
	Cleanup(func())
	Fatalf(format string, args ...any)
}

// RunStandalone lets a program that is not a test use the harness. It calls run and
// the cleanup functions, and returns the errors that would have failed a test.
func RunStandalone(run func(TB)) error {
	t := new(standaloneTB)
	runInGoroutine(func() { run(t) })
	for _, cleanup := range slices.Backward(t.cleanups) {
		runInGoroutine(cleanup)
	}
	return t.err
}

// runInGoroutine runs f in a new goroutine, which Fatalf may exit, and waits for it.
func runInGoroutine(f func()) {
	done := make(chan struct{})
	go func() {
		defer close(done)
		f()
	}()
	<-done
}

type standaloneTB struct {
	cleanups []func()
	err      error
}

func (*standaloneTB) Helper() {}

func (t *standaloneTB) Cleanup(f func()) { t.cleanups = append(t.cleanups, f) }

func (t *standaloneTB) Fatalf(format string, args ...any) {
	t.err = errors.Join(t.err, fmt.Errorf(format, args...))
	runtime.Goexit()
}

func requireNoError(t TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatalf("%v", err)
	}
}

// WaitUntil polls condition until it is true, and returns false after waitTimeout.
func WaitUntil(condition func() bool) bool {
	for deadline := time.Now().Add(waitTimeout); !condition(); time.Sleep(25 * time.Millisecond) {
		if time.Now().After(deadline) {
			return false
		}
	}
	return true
}
