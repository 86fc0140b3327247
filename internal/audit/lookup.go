package audit

import (
	"math"
	"slices"
	"time"
)

// FindExchanges returns the exchanges that the record seq belongs to. Only an ambiguous response belongs
// to several, and there is none if the log has no such record.
func (l Log) FindExchanges(seq int64) (found []*Exchange, err error) {
	var start Position
	segments, _ := l.ListSegments() // mergeLogs reports the error
	for _, path := range segments {
		if firstSeq := parseFirstSeq(path); firstSeq > 0 && firstSeq <= seq-JoinWindowSize {
			start.Segment = path
		}
	}
	joiner := NewJoiner(func(x *Exchange) error {
		if x.First.Seq == seq || slices.ContainsFunc(x.Later, func(entry *Entry) bool { return entry.Seq == seq }) {
			found = append(found, x)
		}
		return nil
	})
	for entry, err := range mergeLogs([]Log{l}, []Position{start}, time.Time{}) {
		if err != nil {
			return nil, err
		}
		if entry.Line.Seq() < seq-JoinWindowSize || !entry.Line.IsRecord() {
			continue
		}
		_ = joiner.Add(entry) // it returns only the errors of emit
		if entry.Seq >= seq+JoinWindowSize {
			break
		}
	}
	err = joiner.Flush()
	return found, err
}

// FindTailPosition returns a position after which there are at least minCount matching records, or else the log's start.
// It goes back as far as needed so that none of them is separated from the start of its exchange.
// It calls matches with every line that it reads.
func (l Log) FindTailPosition(minCount int, matches func(Line) bool) (Position, error) {
	matchCount := 0
	minReferencedSeq := int64(math.MaxInt64) // the earliest record that a matching one is about
	for line, err := range l.ReadBackward() {
		if err != nil {
			return Position{}, err
		}
		seq := line.Seq()
		if matches(line) {
			matchCount++
			_, references := classifyRecord(line, line.Event())
			for _, referencedSeq := range references {
				if referencedSeq > 0 && seq-referencedSeq <= JoinWindowSize {
					minReferencedSeq = min(minReferencedSeq, referencedSeq)
				}
			}
		}
		if matchCount >= minCount && seq <= minReferencedSeq && line.IsRecord() {
			return Position{Segment: line.Segment, Offset: line.Offset}, nil
		}
	}
	return Position{}, nil
}
