// Package text escapes and truncates untrusted text for terminals, messages and JSON lines.
package text

import (
	"fmt"
	"strconv"
	"strings"
	"unicode/utf8"
)

// TruncationMarker ends a value that Truncate shortened.
const TruncationMarker = "…[cut]"

// IsPrintable reports whether a terminal shows r without interpreting it. Controls, direction overrides and invisible format
// characters are not printable.
func IsPrintable(r rune) bool {
	return r >= ' ' && r <= '~' || strconv.IsGraphic(r)
}

// EscapeControls returns s on one line, with every character that is not printable written as an escape.
func EscapeControls(s string) string {
	return EscapeFunc(s, func(r rune) string {
		quoted := strconv.QuoteRune(r)
		return quoted[1 : len(quoted)-1]
	})
}

// EscapeFunc replaces each character of s that is not printable, and each invalid byte.
func EscapeFunc(s string, escape func(rune) string) string {
	if !strings.ContainsFunc(s, func(r rune) bool { return r < ' ' || r > '~' }) {
		return s
	}
	var b strings.Builder
	for _, r := range s {
		if IsPrintable(r) {
			b.WriteRune(r)
		} else {
			b.WriteString(escape(r))
		}
	}
	return b.String()
}

// Truncate shortens s to at most limit bytes plus TruncationMarker.
func Truncate(s string, limit int) string {
	if len(s) <= limit {
		return s
	}
	for limit > 0 && !utf8.RuneStart(s[limit]) {
		limit--
	}
	return s[:limit] + TruncationMarker
}

// TruncateWithEllipsis is Truncate for a preview of text that is complete elsewhere. The result has at most limit bytes.
func TruncateWithEllipsis(s string, limit int) string {
	const ellipsis = "…"
	if len(s) <= limit {
		return s
	}
	return strings.TrimSuffix(Truncate(s, max(0, limit-len(ellipsis))), TruncationMarker) + ellipsis
}

// Quote returns s truncated, escaped and in double quotes, for use inside a sentence.
func Quote(s string) string {
	return strconv.QuoteToGraphic(Truncate(s, 120))
}

// QuoteList quotes the first few items and counts the rest.
func QuoteList(items []string) string {
	const maxItemCount = 8
	if len(items) == 0 {
		return "none"
	}
	var quoted []string
	for _, item := range items[:min(len(items), maxItemCount)] {
		quoted = append(quoted, Quote(item))
	}
	if len(items) > maxItemCount {
		quoted = append(quoted, fmt.Sprintf("and %d more", len(items)-maxItemCount))
	}
	return strings.Join(quoted, ", ")
}

// FormatCount returns "1 rule" or "2 rules".
func FormatCount[N int | int64](n N, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return strconv.FormatInt(int64(n), 10) + " " + noun + "s"
}
