package policy

import (
	"context"
	"fmt"
	"iter"
	"slices"

	"elicit-hook/internal/mcp"
	"elicit-hook/rules"
)

// An evaluator holds what the steps of one decision share. It holds no part of the answer.
type evaluator struct {
	ctx   context.Context
	files []*RuleFile
	env   Environment
	// Untrusted files have separate resource limits, so that they cannot exhaust those of other files.
	trustedContext, untrustedContext rules.EvalContext
	explanation                      Explanation
	// skipReasons say why rules did not accept. They are problems unless another rule accepts.
	skipReasons Explanation
	traces      []Trace
	// recordPaths lists the values that matching rules log as plaintext.
	recordPaths []string
	// hasAbsentRead is set once an approval is withheld because its jq read an absent value.
	hasAbsentRead bool
}

func newEvaluator(ctx context.Context, env Environment, files ...*RuleFile) *evaluator {
	return &evaluator{
		ctx:              ctx,
		files:            files,
		env:              env,
		trustedContext:   rules.EvalContext{Context: ctx, Now: env.Now, LookupEnv: env.LookupEnv, Aliases: env.aliases},
		untrustedContext: rules.EvalContext{Context: ctx, Now: env.Now, SkipJQ: true, Aliases: env.aliases},
	}
}

func (e *evaluator) getEvalContext(file *RuleFile) *rules.EvalContext {
	if file.Trusted {
		return &e.trustedContext
	}
	return &e.untrustedContext
}

func (e *evaluator) isLimitExceeded() bool {
	return e.trustedContext.Limits.IsExceeded() || e.untrustedContext.Limits.IsExceeded()
}

// finalize returns the decision with the evaluator's explanation, traces and record paths.
func (e *evaluator) finalize(decision Decision, stage rules.Stage) Decision {
	decision.Stage = stage
	decision.HasAbsentRead = e.hasAbsentRead
	decision.RecordPaths = e.recordPaths
	for _, file := range e.files {
		if file.File != nil && file.Trusted {
			decision.RecordPaths = slices.Concat(decision.RecordPaths, file.File.Record)
		}
	}
	decision.LimitExceeded = e.isLimitExceeded()
	decision.Explanation = e.explanation
	decision.Trace = e.traces
	if stage == rules.OnResult || decision.Answer.Action != mcp.Accept {
		for _, skipReason := range e.skipReasons.Problems {
			decision.addProblem(e.skipReasons.Code, "%s", skipReason)
		}
	}
	return decision
}

// An evaluationPass is one evaluation of all rule files.
type evaluationPass struct {
	stage rules.Stage
	// skipModifications is set when modified content is checked against the refusals again.
	skipModifications bool
}

func (pass evaluationPass) includesRule(rule *rules.Rule) bool {
	if pass.stage == rules.OnCall && rule.IsAmbiguousRefusal() {
		return true
	}
	return rule.HasStage(pass.stage) && (rule.Action != mcp.Accept || !pass.skipModifications)
}

// collectEffects returns the effects of every file on every subject, the highest file first.
func (e *evaluator) collectEffects(subjects []*rules.Subject, pass evaluationPass) effectSet {
	var total effectSet
	recordPathLists := make([][]string, len(subjects))
	for _, file := range e.files {
		for i, subject := range subjects {
			effects, recordPaths := e.evaluateFile(file, subject, pass)
			total.add(effects)
			recordPathLists[i] = append(recordPathLists[i], recordPaths...)
		}
	}
	e.recordPaths = append(e.recordPaths, intersectLists(recordPathLists)...)
	return total
}

// A ruleResult is what one rule adds to its file's effects.
type ruleResult struct {
	effects effectSet
	// isMatched is false for a rule that was skipped.
	isMatched bool
	// isUncertain is set if the rule may not apply although its conditions matched, as far as they were tested.
	isUncertain bool
	// err is why the rule's own action was not applied.
	err error
}

func newMatchedResult(effects effectSet) ruleResult {
	return ruleResult{effects: effects, isMatched: true}
}

func newSkippedResult(cause error) ruleResult { return ruleResult{err: cause} }

// evaluateFile evaluates the rules of file up to the first match. It also returns their record paths.
func (e *evaluator) evaluateFile(file *RuleFile, subject *rules.Subject, pass evaluationPass) (effects effectSet, recordPaths []string) {
	trace := Trace{RuleFile: file, Stage: pass.stage, Subject: subject}
	if file.ParseError != nil {
		effects = e.evaluateInvalidFile(ruleEffect{ruleRef: RuleRef{RuleFile: file}, subject: subject})
	} else {
		effects, recordPaths = e.evaluateRules(&trace, pass)
	}
	trace.Action = effects.summarizeAction()
	e.traces = append(e.traces, trace)
	return effects, recordPaths
}

func (e *evaluator) evaluateInvalidFile(effect ruleEffect) effectSet {
	file := effect.ruleRef.RuleFile
	mode := effect.subject.Request.Mode
	e.explanation.addProblem(CodeBrokenFile, "%s (%s); run `elicit-hook check`", file.DescribeInvalidEffect(mode), file.ParseError.FormatSummary())
	switch {
	case effect.subject.Stage() == rules.OnCall: // the file may hold a guard for it
		return newAskEffect(effect)
	case file.cancelsIfInvalid(mode):
		return newRefusalEffect(effect, mcp.Cancel)
	}
	return newBlockEffect(effect)
}

func (e *evaluator) evaluateRules(trace *Trace, pass evaluationPass) (effects effectSet, recordPaths []string) {
	file, subject := trace.RuleFile, trace.Subject
	var uncertainPass *rules.Rule // one that may have been meant to end the file
	for rule := range e.selectRules(trace) {
		if !pass.includesRule(rule) {
			continue
		}
		effect := ruleEffect{ruleRef: RuleRef{file, rule}, subject: subject, match: rule.Match(subject, e.getEvalContext(file))}
		if effect.match.IsServerMismatch() && !e.env.Verbose {
			continue
		}
		result := e.applyRule(effect, pass.stage)
		e.hasAbsentRead = e.hasAbsentRead || effect.match.Outcome == rules.AbsentValue
		if uncertainPass != nil && len(result.effects.listApprovals()) > 0 {
			result = e.fallBackToAsk(effect, pass.stage, fmt.Errorf("it is not known whether %s applies first", uncertainPass.Label()))
		}
		if pass.stage != rules.OnResult && len(result.effects.listApprovals()) > 0 {
			result.effects = e.restrictApprovals(effect, result.effects)
		}
		if rule.Action == mcp.Pass && mayHavePassed(effect.match.Outcome, pass.stage) {
			uncertainPass = rule
		}
		effects.add(result.effects)
		step := Step{Rule: rule, Matched: result.isMatched, Condition: effect.match.Condition, Err: result.err}
		if e.env.Verbose || trace.shouldInclude(step) {
			trace.Steps = append(trace.Steps, step)
		}
		if result.isMatched && file.Trusted && effect.match.Outcome.IsMatch() {
			recordPaths = append(recordPaths, rule.Record...)
		}
		// An uncertain match does not end the evaluation: it adds to the guards below it, and never disables them.
		if result.isMatched && effect.match.Outcome == rules.Matched && !result.isUncertain {
			trace.FinalRule = rule
			break
		}
	}
	return effects, recordPaths
}

// selectRules returns the rules that could match, and those that the trace still has room to show as skipped.
func (e *evaluator) selectRules(trace *Trace) iter.Seq[*rules.Rule] {
	if e.env.Verbose {
		return slices.Values(trace.RuleFile.File.Rules())
	}
	return trace.RuleFile.File.SelectRules(rules.Query{
		Kinds: trace.Stage.Kind(), Server: trace.Subject.Request.Server, Aliases: e.env.aliases, Subject: trace.Subject,
		NeedsMismatches: func() bool { return trace.shouldInclude(Step{}) || e.isLimitExceeded() }, // a regex then fails, and does not mismatch
	})
}

// mayHavePassed reports whether a skipped pass keeps the rules below it from approving. On a result
// those are guards, and an absent value leaves them in force.
func mayHavePassed(outcome rules.Outcome, stage rules.Stage) bool {
	return outcome == rules.Unknown || outcome == rules.FormOnly || outcome == rules.AbsentValue && stage != rules.OnResult
}

// intersectLists returns the items that are in every list. A value is logged as plaintext only if a rule
// asks for it whichever call or request it belongs to.
func intersectLists(lists [][]string) []string {
	if len(lists) == 0 {
		return nil
	}
	items := slices.Clone(lists[0])
	for _, list := range lists[1:] {
		items = slices.DeleteFunc(items, func(item string) bool { return !slices.Contains(list, item) })
	}
	return items
}
