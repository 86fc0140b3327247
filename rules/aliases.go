package rules

import (
	"slices"
	"strings"
)

// Aliases are the other names that a client shows for one server and its tools. Only a guard matches them.
type Aliases struct {
	Servers []string
	// A qualified name is one of Qualifiers, alone or followed by Separator and a tool's name.
	Qualifiers []string
	Separator  string
}

func (a Aliases) matchesServer(patterns []string, server string) bool {
	return slices.ContainsFunc(patterns, func(pattern string) bool {
		matches := func(name string) bool { return matchFolded(pattern, name) }
		return matches(server) || slices.ContainsFunc(a.Servers, matches) || a.matchesQualifiedName(pattern, "")
	})
}

func (a Aliases) matchesTool(patterns []string, tool string) bool {
	return slices.ContainsFunc(patterns, func(pattern string) bool {
		pattern = normalizeToolPattern(pattern)
		return matchFolded(pattern, tool) || a.matchesQualifiedName(pattern, tool)
	})
}

// matchesQualifiedName requires the separator in pattern. Otherwise "*db*" would match every tool of the server db.
func (a Aliases) matchesQualifiedName(pattern, tool string) bool {
	return strings.Contains(pattern, a.Separator) && slices.ContainsFunc(a.Qualifiers, func(qualifier string) bool {
		return matchFolded(pattern, qualifier) || matchFolded(pattern, qualifier+a.Separator+tool)
	})
}

// matchFolded is MatchGlob that also ignores lookalike characters, and the difference between - and _.
func matchFolded(pattern, name string) bool {
	fold := func(s string) string { return strings.ReplaceAll(normalizeAndTrim(s), "-", "_") }
	return MatchGlob(fold(pattern), fold(name))
}
