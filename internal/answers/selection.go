package answers

import (
	"slices"
	"strings"
	"unicode"

	"elicit-hook/internal/form"
	"elicit-hook/internal/secret"
	"elicit-hook/internal/store"
	"elicit-hook/rules"
)

// isSelectionForm reports whether the form in last clearly asks for a selection and never for consent to its call. No list has
// every language's yes, so the default is false.
func isSelectionForm(last *store.LastExchange) bool {
	hasSelection := false
	for _, field := range last.Request.Form().Fields {
		value, isPresent := last.Content[field.Name]
		if mayBeConsent(field, value, last.Request.Message) {
			return false
		}
		// An optional comment field beside a boolean field is no selection.
		isFilledIn := field.Type != form.Boolean && (field.Required || isPresent)
		isChoice := (field.Options != nil || isFilledIn) && !isCommentField(field.Name)
		hasSelection = hasSelection || isChoice && isSelectionField(field, last.Request.Message)
	}
	return hasSelection
}

func mayBeConsent(field form.Field, value any, message string) bool {
	if rules.IsConsent(field.Name, value) || rules.IsConsent(field.Title, nil) || field.HasOption(rules.IsConsentWord) {
		return true
	}
	// Some servers have a name or a word typed back, as the confirmation.
	typedText, _ := value.(string)
	return field.IsFreeText() && typedText != "" && strings.Contains(message+"\n"+field.Title+"\n"+field.Description, typedText)
}

// isSelectionField reports whether the field is named for a selectable object, or its text or message asks for a selection.
func isSelectionField(field form.Field, message string) bool {
	const (
		selectableNouns = "project region team env environment org organization organisation account workspace branch channel format language locale " +
			"repo repository cluster subscription tenant profile namespace zone version board sprint iteration model location site"
		actionNouns    = "action choice option operation next response step value"
		interrogatives = "which welche welches welcher welchen quel quelle cuál qual quale welk welke który która które какой какую"
		selectionVerbs = "select choose pick many much"
	)
	name := splitAlphabeticWords(field.Name)
	prose := splitAlphabeticWords(message + " " + field.Title + " " + field.Description)
	if containsAnyWord(name, selectableNouns) || containsAnyWord(prose, interrogatives) {
		return true
	}
	isNamedInMessage := containsAnyWord(splitAlphabeticWords(message), strings.Join(name, " "))
	return !containsAnyWord(name, actionNouns) && (containsAnyWord(prose, selectionVerbs) || isNamedInMessage)
}

// splitAlphabeticWords omits digits, because a number in both a field name and the message does not make a selection form.
func splitAlphabeticWords(s string) []string {
	return secret.SplitWords(strings.Join(strings.FieldsFunc(s, unicode.IsDigit), " "))
}

func containsAnyWord(words []string, list string) bool {
	return slices.ContainsFunc(strings.Fields(list), func(listed string) bool { return slices.Contains(words, listed) })
}

func isCommentField(name string) bool {
	name = strings.ToLower(name)
	return slices.ContainsFunc([]string{"reason", "comment", "note", "remark", "justification"}, func(word string) bool {
		return strings.Contains(name, word)
	})
}
