package rules

import (
	"flag"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"elicit-hook/internal/mcp"
)

// matchAsBoth returns whether conditions match a subject in an approval, and whether they do in a guard.
func matchAsBoth(t *testing.T, conditions string, subject *Subject) (approves, guards bool) {
	t.Helper()
	matches := func(action string) bool {
		file, err := Parse("rules.toml", []byte("[[rule]]\nserver = 's'\ntool = '*'\naction = '"+action+"'\n"+conditions))
		if err != nil {
			t.Fatal(err)
		}
		return file.Rules()[0].Match(subject, &EvalContext{}).Outcome == Matched
	}
	return matches("accept"), matches("decline")
}

const (
	matchesNeither = "neither"
	matchesGuard   = "guard"
	matchesBoth    = "both"
)

func expectMatch(t *testing.T, conditions string, request Request, input, expected string) {
	t.Helper()
	request.Server, request.Mode = "s", mcp.FormMode
	approves, guards := matchAsBoth(t, conditions, NewSubjects(NewRequest(request), []*mcp.Call{mcp.NewCall("s", "run", input)})[0])
	if approves != (expected == matchesBoth) || guards != (expected != matchesNeither) {
		t.Errorf("%s on %s %q %q: expected %s, got approval %t and guard %t", conditions, input, request.Message, request.Repository, expected, approves, guards)
	}
}

func TestArgumentTables(t *testing.T) {
	for _, row := range [][3]string{
		{`{ q = "drop table tmp_*" }`, `{"q":"drop table tmp_a","more":1}`, matchesBoth},
		{`{ q = "drop table tmp_*" }`, `{"q":"drop table tmp_a; drop table users"}`, matchesGuard},
		{`{ q = "drop table tmp_*" }`, `{"q":"drop table tmp_a,users"}`, matchesGuard},
		{`{ q = "drop table tmp_*" }`, `{"q":" DROP TABLE tmp_a\n"}`, matchesGuard},
		{`{ q = "drop table tmp_*" }`, `{"Q":"drop table tmp_a"}`, matchesGuard},
		{`{ q = "drop table tmp_*" }`, `{}`, matchesNeither},
		{`{ q = "**" }`, `{"q":null}`, matchesNeither},
		{`{ q = "a**z" }`, `{"q":"a b\n/z"}`, matchesBoth},
		{`{ q = "*-*" }`, `{"q":"é-b-c"}`, matchesBoth},
		{`{ q = 'select \* from t' }`, `{"q":"select * from t"}`, matchesBoth},
		{`{ q = 'select \* from t' }`, `{"q":"select a from t"}`, matchesNeither},
		{`{ p = "/srv/*" }`, `{"p":"/srv/a.txt"}`, matchesBoth},
		{`{ p = "/srv/*" }`, `{"p":"/srv/"}`, matchesGuard},
		{`{ p = "/srv/*" }`, `{"p":"/srv/a/b"}`, matchesGuard},
		{`{ p = "/srv/*" }`, `{"p":"/srv/.."}`, matchesGuard},
		{`{ p = "/srv/.*" }`, `{"p":"/srv/.."}`, matchesGuard},
		{`{ p = "/srv/**" }`, `{"p":"/srv/a/b..c/..."}`, matchesBoth},
		{`{ p = "/srv/**" }`, `{"p":"/srv/a/../../etc"}`, matchesGuard},
		{`{ p = "/srv/**" }`, `{"p":"/srv/a\\..\\x"}`, matchesGuard},
		{`{ p = "/srv/**../x" }`, `{"p":"/srv/../x"}`, matchesGuard},
		{`{ p = "../out/*" }`, `{"p":"../out/a"}`, matchesBoth},
		{`{ p = "/etc/*" }`, `{"p":"/tmp/../etc/passwd"}`, matchesGuard},
		{`{ p = 'C:\data\*' }`, `{"p":"C:\\data\\a"}`, matchesGuard},
		{`{ d = ["prod", "prod-*"] }`, `{"d":"prod-eu"}`, matchesBoth},
		{`{ d = ["prod", "prod-*"] }`, `{"d":["prod","prod-eu"]}`, matchesBoth},
		{`{ d = ["prod", "prod-*"] }`, `{"d":["prod",["dev"]]}`, matchesGuard},
		{`{ d = ["prod", "prod-*"] }`, `{"d":[]}`, matchesNeither},
		{`{ f = true }`, `{"f":true}`, matchesBoth},
		{`{ f = true }`, `{"f":"True"}`, matchesGuard},
		{`{ f = true }`, `{"f":1}`, matchesNeither},
		{`{ n = 5 }`, `{"n":5.0}`, matchesBoth},
		{`{ n = 5 }`, `{"n":"5"}`, matchesGuard},
		{`{ n = "5" }`, `{"n":5}`, matchesGuard},
		{`{ n = 9007199254740992 }`, `{"n":9007199254740993}`, matchesGuard},
		{`{ o = { force = false } }`, `{"o":{"force":false,"x":1}}`, matchesBoth},
		{`{ o = { force = false } }`, `{"o":{}}`, matchesNeither},
		{`{ o = { force = false } }`, `{"o":[{"force":false},{"force":true}]}`, matchesGuard},
		{"{ id = 'T-*' }\nother_arguments = '{}'", `{"id":"T-1"}`, matchesBoth},
		{"{ id = 'T-*' }\nother_arguments = '{}'", `{"id":"T-1","force":true}`, matchesNeither},
		{"{ o.id = 'T-*' }\nother_arguments = '{}'", `{"o":{"id":"T-1","force":true}}`, matchesNeither},
		{"{ o.id = 'T-*' }\nother_arguments = '{}'", `{"o":[{"id":"T-1"},{"id":"T-2","force":true}]}`, matchesNeither},
		{"{ o.id = 'T-*' }\nother_arguments = '{\"o\":{\"n\":1},\"x\":null}'", `{"x":null,"o":{"n":1,"id":"T-1"}}`, matchesBoth},
	} {
		expectMatch(t, "arguments = "+row[0], Request{}, row[1], row[2])
	}
}

func TestMessageAndRepositoryGlobs(t *testing.T) {
	for _, row := range [][3]string{
		{`message_glob = "Close TMP-*?"`, "Close TMP-12?\n", matchesBoth},
		{`message_glob = "Close TMP-*?"`, "Close TMP-1 and PROD-1?", matchesGuard},
		{`message_glob = "Close TMP-*?"`, "Close TMP-1!", matchesNeither},
		{`message_glob = "Delete **?"`, "Delete ../x?", matchesGuard},
		{`repository = "~/work/*"`, "/home/user/work/my app", matchesBoth},
		{`repository = "~/work/*"`, "/home/user/work/a/b", matchesGuard},
		{`repository = "~/work/*"`, "/home/other/work/a", matchesNeither},
		{`repository = ["/srv/a", "~/app/"]`, "/home/user/app", matchesBoth},
		{`repository = "~/app"`, "/home/user/App", matchesGuard},
		{`repository = "**/app"`, "/srv/x/app", matchesBoth},
	} {
		expectMatch(t, row[0], Request{Message: row[1], Repository: row[1], HomeDir: "/home/user"}, "{}", row[2])
	}
}

const separators = " \t\n\u00a0/\\;|&,<>()'\"`$=#"

func drawText(t *rapid.T, label string, pieces ...string) string {
	return strings.Join(rapid.SliceOfN(rapid.SampledFrom(pieces), 0, 4).Draw(t, label), "")
}

func TestAGuardMatchesWhatAGlobApprovesAndAStarTakesNoSeparator(t *testing.T) {
	if err := flag.Set("rapid.seed", "1"); err != nil {
		t.Fatal(err)
	}
	approvedCount := 0
	rapid.Check(t, func(t *rapid.T) {
		for range 50 {
			source, value := "", ""
			for range rapid.IntRange(1, 3).Draw(t, "wildcardCount") {
				literal := drawText(t, "literal", "a", "B", "ß", ".", "/", " ", ";", "*")
				source += EscapeGlob(literal) + "x" + rapid.SampledFrom([]string{"*", "*", "**"}).Draw(t, "wildcard")
				value += literal + "x" + drawText(t, "fill", append(strings.Split(separators, ""), strings.Fields(strings.Repeat("a 1 _ É . .. - @ ", 8))...)...)
			}
			g, err := parseGlob(source)
			if err != nil {
				t.Fatal(err)
			}
			if !g.matchesStrictly(value, isWordRune) {
				continue
			}
			approvedCount++
			if !g.matchesLoosely(value) {
				t.Fatalf("%q approves %q, and does not guard it", source, value)
			}
			for _, separator := range separators {
				isAdded := strings.Count(value, string(separator)) != strings.Count(strings.Join(g.literals, ""), string(separator))
				if isAdded && !strings.Contains(strings.ReplaceAll(source, `\*`, ""), "**") {
					t.Fatalf("a star in %q took %q of %q", source, separator, value)
				}
			}
		}
	})
	if approvedCount < 500 {
		t.Errorf("only %d values were approved", approvedCount)
	}
}

// A matcher that backtracks would not finish this.
func TestAGlobMatchesALongTextWithoutBacktracking(t *testing.T) {
	g, err := parseGlob(strings.Repeat("*a", maxWildcardCount))
	value := strings.Repeat("a", 1<<17) + " a"
	if err != nil || g.matchesStrictly(value, isWordRune) || !g.matchesLoosely(value) {
		t.Errorf("expected a match only as a guard: %v", err)
	}
}
