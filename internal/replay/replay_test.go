package replay

import (
	"cmp"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"elicit-hook/internal/audit"
	"elicit-hook/internal/audit/redact"
	"elicit-hook/internal/mcp"
	"elicit-hook/internal/secret"
	"elicit-hook/internal/text"
	"elicit-hook/policy"
	"elicit-hook/rules"
)

// Real forms and calls are logged as the hook logs them. A certain result must equal the decision on the original values.
func TestCertainResultsEqualRealDecisions(t *testing.T) {
	conditions := []string{
		`arguments = { db = "prod" }`, `arguments = { query = "drop*" }`, `arguments = { options = { mode = "a" } }`,
		`arguments = { db = "*" }, other_arguments = '{}'`, `arguments = { options = { mode = "a" } }, other_arguments = '{"db":"dev"}'`,
		`arguments = '{"db":"prod","query":"drop"}'`, `arguments = { tags = "x" }`, `message_regex = '(?s).*a.*'`, `tool = false`,
		`sensitive = true`, `message_glob = "**", form.title = ""`, `when = '.tool.input.db == "prod"'`, `when = '.tool.input.tags[0] == "x"'`,
		`when = '[.tool.input[]] | length == 2'`, `when = '.tool.input == {db: "prod", query: "drop"}'`, `when = '.message | test("ghp_a")'`,
		`when = '.tool.input as {query: $q} | $q == "drop"'`, `when = 'any(..; . == "drop")'`, `when = '.fields | length == 1'`,
		`when = '.tool.input.options | has("note")'`, `when = '(.tool.input.query // "") | startswith("d")'`, `when = '.schema.title == null'`,
		`read_only = true`, `read_only = false`, `when = '.tool.read_only'`,
	}
	effects := []string{
		`on = "request", action = "decline"`, `action = "pass"`, `action = "accept"`, `action = "accept", defaults = true`,
		`action = "accept", content = { confirm = true }`, `action = "accept", content = { value = 3 }`,
	}
	inputs := []string{
		"", `{"db":"prod"}`, `{"db":"prod","query":"drop"}`, `{"db":"dev","options":{"mode":"a"}}`, `{"query":null,"tags":["x","y"]}`,
		`{"db":"dev","options":{"mode":"a","note":"n"},"password":"hunter22"}`,
	}
	recordPaths := [][]string{nil, {"tool.input"}, {"tool.input.db", "tool.input.options.mode"}}
	corpus, err := os.ReadFile("../../testdata/payloads/forms.jsonl")
	if err != nil {
		t.Fatal(err)
	}
	payloads := slices.Collect(strings.Lines(string(corpus)))
	random := rand.New(rand.NewPCG(1, 2))
	pick := func(items []string) string { return items[random.IntN(len(items))] }
	countByAction := map[mcp.Action]int{}
	for range 1500 {
		source := fmt.Sprintf("rule = [{ server = 's', %s, %s }, { server = 's', %s, %s }]", pick(conditions), pick(effects), pick(conditions), pick(effects))
		draft := policy.NewRuleFile(policy.ScopeExplicit, "draft.toml", []byte(source))
		if draft.ParseError != nil {
			continue
		}
		payload := gjson.Get(pick(payloads), "payload")
		message := payload.Get("message").Str + pick([]string{"", "", " ghp_" + strings.Repeat("a1B2c3", 6)})
		request := rules.NewRequest(rules.Request{Server: "s", Mode: mcp.FormMode, Message: message, Schema: payload.Get("requested_schema").Raw})
		var calls []*mcp.Call
		if input := pick(inputs); input != "" {
			calls = append(calls, mcp.NewCall("s", "sql", input))
			calls[0].IsReadOnly = []*bool{nil, new(true), new(false)}[random.IntN(3)]
		}
		subjects := rules.NewSubjects(request, calls)
		logged := policy.Decision{Stage: rules.OnRequest, Answer: policy.Answer{Action: mcp.Ask}, RecordPaths: recordPaths[random.IntN(len(recordPaths))]}
		result := replayDecision(t, draft, subjects, logged)
		if result.UnknownReason != "" {
			countByAction["unknown"]++
			continue
		}
		p := policy.Policy{RuleFiles: []*policy.RuleFile{draft}}
		expected := p.Decide(t.Context(), policy.Environment{Backend: policy.NoopBackend{}}, subjects).Answer.Action
		countByAction[expected]++
		if actual := cmp.Or(result.Change.Action, mcp.Ask); actual != expected {
			t.Errorf("expected %s, got %s\n%s\n%v", expected, actual, source, subjects[0].Input())
		}
	}
	for _, action := range []mcp.Action{mcp.Accept, mcp.Decline, mcp.Ask, "unknown"} {
		if countByAction[action] < 10 {
			t.Errorf("expected at least 10 results of each kind, got %v", countByAction)
		}
	}
}

// replayDecision replays the record of d under draft.
func replayDecision(t *testing.T, draft *policy.RuleFile, subjects []*rules.Subject, d policy.Decision) Result {
	t.Helper()
	record, buildErr := redact.BuildRecord(subjects, d, &secret.ValueSet{}, func() ([]byte, error) { return []byte("key"), nil })
	record.Seq = 1
	encoded, encodeErr := text.EncodeJSON(record)
	entry := &audit.Entry{Line: audit.Line{Text: encoded}}
	decoded, decodeErr := entry.Line.Decode()
	p := Replay{
		Drafts: []*policy.RuleFile{draft}, Logs: []audit.Log{{}},
		ListAliases:    func(string) rules.Aliases { return rules.Aliases{} },
		FindRepository: func(audit.Log, string) string { return "" },
	}
	result, err := p.replayRecord(t.Context(), entry, decoded)
	if err := errors.Join(buildErr, encodeErr, decodeErr, err); err != nil {
		t.Fatal(err)
	}
	return result
}
