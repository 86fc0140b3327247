package text

import (
	"strings"

	"github.com/agnivade/levenshtein"
	"github.com/rivo/uniseg"
)

// FindClosest returns the candidate that word is most likely a typo of, or "".
func FindClosest(word string, candidates []string) string {
	const maxWordBytes, maxCandidateCount = 64, 1000
	if len(word) > maxWordBytes {
		return ""
	}
	maxEditCount := min(2, (len(word)+1)/2)
	best := ""
	bestDistance := maxEditCount + 1
	for _, candidate := range candidates[:min(len(candidates), maxCandidateCount)] {
		if len(candidate) > maxWordBytes {
			continue
		}
		distance := levenshtein.ComputeDistance(strings.ToLower(word), strings.ToLower(candidate))
		if distance < bestDistance {
			best, bestDistance = candidate, distance
		}
	}
	return best
}

// FormatSuggestion proposes the closest candidate, or else lists them.
func FormatSuggestion(word string, candidates []string) string {
	if closest := FindClosest(word, candidates); closest != "" {
		return "did you mean " + Quote(closest) + "?"
	}
	return "use one of: " + strings.Join(candidates, ", ")
}

// FormatCaret returns the line of source that holds offset, and a line that points at it.
func FormatCaret(source string, offset int) []string {
	const contextBytes = 60
	offset = max(0, min(offset, len(source)))
	before := source[strings.LastIndexByte(source[:offset], '\n')+1 : offset]
	after, _, _ := strings.Cut(source[offset:], "\n")
	if len(before) > contextBytes {
		before = "…" + strings.ToValidUTF8(before[len(before)-contextBytes:], "")
	}
	before = EscapeControls(before)
	return []string{before + EscapeControls(Truncate(after, contextBytes)), strings.Repeat(" ", uniseg.StringWidth(before)) + "^"}
}
