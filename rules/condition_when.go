package rules

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"elicit-hook/internal/mcp"
	"elicit-hook/rules/internal/jqsyntax"
)

// A whenCondition holds if its jq gives true.
type whenCondition struct{ jq *JQ }

func readWhen(value any) (condition, error) {
	jq, err := readJQ(value)
	return whenCondition{jq}, err
}

func (c whenCondition) evaluate(state *matchState) (Outcome, error) {
	if state.evalContext.SkipJQ {
		return Matched, nil
	}
	if state.subject.Stage() != OnResult || state.rule.isApprovalAt(OnResult) {
		return c.evaluateSubject(state, state.subject)
	}
	for _, s := range listLabelledSubjects(state.subject, c.jq) {
		if outcome, err := c.evaluateSubject(state, s); outcome != NotMatched || err != nil {
			return outcome, err
		}
	}
	return NotMatched, nil
}

func (c whenCondition) evaluateSubject(state *matchState, s *Subject) (Outcome, error) {
	scope := state.rule.buildScope(state.groups, state.evalContext)
	isApproval := state.rule.isApprovalAt(s.Stage())
	switch {
	case state.request.IsUnknown && strings.Contains(c.jq.Source, "$match"):
		return Unknown, errors.New("reads $match, but the request is not known")
	case s.Call == nil && state.rule.Tools() != nil && jqsyntax.ResolveFirstRead(c.jq.SyntaxTree()).HasPrefix(".", toolKey, "input"):
		return Unknown, errNoCall // a run would give the same, so it is not compiled
	case !isApproval && !c.mayReadUnknownKey(s) && s.Request.Redaction == nil: // tracking could not change the outcome
		isTrue, err := c.jq.EvaluateCondition(scope, s.Input())
		return toOutcome(isTrue), err
	}
	e := c.jq.evaluate(scope, s)
	isTrue, err := requireBoolean(e.value, e.hasOutput, e.err)
	e.err = err
	// A guard that searched the whole input needs no call to have found something. Nor does it to
	// have found nothing in a result that has no call, where Unknown would refuse a person's answer.
	isConclusive := e.unknownKeys == nil && !isApproval && (isTrue || s.Stage() == OnResult && s.hasNoOpenCall)
	switch {
	case e.readsPlaceholder:
		return withheld, nil
	case e.needsCall(s) && !isConclusive:
		return Unknown, errNoCall
	case e.unknownKeys != nil:
		return Unknown, fmt.Errorf("reads .%s, but the request is not known", e.unknownKeys[0])
	case err != nil:
		return EvalFailed, e.explainFailure()
	case isTrue && isApproval && e.absent != nil:
		return AbsentValue, e.absent
	}
	return toOutcome(isTrue), nil
}

func (c whenCondition) mayReadUnknownKey(s *Subject) bool {
	referencesForm := slices.ContainsFunc(requestOnlyKeys, func(key string) bool { return strings.Contains(c.jq.Source, key) })
	return s.Call == nil || s.Request.IsUnknown && referencesForm
}

// isApprovalAt reports whether a match at stage can let something through. An accept on a result only changes an answer.
func (r *Rule) isApprovalAt(stage Stage) bool {
	switch {
	case stage == OnResult:
		return r.Action == mcp.Pass
	case stage == OnCall && r.Remember != nil:
		return false
	}
	return r.CanAccept()
}

func (c whenCondition) describeMismatch(state *matchState) (expected, actual string) {
	actual = "false"
	if values := c.listValuesRead(state); values != nil {
		actual += ", where " + strings.Join(values, ", ")
	}
	return "true from " + strings.Join(strings.Fields(c.jq.Source), " "), actual
}

// When returns the rule's jq condition, or nil.
func (r *Rule) When() *JQ { return getCondition[whenCondition](r).jq }
