package rules

import (
	"fmt"
	"math/rand/v2"
	"os"
	"strings"
	"testing"

	"elicit-hook/internal/mcp"
)

const sampleArgumentsJSON = `{"db": "app", "count": 3, "confirm": true, "nothing": null, "tags": ["a", "b"], "empty": [],
	"tables": {"a": "users"}, "which": "a", "items": [{"env": "dev"}, {}]}`

func newSampleSubject(calls ...*mcp.Call) *Subject {
	return NewSubjects(NewRequest(Request{Server: "s", Mode: mcp.FormMode, Message: "Go?", Schema: "{}"}), calls)[0]
}

// matchWhen tests a rule that lists STAGE and REGION, of which only REGION is set.
func matchWhen(t *testing.T, action, when string, s *Subject) Match {
	t.Helper()
	source := fmt.Sprintf("[[rule]]\nserver = 's'\nenv = ['STAGE', 'REGION']\naction = %q\nwhen = %q", action, when)
	file, fileErr := Parse("rules.toml", []byte(source))
	if fileErr != nil {
		t.Fatal(fileErr)
	}
	return file.Rules()[0].Match(s, &EvalContext{LookupEnv: func(name string) (string, bool) { return "eu", name == "REGION" }})
}

func TestApprovalsDependOnlyOnPresentValues(t *testing.T) {
	table, err := os.ReadFile("testdata/reads.txt")
	if err != nil {
		t.Fatal(err)
	}
	for line := range strings.Lines(string(table)) {
		when, expected, isCase := strings.Cut(strings.TrimSpace(line), " => ")
		if !isCase {
			continue
		}
		s := newSampleSubject(mcp.NewCall("s", "run", sampleArgumentsJSON))
		when, hasNoCall := strings.CutPrefix(when, "no call: ")
		if hasNoCall {
			s = newSampleSubject()
		}
		for _, action := range []string{"accept", "pass"} {
			m := matchWhen(t, action, when, s)
			actual := map[Outcome]string{Matched: "hit", NotMatched: "miss"}[m.Outcome]
			if m.Err != nil {
				actual = m.Err.Error()
			}
			if !strings.Contains(actual, expected) {
				t.Errorf("%s when %s: expected %q, got %q", action, when, expected, actual)
			}
		}
	}
}

func TestGuardsReadAnAbsentValueAsNull(t *testing.T) {
	for _, when := range []string{
		`.tool.input.rows < 10`, `.tool.input.env != "dev"`, `$ENV.STAGE != "dev"`, `.tool.input.db > 10`,
		`.tool.input | (.tables[.which]? // "") == "users"`,
	} {
		if m := matchWhen(t, "decline", when, newSampleSubject(mcp.NewCall("s", "run", sampleArgumentsJSON))); m.Outcome != Matched {
			t.Errorf("%s: expected Matched, got %+v", when, m)
		}
	}
}

func TestNoDefaultReplacesAnUnknownCall(t *testing.T) {
	for _, when := range []string{`.tool == null`, `(.tool // {}) == {}`} {
		if m := matchWhen(t, "accept", when, newSampleSubject(nil)); m.Outcome != Unknown || !m.NeedsCall {
			t.Errorf("%s: expected to need a call, got %+v", when, m)
		}
	}
}

// generateJQ fills each E of a random template with a smaller expression.
// Loops are limited, since one that encodes its accumulator grows exponentially.
func generateJQ(random *rand.Rand, depth int) string {
	templates := []string{".", ".", ".tool", ".tool.input", ".tool.input.tags", ".fields", ".a", "$v", "$v", "f", "0", "null", `"tool"`,
		`.["tool"]`, "{tool}", `{"too\("l")"}`, "{$v}", `has("tool")`, `getpath(["tool"])`, ".[]", ".[]?", "..", "length", "error", "first",
		"last", "@json", "-1", "env", "sort", ".message"}
	if depth > 0 && random.IntN(5) > 0 {
		templates = []string{"E | E", "E | E", "E | E", "E, E", "E // E", "E == E", "E == null", "E < E", "E >= E", "E + E", "E and E", "-E",
			"E.tool", "E.a?", "E[0]", "E[E]", "E[E]?", ".[E]?", "E[E:E]", "E[1:]?", "E?", "E[]?.a", "[E]", "{a: E}", "{E: E}", "select(E)", "map(E)",
			"any(E; E)", "first(E)", "nth(E)", "getpath([E])", "limit(1; E)", "IN(E)", "has(E)", "contains(E)", `"\(E)"`, `@json "a\(E)"`, "path(E)", "del(E)",
			"E as $v | E", "E as {a: $v} | E", "E as {$tool: {$v}} | E", "E as {E: $v} | E", "E as [$v] | E", "E as [$v] ?// {$v} ?// $v | E",
			"if E then E elif E then E else E end", "if E then E end", "try E catch E", "reduce limit(3; E) as $v (E; E)", "reduce limit(3; E) as [$v] (E; E)",
			"foreach limit(3; E) as {$v} (E; E; E)", "label $out | E, break $out", "def g: E; def f: g; E", "def g(f): E; g(E)", "def g($v): E; g(E)",
			"def first: 1; E", ".a = E", ".a |= E", ".a //= E", "E += 1"}
	}
	pieces := strings.Split(templates[random.IntN(len(templates))], "E")
	for i := range len(pieces) - 1 {
		pieces[i] += "(" + generateJQ(random, depth-1) + ")"
	}
	return strings.Join(pieces, "")
}

// TestTrackingIsTransparentAndComplete checks two properties: tracking changes no output, and an
// output that is said not to need the call is the same with one.
func TestTrackingIsTransparentAndComplete(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	withCall, withUnknownCall := newSampleSubject(mcp.NewCall("s", "run", sampleArgumentsJSON)), newSampleSubject(nil)
	independentCount := 0
	for range 4000 {
		q := &JQ{Source: ". as $v | def f: .tool; [" + generateJQ(random, 3) + "]"}
		if err := q.Compile(); err != nil {
			t.Fatalf("%s: %s", q.Source, FormatErrorDetail(err))
		}
		runUntracked := func(s *Subject) string {
			value, _, err := q.EvaluateFirst(t.Context(), Scope{}, s.Input())
			return fmt.Sprint(value, err != nil)
		}
		for _, s := range []*Subject{withCall, withUnknownCall} {
			e := q.evaluate(Scope{Limits: &ResourceLimits{}}, s)
			tracked := fmt.Sprint(e.value, e.err != nil)
			if untracked := runUntracked(s); tracked != untracked {
				t.Fatalf("%s gives %s, but %s when it is tracked (%v)", q.Source, untracked, tracked, e.err)
			}
			if s == withCall || e.err != nil || e.needsCall(s) {
				continue
			}
			independentCount++
			if other := runUntracked(withCall); other != tracked {
				t.Fatalf("%s gives %s without a call, and %s with one", q.Source, tracked, other)
			}
		}
	}
	if independentCount < 300 {
		t.Errorf("only %d expressions were independent of the call", independentCount)
	}
}
