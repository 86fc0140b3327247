package fuzz

import (
	"context"
	"regexp"
	"slices"
	"strings"
	"testing"

	"elicit-hook/internal/audit"
	"elicit-hook/internal/form"
	"elicit-hook/internal/mcp"
	"elicit-hook/internal/tomlfile"
	"elicit-hook/policy"
	"elicit-hook/rules"
	"elicit-hook/rules/lint"
)

var ruleSeeds = []string{
	"[[rule]]\nname = \"beta\"\nserver = \"desk\"\nmessage = \"Ship it?\"\naction = \"Accept\"\ncontent = { channel = \"beta\", day = 2027-01-02 }\n",
	"[[rule]]\nserver = ['d*']\nmessage_regex = 'Ship (?P<what>\\w+)\\?'\naction = 'accept'\ndefaults = true\nenv = 'V'\n" +
		"limit = { count = 5, per = '1h' }\n[rule.compute]\nnote = '$match.what + $ENV.V'\n",
	"[[rule]]\non = 'result'\nwhen = '.content.channel == \"stable\"'\naction = 'decline'\nuntil = 2027-03-31T18:00:00\n",
	"[[rule]]\non = 'result'\nserver = '*'\naction = 'accept'\ncontent.note = \"\"\"\nx\"\"\" # amend\n",
	"[[rule]]\nmode = 'both'\nhost = '*.example.com'\naction = 'cancel'\n[[rule]]\nsensitive = false\naction = 'pass'\nrecord = ['content.note']\n",
	"[[rule]]\ntool = 'ship'\nfields = ['channel', 'note', 'day']\naction = 'ask'\nremember = '8h'\nremember_by = '.tool.input | {env}'\n",
	"rule = [{ server = 'desk', action = 'delegate', command = ['./ask'], timeout = '5s' }]\n" +
		"[[notify]]\ncommand = 'true'\nwhen = '.action != \"ask\"'\n[settings]\nnotices = 'problems'\n",
}

var sampleRequests = []rules.Request{
	{Server: "desk", Mode: mcp.URLMode, Message: "Ship it?", URL: "https://login.example.com/a"},
	{Server: "desk", Mode: mcp.FormMode, IsUnknown: true},
	{Server: "desk", Mode: mcp.FormMode, Message: "Ship it?", Schema: `{"type":"object","required":["channel"],"properties":{
		"channel":{"type":"string","enum":["beta","stable"],"default":"beta"},"note":{"type":"string"},"day":{"type":"string","format":"date"}}}`},
}

func FuzzRules(f *testing.F) {
	for _, seed := range ruleSeeds {
		f.Add(seed)
	}
	guard, parseErr := rules.Parse("managed.toml", []byte("[[rule]]\nmode = 'both'\naction = 'decline'\n"))
	if parseErr != nil {
		f.Fatal(parseErr)
	}
	managed := &policy.RuleFile{Scope: policy.ScopeManaged, File: guard, Trusted: true}

	f.Fuzz(func(t *testing.T, source string) {
		file, parseErr := rules.Parse("rules.toml", []byte(source))
		if (file == nil) == (parseErr == nil) {
			t.Fatalf("Parse gave the file %v and the error %v", file, parseErr)
		}
		checkBOMAndCRLF(t, source, file)
		if parseErr != nil {
			checkDiagnostics(t, source, []*tomlfile.Error{parseErr})
			return
		}
		checkDiagnostics(t, source, slices.Concat(file.ListCompileErrors(), lint.ListWarnings(file, now, audit.ListRecordKeys())))
		for _, request := range sampleRequests {
			for _, call := range []*mcp.Call{nil, mcp.NewCall("desk", "ship", `{"env":"prod"}`)} {
				subjects := rules.NewSubjects(rules.NewRequest(request), []*mcp.Call{call})
				ruleFile := &policy.RuleFile{Scope: policy.ScopeProject, File: file}
				checkDecisions(t, managed, ruleFile, subjects)
				ruleFile.Trusted = !slices.ContainsFunc(file.Rules(), hasCostlyJQ)
				if ruleFile.Trusted {
					checkDecisions(t, managed, ruleFile, subjects)
				}
			}
		}
	})
}

// costlyJQPattern finds jq that can loop, multiply or assign far past the end of a list. Work that times out
// is left running, which the hook can afford and a fuzzing process cannot. test/stress covers it.
var costlyJQPattern = regexp.MustCompile(`def|range|repeat|recurse|while|until|combinations|setpath|pick|[jy]n|\*|(?:^|[^=!<>])=[^=]|(?s:\|.*){4}`)

func hasCostlyJQ(r *rules.Rule) bool {
	const maxSourceBytes = 100
	expressions := []*rules.JQ{r.When(), r.RememberBy}
	for _, q := range r.Compute {
		expressions = append(expressions, q)
	}
	return slices.ContainsFunc(expressions, func(q *rules.JQ) bool {
		return q != nil && (len(q.Source) > maxSourceBytes || costlyJQPattern.MatchString(q.Source))
	})
}

// checkBOMAndCRLF requires that a byte order mark and CRLF change no rule.
func checkBOMAndCRLF(t *testing.T, source string, file *rules.File) {
	if file == nil || strings.ContainsAny(source, "\r\ufeff\ufffd") {
		return
	}
	other, parseErr := rules.Parse("rules.toml", []byte("\ufeff"+strings.ReplaceAll(source, "\n", "\r\n")))
	if parseErr != nil {
		t.Fatalf("broken only with a BOM and CRLF: %v", parseErr)
	}
	if !slices.EqualFunc(file.Rules(), other.Rules(), func(a, b *rules.Rule) bool { return a.ComputeDigest() == b.ComputeDigest() }) {
		t.Fatal("a BOM and CRLF changed the rules")
	}
}

func checkDiagnostics(t *testing.T, source string, diagnostics []*tomlfile.Error) {
	for _, diagnostic := range diagnostics {
		if diagnostic.Path != "rules.toml" || diagnostic.Message == "" || diagnostic.Line < 0 || diagnostic.Line > strings.Count(source, "\n")+1 {
			t.Fatalf("the finding does not point into the file: %#v", diagnostic)
		}
		expectPrintable(t, "the excerpt", strings.Join(diagnostic.Excerpt, "\n"))
	}
}

func checkDecisions(t *testing.T, managed, ruleFile *policy.RuleFile, subjects []*rules.Subject) {
	env := policy.Environment{Backend: policy.NoopBackend{}, Now: now, LookupEnv: func(string) (string, bool) { return "1", true }}
	singleFilePolicy, s := &policy.Policy{RuleFiles: []*policy.RuleFile{ruleFile}}, subjects[0]
	checkAccept := func(d policy.Decision) {
		r := d.Answer.RuleRef.Rule
		if !ruleFile.Trusted || s.Request.Form() == nil || r == nil || r.Action != mcp.Accept || r.Servers() == nil || !r.MatchesServer(s.Request.Server) || r.IsExpired(now) {
			t.Fatalf("no rule allows %+v", d.Answer)
		}
		_, err := s.Request.Form().Revalidate(d.Answer.Content)
		requireNoError(t, err)
	}
	if d := singleFilePolicy.Decide(context.Background(), env, subjects); d.Answer.Action == mcp.Accept {
		checkAccept(d)
	}
	userAnswer := policy.Answer{Action: mcp.Accept, Content: form.Content{"channel": "stable"}, By: policy.ByPerson}
	if d := singleFilePolicy.DecideResult(context.Background(), env, []policy.Candidate{{Subjects: subjects}}, userAnswer); d.Answer.Action == mcp.Accept && d.Original != nil {
		checkAccept(d)
	}
	if d := singleFilePolicy.DecideResult(context.Background(), env, []policy.Candidate{{Subjects: subjects}}, policy.Answer{Action: mcp.Cancel}); d.Answer.Action != mcp.Cancel {
		t.Fatalf("a person's cancel became %s", d.Answer.Action)
	}
	if d := (&policy.Policy{RuleFiles: []*policy.RuleFile{managed, ruleFile}}).Decide(context.Background(), env, subjects); d.Answer.Action != mcp.Decline {
		t.Fatalf("a managed decline became %s", d.Answer.Action)
	}
}
