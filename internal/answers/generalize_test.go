package answers

import "testing"

func TestGeneralizeValues(t *testing.T) {
	for expected, values := range map[string][]string{
		"TMP-*":            {"TMP-1", "TMP-12"},
		"tmp*":             {"tmp1", "tmp22"},
		"*":                {"react", "vite"},
		"src/*/main.*":     {"src/a/main.go", "src/b/main.rs"},
		"drop table tmp_*": {"drop table tmp_a", "drop table tmp_b_c"},
		"src/**.go":        {"src/a.go", "src/b/c.go"},
		`a\*-*`:            {"a*-1", "a*-2"},
		"**":               {"Turn on logging", "Enable it"},
		"TMP-1**":          {"TMP-1", "TMP-1 and more"},
		"line\n*":          {"line\none", "line\ntwo"},
	} {
		if actual := generalizeValues(values); actual != expected {
			t.Errorf("%q: expected %q, got %q", values, expected, actual)
		}
	}
}
