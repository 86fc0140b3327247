package audit

import (
	"fmt"
	"iter"
	"runtime"
	"runtime/debug"
	"slices"
	"time"
)

const (
	// A batch ends at either size. Smaller batches cost more in scheduling, and larger ones only cost memory.
	maxBatchEntries = 512
	maxBatchBytes   = 256 << 10
	// maxPendingBatches bounds memory on a machine with many processors.
	maxPendingBatches = 8
	// A scan allocates much and retains little. The default of 100 makes verify take 1.4 times as long.
	scanGCPercent = 300
)

// Scan reads logs in time order, and processes their lines on all processors.
type Scan[T any] struct {
	Logs []Log
	From []Position // nil for the start of each log
	// Since, if not zero, skips the segments that end before it.
	Since time.Time
	// Process runs on several entries concurrently, and must modify only its argument.
	Process func(*Entry) T
	// Consume receives each entry with the result of Process, sequentially and in order.
	Consume func(*Entry, T) error
}

// Run reads to the end, or to the first error.
func (s Scan[T]) Run() error {
	defer debug.SetGCPercent(debug.SetGCPercent(scanGCPercent))
	processorCount := runtime.GOMAXPROCS(0)
	var pending []func() error // each consumes one batch
	var batch []*Entry
	var batchBytes int
	var readErr error
	for entry, err := range mergeLogs(s.Logs, s.From, s.Since) {
		if err != nil {
			readErr = err
			break
		}
		batch = append(batch, entry)
		batchBytes += len(entry.Line.Text)
		if len(batch) == maxBatchEntries || batchBytes >= maxBatchBytes {
			pending = append(pending, s.startBatch(batch))
			batch, batchBytes = nil, 0
		}
		if len(pending) > min(2*processorCount, maxPendingBatches) {
			if err := pending[0](); err != nil {
				return err
			}
			pending = slices.Delete(pending, 0, 1)
		}
	}
	for _, consumeBatch := range append(pending, s.startBatch(batch)) {
		if err := consumeBatch(); err != nil {
			return err
		}
	}
	return readErr
}

// startBatch processes batch in a goroutine, and returns a function that waits for the results and consumes them.
func (s Scan[T]) startBatch(batch []*Entry) func() error {
	results := make([]T, len(batch))
	recovered := make(chan any, 1)
	go func() {
		defer func() { recovered <- recover() }() // no caller can recover a panic of this goroutine
		for i, entry := range batch {
			results[i] = s.Process(entry)
		}
	}()
	return func() error {
		if cause := <-recovered; cause != nil {
			return fmt.Errorf("internal error: %v", cause)
		}
		for i, entry := range batch {
			if err := s.Consume(entry, results[i]); err != nil {
				return err
			}
		}
		return nil
	}
}

// A mergeSource is a cursor with its next line.
type mergeSource struct {
	cursor  *Cursor
	line    Line
	time    string
	hasLine bool
}

// mergeLogs returns the lines of logs in time order, each from its position in from, which may be nil.
// It skips the segments that end before since. An error is the last item.
func mergeLogs(logs []Log, from []Position, since time.Time) iter.Seq2[*Entry, error] {
	if from == nil {
		from = make([]Position, len(logs))
	}
	return func(yield func(*Entry, error) bool) {
		sources := make([]mergeSource, len(logs))
		advance := func(s *mergeSource) error {
			s.line, s.hasLine = s.cursor.Next()
			if len(logs) > 1 {
				s.time = s.line.Field("time")
			}
			return s.cursor.Err()
		}
		var err error
		for i := 0; i < len(logs) && err == nil; i++ {
			sources[i].cursor, err = logs[i].OpenCursor(from[i], since)
			if err == nil {
				defer sources[i].cursor.Close()
				err = advance(&sources[i])
			}
		}
		for err == nil {
			nextIndex := -1
			for i := range sources {
				if sources[i].hasLine && (nextIndex < 0 || sources[i].time < sources[nextIndex].time) {
					nextIndex = i
				}
			}
			if nextIndex < 0 || !yield(&Entry{Line: sources[nextIndex].line, LogIndex: nextIndex}, nil) {
				return
			}
			err = advance(&sources[nextIndex])
		}
		yield(nil, err)
	}
}
