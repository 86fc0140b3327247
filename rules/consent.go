package rules

import (
	"slices"
	"strings"
	"unicode"
)

// IsConsent reports whether a field's value gives or withholds consent, going by their words.
func IsConsent(field string, value any) bool {
	word, _ := value.(string)
	return IsConsentField(field) || IsConsentWord(word)
}

// IsConsentWord reports whether an answer is a yes or a no, going by its first word.
func IsConsentWord(value string) bool {
	return IsRefusalWord(value) || hasFirstWord(value,
		"yes", "y", "ok", "true", "accept", "approve", "allow", "confirm", "proceed", "continue", "overwrite", "delete", "drop", "skip", "keep",
		"execute", "run", "apply", "dry", "go", "ja", "oui", "si", "sí", "sì", "sim", "да", "はい", "是", "确认", "weiter", "bestätigen", "confirmer")
}

// IsRefusalWord reports whether value is text whose first word is a no.
func IsRefusalWord(value any) bool {
	return hasFirstWord(value, "no", "n", "false", "reject", "rejected", "deny", "denied", "decline", "cancel", "abort", "refuse", "stop",
		"nein", "non", "não", "nee", "нет", "いいえ", "否", "取消", "abbrechen", "annuler", "cancelar", "annulla")
}

// hasFirstWord reports whether a value is text whose first word is one of these, as in "Yes, drop it".
func hasFirstWord(value any, words ...string) bool {
	s, _ := value.(string)
	s = strings.TrimLeftFunc(s, func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) }) // as in "✅ Yes"
	if end := strings.IndexFunc(s, func(r rune) bool { return unicode.IsSpace(r) || strings.ContainsRune(",.!:_", r) }); end >= 0 {
		s = s[:end]
	}
	return slices.Contains(words, strings.ToLower(s))
}

// IsConsentField reports whether a field's name asks for consent.
func IsConsentField(field string) bool {
	field = strings.ToLower(field)
	return field == "ok" || field == "answer" || slices.ContainsFunc(
		[]string{"confirm", "approv", "consent", "proceed", "decision", "agree", "accept"},
		func(stem string) bool { return strings.Contains(field, stem) })
}
