package report

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"elicit-hook/internal/audit"
	"elicit-hook/internal/mcp"
	"elicit-hook/internal/text"
)

// Rule is a rule in its file.
type Rule struct {
	Name, Source Text
	// Action is what the rule says to do. It is empty for an inactive rule.
	Action mcp.Action
}

// Label is the rule's name, or says that it has only a position.
func (r Rule) Label() Text {
	if strings.Trim(string(r.Name), "0123456789") == "" {
		return "rule " + r.Name
	}
	return r.Name
}

// RuleUsage counts how often each rule decided. The counts of active rules are exact.
type RuleUsage struct {
	// Inactive are the rules that the log names but the loaded files do not have.
	Inactive Ranking[Rule]
	// InvalidFiles lists the files whose rules are not known.
	InvalidFiles []Text
	// PassRuleCount counts the pass rules, which never decide, and so are not in the log.
	PassRuleCount int

	// Collected is set if the rules are read from the logs' versions directories.
	Collected *CollectedRules

	activeRows  []*Row[Rule]
	retiredRows []*Row[Rule] // the collected rules that decided, and that no latest version has
	index       map[ruleID]*Row[Rule]
}

const maxNameBytes = 256 // the log truncates a longer name

// A ruleID is a rule's name with its file's path or hash, or with neither for any file.
type ruleID struct{ name, path, hash string }

func newRuleUsage(o Options) RuleUsage {
	if o.Policy == nil {
		return RuleUsage{Collected: newCollectedRules(o.Logs)}
	}
	usage := RuleUsage{index: map[ruleID]*Row[Rule]{}}
	for _, ruleFile := range o.Policy.ListCurrentFiles() {
		if ruleFile.DryRun {
			continue
		}
		if ruleFile.ParseError != nil {
			usage.InvalidFiles = append(usage.InvalidFiles, Text(ruleFile.Path))
			continue
		}
		for _, r := range ruleFile.File.Rules() {
			if r.Action == mcp.Pass {
				usage.PassRuleCount++
				continue
			}
			row := &Row[Rule]{Key: Rule{newText(r.Name), Text(ruleFile.Path), r.Action}}
			name := text.Truncate(r.Name, maxNameBytes)
			usage.activeRows = append(usage.activeRows, row)
			ids := []ruleID{{name: name, path: ruleFile.Path}, {name: name, hash: ruleFile.Hash}}
			if o.HasCopiedLogs && r.ID() == r.Name { // a position does not identify a rule in another file
				ids = append(ids, ruleID{name: name})
			}
			for _, id := range ids {
				usage.index[id] = cmp.Or(usage.index[id], row)
			}
		}
	}
	return usage
}

// add counts the rules that decided entry. An accept that approval superseded does not count as accepted.
func (usage *RuleUsage) add(entry *audit.Entry, approval audit.Approval, timestamp time.Time) {
	r := entry.Record()
	if usage.Collected != nil {
		usage.Collected.trackFiles(entry)
	}
	countUse := func(name, path, hash string, action mcp.Action) {
		if name == "" {
			return
		}
		row := cmp.Or(usage.index[ruleID{name: name, path: path}], usage.index[ruleID{name: name, hash: hash}], usage.index[ruleID{name: name}])
		if usage.Collected != nil {
			row = usage.Collected.findRow(fileID{entry.LogIndex, path}, hash, name)
		}
		if row == nil {
			row = usage.Inactive.getOrAddRow(Rule{Name: newText(name), Source: newText(path)})
		}
		if approval != "" && action == mcp.Accept {
			action = mcp.Ask
		}
		row.addExchange(&ExchangeRow{Time: timestamp, Outcome: classifyOutcome(r.Event, action)}, "")
	}
	countUse(r.Rule, r.Source, r.SourceHash, r.Action)
	if original := r.Original; original != nil {
		countUse(original.Rule, original.Source, "", original.Action)
	}
}

// finish settles which of the collected rules are active, once every record has been added.
func (usage *RuleUsage) finish() {
	if usage.Collected != nil {
		usage.Collected.fillUsage(usage)
	}
}

// ListUsed returns every active rule that decided and at most maxInactiveCount others, the most used first.
func (usage *RuleUsage) ListUsed(maxInactiveCount int) []*Row[Rule] {
	rows := slices.DeleteFunc(slices.Concat(usage.activeRows, usage.retiredRows), func(row *Row[Rule]) bool { return row.Counts.Total == 0 })
	rows = append(rows, usage.Inactive.ListTop(maxInactiveCount)...)
	slices.SortStableFunc(rows, func(a, b *Row[Rule]) int { return cmp.Compare(b.Counts.Total, a.Counts.Total) })
	return rows
}

// ListUnused returns the active rules that never decided, in the order of their files.
func (usage *RuleUsage) ListUnused() []*Row[Rule] {
	return slices.DeleteFunc(slices.Clone(usage.activeRows), func(row *Row[Rule]) bool { return row.Counts.Total > 0 })
}

// ActiveCount counts the active rules that can decide.
func (usage *RuleUsage) ActiveCount() int64 { return int64(len(usage.activeRows)) }
