package secret

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"html"
	"net/url"
	"strconv"
	"strings"
	"testing"
	"unicode/utf16"
	"unicode/utf8"
)

// encoders are the ways in which a server may encode a value.
var encoders = map[string]func(string) string{
	"literal":    func(s string) string { return s },
	"upper case": strings.ToUpper,
	"query":      url.QueryEscape,
	"path":       url.PathEscape,
	"HTML":       html.EscapeString,
	"Go":         func(s string) string { return removeQuotes(strconv.QuoteToASCII(s)) },
	"JSON":       encodeASCIIJSON,
	"Markdown":   strings.NewReplacer(`\`, `\\`, "_", `\_`, "*", `\*`).Replace,
	"SQL":        strings.NewReplacer("'", "''").Replace,
	"base64":     func(s string) string { return base64.RawStdEncoding.EncodeToString([]byte(s)) },
}

// encodeASCIIJSON writes each character outside ASCII as \u escapes, as some JSON encoders do.
func encodeASCIIJSON(s string) (escaped string) {
	encoded, _ := json.Marshal(s)
	for _, unit := range utf16.Encode([]rune(removeQuotes(string(encoded)))) {
		if unit < utf8.RuneSelf {
			escaped += string(rune(unit))
		} else {
			escaped += fmt.Sprintf(`\u%04x`, unit)
		}
	}
	return escaped
}

func removeQuotes(isQuoted string) string { return isQuoted[1 : len(isQuoted)-1] }

func TestEveryWindowIsMaskedInEveryEncoding(t *testing.T) {
	for _, value := range []string{
		"kq7vz2mw9xr4tb8nhd5j", `p@'s_*"w&<0\n%41!é+ ?#x`, "пароль от сейфа🔑 номер", "合言葉は山と川と海と空と星と月", "line one\nline\ttwo",
	} {
		var sensitive, typed ValueSet
		sensitive.LoadHashes(new(ValueSet).Add(value))
		typed.LoadHashes(new(ValueSet).AddTyped(value))
		characters := []rune(value)
		for length, isCached := range map[int]*ValueSet{sensitiveWindowLength: &sensitive, TypedWindowLength: &typed} {
			for start := range len(characters) - length + 1 {
				for name, encode := range encoders {
					message := "«" + encode(string(characters[start:start+length])) + "»"
					if actual := isCached.MaskWithTyped(message); actual != "«[masked]»" {
						t.Errorf("%s, window length %d: %q became %q", name, length, message, actual)
					}
				}
			}
		}
	}
}

func TestMaskKnownValues(t *testing.T) {
	for _, c := range []struct{ name, sensitive, typed, message, expected string }{
		{name: "7 sensitive characters", sensitive: "kq7vz2mw9xr4", message: "a 7vz2mw9 b", expected: "a 7vz2mw9 b"},
		{name: "11 typed characters", typed: "Ship it on Friday", message: "(p it on Fri)", expected: "(p it on Fri)"},
		{name: "short typed text", typed: "Friday", message: "on Friday", expected: "on Friday"},
		{name: "a PIN", sensitive: "4711", message: "x4711, 4710", expected: "x[masked], 4710"},
		{name: "a very short value", sensitive: "ab", message: "ab, cab", expected: "[masked], cab"},
		{name: "regrouped digits", sensitive: "482913", message: "482 913", expected: "[masked]"},
		{name: "a URL's password", sensitive: "https://u:tulip@db", message: "use tulip", expected: "use [masked]"},
		{name: "basic authentication", sensitive: "tulip", message: "at x/Ym9iOnR1bGlw", expected: "at [masked]"},
		{name: "white space", sensitive: "a" + strings.Repeat(" ", 20), message: "x         y", expected: "x         y"},
		{name: "the end of a long value", sensitive: strings.Repeat("x", 60_000) + "kq7vz2mw9", message: "(q7vz2mw9)", expected: "([masked])"},
	} {
		var isCached ValueSet
		isCached.Add(c.sensitive)
		isCached.AddTyped(c.typed)
		if actual := isCached.MaskWithTyped(c.message); actual != c.expected {
			t.Errorf("%s: got %q, expected %q", c.name, actual, c.expected)
		}
	}
}

func TestTypedTextIsNotSensitive(t *testing.T) {
	const typed = "Ship it on Friday"
	var isCached ValueSet
	isCached.Add("kq7vz2mw9xr4")
	isCached.AddTyped(typed)
	if actual := isCached.Mask(typed); actual != typed {
		t.Errorf("Mask(%q) = %q, expected no change", typed, actual)
	}
}

// No amount of hashing can tell two values apart if their stored lines are equal.
func TestStoredHashesDoNotDetermineAnyCharacter(t *testing.T) {
	hashValue := func(value string) string {
		isCached := ValueSet{salts: []string{"SALTSALT"}}
		return isCached.Add(value)
	}
	if first, second := hashValue("aC0e-2gK&m8y"), hashValue("Bd1F,3Hl'N9z"); first == "" || first != second {
		t.Errorf("the stored lines differ: %q and %q", first, second)
	}
}

func TestLoadHashesMergesSaltsAndSkipsTruncatedLine(t *testing.T) {
	truncated := new(ValueSet).Add("an earlier value")[:15]
	var isCached ValueSet
	isCached.LoadHashes(truncated + new(ValueSet).Add("kq7vz2mw") + new(ValueSet).Add("9xr4tb8n"))
	if actual := isCached.Mask("kq7vz2mw, 9xr4tb8n"); actual != "[masked], [masked]" {
		t.Errorf("got %q, expected both values to be masked", actual)
	}
}
