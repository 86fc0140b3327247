package policy

import (
	"cmp"
	"context"
	"slices"
	"time"

	"elicit-hook/internal/mcp"
	"elicit-hook/rules"
)

// DryRunResult is what a dry-run file would have done.
type DryRunResult struct {
	RuleRef RuleRef
	Action  mcp.Action
	// Stage is that of the rule. It is a result rule's even in a request, if that would have stopped its accept.
	Stage rules.Stage
}

// evaluateDryRun returns the decision with the files in force, and the result of each dry-run file. It runs after the answer is
// final, has separate resource limits and runs no command, so it changes nothing.
func (p *Policy) evaluateDryRun(ctx context.Context, env Environment, subjects []*rules.Subject, decision Decision) Decision {
	decision.Files = slices.Concat(p.RuleFiles, p.DryRunFiles)
	env.Backend = NoopBackend{}
	env.PausedUntil = time.Time{}
	original := cmp.Or(decision.Original, &decision.Answer)
	for _, file := range p.DryRunFiles {
		if file.ParseError != nil {
			continue
		}
		e := newEvaluator(ctx, env, file)
		var effects effectSet
		stage := decision.Stage
		if stage != rules.OnResult {
			effects = e.collectEffects(subjects, evaluationPass{stage: stage})
		}
		if stage != rules.OnCall && original.Action == mcp.Accept && len(effects.refusals) == 0 {
			resultEffects := e.evaluateResultRules(original.Content, subjects)
			if len(resultEffects.refusals) > 0 || effects.isEmpty() {
				effects = resultEffects
				stage = rules.OnResult
			}
		}
		if !effects.isEmpty() {
			decision.DryRunResults = append(slices.Clip(decision.DryRunResults), DryRunResult{RuleRef: effects.findStrictestRule(), Action: effects.summarizeAction(), Stage: stage})
		}
		decision.LimitExceeded = decision.LimitExceeded || e.isLimitExceeded()
		if env.Verbose {
			decision.Trace = slices.Concat(decision.Trace, e.traces)
		}
	}
	return decision
}
