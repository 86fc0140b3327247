package rules

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"runtime/metrics"
	"time"
)

// The limits that the jq and regexes of one decision share, and how often they are checked.
const (
	MaxEvalDuration = time.Second
	maxMemoryBytes  = 256 << 20
	pollInterval    = 10 * time.Millisecond
)

var (
	errTimeout     = errors.New("exceeded the 1 s timeout for the jq and regexes of one decision")
	errMemoryLimit = errors.New("used more than 256 MiB of memory")
	errPanic       = errors.New("made the evaluator fail")
)

// ResourceLimits limits evaluation from outside, since neither gojq nor regexp always stops on cancellation.
// The zero value is ready to use.
type ResourceLimits struct {
	parent        context.Context // nil for context.Background
	elapsed       time.Duration
	baselineBytes uint64 // the memory in use at the first poll
	err           error  // why nothing more may run
}

// IsExceeded reports whether a limit was exceeded or the context was done. A goroutine may then still be allocating.
func (l *ResourceLimits) IsExceeded() bool { return l.err != nil }

// readMemoryUsage does not stop the world, which would wait for the goroutine that it monitors.
func readMemoryUsage() uint64 {
	samples := []metrics.Sample{{Name: "/memory/classes/heap/objects:bytes"}, {Name: "/memory/classes/heap/stacks:bytes"}}
	metrics.Read(samples)
	return samples[0].Value.Uint64() + samples[1].Value.Uint64()
}

// runWithLimits returns the result of task, unless a limit is exceeded first. The goroutine of task then
// keeps running, so it must write to nothing that the caller shares.
func runWithLimits[T any](l *ResourceLimits, task func(context.Context) (T, error)) (zero T, err error) {
	if l.err != nil {
		return zero, l.err
	}
	ctx, cancel := context.WithCancel(cmp.Or(l.parent, context.Background()))
	defer cancel()
	var value T
	taskErr := errPanic
	done := make(chan struct{})
	start := time.Now()
	go func() {
		defer close(done)
		defer func() { _ = recover() }() // a panic leaves errPanic as the result
		value, taskErr = task(ctx)
	}()
	ticker := time.NewTicker(pollInterval)
	defer ticker.Stop()
	for l.err == nil {
		select {
		case <-done:
			l.elapsed += time.Since(start)
			if l.elapsed > MaxEvalDuration {
				l.err = errTimeout
			}
			return value, taskErr
		case <-ticker.C:
		}
		usedBytes := readMemoryUsage()
		switch {
		case ctx.Err() != nil:
			l.err = fmt.Errorf("was interrupted: %w", context.Cause(ctx))
		case l.elapsed+time.Since(start) > MaxEvalDuration:
			l.err = errTimeout
		case l.baselineBytes == 0:
			l.baselineBytes = usedBytes
		case usedBytes > l.baselineBytes+maxMemoryBytes:
			l.err = errMemoryLimit
		}
	}
	return zero, l.err
}
