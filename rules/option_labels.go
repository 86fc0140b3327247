package rules

import (
	"reflect"
	"regexp"
	"slices"
	"strings"

	"elicit-hook/internal/form"
	"elicit-hook/rules/internal/jqsyntax"
)

// listLabelledSubjects returns the result s with each selected option spelt as jq spells it: by value or by label.
// So both == and != hold for the option that they name. Where that spelling is uncertain, it returns both.
func listLabelledSubjects(s *Subject, jq *JQ) []*Subject {
	f := s.Request.Form()
	if f == nil || jq.referencesKey("schema") { // such jq looks up labels itself, by value
		return []*Subject{s}
	}
	literalsByField := jqsyntax.GroupLiterals(jq.SyntaxTree(), "content")
	certain, possible := f.ApplyDefaults(s.Content), f.ApplyDefaults(s.Content)
	for name, value := range certain {
		if field := f.Field(name); field != nil {
			certain[name], possible[name] = spellSelection(field, value, slices.Concat(literalsByField[name], literalsByField[""]))
		}
	}
	if reflect.DeepEqual(certain, possible) {
		return []*Subject{s.WithAnswer(certain)}
	}
	return []*Subject{s.WithAnswer(certain), s.WithAnswer(possible)}
}

// spellSelection returns value with the labels that literals certainly name, and with those that they may name.
func spellSelection(field *form.Field, value any, literals []string) (certain, possible any) {
	if items, isList := value.([]any); isList {
		certainItems, possibleItems := make([]any, len(items)), make([]any, len(items))
		for i, item := range items {
			certainItems[i], possibleItems[i] = spellSelection(field, item, literals)
		}
		return certainItems, possibleItems
	}
	index := slices.IndexFunc(field.Options, func(option form.Option) bool { return option.Value == value })
	if index < 0 {
		return value, value
	}
	option := field.Options[index]
	isLabelAlsoValue := slices.ContainsFunc(field.Options, func(other form.Option) bool { return other.Value == option.Label })
	matchesOnlyLabel := func(literal string) bool {
		return matchesPart(literal, option.Label) && !matchesPart(literal, option.Value)
	}
	switch {
	case option.Label == "" || slices.Contains(literals, option.Value):
		return value, value
	case slices.Contains(literals, option.Label) && !isLabelAlsoValue:
		return option.Label, option.Label
	case slices.Contains(literals, option.Label) || slices.ContainsFunc(literals, matchesOnlyLabel):
		return value, option.Label
	}
	return value, value
}

// matchesPart reports whether literal is in s, as text or as a regex in any letter case.
func matchesPart(literal, s string) bool {
	isMatch, _ := regexp.MatchString("(?i)"+literal, s) // a literal need not be a regex
	return isMatch || strings.Contains(s, literal)
}
