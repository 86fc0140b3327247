package rules

import (
	"slices"

	"elicit-hook/internal/mcp"
	"elicit-hook/rules/internal/jqsyntax"
)

// IsAmbiguousRefusal reports whether the rule applies to requests, but may have been meant for calls: it refuses,
// has no "on", names a tool or its arguments, and has no condition on the form.
func (r *Rule) IsAmbiguousRefusal() bool {
	if !r.Action.IsRefusal() || r.table["on"] != nil || !r.namesCall() {
		return false
	}
	for key := range r.table {
		if ruleKeys[findKeyIndex(key)].describesForm {
			return false
		}
	}
	return !slices.ContainsFunc(requestOnlyKeys, r.When().referencesKey)
}

// IsAmbiguousException reports whether the rule is an exception to an ambiguous refusal below it, be both meant
// for calls or for requests. An accept that names no call is only about forms.
func (r *Rule) IsAmbiguousException() bool {
	return r.table["on"] == nil && (r.Action == mcp.Pass || r.Action == mcp.Accept && r.namesCall())
}

func (r *Rule) namesCall() bool {
	hasArguments := r.table[argumentsKey] != nil || r.table[otherArgumentsKey] != nil
	return r.Tools() != nil || r.table[readOnlyKey] != nil || hasArguments || r.When().referencesKey(toolKey)
}

// referencesKey reports whether the expression contains a path that starts with a key of its input. q may be nil.
func (q *JQ) referencesKey(key string) bool {
	return slices.ContainsFunc(jqsyntax.ListPaths(q.SyntaxTree()), func(path jqsyntax.Path) bool { return path[1] == key })
}
