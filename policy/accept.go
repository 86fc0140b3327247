package policy

import (
	"reflect"

	"elicit-hook/internal/form"
	"elicit-hook/internal/mcp"
	"elicit-hook/rules"
)

// buildAccept returns the accept, which must be equal for all subjects. approverFields are the fields that approvers set.
func (e *evaluator) buildAccept(effects effectSet, approverFields form.Content, subjects []*rules.Subject) Answer {
	var first Answer
	for i, subject := range subjects {
		answer := e.buildSubjectAccept(effects, approverFields, subject)
		switch {
		case answer.Action != mcp.Accept:
			return answer
		case i == 0:
			first = answer
		case !reflect.DeepEqual(answer.Content, first.Content):
			e.explanation.addProblem(CodeUnknownCall, "%s: the content differs between the %d calls that may have raised the form", first.RuleRef, len(subjects))
			return newDialogAnswer(first.RuleRef)
		case first.By != ByApprover && answer.By == ByApprover:
			first = answer
		}
	}
	return first
}

// buildSubjectAccept takes the content from a subject's approvers. An accept rule gives it if there are none,
// or if they set no field, or too few.
func (e *evaluator) buildSubjectAccept(effects effectSet, approverFields form.Content, subject *rules.Subject) Answer {
	rule, hasRule := findFirstForSubject(effects.accepts, subject)
	approver, hasApprover := findFirstForSubject(effects.approvers, subject)
	if !hasApprover {
		return Answer{Action: mcp.Accept, Content: rule.content, By: ByRule, RuleRef: rule.ruleRef, LiteralFields: rule.ruleRef.listLiteralFields()}
	}
	answer := Answer{Action: mcp.Accept, By: ByApprover, RuleRef: approver.ruleRef}
	if subject.Stage() == rules.OnCall {
		return answer
	}
	content, err := approver.ruleRef.Rule.BuildAnswer(subject, approver.match, &e.trustedContext, approverFields)
	switch {
	case hasRule && (len(approverFields) == 0 || err != nil):
		answer.Content = rule.content
		answer.LiteralFields = rule.ruleRef.listLiteralFields()
	case err != nil:
		// The approvers have agreed, so this is no failure. If it were one, a file that asks would override it.
		e.explanation.addProblem(getErrorCode(err, CodeApproverFailed), "the approver of %s returned incomplete content: %v", approver.ruleRef, err)
		answer.Action = mcp.Ask
	default:
		answer.Content = content
	}
	return answer
}
