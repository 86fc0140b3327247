package answers

import (
	"regexp"
	"slices"
	"strings"

	"elicit-hook/rules"
)

// generalizeValues returns a narrow glob that approves each of values. It frees whole runs of letters or of digits, so TMP-11 and
// TMP-12 give TMP-*.
func generalizeValues(values []string) string {
	tokenPattern := regexp.MustCompile(`(?s)\pL+|\p{Nd}+|.`)
	var tokenLists [][]string
	for _, value := range values {
		tokenLists = append(tokenLists, tokenPattern.FindAllString(value, -1))
	}
	prefix, suffix := findCommonTokens(tokenLists)
	for _, glob := range []string{freeDifferingTokens(tokenLists), prefix + "*" + suffix, "*", prefix + "**" + suffix} {
		if !slices.ContainsFunc(values, func(value string) bool { return !rules.MatchApprovalGlob(glob, value) }) {
			return glob
		}
	}
	return "**"
}

// freeDifferingTokens returns the first list as a glob, with a star for each run of tokens in which any other list differs.
func freeDifferingTokens(tokenLists [][]string) string {
	var glob strings.Builder
	previousDiffers := false
	for i, token := range tokenLists[0] {
		differs := slices.ContainsFunc(tokenLists, func(tokens []string) bool { return i >= len(tokens) || tokens[i] != token })
		if !differs {
			glob.WriteString(rules.EscapeGlob(token))
		} else if !previousDiffers {
			glob.WriteString("*")
		}
		previousDiffers = differs
	}
	return glob.String()
}

// findCommonTokens returns, as globs, the tokens that every list starts and ends with. The two do not overlap.
func findCommonTokens(tokenLists [][]string) (prefix, suffix string) {
	first := tokenLists[0]
	prefixCount, suffixCount := len(first), len(first)
	for _, tokens := range tokenLists {
		prefixCount = min(prefixCount, len(tokens))
		for !slices.Equal(tokens[:prefixCount], first[:prefixCount]) {
			prefixCount--
		}
	}
	for _, tokens := range tokenLists {
		suffixCount = min(suffixCount, len(tokens)-prefixCount)
		for !slices.Equal(tokens[len(tokens)-suffixCount:], first[len(first)-suffixCount:]) {
			suffixCount--
		}
	}
	return rules.EscapeGlob(strings.Join(first[:prefixCount], "")), rules.EscapeGlob(strings.Join(first[len(first)-suffixCount:], ""))
}
