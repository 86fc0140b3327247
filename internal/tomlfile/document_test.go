package tomlfile

import (
	"strings"
	"testing"
)

func TestSyntaxErrorNamesItsCause(t *testing.T) {
	for source, cause := range map[string]string{
		"a =\u00a0\"b\"":      "U+00A0",
		"a\u00a0= 1":          "U+00A0",
		"a = 1\u00a0\n":       "U+00A0",
		"\u3000a = 1":         "U+3000",
		"\u200ba = 1":         "U+200B",
		"# note\ra = 1\r":     "LF or CRLF",
		"a = 1\rb = 1\r":      "LF or CRLF",
		"```toml\na = 1\n```": "code fence",
		"a = 1\n```\n":        "code fence",
		"a = True":            "f:1: write true in lower case",
		"a = FALSE":           "write false in lower case",
		"a = b # \u00a0":      "straight",
	} {
		_, fileErr := Decode("f", []byte(source))
		if fileErr == nil || !strings.Contains(fileErr.Error(), cause) {
			t.Errorf("%q: got %v, expected it to name %s", source, fileErr, cause)
		}
	}
}
