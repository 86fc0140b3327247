package rules

import (
	"context"
	"errors"
	"fmt"
	"slices"
)

// An evaluation is the result of running a rule's expression on a subject.
type evaluation struct {
	readSet
	value     any
	hasOutput bool // false if there was no output
	err       error
}

// evaluate runs the expression on s within scope.Limits, and tracks what it reads.
func (q *JQ) evaluate(scope Scope, s *Subject) evaluation {
	input := s.Input()
	result, err := runWithLimits(scope.Limits, func(ctx context.Context) (e evaluation, err error) {
		q.instrumentOnce.Do(func() { q.instrumented, q.instrumentErr = compileJQ(q.Source, true) })
		if q.instrumentErr != nil {
			return e, q.instrumentErr
		}
		tracker := newReadTracker(s, input, scope)
		e.value, e.hasOutput, err = requireOneOutput(readOutputs(q.instrumented.RunWithContext(ctx, input, scope.Env, scope.Match, tracker)))
		e.readSet = tracker.readSet
		return e, err
	})
	result.err = err
	return result
}

// needsCall reports whether the result depends on .tool, with no known call.
func (e evaluation) needsCall(s *Subject) bool {
	return slices.Contains(e.unknownKeys, toolKey) || e.usesWholeInput && e.err == nil && s.Call == nil
}

var errNoCall = &AbsentError{"reads .tool, but no tool call is known"}

// IsNoCallError reports whether err says that jq read .tool with no known call.
func IsNoCallError(err error) bool { return errors.Is(err, errNoCall) }

// explainFailure returns the error of a run that failed, with the absent value that is its likely cause.
func (e evaluation) explainFailure() error {
	if _, isEvalError := errors.AsType[*EvalError](e.err); isEvalError && e.absent != nil {
		return fmt.Errorf("%s, and %w", e.absent.Error(), e.err)
	}
	return e.err
}

// computeValue runs an expression whose output becomes part of an answer. It fails with an
// AbsentError if the output was built from an absent value, unless it is for a result rule, which is a guard.
func (q *JQ) computeValue(scope Scope, s *Subject) (value any, hasOutput bool, err error) {
	e := q.evaluate(scope, s)
	switch {
	case e.readsPlaceholder, s.Request.Redaction != nil && q.readsClock():
		return nil, false, errWithheld
	case e.needsCall(s):
		return nil, false, errNoCall
	case e.err != nil:
		return nil, false, e.explainFailure()
	case e.absent != nil && s.Stage() != OnResult:
		return nil, false, e.absent
	}
	return e.value, e.hasOutput, nil
}
