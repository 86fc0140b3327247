package property

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"elicit-hook/internal/claudecode"
	"elicit-hook/internal/mcp"
	"elicit-hook/internal/text"
	"elicit-hook/internal/tomlfile"
	"elicit-hook/policy"
	"elicit-hook/rules"
)

// The values come in spellings that some condition takes for equal, and in some that none does.
var (
	indexServers        = []string{"db", "DB", "my-db", "my_db", "d\u200bb", "café", "cafe\u0301", "plugin:tools:db", "claude.ai db", "İ", "i", "other"}
	indexServerPatterns = slices.Concat(indexServers, []string{"*", "d*", "*b", "cafe*", " db ", "mcp__db", "mcp__db__*", "tools:db"})
	indexTools          = []string{"drop", "Drop", "drop-table", "drop_table", "drop.table", "dröp", "read"}
	indexToolPatterns   = slices.Concat(indexTools, []string{"*", "drop*", "*table", "dro\u0308p", "mcp__db__drop", "mcp__db__*", "mcp__db", "mcp__*__read"})
	indexMessages       = []string{"Drop it?", "DROP IT?", "Drop\u00a0it?", "Café?", "Cafe\u0301?", "x/../Drop it?", "Drop *", "削除しますか", "?", strings.Repeat("Long ", 60) + "1"}
	indexMessageGlobs   = slices.Concat(indexMessages, []string{"Drop **", "**it?", "Cafe**", `Drop \*`, "削除**", strings.Repeat("Long ", 50) + "**"})
	indexRegexes        = []string{`(?i)drop (it|them)\?`, `Drop it.`, `(Caf)+é.`, `Cafe`, `(nothing)?.*`, `nothing|Drop.*`, `削除.*`, `broken(`, `(Long )+1`}
	indexFields         = [][]string{{"ok"}, {"o\u200bk"}, {"ok", "note"}, {"note", "ok"}, {"OK"}, {}}
	indexArguments      = []string{`{}`, `{"a":1,"b":"x"}`, `{ "b":"x", "a":1 }`, `{"a":2}`}
)

func drawIndexedRule(t *rapid.T) string {
	lines := []string{drawOneOf(t, "header", "[[rule]]", "[[ rule ]] # note", "\n# [[rule]]\n[[\"rule\"]]")}
	addKey := func(key string, values ...string) {
		if rapid.IntRange(0, 2).Draw(t, "has "+key) == 0 {
			lines = append(lines, key+" = "+tomlfile.FormatValue(rapid.SliceOfN(rapid.SampledFrom(values), 1, 2).Draw(t, key)))
		}
	}
	addKey("server", indexServerPatterns...)
	addKey("tool", indexToolPatterns...)
	addKey("on", "call", "request", "result")
	addKey("message", indexMessages...)
	addKey("message_glob", indexMessageGlobs...)
	if rapid.IntRange(0, 3).Draw(t, "has message_regex") == 0 {
		lines = append(lines, "message_regex = "+tomlfile.FormatValue(drawOneOf(t, "message_regex", indexRegexes...)))
	}
	lines = append(lines,
		drawOneOf(t, "condition", "", "", "", `mode = "url"`, `mode = "both"`, `when = '.tool.input.a == 1'`, "reason = \"\"\"\n[[rule]]\n\"\"\"",
			"fields = "+tomlfile.FormatValue(drawOneOf(t, "fields", indexFields...)), "arguments = '"+drawOneOf(t, "arguments", indexArguments...)+"'"),
		drawOneOf(t, "action", `action = "decline"`, `action = "ask"`, `action = "pass"`, `action = "accept"`,
			"action = \"accept\"\n[rule.content]\nok = true", "action = \"delegate\"\ncommand = [\"approve\"]"))
	source := strings.Join(lines, "\n") + "\n"
	if _, parseErr := rules.Parse("", []byte(source)); parseErr != nil {
		return ""
	}
	return source
}

func drawIndexedSubject(t *rapid.T) *rules.Subject {
	properties := map[string]map[string]string{}
	for _, name := range drawOneOf(t, "form", indexFields...) {
		properties[name] = map[string]string{"type": "boolean"}
	}
	schema, _ := text.EncodeJSON(properties)
	request := rules.NewRequest(rules.Request{
		Server: drawOneOf(t, "server", indexServers...), Mode: drawOneOf(t, "mode", mcp.FormMode, mcp.FormMode, mcp.URLMode),
		Message: drawOneOf(t, "message", indexMessages...), Schema: `{"properties":` + schema + "}", IsUnknown: rapid.IntRange(0, 9).Draw(t, "unknown") == 9,
	})
	call := claudecode.NewCall(request.Server, drawOneOf(t, "tool", indexTools...), drawOneOf(t, "input", indexArguments...))
	return drawOneOf(t, "subject", rules.NewCallSubject(request, call), rules.NewSubjects(request, []*mcp.Call{call})[0], rules.NewSubjects(request, nil)[0])
}

// describeDecision has all of a decision that reaches the server, the person or the log.
func describeDecision(d policy.Decision) string {
	description := fmt.Sprintln(d.Answer.Action, d.Answer.Content, d.Answer.By, d.Explanation, d.NoRuleMatched, d.HasAbsentRead)
	for _, trace := range d.Trace {
		for _, step := range trace.Steps {
			description += fmt.Sprintln(step.Rule.Position, step.Rule.ComputeDigest(), step.Matched, step.Reason())
		}
	}
	return description
}

func TestAnIndexChangesNoDecision(t *testing.T) {
	setCheckCount(t, 1500)
	var skippedCount, matchedCount int
	rapid.Check(t, func(t *rapid.T) {
		sections := rapid.SliceOfN(rapid.Custom(drawIndexedRule), 30, 40).Draw(t, "rules")
		sections = slices.Insert(sections, rapid.IntRange(0, 30).Draw(t, "index"), "[settings]\nlog_calls = false\n")
		source := drawOneOf(t, "start", "", "\ufeff") + strings.ReplaceAll(strings.Join(sections, ""), "\n", drawOneOf(t, "line end", "\n", "\r\n"))
		full := parseRuleFile(policy.ScopeUser, source)
		index := parseRuleFile(policy.ScopeUser, source).File.BuildIndex([]byte(source))
		indexed := *full
		if indexed.File = rules.ParseIndexed(full.Path, []byte(source), index); indexed.File == nil {
			t.Fatal("the file has no index")
		}
		for range 10 {
			subject := drawIndexedSubject(t)
			aliases := claudecode.ListAliases(subject.Request.Server)
			selected := slices.Collect(indexed.File.SelectRules(rules.Query{Kinds: ^rules.Kinds(0), Server: subject.Request.Server, Aliases: aliases, Subject: subject}))
			for i, rule := range full.File.Rules() {
				isSelected := slices.ContainsFunc(selected, func(other *rules.Rule) bool { return other.Position == i+1 })
				mayMatch := rule.Match(subject, &rules.EvalContext{Aliases: aliases}).Outcome != rules.NotMatched
				switch {
				case mayMatch && !isSelected:
					t.Fatalf("the index hides %v from %+v and %+v", rule.Table(), subject.Request, subject.Call)
				case mayMatch:
					matchedCount++
				case !isSelected:
					skippedCount++
				}
			}
			decide := func(file *policy.RuleFile) string {
				p := &policy.Policy{RuleFiles: []*policy.RuleFile{file}, ListAliases: claudecode.ListAliases}
				server, env := subject.Request.Server, newEnvironment()
				result := p.DecideResult(t.Context(), env, []policy.Candidate{{Subjects: []*rules.Subject{subject}}}, policy.Answer{Action: mcp.Accept})
				return fmt.Sprintln(describeDecision(p.Decide(t.Context(), env, []*rules.Subject{subject})), describeDecision(result),
					p.HasResultGuard(server), p.CanAnswerForms(server, env.Now), p.IgnoresCall(rules.NewCallSubject(subject.Request, subject.Call), env.Now), file.File.ListCommands())
			}
			if expected, actual := decide(full), decide(&indexed); actual != expected {
				t.Fatalf("expected %s\ngot %s", expected, actual)
			}
		}
	})
	requireCoverage(t, "a rule that the index skips", skippedCount)
	requireCoverage(t, "a rule that may match", matchedCount)
}
