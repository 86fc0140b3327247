package secret

import (
	"strings"
	"unicode"
)

// A candidate is a word after a label that may be its value.
type candidate struct {
	value string
	// previous is the word between the label and this one, in lower case. It is "" for the first.
	previous               string
	isQuoted, endsSentence bool
}

// findValueInSentence looks a few words ahead, as in "set the password for bob to X".
func (l label) findValueInSentence(rest string) (Span, bool) {
	const maxWordCount = 8
	rest = rest[:min(len(rest), maxValueDistance)]
	if rest == "" {
		return Span{}, false
	}
	if isAlphanumeric(rune(rest[0])) { // the label is in a script without spaces
		length := measurePrefix(rest, func(r rune) bool { return r > ' ' && r < unicode.MaxASCII })
		return Span{0, length}, isSecretLike(rest[:length])
	}
	offset := measurePrefixInSet(rest, `,"'`)
	if offset == 0 && rest[0] != ' ' {
		return Span{}, false
	}
	expectsName := l.class != classPassword && containsAnyWord(getWords("naming_verbs"), l.contextWords)
	previous := ""
	for n := 0; n < maxWordCount && offset < len(rest); n++ {
		v, isQuoted := readValue(rest, offset)
		offset = v.end + measureNonSpace(rest[v.end:])
		punctuation := rest[v.end:offset]
		c := candidate{value: rest[v.start:v.end], previous: previous, isQuoted: isQuoted}
		c.endsSentence = offset == len(rest) || rest[offset] == '\n' || strings.ContainsAny(punctuation, ".?!;")
		isValuePosition := n == 0 && !expectsName || c.isLinked()
		if isValuePosition && !isPlaceholder(c.value) {
			codeEnd := v.start + measureCode(rest[v.start:])
			if l.class == classCode && isCode(rest[v.start:codeEnd]) {
				return Span{v.start, codeEnd}, true
			}
			if isSecretLike(c.value) && !l.isIdentifiedBy(c) || l.isPlainWordPassword(c) {
				return v, true
			}
		}
		isMetadata := n == 0 && containsWord(getWords("metadata_words"), strings.ToLower(strings.TrimSuffix(c.value, ":")))
		if c.endsSentence || isMetadata {
			break
		}
		previous = strings.ToLower(c.value + punctuation)
	}
	return Span{}, false
}

func (c candidate) isLinked() bool {
	return containsWord(getWords("linking_words"), c.previous) || strings.HasSuffix(c.previous, ":")
}

// isIdentifiedBy reports whether a word says which credential is meant, as a fingerprint or a token's id does.
func (l label) isIdentifiedBy(c candidate) bool {
	if strings.HasPrefix(c.value, "SHA256:") {
		return true
	}
	isUUID := isHex(c.value) && strings.Contains(c.value, "-")
	return l.class == classAmbiguous && c.previous == "" && (isUUID || isEthereumAddress(c.value))
}

// isPlainWordPassword reports whether a sentence gives an ordinary word as the password.
func (l label) isPlainWordPassword(c candidate) bool {
	if l.class != classPassword || isCommonWord(c.value) || containsWord(getWords("final_words"), strings.ToLower(l.word)) {
		return false
	}
	if c.isQuoted {
		return c.previous == "" || l.isStatedAfter(c.previous)
	}
	isRecipient := strings.Contains(c.value, "@")
	return l.isStatedAfter(c.previous) && c.endsSentence && !isRecipient && len(c.value) > 3
}

// isStatedAfter finds "with password X", "set the password to X" and "the password is X", where previous is the word before X.
func (l label) isStatedAfter(previous string) bool {
	switch previous {
	case "":
		return containsAnyWord("with", getLastWords(l.contextWords, 2))
	case "to":
		return containsAnyWord("set change reset update", l.contextWords)
	}
	return containsWord("is ist lautet est es", previous) || strings.HasSuffix(previous, ":")
}
