package property

import (
	"context"
	"errors"
	"reflect"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"elicit-hook/internal/form"
	"elicit-hook/internal/mcp"
	"elicit-hook/policy"
	"elicit-hook/rules"
)

const choiceSchema = `{"type":"object","properties":{"pick":{"type":"string","enum":["a","b"]}}}`

func drawRuleFileSource(t *rapid.T, label string) string {
	rule := rapid.Custom(func(t *rapid.T) string {
		return strings.Join([]string{
			"[[rule]]", drawOneOf(t, "server", `server = "s"`, `server = "*"`, `server = "other"`),
			drawOneOf(t, "condition", "", "", `message = "m"`, `message_regex = "m|x"`, `message_regex = "("`, `tool = "read"`, `fields = []`),
			drawOneOf(t, "when", "", "", `when = "true"`, `when = "false"`, `when = "error"`, `when = '.content.pick == "b"'`),
			drawOneOf(t, "effect",
				"action = 'accept'\ncontent = { pick = 'a' }", "action = 'accept'\ncontent = { pick = 'b' }",
				"action = 'accept'\ncompute = { pick = '\"b\"' }", "action = 'pass'\nrecord = 'content'",
				"on = 'result'\naction = 'accept'\ncontent = { pick = 'b' }", "on = 'result'\naction = 'pass'",
				"action = 'ask'\nremember = '1h'\nremember_by = '1'", "action = 'delegate'\ncommand = 'x'",
				"action = 'ask'", "action = 'cancel'", "on = 'result'\naction = 'decline'"),
		}, "\n")
	})
	return strings.Join(rapid.SliceOfN(rule, 0, 3).Draw(t, label), "\n")
}

// approvingBackend has a cached answer for every key, and returns reply from every approver.
type approvingBackend struct {
	policy.NoopBackend
	t     *rapid.T
	reply mcp.Action
}

func (approvingBackend) LookupAnswer(policy.CacheKey) *policy.CachedAnswer {
	content := form.Content{"pick": "b"}
	return &policy.CachedAnswer{Content: content, LabelDigest: form.Parse(choiceSchema, "").HashLabels(content)}
}

func (b approvingBackend) RunApprover(_ context.Context, ref policy.RuleRef, _ *rules.Subject) (policy.ApproverReply, error) {
	if !ref.RuleFile.Trusted {
		b.t.Fatal("an untrusted file's command ran")
	}
	if b.reply == fail {
		return policy.ApproverReply{}, errors.New("exit status 1")
	}
	return policy.ApproverReply{Action: b.reply, Content: form.Content{"pick": "a"}}, nil
}

func TestAnUntrustedOrBrokenProjectFileOnlyRestricts(t *testing.T) {
	retainedCount, blockedCount := 0, 0
	rapid.Check(t, func(t *rapid.T) {
		managed, user := parseRuleFile(policy.ScopeManaged, drawRuleFileSource(t, "managed")), parseRuleFile(policy.ScopeUser, drawRuleFileSource(t, "user"))
		project := parseRuleFile(policy.ScopeProject, drawRuleFileSource(t, "project")+drawOneOf(t, "damage", "", "", "", "\n[[", "\nmesage = 1"))
		calls := drawOneOf(t, "calls", nil, []*mcp.Call{mcp.NewCall("s", "read", "{}")},
			[]*mcp.Call{mcp.NewCall("s", "read", "{}"), mcp.NewCall("s", "drop", "{}")})
		isUserResult := rapid.Bool().Draw(t, "person")
		reply := drawOneOf(t, "reply", accept, decline, ask, fail)
		decide := func(ruleFiles ...*policy.RuleFile) policy.Decision {
			env, p := newEnvironment(), &policy.Policy{RuleFiles: ruleFiles}
			env.Backend = approvingBackend{t: t, reply: reply}
			subjects := rules.NewSubjects(rules.NewRequest(rules.Request{Server: "s", Message: "m", Mode: mcp.FormMode, Schema: choiceSchema}), calls)
			if isUserResult {
				return p.DecideResult(context.Background(), env, []policy.Candidate{{Subjects: subjects}}, policy.Answer{Action: mcp.Accept, Content: form.Content{"pick": "a"}, By: policy.ByPerson})
			}
			return p.Decide(context.Background(), env, subjects)
		}
		baseline, withProject := decide(managed, user), decide(managed, project, user)
		switch {
		case withProject.Answer.Action == mcp.Accept && (baseline.Answer.Action != mcp.Accept || !reflect.DeepEqual(withProject.Answer.Content, baseline.Answer.Content)):
			t.Fatalf("%s %v became accept %v", baseline.Answer.Action, baseline.Answer.Content, withProject.Answer.Content)
		case withProject.Answer.Action == mcp.Accept && project.ParseError != nil && !isUserResult:
			t.Fatal("accepted while a file is broken")
		case baseline.Answer.Action.IsRefusal() && baseline.Original == nil && !withProject.Answer.Action.IsRefusal():
			t.Fatalf("%s became %s", baseline.Answer.Action, withProject.Answer.Action)
		case len(withProject.RecordPaths) > 0 && !strings.Contains(listRecordPaths(managed, user), "content"):
			t.Fatal("an untrusted file had a value recorded")
		case withProject.Answer.Action == mcp.Accept:
			retainedCount++
		case baseline.Answer.Action == mcp.Accept:
			blockedCount++
		}
	})
	requireCoverage(t, "an accept that stood", retainedCount)
	requireCoverage(t, "an accept that was withdrawn", blockedCount)
}

func listRecordPaths(ruleFiles ...*policy.RuleFile) (recorded string) {
	for _, ruleFile := range ruleFiles {
		for _, r := range ruleFile.File.Rules() {
			recorded += strings.Join(r.Record, " ")
		}
	}
	return recorded
}
