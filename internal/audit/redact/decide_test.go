package redact_test

import (
	"context"
	"testing"

	"elicit-hook/internal/mcp"
	"elicit-hook/policy"
	"elicit-hook/rules"
)

// runDecision runs a case's rules. This file holds all that the tests know of the policy package.
func runDecision(t *testing.T, c testCase) ([]*rules.Subject, policy.Decision) {
	activePolicy := &policy.Policy{RuleFiles: []*policy.RuleFile{policy.NewRuleFile(policy.ScopeUser, "rules.toml", []byte(c.Rules))}}
	if err := activePolicy.RuleFiles[0].ParseError; err != nil {
		t.Fatal(err)
	}
	var subjects []*rules.Subject
	for _, request := range c.buildRequests() {
		subjects = append(subjects, rules.NewSubjects(request, c.buildCalls())...)
	}
	env := policy.Environment{Backend: &fakeBackend{reply: c.Reply, queuedReplies: c.Replies}}
	if c.Typed == nil {
		return subjects, activePolicy.Decide(context.Background(), env, subjects)
	}
	return subjects, activePolicy.DecideResult(context.Background(), env, []policy.Candidate{{Subjects: subjects}}, policy.Answer{Action: mcp.Accept, Content: c.Typed, By: policy.ByPerson})
}

// fakeBackend is a backend that returns the queued replies in order, and then repeats the last.
type fakeBackend struct {
	policy.NoopBackend
	reply         reply
	queuedReplies []reply
}

func (a *fakeBackend) RunApprover(context.Context, policy.RuleRef, *rules.Subject) (policy.ApproverReply, error) {
	if len(a.queuedReplies) > 0 {
		a.reply = a.queuedReplies[0]
		a.queuedReplies = a.queuedReplies[1:]
	}
	return policy.ApproverReply{Action: a.reply.Action, Content: a.reply.Content, Reason: a.reply.Reason, Approver: a.reply.Approver}, nil
}
