package settings

import (
	"slices"
	"strings"

	"elicit-hook/internal/claudecode"
)

// MatchesName reports whether the entry's matcher matches name. A matcher of plain words is a list of whole
// names, with bars or commas between them. Any other is a regular expression, which may match anywhere.
// One that cannot be evaluated counts as matching every name.
func (h Handler) MatchesName(name string) bool {
	if h.Matcher == "" || h.Matcher == "*" {
		return true
	}
	if h.HasRegex() {
		pattern, isKnown := compileJavaScript(h.Matcher)
		return !isKnown || pattern != nil && pattern.MatchString(name)
	}
	names := strings.Split(strings.ReplaceAll(h.Matcher, ",", "|"), "|")
	return slices.ContainsFunc(names, func(listed string) bool { return strings.TrimSpace(listed) == name })
}

// CanEvaluateMatcher reports whether MatchesName knows how Claude Code reads the entry's matcher.
func (h Handler) CanEvaluateMatcher() bool {
	_, isKnown := compileJavaScript(h.Matcher)
	return isKnown || !h.HasRegex()
}

// HasRegex reports whether Claude Code reads the entry's matcher as a regular expression.
func (h Handler) HasRegex() bool { return strings.ContainsFunc(h.Matcher, isRegexCharacter) }

func isRegexCharacter(c rune) bool { return !isAlphanumeric(c) && !strings.ContainsRune("_|, -", c) }

func isAlphanumeric(c rune) bool {
	return 'a' <= c && c <= 'z' || 'A' <= c && c <= 'Z' || '0' <= c && c <= '9'
}

// hasFullMatcher reports whether the entry gets every event that its Registration asks for.
func (h Handler) hasFullMatcher() bool {
	return slices.Contains([]string{"", "*", ".*"}, h.Matcher) || slices.Contains(AllRegistrations, Registration{h.Event, h.Matcher})
}

// HasLegacyMatcher reports whether the entry has the matcher that the first release wrote, which misses resource reads.
func (h Handler) HasLegacyMatcher() bool {
	return h.Event == claudecode.PreToolUse && h.Matcher == mcpToolMatcher
}

// HasCustomMatcher reports whether the user limited the entry to some servers or tools.
func (h Handler) HasCustomMatcher() bool {
	events := []claudecode.Event{claudecode.Elicitation, claudecode.ElicitationResult, claudecode.PreToolUse, claudecode.PermissionRequest, claudecode.PostToolUse, claudecode.PostToolUseFailure}
	return slices.Contains(events, h.Event) && !h.hasFullMatcher() && !h.HasLegacyMatcher()
}
