package policy

import (
	"errors"
	"fmt"
	"slices"

	"elicit-hook/internal/mcp"
	"elicit-hook/rules"
)

// applyRule says what one rule adds to its file's effects.
func (e *evaluator) applyRule(effect ruleEffect, stage rules.Stage) ruleResult {
	switch {
	case effect.match.Outcome == rules.NotMatched:
		return newSkippedResult(nil)
	case !effect.ruleRef.Rule.HasStage(stage):
		return e.applyAmbiguousRefusal(effect)
	case !effect.ruleRef.Rule.IsRestrictive() && effect.checkShadowing() != nil: // it sends nothing, and disables no guard
		if stage == rules.OnResult && effect.ruleRef.Rule.Action == mcp.Accept {
			return e.fallBackToAsk(effect, stage, effect.checkShadowing())
		}
		return e.skipRule(effect, CodeShadowedServer, effect.checkShadowing())
	case effect.match.Outcome == rules.ApproximateMatch && effect.ruleRef.Rule.Action == mcp.Pass:
		return newSkippedResult(describeUncertainty(effect.match))
	case !effect.ruleRef.RuleFile.isRuleEnforced(effect.ruleRef.Rule):
		return e.applyUntrustedRule(effect)
	case effect.match.Outcome == rules.FormOnly:
		return e.applyFormOnlyRule(effect)
	case effect.ruleRef.Rule.Action == mcp.Pass && (effect.match.Outcome == rules.Unknown || effect.match.Outcome == rules.AbsentValue):
		if effect.match.Err != nil {
			e.skipReasons.addProblem(effect.getCode(effect.match.Err), "%s is skipped: %v", effect.ruleRef, effect.match.Err)
		}
		return newSkippedResult(describeUncertainty(effect.match))
	case stage == rules.OnResult:
		return e.applyResultRule(effect)
	case effect.match.Outcome == rules.Matched:
		return e.applyMatchedRule(effect)
	}
	return e.applyUncertainRule(effect)
}

// applyUntrustedRule lets a rule only block an automatic accept.
func (e *evaluator) applyUntrustedRule(effect ruleEffect) ruleResult {
	e.skipReasons.addProblem(CodeUntrustedFile, "%s may apply, but %s is not trusted; review it with `elicit-hook trust`", effect.ruleRef, effect.ruleRef.RuleFile.Path)
	result := newMatchedResult(newBlockEffect(effect))
	result.err = errors.New("the file is not trusted")
	// A blocked form opens the dialog. A call has none, so there a guard must ask, and a rule
	// whose jq was not run must not hide the guards below it.
	if effect.subject.Stage() == rules.OnCall {
		rule := effect.ruleRef.Rule
		result.isUncertain = rule.When() != nil
		if rule.IsRestrictive() {
			result.effects = newAskEffect(effect)
		}
	}
	return result
}

// applyFormOnlyRule is for a call, and a rule that approves only its form. An approver can still refuse the call.
func (e *evaluator) applyFormOnlyRule(effect ruleEffect) ruleResult {
	if effect.ruleRef.Rule.Action != mcp.Delegate {
		return newSkippedResult(effect.match.Err)
	}
	e.explanation.addReason(effect.getCode(effect.match.Err), "%s: %v", effect.ruleRef, effect.match.Err)
	effects := effectSet{approvers: []ruleEffect{effect}, autoAcceptBlocks: []ruleEffect{effect}}
	return ruleResult{effects: effects, isMatched: true, err: effect.match.Err}
}

// applyMatchedRule is for a request rule whose conditions all hold.
func (e *evaluator) applyMatchedRule(effect ruleEffect) ruleResult {
	rule := effect.ruleRef.Rule
	switch {
	case rule.Action == mcp.Pass:
		return newMatchedResult(effectSet{})
	case rule.Remember != nil && effect.subject.Stage() == rules.OnRequest: // its limit is checked only if an answer is cached
		return newMatchedResult(effectSet{cacheLookups: []ruleEffect{effect}})
	case rule.Action == mcp.Ask:
		return newMatchedResult(newAskEffect(effect))
	case rule.Action == mcp.Accept && effect.subject.Stage() == rules.OnCall:
		return e.applyLimit(effect, newAcceptEffect(effect, nil))
	case rule.Action == mcp.Accept:
		return e.applyAcceptRule(effect)
	case rule.Action == mcp.Delegate:
		return e.applyLimit(effect, effectSet{approvers: []ruleEffect{effect}})
	}
	return e.applyLimit(effect, newRefusalEffect(effect, rule.Action))
}

func (e *evaluator) applyAcceptRule(effect ruleEffect) ruleResult {
	content, err := effect.ruleRef.Rule.BuildAnswer(effect.subject, effect.match, &e.trustedContext, nil)
	if rules.IsNoCallError(err) {
		e.skipReasons.addProblem(CodeUnknownCall, "%s", describeMissingCall(effect, err))
		return newSkippedResult(err)
	}
	_, isInvalidContent := errors.AsType[rules.ValidationError](err)
	_, isAbsent := errors.AsType[*rules.AbsentError](err)
	if isInvalidContent || isAbsent {
		return e.skipRule(effect, effect.getCode(err), err)
	}
	if err != nil {
		result := e.fallBackToAsk(effect, rules.OnRequest, err)
		result.isUncertain = true
		return result
	}
	return e.applyLimit(effect, newAcceptEffect(effect, content))
}

func (e *evaluator) applyLimit(effect ruleEffect, effects effectSet) ruleResult {
	if err := e.checkLimit(effect.ruleRef); err != nil {
		return e.fallBackToAsk(effect, rules.OnRequest, err)
	}
	return newMatchedResult(effects)
}

// applyUncertainRule is for a request rule that failed to evaluate, matches approximately, or depends on something
// unknown or absent. It restricts, and does not approve.
func (e *evaluator) applyUncertainRule(effect ruleEffect) ruleResult {
	rule := effect.ruleRef.Rule
	outcome := effect.match.Outcome
	switch {
	case outcome == rules.ApproximateMatch && !rule.CanAccept():
		return e.applyMatchedRule(effect)
	case outcome == rules.EvalFailed && rule.Action.IsRefusal():
		return e.applyUncertainRefusal(effect)
	case effect.match.NeedsCall && rule.Action == mcp.Accept:
		e.skipReasons.addProblem(CodeUnknownCall, "%s", describeMissingCall(effect, effect.match.Err))
		return newSkippedResult(describeUncertainty(effect.match))
	case outcome != rules.EvalFailed && rule.Action == mcp.Accept:
		cause := describeUncertainty(effect.match)
		return e.skipRule(effect, effect.getCode(cause), cause)
	}
	return e.fallBackToAsk(effect, rules.OnRequest, describeUncertainty(effect.match))
}

// applyResultRule is for a result rule of which no condition failed.
func (e *evaluator) applyResultRule(effect ruleEffect) ruleResult {
	rule := effect.ruleRef.Rule
	var uncertainty error
	if !effect.match.Outcome.IsMatch() {
		uncertainty = describeUncertainty(effect.match)
	}
	switch {
	case rule.Action.IsRefusal() && uncertainty == nil:
		return newMatchedResult(newRefusalEffect(effect, rule.Action))
	case rule.Action.IsRefusal():
		return e.applyUncertainRefusal(effect)
	case rule.Action == mcp.Pass && uncertainty == nil:
		return newMatchedResult(effectSet{})
	case rule.Action == mcp.Pass: // a pass that failed to evaluate exempts nothing
		e.explanation.addProblem(effect.getCode(uncertainty), "%s: %v", effect.ruleRef, uncertainty)
		return ruleResult{effects: newBlockEffect(effect), err: uncertainty}
	case effect.match.NeedsCall && !effect.subject.Request.IsUnknown:
		e.explanation.addProblem(CodeUnknownCall, "%s", describeMissingCall(effect, effect.match.Err))
		return newSkippedResult(uncertainty)
	case uncertainty != nil:
		return e.fallBackToAsk(effect, rules.OnResult, uncertainty)
	}
	modified, err := rule.BuildAnswer(effect.subject, effect.match, &e.trustedContext, effect.subject.Content)
	if rules.IsNoCallError(err) && !effect.subject.Request.IsUnknown {
		e.explanation.addProblem(CodeUnknownCall, "%s", describeMissingCall(effect, err))
		return newSkippedResult(err)
	}
	if err != nil {
		return e.fallBackToAsk(effect, rules.OnResult, err)
	}
	return newMatchedResult(newAcceptEffect(effect, modified))
}

func (e *evaluator) applyUncertainRefusal(effect ruleEffect) ruleResult {
	result := newMatchedResult(newRefusalEffect(effect, effect.ruleRef.Rule.Action))
	result.err = describeUncertainty(effect.match)
	e.explanation.addProblem(effect.getCode(result.err), "%s counts as matched: %v", effect.ruleRef, result.err)
	return result
}

// fallBackToAsk is for a rule that may apply but cannot do what it says. It asks, once its approver has
// agreed. On a result, where nobody is left to ask, it cancels.
func (e *evaluator) fallBackToAsk(effect ruleEffect, stage rules.Stage, cause error) ruleResult {
	e.explanation.addProblem(effect.getCode(cause), "%s: %v", effect.ruleRef, cause)
	result := newMatchedResult(newAskEffect(effect))
	switch {
	case stage == rules.OnResult:
		result = newMatchedResult(newRefusalEffect(effect, mcp.Cancel))
	case effect.ruleRef.Rule.Action == mcp.Delegate:
		result.effects.approvers = []ruleEffect{effect}
	}
	result.err = cause
	return result
}

// describeUncertainty says why a match that is neither Matched nor NotMatched is uncertain.
func describeUncertainty(match rules.Match) error {
	switch {
	case match.Err != nil:
		return match.Err
	case match.Outcome == rules.ApproximateMatch && match.Condition == "message_regex":
		return errors.New("message_regex: matches only part of the message, or only text that looks like it")
	case match.Outcome == rules.ApproximateMatch && slices.Contains([]string{"arguments", "message_glob", "repository"}, match.Condition):
		return errors.New(match.Condition + ": matches as a guard, but not exactly enough to approve; `elicit-hook explain` shows why")
	case match.Outcome == rules.ApproximateMatch && (match.Condition == "server" || match.Condition == "tool"):
		return errors.New(match.Condition + ": is another spelling of the name, and only the exact name approves; `elicit-hook explain` shows both")
	case match.Outcome == rules.ApproximateMatch:
		return errors.New(match.Condition + ": looks the same but has different characters, such as a no-break space; `elicit-hook explain` shows both")
	case match.Condition == "source":
		return errors.New("source: it is not known where the server is configured")
	case slices.Contains([]string{"tool", "read_only", "arguments"}, match.Condition):
		return errors.New(match.Condition + ": no tool call is known")
	}
	return errors.New(match.Condition + ": the request is not known")
}

// describeMissingCall says why a rule has no call. jqErr is set if it is the rule's jq that needs one.
func describeMissingCall(effect ruleEffect, jqErr error) string {
	reason := "cannot be sure which one raised the form, as one timed out, could not be read or is from an earlier prompt"
	if effect.subject.HasNoOpenCall() {
		reason = "none is open"
	}
	description := fmt.Sprintf("%s needs a tool call, and %s", effect.ruleRef, reason)
	if jqErr != nil {
		description += ", so .tool is absent"
	}
	return description
}

// skipRule skips a rule, and records cause as the reason why it did not accept.
func (e *evaluator) skipRule(effect ruleEffect, code Code, cause error) ruleResult {
	e.skipReasons.addProblem(code, "%s: %v", effect.ruleRef, cause)
	return newSkippedResult(cause)
}
