package lint

import (
	"regexp/syntax"
	"slices"

	"github.com/itchyny/gojq"

	"elicit-hook/internal/text"
	"elicit-hook/rules"
	"elicit-hook/rules/internal/jqsyntax"
)

// checkRegexAnchors warns about each constant regex of a test that a part of a text satisfies.
// A negated test is left out, since it is meant to search.
func (l *linter) checkRegexAnchors(e rules.Expression) {
	var negated []*gojq.Query
	var limits rules.ResourceLimits
	jqsyntax.Walk(e.JQ.SyntaxTree(), func(part *gojq.Query, _ jqsyntax.Path) bool {
		if isNegation(part) {
			negated = append(negated, part.Left)
		}
		if slices.Contains(negated, part) {
			return false
		}
		regex, _ := jqsyntax.GetRegexArguments(part)
		if regex == nil || part.Term.Func.Name != "test" || !jqsyntax.IsConstant(regex) {
			return true
		}
		value, _ := rules.EvaluateConstant(&limits, regex) // Validate reports an error
		if regexAndFlags, _ := value.([]any); len(regexAndFlags) > 0 {
			value = regexAndFlags[0]
		}
		source, isString := value.(string)
		tree, err := syntax.Parse(source, syntax.Perl)
		if isString && err == nil && (!isAnchored(tree, syntax.OpBeginText) || !isAnchored(tree, syntax.OpEndText)) {
			l.addWarning(e.Key, `test(%s) is not anchored, so it also approves text with more before or after the match; write test("\\A(?:…)\\z")`, text.Quote(source))
		}
		return true
	})
}

// isNegation reports whether q is "a | not", "a | any | not" or "a == false".
func isNegation(q *gojq.Query) bool {
	if q.Op == gojq.OpEq {
		return jqsyntax.GetBareTerm(q.Right).Type == gojq.TermTypeFalse
	}
	if q.Op != gojq.OpPipe || q.Patterns != nil {
		return false
	}
	last := jqsyntax.GetBareTerm(q.Right).Func
	return last != nil && last.Name == "not" || q.Right.Op == gojq.OpPipe && isNegation(q.Right)
}

// isAnchored reports whether every match of tree starts, or ends, with anchor.
func isAnchored(tree *syntax.Regexp, anchor syntax.Op) bool {
	switch tree.Op {
	case syntax.OpAlternate, syntax.OpCapture:
		return !slices.ContainsFunc(tree.Sub, func(sub *syntax.Regexp) bool { return !isAnchored(sub, anchor) })
	case syntax.OpConcat:
		if anchor == syntax.OpBeginText {
			return isAnchored(tree.Sub[0], anchor)
		}
		return isAnchored(tree.Sub[len(tree.Sub)-1], anchor)
	}
	return tree.Op == anchor
}
