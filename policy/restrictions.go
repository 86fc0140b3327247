package policy

import (
	"fmt"
	"slices"
	"time"

	"elicit-hook/internal/mcp"
	"elicit-hook/internal/text"
	"elicit-hook/internal/timeparse"
)

// checkShadowing returns an error if the rule was written for a server of the user, and a project's
// server has taken that name.
func (effect ruleEffect) checkShadowing() error {
	request, rule := effect.subject.Request, effect.ruleRef.Rule
	isForOtherServer := request.ShadowsUserServer || request.Source == mcp.SourceProject && rule.IsSavedEverywhere()
	if !isForOtherServer || effect.ruleRef.RuleFile.Scope == ScopeProject || rule.HasSource(mcp.SourceProject) {
		return nil
	}
	return fmt.Errorf(`the project defines its own server %s in place of yours; to approve for it, add source = "project"`, text.Quote(request.Server))
}

// restrictApprovals takes away what a matching rule may not approve here and now.
func (e *evaluator) restrictApprovals(effect ruleEffect, effects effectSet) effectSet {
	file := effect.ruleRef.RuleFile
	if file.GuardOnly {
		e.skipReasons.addProblem(CodeOtherProject, "%s approves nothing, as %s is not in the session's project", effect.ruleRef, file.Path)
		effects.accepts = nil // and it blocks nothing, so that the session's project can approve
		if len(effects.listApprovals()) == 0 {
			return effects
		}
	}
	shadowErr := effect.checkShadowing()
	switch {
	case file.GuardOnly:
	case shadowErr != nil:
		e.skipReasons.addProblem(CodeShadowedServer, "%s: %v", effect.ruleRef, shadowErr)
	case file.IsLastGood:
		e.skipReasons.addProblem(CodeBrokenFile, "%s approves nothing while %s is broken or not trusted", effect.ruleRef, file.Path)
	case !e.env.PausedUntil.IsZero():
		e.skipReasons.addProblem(CodePaused, "%s", FormatPauseNotice(e.env.PausedUntil, e.env.Now, e.env.CommandPrefix))
	default:
		return effects
	}
	effects.add(newBlockEffect(effect))
	return effects
}

// FormatPauseNotice tells a person that answers are paused.
func FormatPauseNotice(until, now time.Time, commandPrefix string) string {
	return "answers are paused until " + timeparse.FormatLocalTime(until, now) + "; " + commandPrefix + "resume ends that"
}

// checkLimit says why a rule may not answer again. A count that cannot be read stops all but a refusal.
func (e *evaluator) checkLimit(ruleRef RuleRef) error {
	if !ruleRef.hasLimit() {
		return nil
	}
	limit := ruleRef.Rule.Limit
	usageCount, err := e.env.Backend.GetUsageCount(ruleRef)
	switch {
	case err != nil && !ruleRef.Rule.Action.IsRefusal():
		return fmt.Errorf("its limit cannot be checked: %w", err)
	case usageCount >= limit.Count:
		return fmt.Errorf("%w of %d per %s", errLimitReached, limit.Count, timeparse.FormatDuration(limit.Window))
	}
	return nil
}

// listLimitedRules returns the rules whose limits an answer counts against. An accept counts for every
// rule that allowed it.
func listLimitedRules(answer Answer, effects effectSet) []RuleRef {
	var ruleRefs []RuleRef
	switch {
	case answer.Action == mcp.Accept:
		ruleRefs = listRuleRefs(effects.listApprovals())
	case len(effects.refusals) > 0:
		ruleRefs = []RuleRef{answer.RuleRef}
	}
	return slices.DeleteFunc(ruleRefs, func(ruleRef RuleRef) bool { return !ruleRef.hasLimit() })
}
