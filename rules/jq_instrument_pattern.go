package rules

import (
	"strings"

	"github.com/itchyny/gojq"

	"elicit-hook/rules/internal/jqsyntax"
)

// rewriteObject writes out the shorthands {a} and {$a}.
func (in *instrumenter) rewriteObject(object *gojq.Object) {
	for _, entry := range object.KeyVals {
		name, isVariable := strings.CutPrefix(entry.Key, "$")
		switch {
		case entry.Val == nil && isVariable:
			entry.Key, entry.Val = name, newCall(entry.Key)
		case entry.Val == nil:
			key, _ := gojq.Parse(jqsyntax.NewKeyQuery(name, entry.KeyString, nil).String()) // a copy of a query that parsed
			entry.Val = newGroup(newIdentity(), newIndex(key))
		}
		for _, part := range append(jqsyntax.ListInterpolations(entry.KeyString), entry.KeyQuery, entry.Val) {
			in.rewriteOperand(part)
		}
	}
}

// rewritePatterns returns the tolerance of the value that patterns destructure.
func (in *instrumenter) rewritePatterns(patterns []*gojq.Pattern) absenceTolerance {
	tolerance := allowsNull
	for _, pattern := range patterns {
		tolerance = min(tolerance, in.rewritePattern(pattern))
	}
	return tolerance
}

// rewritePattern gives each entry a computed key, which gojq evaluates on the destructured value.
func (in *instrumenter) rewritePattern(pattern *gojq.Pattern) absenceTolerance {
	if pattern.Name != "" {
		defer delete(in.testedNames, pattern.Name)
		if in.testedNames[pattern.Name] {
			return allowsNull
		}
		return strict
	}
	var entries []*gojq.PatternObject
	tolerance := allowsNull
	addEntry := func(key *gojq.Query, value *gojq.Pattern) {
		valueTolerance := in.rewritePattern(value)
		tolerance = min(tolerance, valueTolerance)
		in.withOtherInput(func() {
			key = in.rewriteKey(key, func(key *gojq.Query, label string) *gojq.Query {
				return newPipe(newRead(newArray(key), label, valueTolerance), key)
			})
		})
		entries = append(entries, &gojq.PatternObject{KeyQuery: key, Val: value})
	}
	for i, element := range pattern.Array {
		addEntry(newNumber(i), element)
	}
	if len(pattern.Array) > 0 { // a numeric key also indexes a string, where an array pattern must fail
		entries[0].KeyQuery = newBinding(newIdentity(), "$%element", entries[0].KeyQuery)
		entries[0].KeyQuery.Patterns = []*gojq.Pattern{{Array: entries[0].KeyQuery.Patterns}}
	}
	for _, entry := range pattern.Object {
		name, isVariable := strings.CutPrefix(entry.Key, "$")
		if isVariable {
			addEntry(newString(name), &gojq.Pattern{Name: entry.Key})
		}
		if entry.Val != nil {
			addEntry(jqsyntax.NewKeyQuery(name, entry.KeyString, entry.KeyQuery), entry.Val)
		}
	}
	*pattern = gojq.Pattern{Object: entries}
	return tolerance
}
