package names

import (
	"slices"
	"strings"
	"unicode"

	"github.com/agnivade/levenshtein"

	"elicit-hook/internal/mcp"
	"elicit-hook/internal/secret"
	"elicit-hook/internal/store"
	"elicit-hook/rules"
)

// findNearest returns the candidate that is most similar to name, and whether name is probably a typo of it.
func (c Catalog) findNearest(rule *rules.Rule, name rules.Name, candidates []store.SeenName) (nearest string, isMisspelt bool) {
	minDistance := 0
	for _, candidate := range candidates {
		distance := levenshtein.ComputeDistance(name.Text, candidate.Text)
		isClose := isMisspelling(name.Text, candidate.Text) || !rule.IsRestrictive() && c.matchesInGuard(name, candidate)
		if nearest == "" || isClose && !isMisspelt || isClose == isMisspelt && distance < minDistance {
			nearest, isMisspelt, minDistance = candidate.Text, isClose, distance
		}
	}
	return nearest, isMisspelt
}

// matchesInGuard reports whether name is a spelling of candidate that a guard accepts, though an approval may not.
func (c Catalog) matchesInGuard(name rules.Name, candidate store.SeenName) bool {
	guard := &rules.Rule{Action: mcp.Decline}
	return c.matchesName(guard, name, candidate.Server, candidate.Text)
}

// newServerFilter returns a function that reports whether a glob matches server or may be a typo of it.
// It caches its results, since many rules share a glob.
func (c Catalog) newServerFilter(server string) func(pattern string) bool {
	results := map[string]bool{}
	return func(pattern string) bool {
		result, isCached := results[pattern]
		if !isCached {
			name := rules.Name{Kind: rules.ServerName, Key: "server", Text: pattern}
			result = isMisspelling(pattern, server) || c.matchesInGuard(name, store.SeenName{Server: server, Text: server})
			results[pattern] = result
		}
		return result
	}
}

// isMisspelling reports whether pattern, which does not match actual, was probably meant to.
func isMisspelling(pattern, actual string) bool {
	shortPattern, shortActual := trimQualifier(pattern), trimQualifier(actual)
	isQualified := shortPattern != pattern || shortActual != actual
	return isGlobTypo(pattern, actual) || isQualified && isGlobTypo(shortPattern, shortActual)
}

// trimQualifier returns the last part of a name such as plugin:github:github, claude.ai Mail or mcp__db__drop.
func trimQualifier(name string) string {
	for _, separator := range []string{":", "claude.ai ", "claude_ai_", "__"} {
		if _, after, found := strings.CutLast(name, separator); found {
			name = after
		}
	}
	return name
}

// isGlobTypo compares words, whatever their letter case and separators. A star at either end of pattern
// stands for any number of the words of actual.
func isGlobTypo(pattern, actual string) bool {
	patternWords, actualWords := secret.SplitWords(pattern), secret.SplitWords(actual)
	literal := strings.Join(patternWords, "")
	if isTypo(literal, strings.Join(actualWords, "")) {
		return true
	}
	for start := 0; start+len(patternWords) <= len(actualWords); start++ {
		end := start + len(patternWords)
		isCovered := (start == 0 || strings.HasPrefix(pattern, "*")) && (end == len(actualWords) || strings.HasSuffix(pattern, "*"))
		if isCovered && isTypo(literal, strings.Join(actualWords[start:end], "")) {
			return true
		}
	}
	return false
}

// isTypo reports whether a and b are equal but for a typing error. It excludes the differences that are
// usual between two real names: db1 and db2, cc and bcc, get and set, lock and unlock, min and max.
func isTypo(a, b string) bool {
	const minLengthForOneEdit, minLengthForTwoEdits = 4, 7
	if len(a) > len(b) {
		a, b = b, a
	}
	if a == "" || extractDigits(a) != extractDigits(b) {
		return false
	}
	hasSameInitial := a[0] == b[0]
	switch levenshtein.ComputeDistance(a, b) {
	case 0:
		return true
	case 1:
		return len(b) >= minLengthForOneEdit && (hasSameInitial || len(a) < len(b))
	case 2:
		isTransposition := slices.Equal(slices.Sorted(slices.Values([]byte(a))), slices.Sorted(slices.Values([]byte(b))))
		return isTransposition || len(b) >= minLengthForTwoEdits && len(b)-len(a) == 2 && hasSameInitial
	}
	return false
}

func extractDigits(s string) string {
	return strings.Join(strings.FieldsFunc(s, func(r rune) bool { return !unicode.IsDigit(r) }), "")
}
