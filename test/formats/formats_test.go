// Package formats opens a state directory of each released format. Those directories are never edited.
package formats

import (
	"context"
	"testing"
	"time"

	"elicit-hook/internal/audit"
	"elicit-hook/internal/digest"
	"elicit-hook/internal/mcp"
	"elicit-hook/internal/store"
	"elicit-hook/internal/text"
	"elicit-hook/internal/trust"
	"elicit-hook/policy"
	"elicit-hook/rules"
)

const (
	version1State = store.Dir("testdata/v1")
	rulePath      = "/home/user/app/.claude/elicit-hook.toml"
	ruleText      = `rule = [{ action = "ask", remember = "8h", remember_by = ".fields", until = 2099-01-01, limit = { count = 5, per = "1h" } }]`
)

var (
	version1Time  = time.Date(2027, 1, 2, 12, 0, 0, 0, time.UTC)
	sampleRequest = rules.Request{
		Server: "desk", Mode: mcp.FormMode, ProjectDir: "/home/user/app",
		Schema: `{"properties":{"region":{"type":"string","enum":["1"],"enumNames":["Asia"]}}}`,
	}
)

func TestTheLogVerifiesAndDecodes(t *testing.T) {
	result, err := version1State.Log().Verify(nil, func(line audit.Line) {
		r, err := line.Decode()
		if encoded, _ := text.EncodeJSON(r); err != nil || encoded != line.Text {
			t.Errorf("%s was read as %s: %v", line.Text, encoded, err)
		}
	})
	if err != nil || result.Tampering != "" || result.RecordCount != 30 {
		t.Errorf("%+v: %v", result, err)
	}
}

// A cacheBackend reads the remembered answers in state.
type cacheBackend struct {
	policy.NoopBackend
	state store.Dir
	now   time.Time
}

func (b cacheBackend) LookupAnswer(key policy.CacheKey) *policy.CachedAnswer {
	if cached := b.state.Session("").LookupAnswer(key); cached != nil {
		return cached.ToPolicyAnswer(key, b.now)
	}
	return nil
}

func decideWithVersion1State() policy.Decision {
	ruleFile := &policy.RuleFile{Scope: policy.ScopeProject, Path: rulePath, Trusted: trust.HasVersion1Trust(version1State, &policy.RuleFile{Path: rulePath, Hash: digest.SHA256(ruleText)})}
	ruleFile.File, ruleFile.ParseError = rules.Parse(rulePath, []byte(ruleText))
	p := policy.Policy{RuleFiles: []*policy.RuleFile{ruleFile}}
	return p.Decide(context.Background(), policy.Environment{Backend: cacheBackend{state: version1State, now: version1Time}, Now: version1Time}, rules.NewSubjects(rules.NewRequest(sampleRequest), nil))
}

func TestVersion1TrustCacheAndCountsLoad(t *testing.T) {
	d := decideWithVersion1State()
	if d.Answer.By != policy.ByMemory || d.Answer.Content["region"] != "1" {
		t.Fatalf("%+v", d)
	}
	if usageCount, err := version1State.GetUsageCount(d.Answer.RuleRef.Key(), time.Hour, version1Time, store.UsageKey{}); usageCount != 1 {
		t.Errorf("the count is %d: %v", usageCount, err)
	}
}
