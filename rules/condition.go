package rules

import (
	"reflect"
	"slices"
)

// A condition is one key of a rule that narrows what the rule applies to. Each has a row in ruleKeys.
type condition interface {
	// evaluate tests the condition. With Unknown or AbsentValue, the error is the cause. Any other error means EvalFailed.
	evaluate(state *matchState) (Outcome, error)
	// describeMismatch returns the expected and the actual value, formatted for the terminal.
	describeMismatch(state *matchState) (expected, actual string)
}

// getCondition returns the condition of type C in r, or the zero value of C.
func getCondition[C condition](r *Rule) (found C) {
	for _, c := range r.conditions {
		if found, ok := c.(C); ok {
			return found
		}
	}
	return found
}

// Covers reports whether the conditions of r are certain to hold for everything that later matches.
func (r *Rule) Covers(later *Rule) bool {
	for i, c := range r.conditions {
		isIgnored := c == nil || ruleKeys[i].describesForm && later.isCallOnly()
		if !isIgnored && !r.CoversKey(ruleKeys[i].name, later) {
			return false
		}
	}
	return true
}

// CoversKey is Covers for the condition of one key. It is true if r lacks that condition.
func (r *Rule) CoversKey(key string, later *Rule) bool {
	i := findKeyIndex(key)
	other := later.conditions[i]
	switch c := r.conditions[i].(type) {
	case listCondition:
		isAnyServer := key == "server" && slices.Contains(c.values, "*")
		return isAnyServer || matchesAll(later.getValues(c.attribute), c.compareValue)
	case toolCondition:
		return c.requiresNoCall && reflect.DeepEqual(c, other) || matchesAll(later.Tools(), c.compareName)
	case argumentsCondition:
		return r.Arguments() == later.Arguments()
	case argumentTableCondition:
		requiresCall := later.isCallOnly() || later.Tools() != nil || other != nil
		return requiresCall && len(c.pattern) == 0 || r.coversPattern(key, later)
	case messageGlobCondition, repositoryCondition:
		return r.coversPattern(key, later)
	case fieldsCondition, readOnlyCondition:
		return reflect.DeepEqual(c, other)
	case regexCondition:
		return c.source == getCondition[regexCondition](later).source && (!r.CanAccept() || later.CanAccept())
	}
	return r.conditions[i] == nil
}

// coversPattern is CoversKey for globs. An approval matches less than a guard with the same glob.
func (r *Rule) coversPattern(key string, later *Rule) bool {
	return reflect.DeepEqual(r.table[key], later.table[key]) && (r.IsRestrictive() || !later.IsRestrictive())
}

// matchesAll reports whether values is not empty, and compare returns Matched for each.
func matchesAll(values []string, compare func(string) Outcome) bool {
	return len(values) > 0 && !slices.ContainsFunc(values, func(value string) bool { return compare(value) != Matched })
}
