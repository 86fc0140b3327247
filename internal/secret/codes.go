package secret

import "strings"

const minOneTimeCodeLength = 6

// findCodes finds the one-time and device codes near the word "code".
func findCodes(s string) (found []Span) {
	lower := foldASCII(s)
	for offset := 0; ; {
		next := strings.Index(lower[offset:], "code")
		if next < 0 {
			return found
		}
		start := offset + next
		offset = start + len("code")
		preceding := getWordsBefore(s, start, 5)
		if !isWordStart(s, start) || containsAnyWord(getWords("harmless_code_qualifiers"), getLastWords(preceding, 2)) {
			continue
		}
		found = append(found, findCodesBefore(s, start, preceding)...)
		if value, ok := findCodeAfter(s, offset, preceding); ok {
			found = append(found, value)
		}
	}
}

// findCodesBefore finds the number in "482913 is your login code", given the words before an offset.
func findCodesBefore(s string, offset int, preceding []string) (found []Span) {
	if len(preceding) <= 2 || !containsAnyWord("your", preceding) {
		return nil
	}
	text := getTextBefore(s, offset)
	for _, word := range preceding {
		if len(word) >= minOneTimeCodeLength && isNumber(word) {
			start := offset - len(text) + strings.LastIndex(text, word)
			found = append(found, Span{start, start + len(word)})
		}
	}
	return found
}

// findCodeAfter finds the value in "your code is 482913", where the word "code" ends at an offset.
func findCodeAfter(s string, offset int, preceding []string) (Span, bool) {
	const maxBytes = 64
	rest := strings.TrimLeft(strings.TrimPrefix(s[offset:], " is"), " :=*`'\"\n")
	value := rest[:measureCode(rest[:min(len(rest), maxBytes)])]
	if len(value) < minOneTimeCodeLength || !isCode(value) {
		return Span{}, false
	}
	start := len(s) - len(rest)
	isDeviceCode := len(value) == len("WDJB-MJHT") && value[4] == '-'
	return Span{start, start + len(value)}, containsAnyWord(getWords("sign_in_words"), preceding) || isNumber(value) || isDeviceCode
}

// measureCode measures the code that s starts with, such as "WDJB-MJHT" or "123 456". Only a number may hold spaces.
func measureCode(s string) int {
	n := measurePrefixInSet(s, digits+" -")
	if n > 0 && (n == len(s) || s[n-1] == ' ' || !isAlphanumeric(rune(s[n]))) { // the number does not start a word
		return len(strings.TrimRight(s[:n], " -"))
	}
	return measurePrefix(s, func(r rune) bool { return isAlphanumeric(r) || r == '-' })
}

// isCode reports whether a value is shaped like a code, and not like a word or a date.
func isCode(s string) bool {
	if len(s) < 3 || isDate(s) {
		return false
	}
	isUpperCase := s == strings.ToUpper(s)
	if strings.ContainsAny(s, digits) {
		return isUpperCase || isSecretLike(s)
	}
	return isUpperCase && strings.Contains(s, "-")
}

// isLongCode is isCode for a value that no label identifies as a code.
func isLongCode(s string) bool { return len(s) >= 8 && isCode(s) }
