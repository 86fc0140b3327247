package rules

import (
	"cmp"
	"context"
	"strings"

	"github.com/itchyny/gojq"

	"elicit-hook/rules/internal/jqsyntax"
)

// evaluateConstant returns the first output of q on an empty string.
func evaluateConstant(ctx context.Context, q *gojq.Query) (any, error) {
	value, _ := q.RunWithContext(ctx, "").Next()
	if err, isError := value.(error); isError {
		return nil, err
	}
	return value, nil
}

// EvaluateConstant returns the first output of a constant q, within limits.
func EvaluateConstant(limits *ResourceLimits, q *gojq.Query) (any, error) {
	return runWithLimits(limits, func(ctx context.Context) (any, error) { return evaluateConstant(ctx, q) })
}

// Validate compiles the expression, and then tries its constant regexes, regex flags and @formats,
// which gojq looks at only when a run reaches them.
func (q *JQ) Validate(ctx context.Context) (err error) {
	if err = q.Compile(); err != nil {
		return err
	}
	// runProbe runs a query that fails if source, a constant part of the expression, is invalid.
	runProbe := func(probe *gojq.Query, source, hint string) {
		if _, probeErr := evaluateConstant(ctx, probe); probeErr != nil && err == nil {
			err = newCompileError(q.Source, probeErr.Error()+hint, strings.Index(q.Source, source))
		}
	}
	jqsyntax.Walk(q.SyntaxTree(), func(part *gojq.Query, _ jqsyntax.Path) bool {
		regex, flags := jqsyntax.GetRegexArguments(part)
		if regex != nil && jqsyntax.IsConstant(regex) {
			runProbe(newCall("test", regex), regex.String(), "; write it in RE2 syntax")
		}
		if flags != nil && jqsyntax.IsConstant(flags) {
			runProbe(newCall("test", newString(""), flags), flags.String(), `; the flags are "g", "i" and "m"`)
		}
		term := cmp.Or(part.Term, &gojq.Term{})
		format := cmp.Or(cmp.Or(term.Str, &gojq.String{}).Format, term.Format)
		if format != "" && format != "@csv" && format != "@tsv" { // these two fail on a string
			runProbe(newCall("format", newString(format[1:])), format, "")
		}
		return err == nil
	})
	return err
}
