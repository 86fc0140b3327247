package property

import (
	"context"
	"errors"
	"fmt"

	"pgregory.net/rapid"

	"elicit-hook/internal/form"
	"elicit-hook/internal/mcp"
	"elicit-hook/policy"
	"elicit-hook/rules"
)

// An outcome is the final answer to the server, and how it was decided.
type outcome struct {
	approversRun []string // the approvers, in order
	hasDialog    bool
	action       mcp.Action
	content      fields
	step         string // of the model, which decided
	// refusedContent is the content of an accept that was turned into a refusal. The model leaves it out.
	refusedContent fields
}

func (o outcome) String() string {
	return fmt.Sprintf("approvers %v, dialog %v, %s %v", o.approversRun, o.hasDialog, o.action, o.content)
}

// A scenarioBackend supplies a scenario's usage counts, cached answer and approver replies.
type scenarioBackend struct {
	t             *rapid.T
	rules         map[string]rule
	cachedContent fields
	approversRun  []string
}

func (b *scenarioBackend) GetUsageCount(ref policy.RuleRef) (int64, error) {
	if b.rules[ref.Rule.Name].limit == limitReached {
		return 1, nil
	}
	return 0, nil
}

func (b *scenarioBackend) LookupAnswer(policy.CacheKey) *policy.CachedAnswer {
	if b.cachedContent == nil {
		return nil
	}
	content := b.cachedContent.toContent()
	return &policy.CachedAnswer{Content: content, LabelDigest: form.Parse(twoChoiceSchema, "").HashLabels(content)}
}

func (b *scenarioBackend) RunApprover(_ context.Context, ref policy.RuleRef, _ *rules.Subject) (policy.ApproverReply, error) {
	if !ref.RuleFile.Trusted || ref.RuleFile.CommandsDisabledErr != nil {
		b.t.Fatalf("the command of %s ran without trust", ref)
	}
	r := b.rules[ref.Rule.Name]
	b.approversRun = append(b.approversRun, r.name)
	if r.reply == fail {
		return policy.ApproverReply{}, errors.New("exit status 1")
	}
	return policy.ApproverReply{Action: r.reply, Content: r.content.toContent()}, nil
}

// runScenario runs s through policy.Decide, and through DecideResult if the dialog opens.
func runScenario(t *rapid.T, s scenario) outcome {
	b := &scenarioBackend{t: t, rules: map[string]rule{}, cachedContent: s.cachedContent}
	p := &policy.Policy{}
	for _, f := range s.files {
		p.RuleFiles = append(p.RuleFiles, f.toRuleFile(t))
		for _, r := range f.rules {
			b.rules[r.name] = r
		}
	}
	env := newEnvironment()
	env.Backend = b
	subjects := rules.NewSubjects(rules.NewRequest(rules.Request{Server: "s", Message: "deploy now", Mode: mcp.FormMode, Schema: twoChoiceSchema}), nil)
	d := p.Decide(context.Background(), env, subjects)
	hasDialog := !d.HasResponse()
	if hasDialog {
		userAnswers := policy.Answer{Action: s.userAction, Content: s.userContent.toContent(), By: policy.ByPerson}
		d = p.DecideResult(context.Background(), env, []policy.Candidate{{Subjects: subjects, PinnedFields: d.PinnedFields}}, userAnswers)
	}
	o := outcome{approversRun: b.approversRun, hasDialog: hasDialog, action: d.Answer.Action, content: toFields(d.Answer.Content)}
	if d.Original != nil && o.action.IsRefusal() {
		o.refusedContent = toFields(d.Original.Content)
	}
	return o
}

func (f fields) toContent() form.Content {
	if f == nil {
		return nil
	}
	content := form.Content{}
	for name, value := range f {
		content[name] = value
	}
	return content
}

func toFields(content form.Content) fields {
	f := fields{}
	for name, value := range content {
		f[name] = fmt.Sprint(value)
	}
	return f
}
