package secret

import (
	"slices"
	"strings"
	"unicode"
)

const digits = "0123456789"

// containsMatch reports whether isMatch holds for the byte range of any occurrence of substring in s.
func containsMatch(s, substring string, isMatch func(start, end int) bool) bool {
	for start := 0; substring != ""; start++ {
		offset := strings.Index(s[start:], substring)
		if offset < 0 {
			break
		}
		start += offset
		if isMatch(start, start+len(substring)) {
			return true
		}
	}
	return false
}

// containsWord reports whether word is an entry of list, whose entries are separated by white space.
func containsWord(list, word string) bool {
	return containsMatch(list, word, func(start, end int) bool {
		return (start == 0 || list[start-1] <= ' ') && (end == len(list) || list[end] <= ' ')
	})
}

// hasWordPrefix reports whether a word of s starts with prefix.
func hasWordPrefix(s, prefix string) bool {
	return containsMatch(s, prefix, func(start, _ int) bool { return isWordStart(s, start) })
}

// isWordStart reports whether a word can start at s[i]. Outside ASCII one can anywhere, as some scripts have no spaces.
func isWordStart(s string, i int) bool {
	return i == 0 || s[i] >= 0x80 || !isAlphanumeric(rune(s[i-1]))
}

// containsAnyWord reports whether any of words is an entry of list.
func containsAnyWord(list string, words []string) bool {
	return slices.ContainsFunc(words, func(word string) bool { return containsWord(list, word) })
}

// matchesAnyEntry reports whether a test such as strings.HasPrefix holds for s and any entry of a list.
func matchesAnyEntry(s string, test func(s, entry string) bool, list string) bool {
	for entry := range strings.FieldsSeq(list) {
		if test(s, entry) {
			return true
		}
	}
	return false
}

func isAlphanumeric(r rune) bool {
	return r >= 'a' && r <= 'z' || r >= 'A' && r <= 'Z' || r >= '0' && r <= '9'
}

// measurePrefix returns the length in bytes of the longest prefix of s whose characters satisfy predicate.
func measurePrefix(s string, predicate func(rune) bool) int {
	return len(s) - len(strings.TrimLeftFunc(s, predicate))
}

// foldASCII converts A to Z to lower case. It preserves byte offsets, which strings.ToLower does not.
func foldASCII(s string) string {
	folded := []byte(s)
	for i, c := range folded {
		if c >= 'A' && c <= 'Z' {
			folded[i] = c + 'a' - 'A'
		}
	}
	return string(folded)
}

// SplitWords returns the lower-case words of camelCase, snake_case or plain text.
func SplitWords(s string) (words []string) {
	for run := range strings.FieldsFuncSeq(s, func(r rune) bool { return !isLetterOrDigit(r) }) {
		runes := []rune(run)
		start := 0
		for end := 1; end <= len(runes); end++ {
			if end == len(runes) || startsWord(runes, end) {
				words = append(words, strings.ToLower(string(runes[start:end])))
				start = end
			}
		}
	}
	return words
}

// startsWord reports whether a new word begins inside a run of letters and digits, as "Key" and "2" do in "APIKey2".
func startsWord(runes []rune, i int) bool {
	preceding, r := runes[i-1], runes[i]
	if unicode.IsDigit(r) {
		return unicode.IsLetter(preceding)
	}
	endsAcronym := unicode.IsUpper(preceding) && i+1 < len(runes) && unicode.IsLower(runes[i+1])
	return unicode.IsUpper(r) && (unicode.IsLower(preceding) || endsAcronym)
}

// lookbehindBytes is how many bytes before a value are read for words that say what it is.
const lookbehindBytes = 64

// getTextBefore returns up to lookbehindBytes of s before offset.
func getTextBefore(s string, offset int) string { return s[max(0, offset-lookbehindBytes):offset] }

// getWordsBefore returns up to maxCount words of s before offset.
func getWordsBefore(s string, offset, maxCount int) []string {
	return getLastWords(SplitWords(getTextBefore(s, offset)), maxCount)
}

// getLastWords returns at most n words from the end.
func getLastWords(words []string, n int) []string { return words[max(0, len(words)-n):] }

// getWordAt returns "" for an index before the first word or after the last.
func getWordAt(words []string, i int) string {
	if i < 0 || i >= len(words) {
		return ""
	}
	return words[i]
}

// measurePrefixInSet measures the start of s that has only characters of a set.
func measurePrefixInSet(s, set string) int { return len(s) - len(strings.TrimLeft(s, set)) }

// measureNonSpace measures the start of s that has no white space.
func measureNonSpace(s string) int {
	return measurePrefix(s, func(r rune) bool { return !unicode.IsSpace(r) })
}
