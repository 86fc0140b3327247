package lint

import (
	"slices"

	"elicit-hook/rules"
	"elicit-hook/rules/internal/jqsyntax"
)

// checkCallRule warns about a rule on calls whose jq reads the form, which a call does not have yet.
func (l *linter) checkCallRule(r *rules.Rule) {
	readsForm := slices.ContainsFunc(jqsyntax.ListPaths(r.When().SyntaxTree()), func(path jqsyntax.Path) bool {
		return path[0] == "$match" || path[0] == "." && rules.IsRequestOnlyKey(path[1])
	})
	if readsForm {
		l.addWarning("when", "when reads the form, which is not known at the time of the call, so there the rule can only ask; give the call a rule of its own")
	}
}
