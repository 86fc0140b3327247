package policy

import (
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"

	"elicit-hook/internal/form"
	"elicit-hook/internal/mcp"
	"elicit-hook/internal/text"
	"elicit-hook/rules"
)

// An approverResult is the combined result of several approvers.
type approverResult struct {
	// answer is an accept if all accepted, or if there are none. Its content is the fields that they set.
	answer     Answer
	replies    []ApproverReply
	acceptedBy []RuleRef
}

// isFinal reports whether the approvers' answer is the whole decision: they refused, or were not run in a preview.
func (result approverResult) isFinal() bool {
	return result.answer.Action.IsRefusal() || result.answer.Action == mcp.Delegate
}

// runApprovers runs every approver, the highest file's first, until one refuses.
func (e *evaluator) runApprovers(effects []ruleEffect) approverResult {
	merged := approverResult{answer: Answer{Action: mcp.Accept}}
	fields := form.Content{}
	for _, ruleRef := range listRuleRefs(effects) {
		ruleEffects := slices.DeleteFunc(slices.Clone(effects), func(effect ruleEffect) bool { return effect.ruleRef != ruleRef })
		result := e.runRuleApprover(ruleEffects)
		merged.replies = append(merged.replies, result.replies...)
		if result.isFinal() {
			merged.answer = result.answer
			return merged
		}
		if result.answer.Action == mcp.Accept {
			merged.acceptedBy = append(merged.acceptedBy, ruleRef)
		}
		pinned := PinFields(fields)
		maps.Copy(fields, result.answer.Content)
		if name, isChanged := pinned.findChangedField(fields); isChanged {
			e.explanation.addProblem(CodeApproverFailed, "the approver of %s disagrees with an earlier one about %s", ruleRef, text.Quote(name))
			merged.answer = Answer{Action: mcp.Cancel, By: ByApprover, RuleRef: ruleRef}
			return merged
		}
		isFirst := merged.answer.RuleRef.Rule == nil
		isFirstToAsk := result.answer.Action == mcp.Ask && merged.answer.Action == mcp.Accept
		if isFirst || isFirstToAsk {
			merged.answer = result.answer
		}
	}
	merged.answer.Content = fields
	return merged
}

// runRuleApprover runs one rule's approver for each call that may have raised the request.
func (e *evaluator) runRuleApprover(effects []ruleEffect) approverResult {
	ruleRef := effects[0].ruleRef
	result := approverResult{answer: Answer{Action: mcp.Accept, By: ByApprover, RuleRef: ruleRef}}
	for _, effect := range effects {
		reply, fields, err := e.runApprover(effect)
		previousFields := result.answer.Content
		isDifferent := fields != nil && previousFields != nil && !reflect.DeepEqual(fields, previousFields)
		if err == nil && isDifferent {
			err = fmt.Errorf("the content differs between the %d calls that may have raised the form", len(effects))
		}
		switch {
		case errors.Is(err, ErrNotRun):
			result.answer.Action = mcp.Delegate
		case err != nil:
			e.explanation.addProblem(getErrorCode(err, CodeApproverFailed), "the approver of %s gave no usable answer: %v", ruleRef, err)
			result.answer.Action = ruleRef.getFailureAction()
		case reply.Action == mcp.Accept:
			result.answer.Content = fields
		default:
			result.answer.Action = reply.Action
		}
		if err == nil {
			result.replies = append(result.replies, reply)
		}
		if result.isFinal() {
			result.answer.Content = nil
			break
		}
	}
	return result
}

// runApprover returns an approver's reply, and if it accepts, the fields that it sets.
func (e *evaluator) runApprover(effect ruleEffect) (ApproverReply, form.Content, error) {
	if disabledErr := effect.ruleRef.RuleFile.CommandsDisabledErr; disabledErr != nil {
		return ApproverReply{}, nil, fmt.Errorf("it may not be run: %w", disabledErr)
	}
	reply, err := e.env.Backend.RunApprover(e.ctx, effect.ruleRef, effect.subject)
	if err != nil || reply.Action != mcp.Accept || effect.subject.Stage() == rules.OnCall {
		return reply, nil, err
	}
	fields, err := effect.subject.Request.Form().ValidatePartial(reply.Content)
	if err != nil {
		return reply, nil, rules.ValidationError{Err: err}
	}
	return reply, fields, nil
}

// getFailureAction is by default a cancel in a file that guards other people, who could otherwise approve for themselves.
func (ruleRef RuleRef) getFailureAction() mcp.Action {
	switch {
	case ruleRef.Rule.OnFailure != "":
		return ruleRef.Rule.OnFailure
	case ruleRef.RuleFile.isShared():
		return mcp.Cancel
	}
	return mcp.Ask
}

// refuseSkippedApprovers returns the refusals that stand for approvers which were never run, because the
// request behind a result was not seen.
func (e *evaluator) refuseSkippedApprovers(subjects []*rules.Subject) effectSet {
	unknownSubjects := slices.DeleteFunc(slices.Clone(subjects), func(subject *rules.Subject) bool { return !subject.Request.IsUnknown })
	requestEvaluator := newEvaluator(e.ctx, e.env, e.files...) // so that its reasons are not added to the result's
	var effects effectSet
	for _, effect := range requestEvaluator.collectEffects(unknownSubjects, evaluationPass{stage: rules.OnRequest}).approvers {
		if action := effect.ruleRef.getFailureAction(); action.IsRefusal() {
			e.explanation.addProblem(CodeUnknownRequest, "the approver of %s was never asked, as the request is not known", effect.ruleRef)
			effects.add(newRefusalEffect(effect, action))
		}
	}
	return effects
}
