package formats

import (
	"context"
	"encoding/json"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"testing"
	"time"

	"github.com/tidwall/gjson"

	"elicit-hook/internal/audit"
	"elicit-hook/internal/claudecode"
	"elicit-hook/internal/fsutil"
	"elicit-hook/internal/mcp"
	"elicit-hook/internal/store"
	"elicit-hook/internal/text"
	"elicit-hook/policy"
	"elicit-hook/rules"
)

// version3Fixture was written by the hook and the proxy of release 0.3.0: its state directory
// and its saved answers. The answer for TMP-* has replaced one for TMP-1.
const (
	version3Fixture = "testdata/v3"
	version3State   = store.Dir(version3Fixture + "/state")
)

func newVersion3Fixture(t *testing.T) *fixture {
	t.Helper()
	if runtime.GOOS == "windows" {
		t.Skip("the answers were saved for a repository with a Unix path")
	}
	f := newFixture(t, version3State)
	f.projectDir = filepath.Join(f.home, "app")
	requireNoError(t, os.Mkdir(f.projectDir, 0o700))
	source, err := os.ReadFile(version3Fixture + "/always.toml")
	requireNoError(t, err)
	requireNoError(t, fsutil.WriteAtomic(filepath.Join(f.home, ".claude", "elicit-hook.d", "always.toml"), source))
	return f
}

func TestVersion3LogRoundTrips(t *testing.T) {
	approvals := map[audit.Approval]bool{}
	result, err := version3State.Log().Verify(nil, func(line audit.Line) {
		r, err := line.Decode()
		requireNoError(t, err)
		approvals[r.ApprovedBy] = true
		if encoded, _ := text.EncodeJSON(r); encoded != line.Text {
			t.Errorf("%s was read as %s", line.Text, encoded)
		}
	})
	if err != nil || result.Tampering != "" || result.RecordCount != 45 {
		t.Errorf("%+v: %v", result, err)
	}
	for _, approval := range []audit.Approval{audit.ApprovedByRule, audit.ApprovedByPrompt, audit.ApprovedByPermissions, audit.ApprovedByOverride} {
		if !approvals[approval] {
			t.Errorf("no record has approved_by %q", approval)
		}
	}
}

func TestCommandsOpenVersion3State(t *testing.T) {
	f := newVersion3Fixture(t)
	f.expectOutput("verify", "intact, 45 records")
	f.expectOutput("report", "tag consistent", "<dt>Questions</dt><dd>18</dd>")
	f.expectOutput("log --limit 0", "Close?", "Zone?", "its params.name is not a string")
	f.expectOutput("log --format csv", "override", "codex-mcp-client")
	f.expectOutput("log --show 41", "codex-mcp-client", "/home/user/app", "Vacuum?")
	f.expectOutput("log --show 35", "paused")
	f.expectOutput("log --policy 30", `name = "no-drop"`, "saved-b33f3364672a")
	f.expectOutput("forget", "b354c02d866d  wiki:", "b33f3364672a  desk:", "Zone?")
}

func TestVersion3SavedCallIsApproved(t *testing.T) {
	f := newVersion3Fixture(t)
	for page, expected := range map[string]string{"home": "allow", "admin": ""} {
		output := f.sendEvent(page, "PreToolUse", map[string]any{
			"tool_name": "mcp__wiki__run", "tool_use_id": "t1", "tool_input": map[string]string{"page": page},
			"mcp_server": map[string]string{"name": "wiki", "source": "user"},
		})
		if actual := gjson.GetBytes(output, "hookSpecificOutput.permissionDecision").Str; actual != expected {
			t.Errorf("the decision for page %q is %q, expected %q", page, actual, expected)
		}
	}
}

func TestVersion3MatchAnswerAppliesAndUndoRestoresTheReplacedOne(t *testing.T) {
	for _, c := range []struct {
		id             string
		isUndone       bool
		expectedAction string
	}{{"TMP-9", false, "accept"}, {"PROD-9", false, ""}, {"TMP-1", true, "accept"}, {"TMP-9", true, ""}} {
		f := newVersion3Fixture(t)
		if c.isUndone {
			f.expectOutput("forget --last", "brought back 1")
		}
		action, _ := f.sendRequest(savedQuestion{
			Server: "desk", Message: "Close?", Arguments: json.RawMessage(`{"id":"` + c.id + `"}`),
			Schema: json.RawMessage(`{"type":"object","properties":{"confirm":{"type":"boolean","title":"Confirm"}},"required":["confirm"]}`),
		})
		if action != c.expectedAction {
			t.Errorf("%+v: the action is %q", c, action)
		}
	}
}

func TestVersion3SeenNamesLoad(t *testing.T) {
	seenNames := version3State.ListSeenNames()
	for _, expected := range []store.SeenName{
		{Kind: rules.ToolName, Server: "db", Text: "vacuum"},
		{Kind: rules.ArgumentName, Server: "wiki", Tool: "run", Text: "page"},
	} {
		if !slices.Contains(seenNames, expected) {
			t.Errorf("%+v is not in %+v", expected, seenNames)
		}
	}
}

// These are stored under the path of a rule file that is not here, so the command cannot reach them.
func TestVersion3CacheAndCountsLoad(t *testing.T) {
	const userPath = "/home/user/.claude/elicit-hook.toml"
	source, err := version3State.ReadVersion(version3State.ReadLastGoodHash(userPath))
	requireNoError(t, err)
	ruleFile := policy.NewRuleFile(policy.ScopeUser, userPath, source)
	now := time.Date(2027, 2, 1, 0, 0, 0, 0, time.UTC)
	request := rules.NewRequest(rules.Request{
		Server: "zones", Source: "user", Mode: mcp.FormMode, Message: "Zone?", ProjectDir: "/home/user/app", Repository: "/home/user/app",
		Schema: `{"type":"object","properties":{"zone":{"type":"string","enum":["2"],"enumNames":["Asia"]}}}`,
	})
	p := policy.Policy{RuleFiles: []*policy.RuleFile{ruleFile}}
	env := policy.Environment{Backend: cacheBackend{state: version3State, now: now}, Now: now}
	d := p.Decide(context.Background(), env, rules.NewSubjects(request, []*mcp.Call{claudecode.NewCall("zones", "run", "{}")}))
	if d.Answer.By != policy.ByMemory || d.Answer.Content["zone"] != "2" {
		t.Errorf("%+v", d)
	}
	limited := policy.RuleRef{RuleFile: ruleFile, Rule: ruleFile.File.Rules()[1]}
	if count, err := version3State.GetUsageCount(limited.Key(), limited.Rule.Limit.Window, now, store.UsageKey{}); count != 1 {
		t.Errorf("the count is %d, expected 1: %v", count, err)
	}
}

func TestReplayUsesTheRepositoryOfARecord(t *testing.T) {
	f := newVersion3Fixture(t)
	const draft = `rule = [{ server = "desk", repository = "/home/user/app", on = "request", action = "decline" }]`
	requireNoError(t, fsutil.WriteAtomic(filepath.Join(f.home, "draft.toml"), []byte(draft)))
	f.expectOutput("test --replay --rules draft.toml", "would decline", " 0 unknown")
}
