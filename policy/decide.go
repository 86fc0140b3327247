package policy

import (
	"context"
	"fmt"
	"slices"

	"elicit-hook/internal/mcp"
	"elicit-hook/internal/text"
	"elicit-hook/rules"
)

// Decide answers a request or a tool call. A request has one subject for each call that may have
// raised it, and any one may be the true one: a refusal needs only one of them, and an accept needs all.
func (p *Policy) Decide(ctx context.Context, env Environment, subjects []*rules.Subject) Decision {
	stage := subjects[0].Stage()
	env.aliases = p.getAliases(subjects[0].Request.Server)
	e := newEvaluator(ctx, env, p.RuleFiles...)
	effects := e.collectEffects(subjects, evaluationPass{stage: stage})
	decision := e.combine(effects, subjects)
	if stage == rules.OnRequest && decision.Answer.Action == mcp.Accept {
		decision = e.checkAutomaticAccept(decision, subjects)
	}
	decision = e.enforcePinnedFields(decision, decision.PinnedFields, subjects[0].Request.Form())
	decision.LimitedRules = listLimitedRules(decision.Answer, effects)
	decision.NoRuleMatched = effects.isEmpty() && !e.hasAbsentRead
	return p.evaluateDryRun(ctx, env, subjects, e.finalize(decision, stage))
}

// combine turns the effects of all files into one answer. Each step is reached only if none
// above it applied, so a further file can stop an accept, and never a guard.
func (e *evaluator) combine(effects effectSet, subjects []*rules.Subject) Decision {
	if len(effects.refusals) > 0 {
		return Decision{Answer: effects.selectRefusal()}
	}
	approval := e.runApprovers(effects.approvers)
	decision := Decision{RanApprovers: len(effects.approvers) > 0, Replies: approval.replies, PinnedFields: PinFields(approval.answer.Content)}
	switch {
	case approval.isFinal():
		decision.Answer = approval.answer
	case approval.answer.Action == mcp.Ask:
		decision.Answer = Answer{Action: mcp.Ask, By: ByApprover, RuleRef: approval.answer.RuleRef}
	case len(effects.asks) > 0:
		decision.Answer = newDialogAnswer(effects.selectAsk())
	case len(effects.autoAcceptBlocks) > 0:
		decision.Answer = newUnapprovedAnswer(effects.autoAcceptBlocks[0].ruleRef, subjects[0].Stage())
	case countApproved(effects, subjects) < len(subjects):
		decision.Answer = e.buildFallbackAnswer(effects, subjects)
	case len(effects.cacheLookups) > 0:
		decision.Answer, decision.CacheKey = e.lookupAnswer(effects, subjects)
	default:
		decision.Answer = e.buildAccept(effects, approval.answer.Content, subjects)
	}
	for _, ruleRef := range approval.acceptedBy {
		if decision.Answer.By != ByApprover || decision.Answer.RuleRef != ruleRef {
			e.explanation.addReason("", "the approver of %s accepted", ruleRef)
		}
	}
	return decision
}

// newDialogAnswer is the answer that leaves a request to a person.
func newDialogAnswer(ruleRef RuleRef) Answer {
	answer := Answer{Action: mcp.Ask, RuleRef: ruleRef}
	if ruleRef.Rule != nil {
		answer.By = ByRule
	}
	return answer
}

// newUnapprovedAnswer is the answer when nothing approves and nothing asks. A form still opens the
// dialog. A call is left to the client's own permissions.
func newUnapprovedAnswer(ruleRef RuleRef, stage rules.Stage) Answer {
	answer := newDialogAnswer(ruleRef)
	if stage == rules.OnCall {
		answer.Action = mcp.None
	}
	return answer
}

// countApproved returns the number of subjects that have an approval.
func countApproved(effects effectSet, subjects []*rules.Subject) (approvedCount int) {
	approvals := effects.listApprovals()
	for _, subject := range subjects {
		if _, isApproved := findFirstForSubject(approvals, subject); isApproved {
			approvedCount++
		}
	}
	return approvedCount
}

// describePartialMatch says that ruleRef approves only some of the calls that may have raised a form.
func describePartialMatch(ruleRef RuleRef, approvedCount int, subjects []*rules.Subject) string {
	verb := "are"
	if slices.ContainsFunc(subjects, func(subject *rules.Subject) bool { return subject.Call == nil }) {
		verb = "may be"
	}
	rule := ruleRef.String()
	if ruleRef.RuleFile.HoldsSavedAnswers {
		rule = "your saved answer"
	}
	server := text.Truncate(subjects[0].Request.Server, 60)
	return fmt.Sprintf("%d calls to %s %s running, and %s matches only %d", len(subjects), server, verb, rule, approvedCount)
}

// buildFallbackAnswer is the answer when some subject has no approval.
func (e *evaluator) buildFallbackAnswer(effects effectSet, subjects []*rules.Subject) Answer {
	mode := subjects[0].Request.Mode
	approvals := effects.listApprovals()
	switch {
	case len(approvals) > 0:
		e.explanation.addProblem(CodeUnknownCall, "%s", describePartialMatch(approvals[0].ruleRef, countApproved(effects, subjects), subjects))
		return newDialogAnswer(approvals[0].ruleRef)
	case subjects[0].Stage() == rules.OnRequest && mode != mcp.FormMode && mode != mcp.URLMode:
		e.explanation.addProblem(CodeInvalidPayload, "no rule can apply: the mode %s is neither form nor url", text.Quote(string(mode)))
	default:
		e.explanation.addReason(CodeNoMatch, "no rule matched")
	}
	return newUnapprovedAnswer(RuleRef{}, subjects[0].Stage())
}
