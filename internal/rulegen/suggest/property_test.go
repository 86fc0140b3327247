package suggest

import (
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"elicit-hook/internal/audit"
	"elicit-hook/internal/audit/redact"
	"elicit-hook/internal/form"
	"elicit-hook/internal/mcp"
	"elicit-hook/internal/secret"
	"elicit-hook/internal/store"
	"elicit-hook/policy"
	"elicit-hook/rules"
)

// A sample is a question, as one choice from each row of partValues.
type sample [6]string

var partValues = [6][]string{
	{"/src/a", "/src/b", "/src/a/sub"},
	{"db", "DB", "d*"},
	{"Go?", "go?", "Say \"hi\"\n[[rule]]", "See https://example.com/?k=1", "See https://example.com/?k=1; drop table users", strings.Repeat("long ", 500) + "a", strings.Repeat("long ", 500) + "b"},
	{"c", "C", ""}, // the only field, if there is one
	{"drop", "Drop", "wipe", ""},
	{`{}`, `{"force":true}`, `{"force":false}`, `{"q":"drop a"}`, `{"q":"drop b"}`, `{"n":9007199254740992}`, `{"n":9007199254740993}`},
}

func (s sample) withPart(part int, value string) sample {
	s[part] = value
	if s[4] == "" { // without a tool there are no arguments
		s[5] = "{}"
	}
	return s
}

func (s sample) buildRequest() (*rules.Request, []*mcp.Call, form.Content) {
	schema := `{"type":"object","properties":{}}`
	content := form.Content{}
	if s[3] != "" {
		schema = `{"type":"object","properties":{"` + s[3] + `":{"type":"string","enum":["execute","dry_run","edit","cancel"]}}}`
		content[s[3]] = "execute"
	}
	request := rules.NewRequest(rules.Request{ProjectDir: s[0], Repository: s[0], Server: s[1], Message: s[2], Mode: mcp.FormMode, Schema: schema})
	if s[4] == "" {
		return request, nil, content
	}
	return request, []*mcp.Call{mcp.NewCall(s[1], s[4], s[5])}, content
}

// logAccept logs a person's accept, and returns its record and what the session keeps of it.
func (s sample) logAccept(t *testing.T, log audit.Log, plaintextPaths []string) (*audit.Record, *store.LastExchange) {
	t.Helper()
	request, calls, content := s.buildRequest()
	d := policy.Decision{Stage: rules.OnResult, Answer: policy.Answer{Action: mcp.Accept, By: policy.ByPerson, Content: content}, RecordPaths: plaintextPaths}
	r, err := redact.BuildRecord(rules.NewSubjects(request, calls), d, &secret.ValueSet{}, func() ([]byte, error) { return []byte("key"), nil })
	if err != nil {
		t.Fatal(err)
	}
	r.RequestSeq = 1
	w, err := log.OpenWriter(time.Now)
	if err != nil {
		t.Fatal(err)
	}
	defer w.Close()
	if _, err := w.Append(r); err != nil {
		t.Fatal(err)
	}
	return r, &store.LastExchange{Seq: r.Seq, Request: *request, Calls: calls}
}

// listAcceptedVariants returns the samples that source accepts, among s and all that differ from it in one part.
func listAcceptedVariants(t *testing.T, source string, s sample) (accepted []sample) {
	t.Helper()
	file := parseValidRules(source + source)
	if file == nil {
		t.Fatalf("pasted twice, this breaks a file:\n%s", source)
	}
	p := &policy.Policy{RuleFiles: []*policy.RuleFile{{Scope: policy.ScopeExplicit, File: file, Trusted: true}}}
	for part, values := range partValues {
		for _, value := range values {
			other := s.withPart(part, value)
			request, calls, _ := other.buildRequest()
			if (loggedRequest{request: request, calls: calls}).decide(p, time.Now()).Answer.Action == mcp.Accept {
				accepted = append(accepted, other)
			}
		}
	}
	return accepted
}

func TestNoRuleAcceptsMoreThanItsEvidence(t *testing.T) {
	random := rand.New(rand.NewPCG(13, 7))
	chooseRandom := func(values []string) string { return values[random.IntN(len(values))] }
	edit := strings.NewReplacer("\n# content", "\ncontent", "<...>", `"execute"`)
	askPattern := regexp.MustCompile(`(?m)^action += "ask"$`)
	acceptingStarterCount, acceptingProposalCount := 0, 0
	for range 200 {
		var latest sample
		for part, values := range partValues {
			latest[part] = chooseRandom(values)
		}
		latest = latest.withPart(0, latest[0])
		samples := []sample{latest, latest, latest}
		if part := random.IntN(2 * len(partValues)); part < len(partValues) {
			samples[0] = latest.withPart(part, chooseRandom(partValues[part]))
		}
		log := audit.NewLog(t.TempDir())
		plaintextPaths := []string{chooseRandom([]string{"content", "tool.input"})}
		samples[0].logAccept(t, log, plaintextPaths)
		samples[1].logAccept(t, log, plaintextPaths)
		record, last := latest.logAccept(t, log, plaintextPaths)
		options := Options{FindRepository: func(dir string) string { return dir }, Now: time.Now()}
		if random.IntN(2) == 0 {
			options.LastExchanges = []*store.LastExchange{last}
		}
		isOther := func(s sample) bool { return s != latest }

		starter, err := GenerateStarterRule([]*audit.Record{record}, options)
		if err != nil {
			t.Fatal(err)
		}
		starter = askPattern.ReplaceAllString(edit.Replace(starter), `action = "accept"`)
		accepted := listAcceptedVariants(t, starter, latest)
		if slices.ContainsFunc(accepted, isOther) || options.LastExchanges != nil && accepted == nil {
			t.Fatalf("the starter for %q accepts %q:\n%s", latest, accepted, starter)
		}
		acceptingStarterCount += min(len(accepted), 1)

		proposals, _, err := GenerateRules(log, &policy.Policy{}, options, func(audit.Line) {})
		if err != nil {
			t.Fatal(err)
		}
		for _, proposal := range proposals {
			accepted := listAcceptedVariants(t, proposal, latest)
			if accepted != nil && slices.ContainsFunc(slices.Concat(accepted, samples), isOther) {
				t.Fatalf("the proposal for %q accepts %q:\n%s", samples, accepted, proposal)
			}
			acceptingProposalCount += min(len(accepted), 1)
		}
	}
	if acceptingStarterCount < 50 || acceptingProposalCount < 10 {
		t.Errorf("only %d starters and %d proposals accepted anything", acceptingStarterCount, acceptingProposalCount)
	}
}
