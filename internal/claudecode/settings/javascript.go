package settings

import (
	"errors"
	"regexp"
	"regexp/syntax"
	"slices"
	"strings"
)

// The patterns that find where JavaScript and Go read a regular expression differently.
const (
	// regexPart is an escape, a class, the start of a special group, or an anchor with a repeat after it.
	regexPart = `\\.|\[(?:\\.|[^\]\\])*\]|\(\?[^:)>]*[:)>]?|[$^][*+?]`
	// classPart is an escape or an opening bracket.
	classPart = `\\.|\[`
	// javaScriptOnlyPart is a part that Go cannot express: a lookaround, a reference, a character code or an empty class.
	javaScriptOnlyPart = `^(?:\(\?<?[=!]|\\[0-9ckux]|\[\^?\]|\[.*\\[0-9bcux])`
	// sharedGroup is a special group that both languages have.
	sharedGroup = `^\(\?(?:[ims]*(?:-[ims]+)?:|<\w+>)$`
)

// sharedErrors are the syntax errors that JavaScript refuses too.
var sharedErrors = []syntax.ErrorCode{
	syntax.ErrMissingRepeatArgument, syntax.ErrInvalidRepeatOp, syntax.ErrTrailingBackslash,
	syntax.ErrMissingParen, syntax.ErrUnexpectedParen, syntax.ErrMissingBracket,
}

// compileJavaScript compiles a regular expression with the meaning that it has in Claude Code. The pattern
// is nil if JavaScript refuses it. If Go cannot tell what it means, isKnown is false.
func compileJavaScript(source string) (pattern *regexp.Regexp, isKnown bool) {
	parts := regexp.MustCompile(regexPart)
	found := parts.FindAllString(source, -1)
	if slices.ContainsFunc(found, regexp.MustCompile(javaScriptOnlyPart).MatchString) {
		return nil, false
	}
	if slices.ContainsFunc(found, isGoOnlySyntax) {
		return nil, true
	}
	pattern, err := regexp.Compile(parts.ReplaceAllStringFunc(source, translatePart))
	if syntaxErr, ok := errors.AsType[*syntax.Error](err); ok {
		return nil, slices.Contains(sharedErrors, syntaxErr.Code)
	}
	return pattern, true
}

// isGoOnlySyntax reports whether JavaScript refuses a part, such as (?i) or ^*.
func isGoOnlySyntax(part string) bool {
	if part[0] == '(' {
		return !regexp.MustCompile(sharedGroup).MatchString(part)
	}
	return part[0] == '^' || part[0] == '$'
}

// translatePart rewrites a part so that Go reads it as JavaScript does. There \A and \p are plain
// letters, and [:alpha:] is not the name of a class.
func translatePart(part string) string {
	switch {
	case part == "[":
		return `\[`
	case part[0] == '[':
		return "[" + regexp.MustCompile(classPart).ReplaceAllStringFunc(part[1:], translatePart)
	case part[0] == '\\' && !strings.Contains("bBdDsSwWfnrtv", part[1:]) && isAlphanumeric(rune(part[1])):
		return part[1:]
	}
	return part
}
