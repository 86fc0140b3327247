package formats

import (
	"context"
	"encoding/json"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"runtime"
	"strings"
	"testing"
	"time"

	"elicit-hook/internal/digest"
	"elicit-hook/internal/fsutil"
	"elicit-hook/internal/mcp"
	"elicit-hook/internal/store"
	"elicit-hook/internal/trust"
	"elicit-hook/policy"
	"elicit-hook/rules"
)

// savedFixture was written by release 0.2.0: its state directory, its saved answers, and in
// questions.jsonl what each of them was saved for. One more answer was saved and then undone.
const (
	savedFixture      = "testdata/v2-saved"
	savedFixtureState = store.Dir(savedFixture + "/state")
	savedRecordCount  = 81
)

type savedQuestion struct {
	ID, Server, Message, Action string
	Arguments, Schema           json.RawMessage
	Content                     map[string]any
}

func loadSavedQuestions(t *testing.T) map[string]savedQuestion {
	t.Helper()
	data, err := os.ReadFile(savedFixture + "/questions.jsonl")
	requireNoError(t, err)
	questions := map[string]savedQuestion{}
	for line := range strings.Lines(string(data)) {
		var q savedQuestion
		requireNoError(t, json.Unmarshal([]byte(line), &q))
		questions[q.Server] = q
	}
	return questions
}

func newSavedFixture(t *testing.T) *fixture {
	t.Helper()
	if runtime.GOOS == "windows" {
		t.Skip("the answers were saved for a repository with a Unix path")
	}
	f := newFixture(t, savedFixtureState)
	source, err := os.ReadFile(savedFixture + "/always.toml")
	requireNoError(t, err)
	requireNoError(t, fsutil.WriteAtomic(filepath.Join(f.home, ".claude", "elicit-hook.d", "always.toml"), source))
	return f
}

// sendEvent runs the hook in the fixture's repository, and returns its standard output.
func (f *fixture) sendEvent(session, event string, payload map[string]any) []byte {
	f.t.Helper()
	payload["session_id"] = session
	payload["hook_event_name"] = event
	encoded, err := json.Marshal(payload)
	requireNoError(f.t, err)
	cmd := exec.Command(f.program)
	cmd.Stdin = strings.NewReader(string(encoded))
	cmd.Env = []string{"HOME=" + f.home, "CLAUDE_PROJECT_DIR=" + f.projectDir, "ELICIT_HOOK_STATE=" + string(f.state)}
	output, err := cmd.Output()
	requireNoError(f.t, err)
	return output
}

// sendRequest returns the hook's answer, whose action is "" if the dialog opens.
func (f *fixture) sendRequest(q savedQuestion) (action string, content map[string]any) {
	f.t.Helper()
	session := digest.HashKey(q.Server, string(q.Schema))
	f.sendEvent(session, "PreToolUse", map[string]any{
		"tool_name": "mcp__" + q.Server + "__run", "tool_use_id": "t1", "tool_input": q.Arguments,
		"mcp_server": map[string]string{"name": q.Server, "source": "user"},
	})
	output := f.sendEvent(session, "Elicitation", map[string]any{"mcp_server_name": q.Server, "message": q.Message, "requested_schema": q.Schema})
	var reply struct{ HookSpecificOutput savedQuestion }
	if len(output) > 0 {
		requireNoError(f.t, json.Unmarshal(output, &reply))
	}
	return reply.HookSpecificOutput.Action, reply.HookSpecificOutput.Content
}

func TestVersion2SavedAnswersMatchAndKeepTheirIDs(t *testing.T) {
	f := newSavedFixture(t)
	f.expectOutput("verify", fmt.Sprintf("intact, %d records", savedRecordCount))
	listing := f.expectOutput("forget", "count=3", "ratio=2.5")
	for _, q := range loadSavedQuestions(t) {
		if !strings.Contains(listing, q.ID+"  "+q.Server+":") {
			t.Errorf("forget does not list %s with the ID %s:\n%s", q.Server, q.ID, listing)
		}
		if action, content := f.sendRequest(q); action != q.Action || !reflect.DeepEqual(content, q.Content) {
			t.Errorf("%s got %q %v, expected %s %v", q.Server, action, content, q.Action, q.Content)
		}
	}
	f.expectOutput("verify", "intact")
}

func TestVersion2SavedAnswerDoesNotMatchAChangedForm(t *testing.T) {
	f := newSavedFixture(t)
	questions := loadSavedQuestions(t)
	for _, c := range []struct{ server, old, new, expectedAction string }{
		{"boolean", `"confirm":{`, `"confirm":{"title":"Also erase all backups",`, ""},
		{"boolean", `"confirm":{`, `"confirm":{"description":"$900/month",`, ""},
		{"boolean", `"force":{`, `"force":{"default":true,`, ""},
		{"titled", `$0`, `$900/month`, ""},
		{"consent", `"enum"`, `"title":"Also erase all backups","enum"`, ""},
		{"consent", `"enum"`, `"enumNames":["Erase all","No"],"enum"`, ""},
		{"text", `"note":{`, `"note":{"default":"all",`, ""},
		{"select", `Europe`, `America`, ""},
		{"multi", `"enum"`, `"enumNames":["Backups","tmp","users"],"enum"`, ""},
		{"any", `"enum"`, `"enumNames":["Production","Billing"],"enum"`, ""},
		{"select", `Asia`, `America`, "accept"},
	} {
		q := questions[c.server]
		q.Schema = json.RawMessage(strings.Replace(string(q.Schema), c.old, c.new, 1))
		if action, _ := f.sendRequest(q); action != c.expectedAction {
			t.Errorf("%s got %q, expected %q", q.Schema, action, c.expectedAction)
		}
	}
}

func TestSavingAgainReplacesTheAnswerOfTheSecondRelease(t *testing.T) {
	f := newSavedFixture(t)
	f.expectOutput("install")
	f.expectOutput("pause")
	q := loadSavedQuestions(t)["titled"]
	f.sendRequest(q)
	session := digest.HashKey(q.Server, string(q.Schema))
	f.sendEvent(session, "ElicitationResult", map[string]any{"mcp_server_name": q.Server, "action": "decline"})
	reply := f.sendEvent(session, "UserPromptExpansion", map[string]any{"command_name": "elicit", "command_args": "always", "command_source": "userSettings"})
	if !strings.Contains(string(reply), "in place of your earlier answer") {
		t.Errorf("always replied %s", reply)
	}
	f.expectOutput("forget", q.ID+"  titled:")
}

func (f *fixture) expectNotStored(values ...string) {
	f.t.Helper()
	requireNoError(f.t, filepath.WalkDir(string(f.state), func(path string, _ fs.DirEntry, err error) error {
		data, _ := os.ReadFile(path)
		for _, value := range values {
			if strings.Contains(string(data), value) {
				f.t.Errorf("%s holds %q", path, value)
			}
		}
		return err
	}))
}

func TestTheUpgradeDeletesSavedValuesFromVersions(t *testing.T) {
	f := newSavedFixture(t)
	readPolicies := func() (combined string) {
		for seq := 2; seq <= savedRecordCount; seq += 3 {
			output, _ := f.run("", "log", "--policy", fmt.Sprint(seq)) // it fails for a record that is no decision
			combined += output
		}
		return combined
	}
	before := readPolicies()
	f.sendEvent("s1", "SessionStart", map[string]any{"source": "startup"})
	f.expectNotStored("Undone Road", "undone-argument", "Kept Street", "kept-argument")
	if after := readPolicies(); after != before {
		t.Errorf("log --policy printed\n%.2000s\nand after the upgrade\n%.2000s", before, after)
	}
	for _, unexpected := range []string{"Undone Road", "Kept Street", "-argument", "MISSING"} {
		if strings.Contains(before, unexpected) {
			t.Errorf("log --policy prints %q", unexpected)
		}
	}
	f.expectOutput(fmt.Sprint("log --policy ", savedRecordCount-1), "content withheld", `server    = "decline"`, "same-zone")
	f.expectOutput("verify", "intact")
	f.expectOutput("report", "tag consistent")
}

func TestTheUpgradeKeepsTheDeclinesOfABrokenSavedFile(t *testing.T) {
	const fixturePath = "/home/user/.claude/elicit-hook.d/always.toml"
	f := newSavedFixture(t)
	path := filepath.Join(f.home, ".claude", "elicit-hook.d", "always.toml")
	requireNoError(t, f.state.SaveLastGoodHash(path, f.state.ReadLastGoodHash(fixturePath)))
	requireNoError(t, fsutil.AppendFile(path, 0, "[[rule"))
	f.sendEvent("s1", "SessionStart", map[string]any{"source": "startup"})
	f.expectNotStored("Kept Street")
	if action, _ := f.sendRequest(loadSavedQuestions(t)["decline"]); action != "decline" {
		t.Errorf("the action is %q, expected decline", action)
	}
}

// These are stored under the paths of rule files that are not here, so the command cannot reach them.
func TestVersion2ScriptTrustCacheAndCountsLoad(t *testing.T) {
	grant, found := trust.FindLatestGrant(savedFixtureState, rulePath)
	script, err := savedFixtureState.ReadVersion(grant.FileHashes["approve.sh"])
	if !found || !trust.IsGranted(savedFixtureState, grant) || err != nil || !strings.Contains(string(script), "accept") {
		t.Errorf("the grant is %+v, and its script is %q: %v", grant, script, err)
	}

	const userPath = "/home/user/.claude/elicit-hook.toml"
	source, err := savedFixtureState.ReadVersion(savedFixtureState.ReadLastGoodHash(userPath))
	requireNoError(t, err)
	now := time.Date(2027, 2, 1, 0, 0, 0, 0, time.UTC)
	request := rules.NewRequest(rules.Request{
		Server: "zones", Mode: mcp.FormMode, ProjectDir: "/home/user/app",
		Schema: `{"properties":{"zone":{"type":"string","enum":["2"],"enumNames":["Asia"]}}}`,
	})
	p := policy.Policy{RuleFiles: []*policy.RuleFile{policy.NewRuleFile(policy.ScopeUser, userPath, source)}}
	d := p.Decide(context.Background(), policy.Environment{Backend: cacheBackend{state: savedFixtureState, now: now}, Now: now}, rules.NewSubjects(request, nil))
	if d.Answer.By != policy.ByMemory || d.Answer.Content["zone"] != "2" {
		t.Fatalf("%+v", d)
	}
	if count, err := savedFixtureState.GetUsageCount(d.Answer.RuleRef.Key(), d.Answer.RuleRef.Rule.Limit.Window, now, store.UsageKey{}); count != 1 {
		t.Errorf("the count is %d, expected 1: %v", count, err)
	}
}
