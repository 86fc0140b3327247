package query

import (
	"errors"
	"fmt"
	"time"

	"elicit-hook/internal/audit"
	"elicit-hook/internal/audit/progress"
	"elicit-hook/rules"
)

// Sink receives every record that a search reads, whether or not it matches the filter.
type Sink interface {
	Add(*audit.Entry) error
	// Flush writes what is buffered, as the search has reached the end of the logs.
	Flush() error
}

var errCorruptLine = errors.New("the line is not a record")

// Search reads logs.
type Search struct {
	Logs   []audit.Log
	Filter Filter
	// TailCount, if not zero, starts near the end: at least that many matching records are still read.
	TailCount int
	Follow    bool
	Warn      func(string)
	Progress  *progress.Bar

	positions    []audit.Position // of the next line of each log
	warningCount int
}

// Run sends the records to sink. With Follow it returns only on an error.
func (s *Search) Run(sink Sink) (err error) {
	const pollInterval = 200 * time.Millisecond
	defer s.Progress.Clear()
	s.positions = make([]audit.Position, len(s.Logs))
	if s.TailCount > 0 && s.Filter.Outcomes == nil { // no single record shows that a row has an outcome
		for i, log := range s.Logs {
			matches := s.Filter.newTailMatcher()
			s.positions[i], err = log.FindTailPosition(s.TailCount, func(line audit.Line) bool {
				s.Progress.Add(line)
				return matches(line)
			})
			if err != nil {
				return err
			}
		}
	}
	for {
		err = s.readToEnd(sink)
		s.Progress.Clear()
		err = errors.Join(err, sink.Flush())
		if err != nil || !s.Follow {
			return err
		}
		s.Progress = nil
		time.Sleep(pollInterval)
	}
}

// readToEnd sends every log to sink from its position on, and advances the positions.
func (s *Search) readToEnd(sink Sink) error {
	_, needsRecords := sink.(*Table)
	process := func(entry *audit.Entry) (filterErr error) {
		if !entry.Line.IsRecord() {
			return errCorruptLine
		}
		filterErr = s.Filter.MarkEntry(entry)
		if matchesAlone(entry) && needsRecords {
			entry.Record() // here it is decoded concurrently
		}
		return filterErr
	}
	consume := func(entry *audit.Entry, filterErr error) error {
		line := entry.Line
		if !line.IsTerminated && s.Follow {
			return nil // a writer may be appending it
		}
		s.positions[entry.LogIndex] = audit.Position{Segment: line.Segment, Offset: line.End}
		s.Progress.Add(line)
		if errors.Is(filterErr, errCorruptLine) {
			s.warn("skipped a corrupt line in " + line.FormatLocation() + "; run `elicit-hook verify`")
			return nil
		}
		if filterErr != nil {
			s.warn(fmt.Sprintf("record %d was skipped: --jq %s", line.Seq(), rules.FormatErrorDetail(filterErr)))
		}
		return sink.Add(entry)
	}
	return audit.Scan[error]{Logs: s.Logs, From: s.positions, Since: s.Filter.Since, Process: process, Consume: consume}.Run()
}

func (s *Search) warn(message string) {
	const maxWarnings = 10
	s.Progress.Clear()
	s.warningCount++
	switch {
	case s.warningCount <= maxWarnings:
		s.Warn(message)
	case s.warningCount == maxWarnings+1:
		s.Warn("more lines were skipped; their warnings are omitted")
	}
}
