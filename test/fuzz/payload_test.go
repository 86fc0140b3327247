package fuzz

import (
	"context"
	"encoding/json"
	"net/url"
	"slices"
	"strings"
	"testing"

	"elicit-hook/internal/audit"
	"elicit-hook/internal/audit/redact"
	"elicit-hook/internal/claudecode"
	"elicit-hook/internal/digest"
	"elicit-hook/internal/form"
	"elicit-hook/internal/mcp"
	"elicit-hook/internal/secret"
	"elicit-hook/internal/text"
	"elicit-hook/policy"
	"elicit-hook/rules"
)

// The rules that fail do so on purpose: jq's errors quote the values that it was given.
const payloadRules = `
[[rule]]
server = "vault"
mode = "both"
action = "decline"

[[rule]]
server = "desk"
message = "Go?"
action = "accept"
content = {}
defaults = true

[[rule]]
server = "desk"
message_regex = 'Ship \w+\?'
action = "accept"
compute = { note = "$ENV.NOTE" }
env = ["NOTE"]

[[rule]]
server = "faulty"
when = '.tool.input.query | tonumber > 0'
action = "cancel"

[[rule]]
on = "result"
server = "faulty"
when = '.content[] | error'
action = "cancel"
`

func FuzzPayload(f *testing.F) {
	const (
		request = `{"hook_event_name":"Elicitation","session_id":"s","mcp_server_name":`
		result  = `{"hook_event_name":"ElicitationResult","action":"accept","content":{"note":"x","ok":true},"mcp_server_name":`
		schema  = `,"requested_schema":{"type":"object","properties":{"note":{"type":"string","title":"Note"},` +
			`"ok":{"type":"boolean","default":true},"pick":{"type":"array","items":{"enum":["a"]},"default":["a"]}}}}`
	)
	for _, seed := range []string{
		request + `"desk","message":"Go?"` + schema,
		request + `"Desk","message":"Ship it?"` + schema,
		request + `"faulty","message":"password: \"hunter2\" \u001b[2J\u202e -----BEGIN PRIVATE KEY-----"` + schema,
		request + `"vault","mode":"url","message":"See https://u:p@example.com/?q#f","url":"https://u:p@example.com/a?q=1#f"}`,
		result + `"desk"}`,
		result + `"faulty"` + schema,
		`{"hook_event_name":"PostToolUse","tool_name":"mcp__a__b","tool_response":"MCP tool \"b\" is in the background as task t1."}`,
		`{"hook_event_name":"PostToolBatch","tool_calls":[{"tool_name":"mcp__a__b","tool_use_id":"1"}]}`,
	} {
		f.Add(seed)
	}
	file, parseErr := rules.Parse("rules.toml", []byte(payloadRules))
	if parseErr != nil {
		f.Fatal(parseErr)
	}
	activePolicy := &policy.Policy{RuleFiles: []*policy.RuleFile{{Scope: policy.ScopeUser, File: file, Trusted: true}}}

	f.Fuzz(func(t *testing.T, source string) {
		p, err := claudecode.ReadPayload(strings.NewReader(source))
		if p == nil {
			t.Fatal("Read gave no payload to log the error with")
		}
		if err == nil && !json.Valid([]byte(strings.TrimPrefix(source, "\ufeff"))) {
			t.Fatal("Read took what is not JSON")
		}
		if err != nil || p.Event != claudecode.Elicitation && p.Event != claudecode.ElicitationResult {
			return
		}
		// No input can hold its own hash, so this shows up in a record only by a leak.
		sensitiveValue := "typed" + strings.Map(func(r rune) rune { return 'a' + r%26 }, digest.SHA256(source)[:16])
		subjects, d := decidePayload(activePolicy, p, sensitiveValue)
		checkAnswer(t, p, subjects[0], d)
		checkRecord(t, subjects, d, sensitiveValue)
	})
}

// decidePayload puts sensitiveValue wherever a value must be redacted: in a variable, a tool's input and typed text.
func decidePayload(activePolicy *policy.Policy, p *claudecode.Payload, sensitiveValue string) ([]*rules.Subject, policy.Decision) {
	isResult := p.Event == claudecode.ElicitationResult
	request := rules.NewRequest(rules.Request{
		Server: p.Server, Mode: p.Mode, Message: p.Message, Schema: p.Schema, URL: p.URL,
		Session: p.SessionID, Cwd: p.Dirs.Cwd, IsUnknown: isResult && p.Schema == "",
	})
	subjects := rules.NewSubjects(request, []*mcp.Call{mcp.NewCall(p.Server, "run", `{"query":"`+sensitiveValue+`"}`)})
	env := policy.Environment{Backend: policy.NoopBackend{}, Now: now, LookupEnv: func(string) (string, bool) { return sensitiveValue, true }}
	if !isResult {
		return subjects, activePolicy.Decide(context.Background(), env, subjects)
	}
	for name, value := range p.Content {
		switch v := value.(type) {
		case string:
			p.Content[name] = sensitiveValue + v
		case []any:
			p.Content[name] = append(v, sensitiveValue)
		}
	}
	return subjects, activePolicy.DecideResult(context.Background(), env, []policy.Candidate{{Subjects: subjects}}, policy.Answer{Action: p.Action, Content: p.Content, By: policy.ByPerson})
}

func checkAnswer(t *testing.T, p *claudecode.Payload, s *rules.Subject, d policy.Decision) {
	output, err := claudecode.FormatDecision(p.Event, d)
	requireNoError(t, err)
	expectPrintable(t, "the answer", output)
	var printed struct {
		HookSpecificOutput struct {
			Action  mcp.Action
			Content form.Content
		}
	}
	if output != "" {
		requireNoError(t, json.Unmarshal([]byte(output), &printed))
	}
	answer, isRequest := printed.HookSpecificOutput, p.Event == claudecode.Elicitation
	if isRequest && p.Server == "vault" && slices.Contains([]mcp.Mode{mcp.FormMode, mcp.URLMode}, p.Mode) && answer.Action != mcp.Decline {
		t.Fatalf("a refusal did not apply: %q", output)
	}
	refusesResult := p.Event == claudecode.ElicitationResult && answer.Action.IsRefusal()
	if (answer.Content != nil) != (answer.Action == mcp.Accept || refusesResult) {
		t.Fatalf("content must come with an accept or the refusal of a result, and only with those: %s", output)
	}
	if refusesResult && len(answer.Content) > 0 {
		t.Fatalf("the refusal of a result must have empty content: %s", output)
	}
	if answer.Action != mcp.Accept {
		return
	}
	message := strings.TrimSpace(p.Message)
	matchesMessage := message == "Go?" || strings.HasPrefix(message, "Ship ") && strings.HasSuffix(message, "?")
	if !isRequest || p.Mode != mcp.FormMode || !strings.EqualFold(p.Server, "desk") || !matchesMessage {
		t.Fatalf("no rule asks for %s", output)
	}
	_, err = s.Request.Form().Revalidate(answer.Content)
	requireNoError(t, err)
}

func checkRecord(t *testing.T, subjects []*rules.Subject, d policy.Decision, sensitiveValue string) {
	r, err := redact.BuildRecord(subjects, d, &secret.ValueSet{}, func() ([]byte, error) { return []byte("key"), nil })
	requireNoError(t, err)
	line, err := text.EncodeJSON(r)
	requireNoError(t, err)
	expectPrintable(t, "the record", line)
	requireNoError(t, json.Unmarshal([]byte(line), &audit.Record{}))
	if len(line) > audit.MaxLineBytes {
		t.Fatalf("the record has %d bytes, too many to be written", len(line))
	}
	if strings.Contains(line+strings.Join(d.Problems, ""), sensitiveValue) {
		t.Fatalf("%q leaked: %s %q", sensitiveValue, line, d.Problems)
	}
	if u, err := url.Parse(r.URL); err == nil && (u.User != nil || u.RawQuery != "" || u.Fragment != "") {
		t.Fatalf("the logged URL has user info, a query or a fragment: %s", r.URL)
	}
}
