package rules

import (
	"slices"
	"strings"

	"github.com/itchyny/gojq"

	"elicit-hook/rules/internal/jqsyntax"
)

// rewriteCall rewrites a variable or a function call. A built-in function that is not listed uses its whole input.
func (in *instrumenter) rewriteCall(f *gojq.Func, tolerance absenceTolerance) *gojq.Query {
	call := newCall(f.Name, f.Args...)
	if strings.HasPrefix(f.Name, "$") {
		in.markTested(f.Name, tolerance)
		return call
	}
	signature := jqsyntax.FormatSignature(f.Name, len(f.Args))
	if slices.Contains(in.definedSignatures, signature) { // its body reports its own reads
		for _, argument := range f.Args {
			in.withOtherInput(func() { in.rewriteQuery(argument, strict) })
		}
		return call
	}
	switch signature {
	case "first/0":
		return in.rewriteTerm(newGroup(newIdentity(), newIndex(newNumber(0))).Term, tolerance)
	case "last/0":
		return in.rewriteTerm(newGroup(newIdentity(), newIndex(newNumber(-1))).Term, tolerance)
	case "nth/1", "getpath/1":
		in.markTested(".", tolerance)
		return in.rewriteKey(f.Args[0], func(key *gojq.Query, label string) *gojq.Query {
			keys := key
			if f.Name == "nth" {
				keys = newArray(key)
			}
			return newPipe(newRead(keys, label, tolerance), newCall(f.Name, key))
		})
	case "select/1":
		in.markTested(".", tolerance)
		in.rewriteQuery(f.Args[0], strict)
		return call
	case "first/1", "last/1":
		in.rewriteQuery(f.Args[0], tolerance)
		return call
	case "has/1":
		in.markTested(".", allowsNull)
		return in.rewriteKey(f.Args[0], func(key *gojq.Query, _ string) *gojq.Query {
			return newPipe(newTrackerCall(trackHas, key), newCall(f.Name, key))
		})
	case "contains/1":
		return in.rewriteKey(f.Args[0], func(part *gojq.Query, label string) *gojq.Query {
			return newPipe(newTrackerCall(trackContains, part, newString(label)), newCall(f.Name, part))
		})
	case "del/1", "path/1":
		in.withOtherInput(func() { in.rewriteQuery(f.Args[0], allowsNull) })
		return newPipe(newTrackerCall(trackUse), call)
	case "min/0", "max/0", "sort/0":
		return newPipe(newTrackerCall(trackSort), call)
	}
	for _, argument := range f.Args {
		in.withOtherInput(func() { in.rewriteOperand(argument) })
	}
	if jqsyntax.IgnoresInput(signature) {
		return call
	}
	return newPipe(newTrackerCall(trackUse), call)
}
