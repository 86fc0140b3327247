package rules

import (
	"fmt"
	"path"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

// maxWildcardCount bounds the passes over a text that one match needs.
const maxWildcardCount = 32

// A glob is a pattern in arguments, message_glob or repository. It has the wildcards * and **, and \* is a star.
type glob struct {
	source string
	// literals surround the wildcards, so there is one more of them.
	literals     []string
	isDoubleStar []bool
}

// EscapeGlob returns the glob that matches exactly literal.
func EscapeGlob(literal string) string { return strings.ReplaceAll(literal, "*", `\*`) }

// ExpandGlob returns source with quote applied to its literal parts, and with word and anyText in place of * and **.
func ExpandGlob(source string, quote func(string) string, word, anyText string) string {
	g, _ := parseGlob(source) // the rule that has too many wildcards does not parse
	expanded := quote(g.literals[0])
	for i, isDoubleStar := range g.isDoubleStar {
		wildcard := word
		if isDoubleStar {
			wildcard = anyText
		}
		expanded += wildcard + quote(g.literals[i+1])
	}
	return expanded
}

// MatchApprovalGlob reports whether the glob source, in arguments or message_glob, approves value.
func MatchApprovalGlob(source, value string) bool {
	g, err := parseGlob(source)
	return err == nil && g.matchesStrictly(value, isWordRune)
}

func parseGlob(source string) (glob, error) {
	g := glob{source: source, literals: []string{""}}
	for rest := source; ; {
		literal, after, hasStar := strings.Cut(rest, "*")
		last := &g.literals[len(g.literals)-1]
		if unescaped, isEscaped := strings.CutSuffix(literal, `\`); hasStar && isEscaped {
			*last += unescaped + "*"
			rest = after
			continue
		}
		*last += literal
		if !hasStar {
			return g, nil
		}
		if len(g.isDoubleStar) == maxWildcardCount {
			return g, fmt.Errorf("has more than %d wildcards; use fewer, or a list of globs", maxWildcardCount)
		}
		rest = strings.TrimPrefix(after, "*")
		g.isDoubleStar = append(g.isDoubleStar, rest != after)
		g.literals = append(g.literals, "")
	}
}

// matchesLoosely is the match of a guard. Both wildcards take any text. Letter case, lookalike characters and
// surrounding white space are ignored, and a path matches also in its shortest form.
func (g glob) matchesLoosely(value string) bool {
	if matchLiterals(g.literals, value) {
		return true
	}
	fold := func(s string) string { return strings.ToLower(normalizeUnicode(s)) }
	var literals []string
	for _, literal := range g.literals {
		literals = append(literals, fold(literal))
	}
	value = fold(value)
	windowsLiterals := strings.Split(fold(g.source), "*") // 'C:\data\*' looks like a wildcard
	return slices.ContainsFunc([]string{value, strings.TrimSpace(value), path.Clean(value)}, func(candidate string) bool {
		return matchLiterals(literals, candidate) || matchLiterals(windowsLiterals, candidate)
	})
}

// matchLiterals reports whether value is literals with any text between them.
func matchLiterals(literals []string, value string) bool {
	rest, hasPrefix := strings.CutPrefix(value, literals[0])
	if !hasPrefix || len(literals) == 1 {
		return hasPrefix && rest == ""
	}
	for _, literal := range literals[1 : len(literals)-1] {
		var found bool
		if _, rest, found = strings.Cut(rest, literal); !found {
			return false
		}
	}
	return strings.HasSuffix(rest, literals[len(literals)-1])
}

// matchesStrictly is the match of an approval. * takes one or more runes for which isStarRune holds, and ** any
// text. Neither helps to make a ".." path segment.
func (g glob) matchesStrictly(value string, isStarRune func(rune) bool) bool {
	if isCandidate := matchLiterals(g.literals, value); !isCandidate || len(g.literals) == 1 {
		return isCandidate
	}
	// isReached marks the offsets in value at which the part of the glob that was read so far can end.
	isReached := make([]bool, len(value)+1)
	isReached[len(g.literals[0])] = true
	for i, isDoubleStar := range g.isDoubleStar {
		literal := g.literals[i+1]
		next := make([]bool, len(value)+1)
		canWildcardEnd := false
		for offset := 0; offset <= len(value); {
			canWildcardEnd = canWildcardEnd || isDoubleStar && isReached[offset]
			if canWildcardEnd && strings.HasPrefix(value[offset:], literal) {
				next[offset+len(literal)] = true
			}
			r, size := utf8.DecodeRuneInString(value[offset:])
			canWildcardEnd = (canWildcardEnd || isReached[offset]) && (isDoubleStar || isStarRune(r))
			offset += max(size, 1)
		}
		isReached = next
	}
	return isReached[len(value)] && countParentSegments(value) == countParentSegments(strings.Join(g.literals, "x"))
}

func isWordRune(r rune) bool {
	return unicode.IsLetter(r) || unicode.IsDigit(r) || strings.ContainsRune("_-.@", r)
}

// countParentSegments counts the words in s that are "..", between slashes of either kind or any other separators.
func countParentSegments(s string) (count int) {
	for word := range strings.FieldsFuncSeq(s, func(r rune) bool { return !isWordRune(r) }) {
		if word == ".." {
			count++
		}
	}
	return count
}

// matchByRole returns the outcome of a condition that matches strictly for an approval, and loosely for a guard.
// A rule that is both, such as one with an approver, restricts on a loose match and does not approve.
func (state *matchState) matchByRole(matches func(isStrict bool) bool) Outcome {
	switch {
	case state.rule.IsSavedAnswer():
		return toOutcome(matches(true))
	case !state.rule.isApprovalAt(state.subject.Stage()):
		return toOutcome(matches(false))
	case matches(true):
		return Matched
	case state.rule.IsRestrictive() && matches(false):
		return ApproximateMatch
	}
	return NotMatched
}

// describeStrictness explains why an approval fails on what would match a guard.
func describeStrictness(matchesLoosely bool) string {
	if !matchesLoosely {
		return ""
	}
	return ` (in an approval, * is one word, ** is any text but "..", and letter case and types count)`
}
