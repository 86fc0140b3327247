package report

import (
	"cmp"
	"maps"
	"slices"
	"time"
)

const maxKeyCount = 2000

// Ranking finds the most frequent keys in bounded memory. It is exact up to maxKeyCount keys. Beyond
// that it evicts the rarer half whenever it is full, and updates ErrorBound.
type Ranking[K comparable] struct {
	// Total counts every occurrence, also of evicted keys.
	Total int64
	// ErrorBound is the maximum undercount of a row. It is zero if nothing was evicted.
	ErrorBound int64
	rows       map[K]*Row[K]
}

// Row holds the statistics of one key.
type Row[K comparable] struct {
	Key      K
	Counts   Counts
	LastTime time.Time
	// SampleMessage is the latest message, and HasVariants says that there were others.
	SampleMessage Text
	HasVariants   bool
	// Impact is set only for a DryRunResult.
	Impact         Impact
	maxUndercount  int64 // an upper bound on the key's count before this row was created
	insertionOrder int64 // breaks ties, so that the same log gives the same page
}

// addExchange counts exchange, and keeps message if it is the latest.
func (r *Row[K]) addExchange(exchange *ExchangeRow, message Text) {
	r.HasVariants = r.HasVariants || r.Counts.Total > 0 && message != r.SampleMessage
	r.Counts.add(exchange.Outcome, exchange.Responder)
	if !exchange.Time.Before(r.LastTime) {
		r.LastTime = exchange.Time
		r.SampleMessage = message
	}
}

// addOccurrence counts an occurrence that has no outcome.
func (r *Row[K]) addOccurrence(timestamp time.Time) {
	r.Counts.Total++
	if timestamp.After(r.LastTime) {
		r.LastTime = timestamp
	}
}

// getOrAddRow returns the row in which to count one occurrence of a key.
func (r *Ranking[K]) getOrAddRow(key K) *Row[K] {
	r.Total++
	if row := r.rows[key]; row != nil {
		return row
	}
	switch len(r.rows) {
	case 0:
		r.rows = map[K]*Row[K]{}
	case maxKeyCount:
		r.evictRarerHalf()
	}
	row := &Row[K]{Key: key, maxUndercount: r.ErrorBound, insertionOrder: r.Total}
	r.rows[key] = row
	return row
}

func (r *Ranking[K]) evictRarerHalf() {
	getUpperBound := func(row *Row[K]) int64 { return row.Counts.Total + row.maxUndercount }
	for _, row := range r.sortRows(getUpperBound)[maxKeyCount/2:] {
		r.ErrorBound = max(r.ErrorBound, getUpperBound(row))
		delete(r.rows, row.Key)
	}
}

func (r *Ranking[K]) sortRows(getWeight func(*Row[K]) int64) []*Row[K] {
	rows := slices.Collect(maps.Values(r.rows))
	slices.SortStableFunc(rows, func(a, b *Row[K]) int {
		return cmp.Or(cmp.Compare(getWeight(b), getWeight(a)), cmp.Compare(a.insertionOrder, b.insertionOrder))
	})
	return rows
}

// ListTop returns at most maxCount rows, the most frequent first.
func (r *Ranking[K]) ListTop(maxCount int) []*Row[K] {
	return r.sortRows(func(row *Row[K]) int64 { return row.Counts.Total })[:min(maxCount, len(r.rows))]
}

// CountKeys counts the keys, or returns a lower bound if some were evicted.
func (r *Ranking[K]) CountKeys() int64 {
	if r.ErrorBound > 0 {
		return maxKeyCount
	}
	return int64(len(r.rows))
}

// FormatKeyCount says in words how many keys there are.
func (r *Ranking[K]) FormatKeyCount(noun string) string {
	if r.ErrorBound > 0 {
		return "over " + formatCount(r.CountKeys(), noun)
	}
	return formatCount(r.CountKeys(), noun)
}
