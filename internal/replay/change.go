package replay

import (
	"cmp"
	"context"
	"maps"
	"reflect"
	"slices"

	"elicit-hook/internal/audit"
	"elicit-hook/internal/form"
	"elicit-hook/internal/mcp"
	"elicit-hook/policy"
	"elicit-hook/rules"
)

// A change is how the drafts change one decision in one scenario. result is the zero value if they do not.
type change struct {
	result       audit.DryRunResult
	content      form.Content
	rule         *rules.Rule
	limitedRules []policy.RuleRef
}

func (c change) isEqual(other change) bool {
	return c.result.DescribeAction() == other.result.DescribeAction() && reflect.DeepEqual(c.content, other.content)
}

// newChange returns the change to the answer of d.
func newChange(d policy.Decision) change {
	result := audit.DryRunResult{Action: d.Answer.Action, Stage: string(d.Stage)}
	return change{result, d.Answer.Content, d.Answer.RuleRef.Rule, d.LimitedRules}
}

// An evaluation replays one record.
type evaluation struct {
	replay          *Replay
	logged          loggedRequest
	backend         backend
	isLimitExceeded bool
}

// findChange evaluates the record in the current scenario.
func (e *evaluation) findChange(ctx context.Context) change {
	subjects := e.logged.listSubjects(e.backend.scenario)
	if e.replay.isDecidedByDraft(e.logged.record) {
		return e.findReplacedChange(ctx, subjects)
	}
	return e.findAddedChange(ctx, subjects)
}

// findAddedChange is for a decision that no draft had a part in. It stands for the files that were in force.
func (e *evaluation) findAddedChange(ctx context.Context, subjects []*rules.Subject) (unchanged change) {
	r := e.logged.record
	if r.Event != audit.EventResult {
		d := e.decide(ctx, e.replay.Drafts, subjects)
		answer := cmp.Or(d.Original, &d.Answer) // before the result rules
		rule := answer.RuleRef.Rule
		isPartialAccept := rule != nil && rule.Action == mcp.Accept && answer.Action == mcp.Ask && d.Code == policy.CodeUnknownCall
		if rule != nil && !isPartialAccept && r.IsChangedBy(audit.DryRunResult{Action: answer.Action}) {
			return newChange(d)
		}
		if r.Action == mcp.Accept {
			unchanged.limitedRules = d.LimitedRules
		}
	}
	if r.Event != audit.EventCall && r.Action == mcp.Accept {
		if d := e.decideResult(ctx, e.replay.Drafts, subjects); d.Original != nil {
			return newChange(d)
		}
	}
	return unchanged
}

// findReplacedChange is for a decision of an earlier version of a draft. The other files matter only if the draft is now less strict.
func (e *evaluation) findReplacedChange(ctx context.Context, subjects []*rules.Subject) change {
	r := e.logged.record
	decide := e.decide
	if r.Event == audit.EventResult {
		decide = e.decideResult
	}
	d := decide(ctx, e.replay.Drafts, subjects)
	isStricter := d.Answer.Action.IsRefusal() && r.Action != mcp.Decline || d.Answer.Action == mcp.Ask && r.Action == mcp.Accept
	if d.Answer.RuleRef.Rule == nil || !isStricter && !e.isLoggedAnswer(d.Answer) {
		if files := e.listFilesInForce(); len(files) > len(e.replay.Drafts) {
			d = decide(ctx, files, subjects)
		}
	}
	if e.isLoggedAnswer(d.Answer) {
		return change{limitedRules: d.LimitedRules}
	}
	c := newChange(d)
	c.result.Stage = string(rules.OnRequest)
	if r.Action == mcp.Accept { // so an accept differs only in its content
		c.result.Stage = string(rules.OnResult)
	}
	return c
}

// isLoggedAnswer reports whether answer is the one in the record.
func (e *evaluation) isLoggedAnswer(answer policy.Answer) bool {
	r := e.logged.record
	switch {
	case answer.Action == mcp.Delegate:
		return r.Responder == string(policy.ByApprover)
	case answer.Action != r.Action:
		return false
	case e.logged.request.Redaction.HasPlaceholder(map[string]any(r.Content)):
		e.backend.scenario.markUnknown(newWithheldCause(answer.RuleRef.Rule, "content"))
	}
	return len(answer.Content)+len(r.Content) == 0 || reflect.DeepEqual(answer.Content, form.Content(r.Content))
}

// listFilesInForce returns the record's files, with the drafts in place of their earlier versions.
func (e *evaluation) listFilesInForce() (files []*policy.RuleFile) {
	p := e.replay
	for _, file := range e.logged.record.Policy {
		if draft := p.draftByPath[file.Source]; draft != nil {
			files = append(files, draft)
		} else if version := p.loadVersion(p.Logs[e.backend.logIndex], file); version != nil {
			files = append(files, version)
		} else if file.Status != "observing" {
			e.backend.scenario.markUnknown(cause{text: "another rule file was in force, and is not stored with the log or was not fully enforced"})
		}
	}
	newDrafts := slices.DeleteFunc(slices.Clone(p.Drafts), func(draft *policy.RuleFile) bool { return slices.Contains(files, draft) })
	return append(newDrafts, slices.Compact(files)...)
}

func (e *evaluation) decide(ctx context.Context, files []*policy.RuleFile, subjects []*rules.Subject) policy.Decision {
	p := policy.Policy{RuleFiles: files, ListAliases: e.replay.ListAliases}
	d := p.Decide(ctx, e.newEnvironment(), subjects)
	e.isLimitExceeded = e.isLimitExceeded || d.LimitExceeded
	return d
}

// decideResult applies the result rules of files to the accept in the record.
func (e *evaluation) decideResult(ctx context.Context, files []*policy.RuleFile, subjects []*rules.Subject) policy.Decision {
	r := e.logged.record
	accept := policy.Answer{Action: mcp.Accept, Content: form.Content{}}
	if r.Original != nil {
		maps.Copy(accept.Content, r.Original.Content)
	} else {
		maps.Copy(accept.Content, r.Content)
	}
	p := policy.Policy{RuleFiles: files, ListAliases: e.replay.ListAliases}
	d := p.DecideResult(ctx, e.newEnvironment(), []policy.Candidate{{Subjects: subjects}}, accept)
	e.isLimitExceeded = e.isLimitExceeded || d.LimitExceeded
	return d
}

func (e *evaluation) newEnvironment() policy.Environment {
	r := e.logged.record
	env := policy.Environment{Backend: e.backend, Now: r.ParseTime(), LookupEnv: func(string) (string, bool) { return placeholder, true }}
	if r.Code == string(policy.CodePaused) {
		env.PausedUntil = env.Now
	}
	return env
}

// addPossibleUsages counts an unknown decision as a possible answer of each limited rule for its server.
func (e *evaluation) addPossibleUsages() {
	r := e.logged.record
	for _, draft := range e.replay.Drafts {
		for _, rule := range draft.File.Rules() {
			if rule.Limit != nil && rule.HasStage(rules.Stage(r.Event)) && rule.MatchesServer(r.Server) {
				e.backend.addUsage(rule, false)
			}
		}
	}
}
