package tomlfile

import (
	"fmt"
	"path"
	"regexp"
	"strings"
	"sync"

	"elicit-hook/internal/text"
)

// HasUnintendedEscape reports whether Decode refuses a string, given with its double quotes, for an
// escape that was probably meant as a plain backslash.
func HasUnintendedEscape(literal string) bool { return findUnintendedEscape(literal) >= 0 }

// findUnintendedEscape returns the offset of the first such escape in a double-quoted string, or -1.
// Nobody means \b, \f or \e. People do mean \t, \n, \r and \x, except in a Windows path.
func findUnintendedEscape(literal string) int {
	offset := findEscape(literal, "bfetnrx")
	if offset < 0 || isWindowsPath(strings.TrimSpace(strings.Trim(literal, `"`))) {
		return offset
	}
	return findEscape(literal, "bfe")
}

// findEscape returns the offset of the first escape in literal that has one of letters, or -1.
func findEscape(literal, letters string) int {
	for i := 0; i+1 < len(literal); i++ {
		if literal[i] != '\\' {
			continue
		}
		if strings.IndexByte(letters, literal[i+1]) >= 0 {
			return i
		}
		i++
	}
	return -1
}

// newEscapeError explains the escape at an offset of source, which must be valid TOML.
func newEscapeError(path, source string, offset int) *Error {
	escape := source[offset : offset+2]
	meaning := map[string]string{
		`\b`: "a backspace", `\t`: "a tab", `\n`: "a line break", `\f`: "a form feed",
		`\r`: "a carriage return", `\e`: "the escape character", `\x`: "a character's code",
	}[escape]
	code := map[string]string{`\b`: "08", `\t`: "09", `\n`: "0A", `\f`: "0C", `\r`: "0D", `\e`: "1B"}[escape]
	if escape == `\x` {
		code = source[offset+2 : offset+4]
	}
	return &Error{
		Path:    path,
		Line:    getLineNumber(source, offset),
		Message: "a backslash in double quotes is read as an escape",
		Detail:  fmt.Sprintf(`%s is %s; put the text in 'single quotes', or write \u00%s if that character is meant`, escape, meaning, code),
		Excerpt: text.FormatCaret(source, offset),
	}
}

// These are compiled on first use, which only a string with an escape needs.
var (
	// getRootRegex matches C:, ., .., ~ or \\server, and the backslash after it. \\d is a regex class, not a server.
	getRootRegex = compileLazily(`^(?:[A-Za-z]:|\.\.?|~|(?:\\\\){1,2}[\w.$-]{2,})\\`)
	// getNameEscapeRegex finds an escape that reads as the first letter of a name, as in \tools.
	// After a real line break comes a capital, a space, another escape or nothing.
	getNameEscapeRegex = compileLazily(`^(?:[^\\]|\\.)*\\[tnrx][a-z0-9_]`)
	getExtensionRegex  = compileLazily(`^\.[0-9]*[A-Za-z][A-Za-z0-9]*$`)
)

func compileLazily(pattern string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(pattern) })
}

// isWindowsPath reports whether literal, the source between a string's quotes, is evidently a
// Windows path and not text with line breaks or tabs.
func isWindowsPath(literal string) bool {
	if strings.HasPrefix(literal, "-") {
		_, literal, _ = strings.Cut(literal, "=") // the value of a flag
	}
	if strings.ContainsAny(literal, "?\n") {
		return false
	}
	root := getRootRegex().FindString(literal)
	rest := literal[max(0, len(root)-1):]
	// A colon past the drive is a label's, as in "Host:\nexample.com".
	hasFileExtension := getExtensionRegex().MatchString(path.Ext(rest)) && !strings.Contains(rest, ":")
	if root == "" {
		return hasFileExtension && !strings.ContainsAny(rest, " \t")
	}
	// Someone who doubled the first backslash knows about escapes, so the start alone proves nothing.
	return hasFileExtension || !strings.HasPrefix(rest, `\\`) && getNameEscapeRegex().MatchString(rest)
}
