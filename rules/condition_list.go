package rules

import (
	"slices"

	"elicit-hook/internal/mcp"
	"elicit-hook/internal/text"
)

// A listCondition holds if one attribute of the request matches one of its values.
type listCondition struct {
	attribute *attribute
	values    []string
}

// An attribute says how a listCondition reads and compares one property of a request.
type attribute struct {
	getValue func(r *Request) string
	// matches compares one of the condition's values with the actual one. If it is nil, they must be equal.
	matches func(expected, actual string) bool
	// allowsApproximate makes a value that differs only in lookalike characters an ApproximateMatch.
	allowsApproximate bool
	// formatValues writes values for a person. If it is nil, they are quoted.
	formatValues func(values []string) string
	// emptyText, if it is set, is shown for an empty actual value, which then matches nothing.
	emptyText string
}

func (c listCondition) evaluate(state *matchState) (Outcome, error) {
	actual := c.attribute.getValue(state.request)
	if actual == "" && c.attribute == &sourceAttribute {
		return Unknown, nil
	}
	outcome := c.compareValue(actual)
	switch {
	case c.attribute != &serverAttribute:
		return outcome, nil
	case outcome == NotMatched && state.rule.IsRestrictive() && state.aliases.matchesServer(c.values, actual):
		return ApproximateMatch, nil
	case outcome == Matched && state.rule.requiresExactServer():
		return toOutcome(slices.ContainsFunc(c.values, func(pattern string) bool { return matchGlobCaseSensitive(pattern, actual) })), nil
	}
	return outcome, nil
}

func (c listCondition) compareValue(actual string) Outcome {
	a := c.attribute
	matches := func(expected, actual string) bool {
		return expected == actual || a.matches != nil && a.matches(expected, actual)
	}
	switch {
	case actual == "" && a.emptyText != "":
		return NotMatched
	case slices.ContainsFunc(c.values, func(value string) bool { return matches(value, actual) }):
		return Matched
	case !a.allowsApproximate:
		return NotMatched
	}
	actual = normalizeAndTrim(actual)
	if slices.ContainsFunc(c.values, func(value string) bool { return matches(normalizeAndTrim(value), actual) }) {
		return ApproximateMatch
	}
	return NotMatched
}

func (c listCondition) describeMismatch(state *matchState) (expected, actual string) {
	format := c.attribute.formatValues
	if format == nil {
		format = text.QuoteList
	}
	actual = c.attribute.getValue(state.request)
	if actual == "" && c.attribute.emptyText != "" {
		return format(c.values), c.attribute.emptyText
	}
	return format(c.values), format([]string{actual})
}

// getValues returns the values of the rule's condition on a, or nil.
func (r *Rule) getValues(a *attribute) []string {
	for _, c := range r.conditions {
		if list, isList := c.(listCondition); isList && list.attribute == a {
			return list.values
		}
	}
	return nil
}

// Servers returns the names and globs of the rule's server condition, or nil.
func (r *Rule) Servers() []string { return r.getValues(&serverAttribute) }

// Messages returns the texts of the rule's message condition, or nil.
func (r *Rule) Messages() []string { return r.getValues(&messageAttribute) }

// MatchesServer reports whether the rule may apply to a server.
func (r *Rule) MatchesServer(name string) bool {
	c := listCondition{&serverAttribute, r.Servers()}
	return c.values == nil || c.compareValue(name) != NotMatched
}

// GuardsServer reports whether the rule is a guard whose server condition matches any spelling of a server's name.
func (r *Rule) GuardsServer(name string, aliases Aliases) bool {
	return r.IsRestrictive() && aliases.matchesServer(r.Servers(), name)
}

// HasSource reports whether the rule's source condition lists source.
func (r *Rule) HasSource(source string) bool {
	return slices.Contains(r.getValues(&sourceAttribute), source)
}

// HasMode reports whether the rule applies to requests of a mode.
func (r *Rule) HasMode(mode mcp.Mode) bool {
	return slices.Contains(r.getValues(&modeAttribute), string(mode))
}
