package rules

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"
	"sync"

	"github.com/itchyny/gojq"

	"elicit-hook/rules/internal/jqsyntax"
)

// JQ is a jq expression, compiled on first use. It can read no files.
type JQ struct {
	Source string

	parseOnce, compileOnce, instrumentOnce sync.Once
	query                                  *gojq.Query
	code, instrumented                     *gojq.Code
	compileErr, instrumentErr              error
}

// Scope is what an expression can see besides its input.
type Scope struct {
	Limits *ResourceLimits
	Env    map[string]any
	Match  Groups
	// envNames are the variables that the rule lists, set or not.
	envNames []string
}

func parseJQ(source string) (*gojq.Query, error) {
	query, err := gojq.Parse(source)
	if parseErr, ok := errors.AsType[*gojq.ParseError](err); ok {
		return nil, newCompileError(source, parseErr.Error(), parseErr.Offset-len(parseErr.Token))
	}
	if err = cmp.Or(err, checkControlEscapes(source)); err != nil {
		return nil, err
	}
	return query, nil
}

// SyntaxTree returns the syntax tree, which the caller must not change. It is nil if q is nil or does not parse.
func (q *JQ) SyntaxTree() *gojq.Query {
	if q == nil {
		return nil
	}
	q.parseOnce.Do(func() { q.query, _ = parseJQ(q.Source) }) // Compile reports the error
	return q.query
}

// ReferencesArguments reports whether the expression contains the path .tool.input. q may be nil.
func (q *JQ) ReferencesArguments() bool {
	return slices.ContainsFunc(jqsyntax.ListPaths(q.SyntaxTree()), func(path jqsyntax.Path) bool { return path[1:].HasPrefix(toolKey, "input") })
}

// Compile returns an error if the expression is not valid jq.
func (q *JQ) Compile() error {
	q.compileOnce.Do(func() { q.code, q.compileErr = compileJQ(q.Source, false) })
	return q.compileErr
}

// compileJQ returns code that takes $ENV, $match and, if isTracked, a readTracker. They are bound for
// each run, so that the code holds no variable's value.
func compileJQ(source string, isTracked bool) (*gojq.Code, error) {
	query, err := parseJQ(source)
	if err != nil {
		return nil, err
	}
	variables := []string{"$ENV", "$match"}
	var options []gojq.CompilerOption
	if isTracked {
		instrumentQuery(query)
		variables = append(variables, trackerVariable)
		options = listTrackerFunctions()
	}
	query.FuncDefs = slices.Insert(query.FuncDefs, 0, &gojq.FuncDef{Name: "env", Body: newCall("$ENV")})
	code, err := gojq.Compile(query, append(options, gojq.WithVariables(variables))...)
	if err != nil {
		_, name, _ := strings.Cut(err.Error(), "not defined: ")
		name, _, _ = strings.Cut(name, "/")
		return nil, newCompileError(source, err.Error(), strings.Index(source, name))
	}
	return code, nil
}

// checkControlEscapes refuses \b and \f in the strings of jq that parses. Their author means a regex
// escape, but jq makes a control character of them, and a pattern with a backspace never matches.
func checkControlEscapes(source string) error {
	// With an invalid escape in their place, the parser finds the first that is not in a comment.
	replaced := strings.NewReplacer(`\\`, `\\`, `\b`, `\q`, `\f`, `\q`).Replace(source)
	if replaced == source {
		return nil
	}
	_, err := gojq.Parse(replaced)
	parseErr, ok := errors.AsType[*gojq.ParseError](err)
	if !ok {
		return nil
	}
	offset := parseErr.Offset - len(parseErr.Token)
	if strings.HasPrefix(source[offset:], `\f`) {
		return newCompileError(source, `\f in a jq string is a form feed; write \\f in a regex or a path, or \u000c for that character`, offset)
	}
	return newCompileError(source, `\b in a jq string is a backspace; write \\b in a regex or a path, or \u0008 for that character`, offset)
}

// EvaluateFirst returns the expression's first output, and whether it had none, one or (as 2) several.
// Nothing limits its time.
func (q *JQ) EvaluateFirst(ctx context.Context, scope Scope, input any) (value any, outputCount int, err error) {
	if err := q.Compile(); err != nil {
		return nil, 0, err
	}
	return readOutputs(q.code.RunWithContext(ctx, input, scope.Env, scope.Match))
}

func readOutputs(results gojq.Iter) (value any, outputCount int, err error) {
	for ; outputCount < 2; outputCount++ {
		next, ok := results.Next()
		if !ok {
			break
		}
		if err, isError := next.(error); isError {
			return nil, 0, newRuntimeError(err)
		}
		if outputCount == 0 {
			value = next
		}
	}
	return value, outputCount, nil
}

// requireOneOutput fails on several outputs. given is false if there was none.
func requireOneOutput(first any, outputCount int, runErr error) (value any, hasOutput bool, err error) {
	if outputCount > 1 {
		return nil, false, &EvalError{Summary: "gave more than one output; wrap it in [ ], any() or all()"}
	}
	return first, outputCount == 1, runErr
}

// requireBoolean fails unless the output of a condition is true or false.
func requireBoolean(value any, hasOutput bool, runErr error) (bool, error) {
	isTrue, isBool := value.(bool)
	switch {
	case runErr != nil:
		return false, runErr
	case !hasOutput:
		return false, &EvalError{Summary: "gave no output; it must give true or false"}
	case !isBool:
		return false, &EvalError{Summary: "gave a value of type " + gojq.TypeOf(value) + "; it must give true or false"}
	}
	return isTrue, nil
}

// EvaluateCondition runs a condition within scope.Limits, and does not track its reads.
func (q *JQ) EvaluateCondition(scope Scope, input any) (bool, error) {
	return runWithLimits(scope.Limits, func(ctx context.Context) (bool, error) {
		return requireBoolean(requireOneOutput(q.EvaluateFirst(ctx, scope, input)))
	})
}
