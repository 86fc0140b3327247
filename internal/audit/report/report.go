// Package report sums up logs in one pass and in bounded memory, and shows them as one HTML page.
package report

import (
	"cmp"
	"sync/atomic"
	"time"

	"elicit-hook/internal/audit"
	"elicit-hook/internal/audit/fleet"
	"elicit-hook/internal/audit/query"
	"elicit-hook/policy"
)

// Options say what a report is about.
type Options struct {
	Logs []audit.Log
	// HasCopiedLogs says that the logs may be from machines that keep the same rules at other paths.
	HasCopiedLogs bool
	// Policy has the rules in force. If it is nil, they are read from the versions directory beside each log.
	Policy *policy.Policy
	// Checkpoints are the earlier heads, or nil.
	Checkpoints []fleet.Checkpoint
	// Filter selects what is counted. The chain is always checked whole.
	query.Filter
	FilterDescription string
	// Now is when the report is made. Every time is shown in its zone.
	Now time.Time
}

// HasTimeRange reports whether Since or Until is set.
func (o *Options) HasTimeRange() bool { return !o.Since.IsZero() || !o.Until.IsZero() }

func (o *Options) containsTime(t time.Time) bool {
	return (o.Since.IsZero() || !t.Before(o.Since)) && (o.Until.IsZero() || !t.IsZero() && !t.After(o.Until))
}

// Report holds the statistics of some logs.
type Report struct {
	Options Options
	// Counts counts each exchange once, at the time of its request.
	Counts Counts
	// OverriddenCount counts the accepts that a result rule changed.
	OverriddenCount int64
	// LateCount counts the results that came too long after their request to be joined with it.
	LateCount int64
	// FilterErrorCount counts the records on which the filter's JQ failed.
	FilterErrorCount atomic.Int64

	Timeline        Timeline
	Servers         Ranking[Text]
	Forms           Ranking[Form]
	Accounts        Ranking[Account]
	Rules           RuleUsage
	Problems        Ranking[Problem]
	DryRuns         Ranking[DryRunResult]
	RecentExchanges []*ExchangeRow // newest first
	Chains          []Chain        // one for each of LogResults, then one for each of MissingLogs
	LogResults      []*fleet.LogResult
	MissingLogs     []fleet.Checkpoint

	filter query.Filter // without the time range, which applies to the start of an exchange
}

// Account is a user on one machine.
type Account struct{ User, Hostname Text }

// Build reads the logs. It calls onLine with every line.
func Build(o Options, onLine func(audit.Line)) (*Report, error) {
	r := &Report{Options: o, Rules: newRuleUsage(o), filter: o.WithoutOutcomes()}
	r.filter.Since, r.filter.Until = time.Time{}, time.Time{}
	verifier := fleet.NewVerifier(o.Logs, o.Checkpoints)
	corruptLineCounts := make([]int64, len(o.Logs))
	joiner := audit.NewJoiner(r.addRows)
	process := func(entry *audit.Entry) audit.ChainLink {
		link := entry.Line.ComputeLink()
		if link.IsRecord() && r.filter.MarkEntry(entry) != nil {
			r.FilterErrorCount.Add(1)
		}
		if link.Event() != audit.EventOutcome {
			entry.Record() // here it is decoded concurrently
		}
		return link
	}
	consume := func(entry *audit.Entry, link audit.ChainLink) error {
		onLine(entry.Line)
		verifier.Add(entry.LogIndex, link)
		if !link.IsRecord() {
			corruptLineCounts[entry.LogIndex]++
			return nil
		}
		return joiner.Add(entry)
	}
	scan := audit.Scan[audit.ChainLink]{Logs: o.Logs, Process: process, Consume: consume}
	if err := cmp.Or(scan.Run(), joiner.Flush()); err != nil {
		return nil, err
	}
	r.LogResults, r.MissingLogs = verifier.Finish()
	r.Chains = r.listChains(corruptLineCounts)
	r.Rules.finish()
	r.trimRecent()
	return r, nil
}

// addRows counts what the filter selects of x.
func (r *Report) addRows(x *audit.Exchange) error {
	for _, row := range r.filter.SelectRows(x) {
		for entry := range row.Entries {
			if entry == row.First || entry.Role != audit.RoleAnnotation {
				r.addRecord(entry, row)
			}
		}
		r.addExchange(row)
	}
	return nil
}

// addRecord counts the rule, the problems and the dry run results of entry, which is in x.
func (r *Report) addRecord(entry *audit.Entry, x *audit.Exchange) {
	record := entry.Record()
	timestamp := record.ParseTime().In(r.Options.Now.Location())
	if entry.PrintedState != "" || !r.Options.containsTime(timestamp) {
		return
	}
	entry.PrintedState = "counted" // an ambiguous response is in several exchanges
	approval := x.FindSupersedingApproval()
	r.Rules.add(entry, approval, timestamp)
	r.countProblems(record, timestamp)
	r.countDryRuns(record, timestamp)
	if approval == audit.ApprovedByOverride {
		description := "the call of " + getToolName(record) + ": " + query.DescribeSupersededRule(record, approval)
		r.Problems.getOrAddRow(Problem{KindOverride, newText(record.Server), newText(description)}).addOccurrence(timestamp)
	}
}

// addExchange counts x, if it is a decision in the report's time range.
func (r *Report) addExchange(x *audit.Exchange) {
	first := x.First.Record()
	timestamp := first.ParseTime().In(r.Options.Now.Location())
	if !x.IsDecision() || !r.Options.containsTime(timestamp) {
		return
	}
	row := newExchangeRow(x, timestamp)
	r.Counts.add(row.Outcome, row.Responder)
	if x.IsLate {
		r.LateCount++
	}
	if row.Response.Original != nil {
		r.OverriddenCount++
	}
	r.Timeline.add(row)
	r.Servers.getOrAddRow(newText(first.Server)).addExchange(row, "")
	r.Accounts.getOrAddRow(Account{newText(first.User), newText(first.Hostname)}).addExchange(row, "")
	if first.Event == audit.EventRequest {
		r.Forms.getOrAddRow(newForm(x.First)).addExchange(row, newText(first.Message))
	}
	r.RecentExchanges = append(r.RecentExchanges, row)
	if len(r.RecentExchanges) == 2*maxRecentCount {
		r.trimRecent()
	}
}
