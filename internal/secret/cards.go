package secret

import (
	"slices"
	"strings"
)

// findCards finds numbers with a card issuer's first digit and length, and a right check digit.
func findCards(s string) (found []Span) {
	for start := range len(s) {
		if s[start] < '2' || s[start] > '6' || !isWordStart(s, start) || matchesAnyEntry(s[:start], strings.HasSuffix, "- _ . /") {
			continue
		}
		length := 16
		if matchesAnyEntry(s[start:], strings.HasPrefix, "34 37") { // American Express
			length = 15
		}
		number, end := readDigits(s, start, length)
		isContinued := end < len(s) && (isAlphanumeric(rune(s[end])) || s[end] == '-')
		if len(number) != length || isContinued || isDate(s[start:]) {
			continue
		}
		if passesLuhn(number) && !containsAnyWord("id order tracking invoice", getWordsBefore(s, start, 1)) {
			found = append(found, Span{start, end})
		}
	}
	return found
}

// readDigits reads up to maxDigitCount digits from s[start:], which may be in groups of four or more.
func readDigits(s string, start, maxDigitCount int) (number []byte, end int) {
	group := 0
	for end = start; end < len(s) && len(number) < maxDigitCount; end++ {
		switch c := s[end]; {
		case c >= '0' && c <= '9':
			number = append(number, c-'0')
			group++
		case (c == ' ' || c == '-') && group >= 4:
			group = 0
		default:
			return number, end
		}
	}
	return number, end
}

// passesLuhn tests the check digit. Every second digit from the right counts as the sum of the digits of its double.
func passesLuhn(number []byte) bool {
	sum := 0
	for i, digit := range slices.Backward(number) {
		if (len(number)-i)%2 == 0 {
			digit = digit*2/10 + digit*2%10
		}
		sum += int(digit)
	}
	return sum%10 == 0
}
