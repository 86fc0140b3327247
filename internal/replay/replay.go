// Package replay finds the logged decisions that draft rule files would change. A draft is added to the files that were
// in force, or replaces the one at its path. Where a rule needs a value that the log does not hold, every case is evaluated,
// and the result is certain only if all cases agree.
package replay

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"time"

	"elicit-hook/internal/audit"
	"elicit-hook/internal/form"
	"elicit-hook/internal/fsutil"
	"elicit-hook/internal/store"
	"elicit-hook/policy"
	"elicit-hook/rules"
)

// maxCacheSize bounds the forms and the file versions that a run keeps.
const maxCacheSize = 64

// Replay is one run of drafts over logs.
type Replay struct {
	Drafts      []*policy.RuleFile
	ListAliases func(server string) rules.Aliases
	Logs        []audit.Log
	Since       time.Time
	// FindRepository returns the repository of a project directory in log, or "" if that is not known.
	// It is for records from before 0.3.0, which name none.
	FindRepository func(log audit.Log, projectDir string) string
	HomeDir        string

	draftByPath map[string]*policy.RuleFile
	counters    map[counterKey]rateCounter
	forms       map[string]*form.Form
	versions    map[audit.PolicyFile]*policy.RuleFile
}

// Result is a logged decision that the drafts would change, or may change.
type Result struct {
	Record *audit.Record
	// Change is the new decision, with an empty Action if it is unknown.
	Change audit.DryRunResult
	// Rule is the rule of a draft behind the change or the unknown decision, or the zero value.
	Rule policy.RuleRef
	// UnknownReason is empty for a certain change.
	UnknownReason string
}

// Counts has the totals of a run.
type Counts struct {
	Changed   int `json:"changed_count"`
	Unknown   int `json:"unknown_count"`
	Unchanged int `json:"unchanged_count"`
	// Corrupt counts the lines that are not valid records.
	Corrupt int `json:"corrupt_count"`
}

// Run passes each result to emit, in time order.
func (p *Replay) Run(ctx context.Context, emit func(Result)) (counts Counts, err error) {
	p.counters = map[counterKey]rateCounter{}
	p.versions = map[audit.PolicyFile]*policy.RuleFile{}
	p.draftByPath = map[string]*policy.RuleFile{}
	for _, draft := range p.Drafts {
		p.draftByPath[draft.Path] = draft
		p.draftByPath[fsutil.ResolveSymlinks(draft.Path)] = draft
	}
	since := p.Since.UTC().Format(audit.TimeLayout)
	// decodeRecord returns nil for a corrupt line.
	decodeRecord := func(entry *audit.Entry) *audit.Record {
		r, err := entry.Line.Decode("skipped", "observed")
		if err != nil || !entry.Line.IsRecord() {
			return nil
		}
		return r
	}
	countRecord := func(entry *audit.Entry, r *audit.Record) error {
		if r == nil {
			counts.Corrupt++
			return nil
		}
		if r.Time < since || !r.Event.StartsExchange() && r.Event != audit.EventResult {
			return nil
		}
		result, err := p.replayRecord(ctx, entry, r)
		switch {
		case result.UnknownReason != "":
			counts.Unknown++
		case result.Change.Action != "":
			counts.Changed++
		default:
			counts.Unchanged++
			return err
		}
		emit(result)
		return err
	}
	err = audit.Scan[*audit.Record]{Logs: p.Logs, Since: p.Since, Process: decodeRecord, Consume: countRecord}.Run()
	return counts, err
}

// replayRecord evaluates r in every scenario, until two disagree.
func (p *Replay) replayRecord(ctx context.Context, entry *audit.Entry, r *audit.Record) (Result, error) {
	if !p.mayChange(r) {
		return Result{}, nil
	}
	s := &scenario{}
	logged := p.rebuildRequest(r, entry)
	logged.request.Redaction.Assume = func(rule *rules.Rule, key string, caseCount int) int {
		return s.assume(newWithheldCause(rule, key), caseCount)
	}
	logged.request.Redaction.MarkUnknown = func(rule *rules.Rule, key string) { s.markUnknown(newWithheldCause(rule, key)) }
	e := &evaluation{replay: p, logged: logged, backend: backend{scenario: s, record: r, logIndex: entry.LogIndex, counters: p.counters}}
	first := e.findChange(ctx)
	for scenarioCount := 1; s.unknownCause.text == "" && !e.isLimitExceeded; scenarioCount++ {
		changed, ok := s.advance()
		if !ok {
			break
		}
		if scenarioCount == maxScenarioCount || !e.findChange(ctx).isEqual(first) {
			s.markUnknown(changed)
		}
	}
	if e.isLimitExceeded { // the abandoned work may still be running
		return Result{}, fmt.Errorf("on record %d, jq or a regex exceeded its time or memory limit; simplify the expression", r.Seq)
	}
	if s.unknownCause.text != "" {
		e.addPossibleUsages()
		return Result{Record: r, Rule: p.findRuleRef(s.unknownCause.rule), UnknownReason: s.unknownCause.text}, nil
	}
	for _, ref := range first.limitedRules {
		e.backend.addUsage(ref.Rule, true)
	}
	return Result{Record: r, Change: first.result, Rule: p.findRuleRef(first.rule)}, nil
}

// mayChange reports whether r needs to be evaluated.
func (p *Replay) mayChange(r *audit.Record) bool {
	isNew := func(draft *policy.RuleFile) bool {
		return !slices.ContainsFunc(r.Policy, func(file audit.PolicyFile) bool { return file.Hash == draft.Hash && file.Status == "" })
	}
	switch {
	case !slices.ContainsFunc(p.Drafts, isNew):
		return false
	case p.isDecidedByDraft(r):
		return true
	case r.Action.IsRefusal(): // no further file overrides a refusal
		return false
	}
	aliases := p.ListAliases(r.Server)
	isForServer := func(rule *rules.Rule) bool {
		return rule.MatchesServer(r.Server) || rule.GuardsServer(r.Server, aliases)
	}
	return slices.ContainsFunc(p.Drafts, func(draft *policy.RuleFile) bool { return slices.ContainsFunc(draft.File.Rules(), isForServer) })
}

// isDecidedByDraft reports whether an earlier version of a draft decided r.
func (p *Replay) isDecidedByDraft(r *audit.Record) bool {
	return p.draftByPath[r.Source] != nil || r.Original != nil && p.draftByPath[r.Original.Source] != nil
}

func (p *Replay) findRuleRef(rule *rules.Rule) policy.RuleRef {
	for _, draft := range p.Drafts {
		if slices.Contains(draft.File.Rules(), rule) {
			return policy.RuleRef{RuleFile: draft, Rule: rule}
		}
	}
	return policy.RuleRef{}
}

// loadVersion returns an enforced file as it was stored beside log, or nil.
func (p *Replay) loadVersion(log audit.Log, file audit.PolicyFile) *policy.RuleFile {
	if loaded, isCached := p.versions[file]; isCached || file.Status != "" {
		return loaded
	}
	content, err := store.Dir(filepath.Dir(log.Dir)).ReadVersion(file.Hash)
	if err != nil {
		return nil
	}
	if len(p.versions) >= maxCacheSize {
		clear(p.versions)
	}
	p.versions[file] = policy.NewRuleFile(policy.ScopeExplicit, file.Source, content)
	return p.versions[file]
}
