package formats

import (
	"context"
	"os"
	"path/filepath"
	"testing"
	"time"

	"elicit-hook/internal/audit"
	"elicit-hook/internal/fsutil"
	"elicit-hook/internal/mcp"
	"elicit-hook/internal/store"
	"elicit-hook/internal/text"
	"elicit-hook/internal/trust"
	"elicit-hook/policy"
	"elicit-hook/rules"
)

// version2State is a state directory of the second release. Its always.toml belongs in ~/.claude/elicit-hook.d.
const version2State = store.Dir("testdata/v2")

var version2Time = time.Date(2027, 1, 2, 18, 30, 0, 0, time.UTC)

func TestVersion2LogRoundTripsEveryEventKind(t *testing.T) {
	const eventKindCount = 14
	events := map[audit.Event]bool{}
	result, err := version2State.Log().Verify(nil, func(line audit.Line) {
		if !line.IsRecord() { // the write that was truncated
			return
		}
		r, err := line.Decode()
		requireNoError(t, err)
		events[r.Event] = true
		if encoded, _ := text.EncodeJSON(r); encoded != line.Text {
			t.Errorf("%s was read as %s", line.Text, encoded)
		}
	})
	if err != nil || result.Tampering != "" || result.RecordCount != 24 || len(events) != eventKindCount {
		t.Errorf("%+v, with the events %v: %v", result, events, err)
	}
}

func TestCommandsOpenVersion2State(t *testing.T) {
	f := newFixture(t, version2State)
	saved, err := os.ReadFile(filepath.Join(string(version2State), "always.toml"))
	requireNoError(t, err)
	requireNoError(t, fsutil.WriteAtomic(filepath.Join(f.home, ".claude", "elicit-hook.d", "always.toml"), saved))

	f.expectOutput("verify", "intact, 24 records")
	f.expectOutput("report", "tag consistent", "<dt>Questions</dt><dd>8</dd>", "<bdi>laptop</bdi>")
	f.expectOutput("log --user user --hostname laptop", `drop(table="tmp"): the call (call succeeded)`, "[would decline: trial]", "withdrawn")
	f.expectOutput("log --show 8", "reviewer a1", "password=(hidden)")
	f.expectOutput("log --policy 25", "4 rule files", "trial.toml (observing)", `name      = "saved-c96009a20fef"`, "content withheld")
	f.expectOutput("forget", "Reindex?")
}

// decideWithRuleFile parses source into ruleFile, and evaluates request against it.
func decideWithRuleFile(t *testing.T, ruleFile *policy.RuleFile, source []byte, request rules.Request, calls ...*mcp.Call) policy.Decision {
	t.Helper()
	ruleFile.File, ruleFile.ParseError = rules.Parse(ruleFile.Path, source)
	if ruleFile.ParseError != nil {
		t.Fatal(ruleFile.ParseError)
	}
	p := policy.Policy{RuleFiles: []*policy.RuleFile{ruleFile}}
	return p.Decide(context.Background(), policy.Environment{Backend: cacheBackend{state: version2State, now: version2Time}, Now: version2Time}, rules.NewSubjects(rules.NewRequest(request), calls))
}

func TestVersion2TrustVersionsCacheAndCountsLoad(t *testing.T) {
	hash := version2State.ReadLastGoodHash(rulePath)
	source, err := version2State.ReadVersion(hash)
	requireNoError(t, err)
	ruleFile := &policy.RuleFile{Scope: policy.ScopeProject, Path: rulePath, Trusted: trust.IsGranted(version2State, trust.Grant{Path: rulePath, Hash: hash})}

	d := decideWithRuleFile(t, ruleFile, source, sampleRequest)
	if d.Answer.By != policy.ByMemory || d.Answer.Content["region"] != "1" {
		t.Fatalf("%+v", d)
	}
	if usageCount, err := version2State.GetUsageCount(d.Answer.RuleRef.Key(), time.Hour, version2Time, store.UsageKey{}); usageCount != 1 {
		t.Errorf("the count is %d: %v", usageCount, err)
	}
}

func TestASavedAnswerStillAnswers(t *testing.T) {
	source, err := os.ReadFile(filepath.Join(string(version2State), "always.toml"))
	requireNoError(t, err)
	request := rules.Request{
		Server: "wiki", Mode: mcp.FormMode, Message: "Reindex?", Repository: "/home/user/app",
		Schema: `{"required":["confirm"],"properties":{"confirm":{"type":"boolean"}}}`,
	}
	ruleFile := &policy.RuleFile{Scope: policy.ScopeUser, Path: "always.toml", Trusted: true}

	d := decideWithRuleFile(t, ruleFile, source, request, mcp.NewCall("wiki", "reindex", "{}"))
	if d.Answer.Action != mcp.Accept || d.Answer.Content["confirm"] != true {
		t.Errorf("%+v", d)
	}
}
