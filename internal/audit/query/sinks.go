package query

import (
	"bufio"
	"cmp"
	"fmt"
	"io"
	"math"
	"slices"
	"time"

	"elicit-hook/internal/audit"
	"elicit-hook/internal/text"
)

const bufferSize = 64 << 10

// A recordSink emits the selected records in the order of the log, and calls finish after each flush.
type recordSink struct {
	filter *Filter
	joiner *rowJoiner // nil if each record is selected alone
	// addsLateOutcomes emits an outcome if it follows a row that was already emitted.
	addsLateOutcomes bool
	pending          []*audit.Entry // selected, and waiting for earlier exchanges
	entries          tailBuffer[*audit.Entry]
	finish           func() error
}

func (s *Search) newRecordSink(needsRows bool, limit int, emit func(*audit.Entry) error, finish func() error) *recordSink {
	sink := &recordSink{filter: &s.Filter, entries: tailBuffer[*audit.Entry]{limit: limit, emit: emit}, finish: finish}
	if needsRows {
		sink.joiner = newRowJoiner(s.Follow, sink.addExchange)
	}
	return sink
}

func (s *recordSink) Add(entry *audit.Entry) error {
	switch {
	case s.joiner != nil:
		return s.joiner.Add(entry)
	case matchesAlone(entry):
		return s.entries.add(entry)
	}
	return nil
}

func (s *recordSink) addExchange(x *audit.Exchange) error {
	if s.addsLateOutcomes && !s.entries.isBuffering() {
		s.filter.markOrphanOutcome(x)
	}
	if s.addsLateOutcomes && x.FindResponse().PrintedState == stateWithoutOutcome {
		for _, entry := range x.Later {
			if entry.IsOutcome() {
				s.enqueue(entry, stateFinal)
			}
		}
	}
	state := stateFinal
	if !slices.ContainsFunc(x.Later, (*audit.Entry).IsOutcome) {
		state = stateWithoutOutcome
	}
	for _, row := range s.filter.SelectRows(x) {
		for _, entry := range s.filter.selectRecords(row) {
			s.enqueue(entry, state)
		}
	}
	return s.dequeueThrough(x.First.Index)
}

// The values of an entry's PrintedState in a recordSink.
const (
	stateWithoutOutcome = "without outcome"
	stateFinal          = "final"
)

// enqueue adds entry to s.pending, unless it was added before.
func (s *recordSink) enqueue(entry *audit.Entry, state string) {
	if entry.PrintedState != "" {
		return
	}
	entry.PrintedState = state
	i, _ := slices.BinarySearchFunc(s.pending, entry.Index, func(e *audit.Entry, index int64) int { return cmp.Compare(e.Index, index) })
	s.pending = slices.Insert(s.pending, i, entry)
}

// dequeueThrough emits the pending entries up to index, whose exchanges the joiner has all emitted.
func (s *recordSink) dequeueThrough(index int64) error {
	count := 0
	for ; count < len(s.pending) && s.pending[count].Index <= index; count++ {
		if err := s.entries.add(s.pending[count]); err != nil {
			return err
		}
	}
	s.pending = slices.Delete(s.pending, 0, count)
	return nil
}

func (s *recordSink) Flush() (err error) {
	if s.joiner != nil {
		err = cmp.Or(s.joiner.flushAt(time.Now()), s.dequeueThrough(math.MaxInt64))
	}
	return cmp.Or(err, s.entries.flush(), s.finish())
}

// NewJSONSink returns a sink that prints the last limit matching records as they are stored, or all if limit is zero.
// The hook stores nothing that a terminal would act on; for lines from elsewhere, set escape.
func (s *Search) NewJSONSink(w io.Writer, shouldEscape bool, limit int) Sink {
	out := bufio.NewWriterSize(w, bufferSize)
	writeLine := func(entry *audit.Entry) error {
		line := entry.Line.Text
		if shouldEscape {
			line = text.EscapeJSON(line)
		}
		_, _ = out.WriteString(line) // WriteByte repeats the error
		return out.WriteByte('\n')
	}
	return s.newRecordSink(s.Filter.needsRows(), limit, writeLine, out.Flush)
}

// NewCountSink returns a sink that prints how many records match, up to limit if that is not zero.
func (s *Search) NewCountSink(w io.Writer, limit int) Sink {
	count := 0
	countEntry := func(*audit.Entry) error {
		count++
		return nil
	}
	return s.newRecordSink(s.Filter.needsRows(), limit, countEntry, func() error {
		_, err := fmt.Fprintln(w, count)
		return err
	})
}

// A tailBuffer keeps the last limit items until it is flushed, and emits every later item at once.
type tailBuffer[T any] struct {
	limit int // zero buffers nothing
	emit  func(T) error
	items []T
}

func (t *tailBuffer[T]) isBuffering() bool { return t.limit != 0 }

func (t *tailBuffer[T]) add(item T) error {
	if !t.isBuffering() {
		return t.emit(item)
	}
	t.items = append(t.items, item)
	t.items = t.items[max(0, len(t.items)-t.limit):]
	return nil
}

func (t *tailBuffer[T]) flush() error {
	items := t.items
	*t = tailBuffer[T]{emit: t.emit}
	for _, item := range items {
		if err := t.emit(item); err != nil {
			return err
		}
	}
	return nil
}
