package rules

import (
	"strings"
	"unicode"

	"golang.org/x/text/unicode/norm"
)

// normalizeUnicode replaces lookalike characters in s with ASCII, removes invisible ones and
// applies NFC, so that strings that look the same are equal.
func normalizeUnicode(s string) string {
	if !strings.ContainsFunc(s, isBeyondASCII) {
		return s
	}
	return norm.NFC.String(strings.Map(normalizeRune, s))
}

func normalizeRune(r rune) rune {
	switch {
	case unicode.Is(unicode.Zs, r):
		return ' '
	case unicode.In(r, unicode.Cf, unicode.Variation_Selector): // these are invisible
		return -1
	case r == '‘', r == '’':
		return '\''
	case r == '“', r == '”':
		return '"'
	case r == '‐', r == '‑': // the hyphen and the non-breaking hyphen
		return '-'
	}
	return r
}

// normalizeAndTrim is normalizeUnicode for a whole name or message, around which white space means nothing.
func normalizeAndTrim(s string) string { return strings.TrimSpace(normalizeUnicode(s)) }

// MatchGlob reports whether name matches a pattern in which * stands for any text, ignoring case.
func MatchGlob(pattern, name string) bool {
	return matchGlobCaseSensitive(strings.ToLower(pattern), strings.ToLower(name))
}

func matchGlobCaseSensitive(pattern, name string) bool {
	return matchLiterals(strings.Split(pattern, "*"), name)
}
