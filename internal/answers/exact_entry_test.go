package answers

import (
	"strings"
	"testing"
)

func TestScanExactAccept(t *testing.T) {
	const source = `[[rule]]
# Saved 2027-01-01T00:00:00Z in session 0123abcd
name       = "saved-1"
repository = "/app"
server     = "desk"
tool       = "publish"
arguments  = '{"id":1}'
action     = "accept"
content    = { confirm = true }
form.title = ""
`
	if e := scanExactAccept(source); e == nil || e.name != "saved-1" || e.arguments != `{"id":1}` || e.sessionHash != "0123abcd" {
		t.Fatalf("expected the entry saved-1, got %+v", e)
	}
	for name, edit := range map[string][2]string{
		"a refusal":          {`"accept"`, `"decline"`},
		"a result rule":      {"tool ", "on = \"result\"\ntool "},
		"an expiry":          {"tool ", "until = \"2030-01-01\"\ntool "},
		"every repository":   {"repository = \"/app\"\n", ""},
		"argument globs":     {`'{"id":1}'`, `{ id = "*" }`},
		"a multi-line value": {"{ confirm = true }", "{ a = \"b\"\n}"},
		"a comment":          {`"saved-1"`, `"saved-1" # "old"`},
	} {
		if e := scanExactAccept(strings.Replace(source, edit[0], edit[1], 1)); e != nil {
			t.Errorf("%s: expected nil, got %+v", name, e)
		}
	}
}
