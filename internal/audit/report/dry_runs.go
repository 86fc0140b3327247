package report

import (
	"cmp"
	"slices"
	"time"

	"elicit-hook/internal/audit"
)

const (
	maxExamples   = 3
	maxDryRunRows = 50
)

// DryRunResult is one action of a rule in a file with observe = true.
type DryRunResult struct {
	Rule              Rule
	ActionDescription Text
}

// Impact is what a dry run would have changed.
type Impact struct {
	ChangedCount int64
	Examples     []*audit.Record // the latest, newest first
}

func (r *Report) countDryRuns(record *audit.Record, timestamp time.Time) {
	for _, dryRun := range record.DryRunResults {
		row := r.DryRuns.getOrAddRow(DryRunResult{Rule{Name: newText(dryRun.Rule), Source: newText(dryRun.Source)}, newText(dryRun.DescribeAction())})
		row.addOccurrence(timestamp)
		if record.IsChangedBy(dryRun) {
			row.Impact.ChangedCount++
			older := row.Impact.Examples[:min(len(row.Impact.Examples), maxExamples-1)]
			row.Impact.Examples = slices.Insert(older, 0, record)
		}
	}
}

// groupDryRuns returns the dry run results that would have changed most, with those of one file together.
func (r *Report) groupDryRuns() []*Row[DryRunResult] {
	rows := r.DryRuns.sortRows(func(row *Row[DryRunResult]) int64 { return row.Impact.ChangedCount })
	rows = rows[:min(len(rows), maxDryRunRows)]
	slices.SortStableFunc(rows, func(a, b *Row[DryRunResult]) int { return cmp.Compare(a.Key.Rule.Source, b.Key.Rule.Source) })
	return rows
}
