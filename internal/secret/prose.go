package secret

import (
	"slices"
	"strings"
)

// RequestsCredential reports whether prose asks for a credential, and does not just mention one or rule it out.
func RequestsCredential(prose string) bool {
	endsClause := func(r rune) bool { return strings.ContainsRune(".;:!?()\n", r) }
	return slices.ContainsFunc(strings.FieldsFunc(prose, endsClause), clauseRequestsCredential)
}

func clauseRequestsCredential(clause string) bool {
	words := SplitWords(clause)
	isOnTopic := true
	for i, word := range words {
		next := getWordAt(words, i+1)
		switch {
		case isNegation(word, next):
			return false
		case containsWord(getWords("request_verbs"), word):
			isOnTopic = true
		case changesTopic(word, next):
			isOnTopic = false
		}
		isAccessToken := word == "pat" && strings.Contains(clause, "PAT")
		if isOnTopic && (isAccessToken || namesCredential(words, i) || isSentCode(words, i)) {
			return true
		}
	}
	return false
}

// changesTopic finds "which" and "name of", after which a credential is not what is asked for.
func changesTopic(word, next string) bool {
	if containsWord(getWords("topic_change_words"), word) {
		return true
	}
	return containsWord("of for to that where the de del du", next) && (containsWord(getWords("metadata_words"), word) || containsWord("number service account", word))
}

// namesCredential reports whether the word at an index means a credential itself, and not a fact about one.
func namesCredential(words []string, i int) bool {
	preceding := words[:i]
	isOwnKey := words[i] == "key" && containsAnyWord("your paste", getLastWords(preceding, 3)) && !containsAnyWord(getWords("harmless_key_qualifiers"), getLastWords(preceding, 2))
	if !isOwnKey && classifyWord(words, i) == classNone {
		return false
	}
	return !containsWord(getWords("final_words"), words[i]) && !containsWord(getWords("metadata_words"), getWordAt(words, i+1))
}

// isSentCode finds "the code that we sent you" and its like.
func isSentCode(words []string, i int) bool {
	const origins = "sent texted emailed received authenticator sms phone back enviado envoyé gesendet"
	return containsWord("code digits código codigo codice", words[i]) && containsAnyWord(origins, words[i:min(len(words), i+6)])
}

// isNegation finds "never a pin" and "do not enter your password", but not "never share your password".
// The word "t" is what SplitWords leaves of the end of "don't".
func isNegation(word, next string) bool {
	if word == "no" {
		return containsWord("password secret token", next)
	}
	return containsWord("not never t", word) && (containsWord("a an the your include put", next) || containsWord(getWords("request_verbs"), next))
}

// isMetadataName reports whether a name or title ends in a word such as "reason" or "days".
func isMetadataName(name string) bool {
	words := slices.DeleteFunc(SplitWords(name), isNumber)
	last := getWordAt(words, len(words)-1)
	return containsWord(getWords("metadata_words"), last) || containsWord("host port branch repo repository query message question confirm confirmation", last)
}
