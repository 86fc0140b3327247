package rules

import (
	"slices"

	"elicit-hook/internal/text"
	"elicit-hook/internal/tomlfile"
)

// A fieldsCondition holds if the form has exactly these fields.
type fieldsCondition struct{ sortedNames []string }

func readFields(value any) (condition, error) {
	names, err := tomlfile.ParseStrings(value)
	slices.Sort(names)
	return fieldsCondition{slices.Compact(names)}, err
}

func (c fieldsCondition) evaluate(state *matchState) (Outcome, error) {
	f := state.request.Form()
	if f == nil || len(f.Fields) != len(c.sortedNames) {
		return NotMatched, nil
	}
	switch {
	case !slices.ContainsFunc(c.sortedNames, func(name string) bool { return f.Field(name) == nil }):
		return Matched, nil
	case slices.Equal(normalizeNames(c.sortedNames), normalizeNames(f.FieldNames())):
		return ApproximateMatch, nil
	}
	return NotMatched, nil
}

func normalizeNames(names []string) []string {
	sorted := make([]string, len(names))
	for i, name := range names {
		sorted[i] = normalizeAndTrim(name)
	}
	slices.Sort(sorted)
	return sorted
}

func (c fieldsCondition) describeMismatch(state *matchState) (expected, actual string) {
	if state.request.Form() == nil {
		return text.QuoteList(c.sortedNames), "no form"
	}
	return text.QuoteList(c.sortedNames), text.QuoteList(state.request.Form().FieldNames())
}

// getFieldNames returns the names in the rule's fields condition. It is nil only if the rule has none.
func (r *Rule) getFieldNames() []string { return getCondition[fieldsCondition](r).sortedNames }
