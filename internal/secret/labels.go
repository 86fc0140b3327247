package secret

import (
	"strings"
	"unicode"
)

// maxValueDistance is the maximum number of bytes from a label to its value, and in an unquoted value. It keeps the search
// linear.
const maxValueDistance = 1024

func isLabelCharacter(r rune) bool {
	return unicode.IsLetter(r) || unicode.IsDigit(r) || unicode.IsMark(r) || r == '_' || r == '-'
}

// measureLabel measures a word. In scripts without spaces, a word ends where Latin letters or digits begin.
func measureLabel(s string) int {
	const firstUnspaced = 0x3040 // Hiragana; the Chinese and Korean scripts come after it
	isUnspaced := false
	return measurePrefix(s, func(r rune) bool {
		isBoundary := isUnspaced && isAlphanumeric(r)
		isUnspaced = r >= firstUnspaced
		return isLabelCharacter(r) && !isBoundary
	})
}

// A label is a word that names a credential, with the words that precede it.
type label struct {
	word  string
	class credentialClass
	// contextWords holds the last few words of the text in lower case, and ends with those of the label.
	contextWords []string
}

func (l label) lastWord() string { return l.contextWords[len(l.contextWords)-1] }

// findLabelledValues finds the values that a word for a credential introduces.
func findLabelledValues(s string) (found []Span) {
	const maxContextWordCount = 8
	var contextWords []string
	for offset := 0; offset < len(s); {
		start := offset + measurePrefix(s[offset:], func(r rune) bool { return !isLabelCharacter(r) })
		offset = start + measureLabel(s[start:])
		word := s[start:offset]
		words := splitLabel(word)
		if len(words) == 0 {
			continue
		}
		contextWords = append(getLastWords(contextWords, maxContextWordCount), words...)
		l := label{word: word, class: classifyWord(contextWords, len(contextWords)-1), contextWords: contextWords}
		if l.class == classNone && isKeyVariable(word, words) {
			l.class = classToken
		}
		isPath := word == "passwd" && strings.HasSuffix(s[:start], "/")
		if l.class == classNone || isPath {
			continue
		}
		if values := l.findValues(s, offset); values != nil {
			found = append(found, values...)
			offset = values[len(values)-1].end
			contextWords = nil
		}
	}
	return found
}

// splitLabel splits the end of a label, and leaves out a number such as that of "password2".
func splitLabel(word string) []string {
	const maxLabelBytes = 128
	words := SplitWords(word[max(0, len(word)-maxLabelBytes):])
	if len(words) > 1 && isNumber(words[len(words)-1]) {
		return words[:len(words)-1]
	}
	return words
}

// findValues finds the secrets of a label that ends at an offset.
func (l label) findValues(s string, offset int) (values []Span) {
	v, ok := l.findValue(s[offset:])
	if !ok {
		return nil
	}
	v = Span{offset + v.start, offset + v.end}
	if v.end-v.start >= maxValueDistance-1 { // the value goes on past the classified prefix
		v.end += measureNonSpace(s[v.end:])
	}
	for ok {
		values = append(values, v)
		v, ok = findNextValue(s, v.end)
	}
	return values
}

// findNextValue finds a further secret of the same label, in a list of codes or in "from X to Y".
func findNextValue(s string, offset int) (Span, bool) {
	switch {
	case strings.HasPrefix(s[offset:], ", "):
		v, _ := readValue(s, offset+len(", "))
		value := s[v.start:v.end]
		return v, isLongCode(value) && measureCode(value) == len(value)
	case strings.HasPrefix(s[offset:], " to ") && strings.Contains(getTextBefore(s, offset), " from "):
		v, _ := readValue(s, offset+len(" to "))
		return v, isSecretLike(s[v.start:v.end])
	}
	return Span{}, false
}

// findValue finds the label's value in the text that follows it.
func (l label) findValue(rest string) (Span, bool) {
	separatorOffset := measurePrefixInSet(rest, "\"'`*\\]") // the marks that close the label
	separatorOffset += measurePrefixInSet(rest[separatorOffset:], " \t")
	separator := rest[separatorOffset : separatorOffset+measurePrefixInSet(rest[separatorOffset:], ":=>|：")]
	isFlag := l.word[0] == '-'
	if separator == "" && !isFlag {
		return l.findValueInSentence(rest)
	}
	if separator == "" && separatorOffset == 0 {
		return Span{}, false
	}
	v, isQuoted := readValue(rest, separatorOffset+len(separator))
	value := rest[v.start:v.end]
	if isPlaceholder(value) {
		return v, false
	}
	isNextFlag := strings.HasPrefix(value, "-")
	isLeftEmpty := strings.HasPrefix(rest, "= ") // as in "PASSWORD= command"
	if !isQuoted && (isNextFlag || isLeftEmpty) {
		return v, false
	}
	isAssigned := isFlag || separator == "=" && separatorOffset == 0
	return l.classifyValue(rest, v, isQuoted, isAssigned)
}

// classifyValue reports whether the value at v, after a separator or a flag, is a secret, and returns its full span.
func (l label) classifyValue(rest string, v Span, isQuoted, isAssigned bool) (Span, bool) {
	value := rest[v.start:v.end]
	switch {
	case strings.Contains(value, "://"): // findInURLs handles a URL
		return v, false
	case strings.HasPrefix(l.word, "--no-"), l.word == "NOPASSWD":
		return v, false
	case l.class == classAmbiguous:
		return v, isAssigned && l.isVariable() || isOpaque(value)
	case l.class == classCode:
		v.end = max(v.end, v.start+measureCode(rest[v.start:]))
		return v, isCode(rest[v.start:v.end]) || isSecretLike(value)
	case isAssigned || isQuoted:
		return v, true
	case l.takesSeveralWords() && !containsWord("the a is not none required", value):
		v.end = max(v.end, v.start+measurePrefix(rest[v.start:], func(r rune) bool { return unicode.IsLetter(r) || r == ' ' }))
		return v, true
	}
	isCount := isNumber(value) && len(value) < 4
	isKeyName := l.class == classToken && isName(value) && strings.ContainsAny(value, "-/")
	return v, !isCommonWord(value) && !isCount && !isKeyName
}

// isVariable finds a label such as TOKEN. AUTH and SECRETS are more often switches or lists.
func (l label) isVariable() bool {
	return l.word == strings.ToUpper(l.word) && !containsWord("auth secrets", l.lastWord())
}

func (l label) takesSeveralWords() bool {
	return containsWord("passphrase phrase mnemonic words answer", l.lastWord())
}

// isOpaque distinguishes a token from a token's name.
func isOpaque(value string) bool {
	isLongWord := len(value) >= 12 && !strings.ContainsAny(value, "-_/.: ")
	return isLongWord || isSecretLike(strings.TrimRight(value, "="))
}

// readValue returns the value at or after an offset: up to its closing quote, or else one word.
func readValue(s string, offset int) (v Span, isQuoted bool) {
	if strings.HasPrefix(s[offset:], "** ") { // the end of a bold label in Markdown
		offset += len("**")
	}
	offset += measurePrefix(s[offset:], unicode.IsSpace)
	if strings.HasPrefix(s[offset:], "N'") { // a Unicode string in SQL
		offset++
	}
	for _, quote := range []string{`\"`, `"`, "'", "`", "**"} {
		if strings.HasPrefix(s[offset:], quote) {
			start := offset + len(quote)
			return Span{start, start + measureQuoted(s[start:], quote)}, true
		}
	}
	return Span{offset, offset + measureUnquoted(s[offset:])}, false
}

// measureQuoted measures a value up to the first quote that has no backslash before it.
func measureQuoted(s, quote string) int {
	end := 0
	for end < len(s) && !strings.HasPrefix(s[end:], quote) {
		if s[end] == '\\' {
			end++
		}
		end++
	}
	return min(end, len(s))
}

// measureUnquoted measures one word, without the punctuation or the closing tag that follows it.
func measureUnquoted(s string) int {
	isValueCharacter := func(r rune) bool { return !unicode.IsSpace(r) && !strings.ContainsRune("\"`。，", r) }
	word := s[:min(len(s), maxValueDistance)]
	word = word[:measurePrefix(word, isValueCharacter)]
	word, _, _ = strings.Cut(word, "</")
	// A "&" or "," ends the value only where another setting follows, since a password may hold one.
	end := strings.IndexAny(word, ";&,")
	if end > 0 && (word[end] == ';' || strings.Contains(word[end:], "=")) {
		word = word[:end]
	}
	return len(strings.TrimRight(word, "'.,;:)?"))
}
