package policy_test

import (
	"cmp"
	"context"
	"errors"
	"strings"
	"testing"
	"time"

	"github.com/tidwall/gjson"

	"elicit-hook/internal/mcp"
	"elicit-hook/policy"
	"elicit-hook/rules"
)

// decideCase returns the outcome of c.
func decideCase(t *testing.T, c testCase) outcome {
	t.Helper()
	p := loadPolicy(t, c)
	backend := &fakeBackend{t: t, testCase: c}
	env := policy.Environment{Backend: backend, Now: time.Date(2027, 1, 1, 12, 0, 0, 0, time.UTC)}
	env.LookupEnv = func(string) (string, bool) { return "", false }
	if c.CachedAnswer != nil {
		backend.cacheAnswer(p, env.Now)
	}
	subjects := buildSubjects(c.request)
	if c.Call != "" {
		origin := rules.NewRequest(rules.Request{Server: cmp.Or(c.Server, "s"), IsUnknown: true})
		subjects = []*rules.Subject{rules.NewCallSubject(origin, parseCall(origin.Server, c.Call))}
	}
	if c.Candidates != nil {
		subjects = nil
		for _, candidate := range c.Candidates {
			subjects = append(subjects, buildSubjects(candidate)...)
		}
	}

	for _, subject := range subjects {
		if subject.Call == nil {
			continue
		}
		if isReadOnly, isKnown := c.ReadOnly[subject.Call.Tool]; isKnown {
			subject.Call.IsReadOnly = &isReadOnly
		}
	}

	var d policy.Decision
	if c.Answer == nil {
		d = p.Decide(context.Background(), env, subjects)
	} else {
		d = p.DecideResult(context.Background(), env, []policy.Candidate{{Subjects: subjects, PinnedFields: policy.PinFields(c.PinnedFields)}}, policy.Answer{Action: mcp.Action(c.Answer.Action), Content: c.Answer.Content, By: policy.ByPerson})
	}
	if c.AuditFailure {
		d = d.WithAuditFailure(errors.New("the disk is full"))
	}
	c.Explanation.checkDecision(t, d)

	actual := outcome{
		Action: string(d.Answer.Action), Content: d.Answer.Content, By: string(d.Answer.By), Problem: strings.Join(d.Problems, "\n"),
		ApproverRuns: backend.approverRuns, HasCacheKey: d.CacheKey != nil,
	}
	if d.Answer.RuleRef.Rule != nil {
		actual.Rule = d.Answer.RuleRef.Rule.Name
	}
	if d.Original != nil {
		actual.OriginalResponder = string(d.Original.By)
	}
	for _, ruleRef := range d.LimitedRules {
		actual.LimitedRules = append(actual.LimitedRules, ruleRef.Rule.Name)
	}
	actual.Record = append(actual.Record, d.RecordPaths...)
	return actual
}

func loadPolicy(t *testing.T, c testCase) *policy.Policy {
	t.Helper()
	p := &policy.Policy{}
	for _, file := range []struct {
		scope policy.Scope
		text  string
	}{{policy.ScopeManaged, c.Managed}, {policy.ScopeProject, c.Project}, {policy.ScopeUser, c.User}} {
		if file.text != "" {
			ruleFile := policy.NewRuleFile(file.scope, string(file.scope)+".toml", []byte(file.text))
			if file.scope == policy.ScopeProject {
				ruleFile.Trusted = !c.Untrusted
				ruleFile.IsLastGood = c.LastGood
				if c.CommandsDisabled {
					ruleFile.CommandsDisabledErr = errors.New("its script has changed")
				}
			}
			p.RuleFiles = append(p.RuleFiles, ruleFile)
		}
	}
	return p
}

func buildSubjects(r request) []*rules.Subject {
	fields := rules.Request{Server: cmp.Or(r.Server, "s"), Mode: mcp.Mode(cmp.Or(r.Mode, "form")), IsUnknown: r.IsUnknown}
	if !r.IsUnknown {
		fields.Message = cmp.Or(r.Message, "Deploy?")
		fields.Schema = cmp.Or(gjson.Get(namedForms, gjson.Escape(cmp.Or(r.Form, "deploy"))).Raw, r.Form)
	}
	if r.URL != "" {
		fields.Mode = mcp.URLMode
		fields.URL = r.URL
		fields.Schema = ""
	}
	calls := make([]*mcp.Call, len(r.Calls))
	for i, call := range r.Calls {
		calls[i] = parseCall(fields.Server, call)
	}
	return rules.NewSubjects(rules.NewRequest(fields), calls)
}

func parseCall(server, spec string) *mcp.Call {
	if spec == "unknown" {
		return nil
	}
	tool, input, _ := strings.Cut(spec, " ")
	return mcp.NewCall(server, tool, cmp.Or(input, "{}"))
}

// fakeBackend supplies the approvers, the cached answers and the usage counts of a case.
type fakeBackend struct {
	t            *testing.T
	testCase     testCase
	cache        map[string]*policy.CachedAnswer
	approverRuns []string
}

// cacheAnswer stores the earlier answer under the key that the earlier request gets.
func (backend *fakeBackend) cacheAnswer(p *policy.Policy, now time.Time) {
	earlier := backend.testCase.CachedAnswer
	subjects := buildSubjects(earlier.request)
	cacheKey := p.Decide(context.Background(), policy.Environment{Backend: acceptingBackend{}, Now: now}, subjects).CacheKey
	if cacheKey == nil {
		backend.t.Fatal("these rules would not have remembered the earlier answer")
	}
	backend.cache = map[string]*policy.CachedAnswer{
		cacheKey.Key: {Content: earlier.Content, LabelDigest: subjects[0].Request.Form().HashLabels(earlier.Content)},
	}
}

// acceptingBackend is a backend in which every approver accepts, and sets no field.
type acceptingBackend struct{ policy.NoopBackend }

func (acceptingBackend) RunApprover(context.Context, policy.RuleRef, *rules.Subject) (policy.ApproverReply, error) {
	return policy.ApproverReply{Action: mcp.Accept}, nil
}

func (backend *fakeBackend) LookupAnswer(cacheKey policy.CacheKey) *policy.CachedAnswer {
	return backend.cache[cacheKey.Key]
}

func (backend *fakeBackend) GetUsageCount(ruleRef policy.RuleRef) (int64, error) {
	usageCount := backend.testCase.UsageCounts[ruleRef.Rule.Name]
	if usageCount < 0 {
		return 0, errors.New("the count cannot be read")
	}
	return usageCount, nil
}

func (backend *fakeBackend) RunApprover(_ context.Context, ruleRef policy.RuleRef, s *rules.Subject) (policy.ApproverReply, error) {
	command := ruleRef.Rule.Command.Args[0]
	backend.approverRuns = append(backend.approverRuns, command)
	reply, ok := backend.testCase.Approvers[command]
	if !ok && s.Call != nil {
		reply, ok = backend.testCase.Approvers[command+" "+s.Call.Tool]
	}
	switch {
	case !ok:
		backend.t.Fatalf("the case has no approver %q", command)
	case reply.Action == "fail":
		return policy.ApproverReply{}, errors.New("the approver is down")
	case reply.Action == "preview":
		return policy.ApproverReply{}, policy.ErrNotRun
	}
	return policy.ApproverReply{Action: mcp.Action(reply.Action), Content: reply.Content}, nil
}
