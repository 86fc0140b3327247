package secret

import (
	"strings"
	"unicode"
)

// A credentialClass is the kind of credential that a name refers to. Of two classes in one name, the greater wins.
type credentialClass int

const (
	classNone      credentialClass = iota
	classAmbiguous                 // also an everyday word, or followed by a name: "token", "secret"
	classCode                      // a short code: "PIN", "verification code"
	classToken                     // made by a machine: "API key"
	classPassword                  // chosen by a person, so any word may be one
)

// minCompoundLength is the length from which a word is tested for the suffixes of credentials.
const minCompoundLength = 6

// IsCredentialName reports whether a field name or title, such as "dbPassword" or "API key", names a credential.
func IsCredentialName(name string) bool { return classifyName(name) != classNone }

// classifyName classifies a whole name or title. Metadata, such as "token name" or "length of password", is classNone.
func classifyName(name string) credentialClass {
	baseName, _, hasParenthesis := strings.Cut(name, " (") // as in "Password (min length 8)"
	if hasParenthesis && IsCredentialName(baseName) {
		name = baseName
	}
	words := SplitWords(name)
	found := classNone
	for i, word := range words {
		next := getWordAt(words, i+1)
		endsName := next == "" || isNumber(next)
		wordClass := classifyWord(words, i)
		switch {
		case wordClass != classNone && (endsName || !containsWord(getWords("final_words"), word)):
			found = max(found, wordClass)
		case found != classNone && containsWord("for to of in from with at on", word):
			return found // what follows says whose it is
		case found != classNone && containsWord(getWords("metadata_words"), word):
			return classNone
		case containsWord("of for de del du des do da", next) && containsWord(getWords("metadata_words"), word):
			return classNone
		}
	}
	if found == classNone && isKeyVariable(name, words) {
		return classToken
	}
	return found
}

// isKeyVariable finds a variable such as MAILGUN_KEY.
func isKeyVariable(name string, words []string) bool {
	return strings.HasSuffix(name, "_KEY") && len(words) > 1 && !containsWord(getWords("harmless_key_qualifiers"), words[len(words)-2])
}

// classifyWord classifies words[i], which may end a phrase.
func classifyWord(words []string, i int) credentialClass {
	word := words[i]
	previous := getWordAt(words, i-1)
	if i > 1 && containsWord(getWords("phrase_prepositions"), previous) {
		previous = words[i-2]
	}
	phrase := previous + "+" + word
	isBeyondLatin1 := strings.ContainsFunc(word, func(r rune) bool { return r > unicode.MaxLatin1 })
	hasSubstring := func(list string) bool { return isBeyondLatin1 && matchesAnyEntry(word, strings.Contains, list) }
	hasSuffix := func(list string) bool {
		return len(word) >= minCompoundLength && matchesAnyEntry(word, strings.HasSuffix, list)
	}
	switch {
	case word == "pin" && (containsWord(getWords("pin_objects"), getWordAt(words, i+1)) || containsWord(getWords("harmless_pin_qualifiers"), previous)),
		word == "pass" && containsWord(getWords("harmless_pass_qualifiers"), previous),
		word == "token" && containsWord(getWords("harmless_token_qualifiers"), previous),
		isBeyondLatin1 && matchesAnyEntry(word, strings.HasSuffix, getWords("metadata_suffixes")):
		return classNone
	case containsWord(getWords("password_words"), word), containsWord(getWords("password_phrases"), phrase),
		hasSuffix(getWords("password_suffixes")), hasSubstring(getWords("password_substrings")):
		return classPassword
	case containsWord(getWords("code_words"), word), containsWord(getWords("code_phrases"), phrase), hasSubstring(getWords("code_substrings")),
		containsWord("code codes", word) && containsWord(getWords("secret_code_qualifiers"), previous):
		return classCode
	case containsWord(getWords("issued_words"), word), containsWord(getWords("issued_phrases"), phrase),
		hasSuffix(getWords("issued_suffixes")), hasSubstring(getWords("issued_substrings")),
		containsWord("key keys token secret", word) && containsWord(getWords("secret_key_qualifiers"), previous),
		containsWord("token secret", word) && containsWord(getWords("secret_token_qualifiers"), previous):
		return classToken
	case containsWord(getWords("ambiguous_words"), word), containsWord(getWords("final_words"), word):
		return classAmbiguous
	}
	return classNone
}
