package policy

import (
	"errors"
	"slices"

	"elicit-hook/rules"
)

// applyAmbiguousRefusal is for a call, and a refusal that may have been meant for it. It asks, and does
// not end its file, so that it disables no guard below it.
func (e *evaluator) applyAmbiguousRefusal(effect ruleEffect) ruleResult {
	if e.hasAmbiguousException(effect) {
		return newSkippedResult(errors.New("an earlier rule exempts the call"))
	}
	file, rule := effect.ruleRef.RuleFile, effect.ruleRef.Rule
	e.explanation.addProblem(CodeAmbiguousRefusal, `%s (%s:%d) does not say what it refuses; write on = "call" to deny the call, or on = "request" to refuse only its forms`,
		effect.ruleRef, file.Path, file.File.FindLine(rule, ""))
	return ruleResult{effects: newAskEffect(effect), isMatched: true, isUncertain: true}
}

// hasAmbiguousException reports whether an earlier rule of the same file, which has no "on" either, certainly exempts the call.
func (e *evaluator) hasAmbiguousException(effect ruleEffect) bool {
	file := effect.ruleRef.RuleFile
	return file.Trusted && slices.ContainsFunc(file.File.Rules()[:effect.ruleRef.Rule.Position-1], func(rule *rules.Rule) bool {
		exception := ruleEffect{ruleRef: RuleRef{file, rule}, subject: effect.subject}
		return rule.IsAmbiguousException() && exception.checkShadowing() == nil && rule.Match(effect.subject, &e.trustedContext).Outcome == rules.Matched
	})
}
