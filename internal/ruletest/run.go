package ruletest

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"time"

	"elicit-hook/internal/fsutil"
	"elicit-hook/internal/mcp"
	"elicit-hook/internal/text"
	"elicit-hook/policy"
	"elicit-hook/rules"
)

// Run decides the case. It returns the decision, and a diff that is empty if the case passes.
// Rules see only the case's own environment, with no rate counters, cached answers or approvers.
func (c *Case) Run(p *policy.Policy, now time.Time) (d policy.Decision, diff []string) {
	env := policy.Environment{Backend: policy.NoopBackend{}, Now: cmp.Or(c.now, now), LookupEnv: func(name string) (string, bool) {
		value, isSet := c.env[name].(string)
		return value, isSet
	}}
	request := rules.NewRequest(c.request)
	switch {
	case c.stage == rules.OnCall:
		d = p.Decide(context.Background(), env, []*rules.Subject{rules.NewCallSubject(request, c.calls[0])})
	case c.answer != nil:
		userAnswer := policy.Answer{Action: mcp.Accept, Content: c.answer, By: policy.ByPerson}
		d = p.DecideResult(context.Background(), env, []policy.Candidate{{Subjects: rules.NewSubjects(request, c.calls)}}, userAnswer)
	default:
		d = p.Decide(context.Background(), env, rules.NewSubjects(request, c.calls))
	}
	summary := answerSummary{action: d.Answer.Action, content: d.Answer.Content}
	if c.expected.rule != "" && d.Answer.RuleRef.Rule != nil {
		summary.rule = d.Answer.RuleRef.Rule.Name
	}
	expected, actual := c.expected.formatLines(), summary.formatLines()
	for _, line := range expected {
		if !slices.Contains(actual, line) {
			diff = append(diff, "- "+line)
		}
	}
	for _, line := range actual {
		if !slices.Contains(expected, line) {
			diff = append(diff, "+ "+line)
		}
	}
	return d, diff
}

func (s answerSummary) formatLines() []string {
	lines := []string{"action = " + text.Quote(string(s.action))}
	if s.rule != "" {
		lines = append(lines, "rule = "+text.Quote(s.rule))
	}
	for _, name := range slices.Sorted(maps.Keys(s.content)) {
		value, _ := text.EncodeJSON(s.content[name]) // both sides are JSON values
		lines = append(lines, "content."+name+" = "+value)
	}
	return lines
}

// BuildPolicy returns a policy that enforces drafts, even dry-run files. A draft that is also in installed replaces that entry.
// The others precede the installed files.
func BuildPolicy(drafts, installed []*policy.RuleFile) *policy.Policy {
	var prepended []*policy.RuleFile
	ruleFiles := slices.Clone(installed)
	for _, draft := range drafts {
		isDraft := func(ruleFile *policy.RuleFile) bool { return fsutil.IsSameFile(ruleFile.Path, draft.Path) }
		index := slices.IndexFunc(ruleFiles, isDraft)
		if index < 0 {
			prepended = append(prepended, draft)
			continue
		}
		ruleFiles = slices.DeleteFunc(ruleFiles, isDraft) // and with it, its last good version
		ruleFiles = slices.Insert(ruleFiles, index, draft)
	}
	return &policy.Policy{RuleFiles: append(prepended, ruleFiles...)}
}
