package fuzz

import (
	"strings"
	"testing"
	"time"
	"unicode"
	"unicode/utf8"
)

// now is the time of every decision and record, so that an input always does the same.
var now = time.Date(2027, time.March, 1, 12, 0, 0, 0, time.UTC)

func requireNoError(tb testing.TB, err error) {
	tb.Helper()
	if err != nil {
		tb.Fatal(err)
	}
}

// expectPrintable fails if output has invalid UTF-8 or a control character other than a newline.
func expectPrintable(t *testing.T, label, output string) {
	t.Helper()
	isControl := func(r rune) bool { return r != '\n' && unicode.In(r, unicode.C, unicode.Zl, unicode.Zp) }
	if !utf8.ValidString(output) || strings.ContainsFunc(output, isControl) {
		t.Fatalf("%s has unprintable characters: %q", label, output)
	}
}
