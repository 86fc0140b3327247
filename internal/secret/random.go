package secret

import "strings"

// findRandomWords finds long words that look randomly generated, unless the preceding words mark them as identifiers.
func findRandomWords(s string) (found []Span) {
	const minLength = 24
	isWordCharacter := func(r rune) bool { return isAlphanumeric(r) || strings.ContainsRune("_-+/.", r) }
	for offset := 0; offset < len(s); {
		start := offset + measurePrefix(s[offset:], func(r rune) bool { return !isWordCharacter(r) })
		offset = start + measurePrefix(s[start:], isWordCharacter)
		word := strings.TrimRight(s[start:offset], ".")
		isURL := strings.HasPrefix(word, "//")
		if len(word) < minLength || isURL {
			continue
		}
		preceding := getWordsBefore(s, start, 4)
		if containsAnyWord(getWords("identifier_qualifiers"), getLastWords(preceding, 2)) {
			continue
		}
		isRandom := isRandomLike(word) && !isObjectID(word) && !strings.HasPrefix(word, "0x")
		if isRandom || isHexKey(word, preceding) {
			found = append(found, Span{start, start + len(word)})
		}
	}
	return found
}

// isHexKey reports whether a word is hexadecimal, and the words before it call it a key.
func isHexKey(word string, preceding []string) bool {
	isUUID := strings.Contains(word, "-")
	if isUUID || isEthereumAddress(word) || !isHex(strings.TrimPrefix(word, "0x")) {
		return false
	}
	qualifiers := getLastWords(preceding, 2)
	return containsAnyWord("key authenticate secret token", preceding) && !containsAnyWord(getWords("harmless_key_qualifiers"), qualifiers) && !containsAnyWord("gpg", qualifiers)
}

// isObjectID reports whether a word starts as a well-known kind of id or digest does.
func isObjectID(word string) bool {
	isClientSecret := strings.Contains(word, "_secret_") // which starts with the id of its payment
	return matchesAnyEntry(word, strings.HasPrefix, getWords("identifier_prefixes")) && !isClientSecret
}
