package lint

import (
	"strings"
	"testing"
	"time"

	"elicit-hook/rules"
)

const (
	guard    = "on = 'request'\naction = 'decline'\n"
	approval = "action = 'accept'\nserver = 'db'\ncontent = { region = 'eu' }\n"
)

// lintRule returns the rule with these keys, and the messages of its warnings.
func lintRule(t *testing.T, keys string) (*rules.Rule, []string) {
	t.Helper()
	file, parseErr := rules.Parse("rules.toml", []byte("[[rule]]\n"+keys))
	if parseErr != nil {
		t.Fatalf("%v in\n%s", parseErr, keys)
	}
	var messages []string
	for _, warning := range ListWarnings(file, time.Now(), nil) {
		messages = append(messages, warning.Message)
	}
	return file.Rules()[0], messages
}

func TestWarningsGiveTheIntendedSpelling(t *testing.T) {
	for _, c := range []struct{ role, written, expected string }{
		{guard, `tool = "drop_.*"`, `tool = "drop_*"`},
		{guard, `tool = ".*drop.*"`, `tool = "*drop*"`},
		{guard, `tool = "^drop"`, `tool = "drop*"`},
		{guard, `tool = "^drop.*"`, `tool = "drop*"`},
		{guard, `tool = "_table$"`, `tool = "*_table"`},
		{guard, `tool = "^(drop|delete)_.+$"`, `tool = ["drop_*", "delete_*"]`},
		{guard, `tool = 'drop_\w+'`, `tool = "drop_*"`},
		{guard, `tool = 'v[0-9]{1,3}'`, `tool = "v*"`},
		{guard, `tool = "a|b"`, `tool = ["a", "b"]`},
		{guard, `tool = ["a, b", "c"]`, `tool = ["a", "b", "c"]`},
		{guard, `tool = "{a,b}"`, `tool = ["a", "b"]`},
		{guard, `tool = "drop_?"`, `tool = "drop_*"`},
		{guard, `tool = "drop(_table)?"`, `tool = "drop*"`},
		{guard, `message = "Drop * from prod?"`, `message_glob = "Drop * from prod?"`},
		{guard, `arguments = { db = "prod_[0-9]" }`, `arguments = { db = "prod_*" }`},
		{approval, `arguments = { path = "/srv/.*" }`, `arguments = { path = "/srv/**" }`},
		{guard, `server = "mongo.*"`, `server = "mongo*"`},
		{guard, `server = "db-{prod,live}"`, `server = ["db-prod", "db-live"]`},
		{guard + "mode = 'url'\n", `host = "a.example|b.example"`, `host = ["a.example", "b.example"]`},
		{guard + "mode = 'url'\n", `host = '^a\.example$'`, `host = "a.example"`},
		{approval, `tool = "mcp__db__find"`, `tool = "find"`},
		{approval, `message = "Close TMP-*?"`, `message_glob = "Close TMP-*?"`},
		{guard, `message = "*prod*"`, `message_glob = "*prod*"`},
		{guard, `message = "Run SELECT * FROM tmp_*?"`, `message_glob = 'Run SELECT \* FROM tmp_*?'`},
		{guard, `message = 'Close TMP-\d+\?'`, `message_regex = 'Close TMP-\d+\?'`},
		{guard, `message = "Drop .*"`, `message_regex = "Drop .*"`},
		{approval, `message_glob = '^Close TMP-\d+\?$'`, `message_glob = "Close TMP-*?"`},
		{approval, `message_glob = "Drop .*"`, `message_glob = "Drop **"`},
		{approval, `message_glob = "*tmp*"`, `message_glob = "**tmp**"`},
		{guard, `repository = "~/work/{a,b}"`, `repository = ["~/work/a", "~/work/b"]`},
		{guard, `arguments = { db = "prod|live", n = 1 }`, `arguments = { db = ["prod", "live"], n = 1 }`},
		{guard, `arguments = { o = { db = "prod-.*" } }`, `arguments = { o = { db = "prod-*" } }`},
		{guard, `arguments = { path = "^/etc" }`, `arguments = { path = "/etc*" }`},
		{approval, `arguments = '{"path":"/srv/*"}'`, `arguments = { path = "/srv/*" }`},
		{guard, `arguments = '{"db":"prod","n":2,"force":true}'`, `arguments = { db = "prod", force = true, n = 2 }`},
		{guard, `arguments = '{"sql":"SELECT * FROM t"}'`, `arguments = { sql = 'SELECT \* FROM t' }`},
		{approval, `arguments = { sql = "SELECT *" }`, `arguments = { sql = "SELECT **" }`},
		{approval, `arguments = { sql = "SELECT * FROM tmp_*" }`, `arguments = { sql = 'SELECT \* FROM tmp_*' }`},
	} {
		r, warnings := lintRule(t, c.role+c.written)
		key, _, _ := strings.Cut(c.written, " ")
		hint := SuggestSpelling(r, key)
		if !strings.Contains(hint, "; write "+c.expected) || len(warnings) != 1 || warnings[0] != "rule 1: "+hint {
			t.Errorf("%s: expected one warning with %s, got %q and the hint %q", c.written, c.expected, warnings, hint)
		}
		if _, warnings := lintRule(t, c.role+c.expected); warnings != nil {
			t.Errorf("%s: expected no warning, got %q", c.expected, warnings)
		}
	}
}

func TestCorrectConditionsGetNoWarning(t *testing.T) {
	for _, keys := range []string{
		guard + `tool = ["drop-*", "admin.*", "mcp__db__drop"]`,
		guard + `server = ["plugin:a:b", "claude.ai Mail (work)", "claude.*", "c++"]`,
		guard + "mode = 'url'\n" + `host = ["*.example.com", "[::1]", "*"]`,
		approval + `message = ["Run SELECT count(*), t.id FROM t?", "Delete **all** rows?", "Is 2 * 3 six?", "Use card ****1234?"]`,
		approval + `message = "Pay 5$"`,
		approval + `message = 'Write to C:\data\work (y|n)?'`,
		approval + `message_glob = ["Close ticket *?", "Go on with * (y|n)?", "Delete *.*?", "删除*？", "Close\u00a0*?", "Pick [1-3] for *"]`,
		guard + `arguments = { command = ["*|*sh", "curl*|sh", "rm {a,b}"], path = ["**/.*", "~/.*", ".env.*"], version = "^1.2" }`,
		guard + `arguments = { pattern = "^a|b$", columns = "id, name", ns = "prod.*", sql = "SELECT *" }`,
		approval + `arguments = { path = "/srv/*", file = "*.md", sql = "drop table tmp_*", password = "**" }`,
		approval + `arguments = '{"sql":"SELECT * FROM t","pattern":"*.go","schedule":"0 * * * *","total":"a * b"}'`,
		guard + `arguments = '{"filter":{}}'`,
		guard + "message = 'Drop?'\n" + `arguments = '{"db":"prod"}'`,
		guard + `message = "Delete *.tmp?"` + "\n" + `arguments = '{"path":"*.tmp"}'` + "\n" + `when = '.server == "db"'`,
		guard + `arguments = { key = "id", secret_name = "prod-db", max_tokens = "10" }`,
		guard + `reason = "Use the migration tool."`,
	} {
		if _, warnings := lintRule(t, keys); warnings != nil {
			t.Errorf("expected no warning, got %q for\n%s", warnings, keys)
		}
	}
}

func TestAMismatchGetsAnUncertainHint(t *testing.T) {
	r, _ := lintRule(t, guard+`arguments = { db = "prod.*" }`)
	if hint := SuggestSpelling(r, "arguments"); !strings.HasSuffix(hint, `write arguments = { db = "prod*" }`) {
		t.Errorf("got the hint %q", hint)
	}
}

func TestWarningsAboutOtherKeys(t *testing.T) {
	for keys, expected := range map[string]string{
		approval + `reason = "Fine."`:                                                          "reason has no effect",
		approval + `arguments = { password = "hunter2" }`:                                      "looks sensitive",
		guard + `arguments = '{"o":{"api_key":"hunter2"}}'`:                                    "looks sensitive",
		"action = 'decline'\ntool = 'drop'":                                                    `write on = "call"`,
		"action = 'accept'\nserver = 'db'\nrepository = '~/app'\ncontent = { confirm = true }": "on the server's name alone",
	} {
		_, warnings := lintRule(t, keys)
		if all := strings.Join(warnings, "\n"); !strings.Contains(all, expected) || strings.Contains(all, "hunter2") {
			t.Errorf("expected a warning with %q and no secret, got %q for\n%s", expected, warnings, keys)
		}
	}
}
