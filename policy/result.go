package policy

import (
	"context"
	"reflect"
	"slices"

	"elicit-hook/internal/form"
	"elicit-hook/internal/mcp"
	"elicit-hook/rules"
)

// A Candidate is a request that a result may answer, with what its own decision left for the result.
type Candidate struct {
	Subjects     []*rules.Subject
	RecordPaths  []string
	PinnedFields PinnedFields
}

// ListSubjects returns the subjects of all candidates.
func ListSubjects(candidates []Candidate) []*rules.Subject {
	var subjects []*rules.Subject
	for _, candidate := range candidates {
		subjects = append(subjects, candidate.Subjects...)
	}
	return subjects
}

// DecideResult applies the result rules to an answer that came from the dialog. A refusal needs to hold
// for only one of the candidates. A person's own refusal is never changed.
func (p *Policy) DecideResult(ctx context.Context, env Environment, candidates []Candidate, original Answer) Decision {
	subjects := ListSubjects(candidates)
	env.aliases = p.getAliases(subjects[0].Request.Server)
	e := newEvaluator(ctx, env, p.RuleFiles...)
	var recordPathLists [][]string
	for _, candidate := range candidates {
		recordPathLists = append(recordPathLists, candidate.RecordPaths)
	}
	e.recordPaths = intersectLists(recordPathLists)
	decision := Decision{Answer: original}
	if original.Action == mcp.Accept {
		effects := e.evaluateResultRules(original.Content, subjects)
		effects.add(e.refuseSkippedApprovers(subjects))
		decision = e.applyResultEffects(decision, effects)
	}
	for _, candidate := range candidates {
		decision = e.enforcePinnedFields(decision, candidate.PinnedFields, candidate.Subjects[0].Request.Form())
	}
	return p.evaluateDryRun(ctx, env, subjects, e.finalize(decision, rules.OnResult))
}

// checkAutomaticAccept applies the result rules to an accept that no person has seen.
func (e *evaluator) checkAutomaticAccept(decision Decision, subjects []*rules.Subject) Decision {
	effects := e.evaluateResultRules(decision.Answer.Content, subjects)
	if len(effects.refusals) == 0 && len(effects.autoAcceptBlocks) > 0 {
		e.explanation.addReason("", "%s was blocked", describeAccept(decision.Answer))
		decision.Answer = newDialogAnswer(decision.Answer.RuleRef)
		return decision
	}
	return e.applyResultEffects(decision, effects)
}

// evaluateResultRules returns what the result rules make of some content. If it has accepts, the first is
// a modification that changes content, and the modified content was checked against the refusals too.
func (e *evaluator) evaluateResultRules(content form.Content, subjects []*rules.Subject) effectSet {
	effects := e.collectEffects(attachContent(subjects, content), evaluationPass{stage: rules.OnResult})
	if len(effects.refusals) > 0 || len(effects.accepts) == 0 {
		return effects
	}
	modification := effects.accepts[0]
	changesContent := !reflect.DeepEqual(modification.content, content)
	hasInvalidFile := slices.ContainsFunc(e.files, func(file *RuleFile) bool { return file.ParseError != nil })
	switch {
	case !e.areModificationsEqual(effects.accepts, len(subjects)):
		e.explanation.addProblem(CodeChangeFailed, "%s does not change the answer in the same way for every open form or call, and it is not known which one this answer is for", modification.ruleRef)
		return newRefusalEffect(modification, mcp.Cancel)
	case changesContent && hasInvalidFile:
		return newRefusalEffect(modification, mcp.Cancel)
	case changesContent && modification.ruleRef.RuleFile.IsLastGood:
		e.explanation.addProblem(CodeChangeFailed, "%s cannot change the answer, as %s has changed or lost its trust; run `elicit-hook trust`", modification.ruleRef, modification.ruleRef.RuleFile.Path)
		return newRefusalEffect(modification, mcp.Cancel)
	case !changesContent:
		effects.accepts = nil
	}
	// Even a modification that changes nothing has ended its file, so the refusals below it are evaluated now.
	effects.add(e.collectEffects(attachContent(subjects, modification.content), evaluationPass{stage: rules.OnResult, skipModifications: true}))
	return effects
}

// areModificationsEqual reports whether every subject's highest modification gives the same content. The others are left out.
func (e *evaluator) areModificationsEqual(modifications []ruleEffect, subjectCount int) bool {
	equalCount := 0
	for _, effect := range modifications {
		highest, _ := findFirstForSubject(modifications, effect.subject)
		if effect.ruleRef == highest.ruleRef && reflect.DeepEqual(effect.content, modifications[0].content) {
			equalCount++
		}
		if !reflect.DeepEqual(effect.content, highest.content) {
			e.explanation.addProblem(CodeChangeFailed, "the change by %s was left out, as only one applies and %s comes first", effect.ruleRef, highest.ruleRef)
		}
	}
	return equalCount == subjectCount
}

// applyResultEffects returns the decision after the effects of the result rules.
func (e *evaluator) applyResultEffects(decision Decision, effects effectSet) Decision {
	original := decision.Answer
	switch {
	case len(effects.refusals) > 0:
		decision.Answer = effects.selectRefusal()
		e.explanation.addProblem(CodeResultRule, "%s %s %s", decision.Answer.RuleRef, decision.Answer.Action.PastTense(), describeAccept(original))
	case len(effects.accepts) > 0:
		decision.Answer = modifyContent(original, effects.accepts[0])
		e.explanation.addProblem(CodeResultRule, "%s changed %s", decision.Answer.RuleRef, describeAccept(original))
	default:
		return decision
	}
	decision.Original = &original
	return decision
}

func modifyContent(original Answer, modification ruleEffect) Answer {
	rule := modification.ruleRef.Rule
	literalFields := slices.DeleteFunc(slices.Clone(original.LiteralFields), func(name string) bool { return rule.Compute[name] != nil })
	return Answer{
		Action:        mcp.Accept,
		Content:       modification.content,
		By:            ByRule,
		RuleRef:       modification.ruleRef,
		LiteralFields: append(literalFields, rule.ListLiteralFields()...),
	}
}

func attachContent(subjects []*rules.Subject, content form.Content) []*rules.Subject {
	copies := make([]*rules.Subject, len(subjects))
	for i, subject := range subjects {
		copies[i] = subject.WithAnswer(content)
	}
	return copies
}

// describeAccept names an accept in a sentence.
func describeAccept(accept Answer) string {
	switch accept.By {
	case ByRule:
		return "the accept of " + accept.RuleRef.String()
	case ByMemory:
		return "the accept remembered by " + accept.RuleRef.String()
	case ByApprover:
		return "the accept from the approver of " + accept.RuleRef.String()
	case ByPerson:
		return "the person's accept"
	}
	return "the accept from the dialog"
}
