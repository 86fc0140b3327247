package explain

import (
	"cmp"
	"os"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"elicit-hook/internal/answers"
	"elicit-hook/internal/mcp"
	"elicit-hook/internal/text"
	"elicit-hook/policy"
	"elicit-hook/rules"
	"elicit-hook/rules/lint"
)

// A summary lists at most this many matches and near misses.
const maxMatchCount, maxNearMissCount = 5, 3

// A ruleTrace is the evaluation result of one rule.
type ruleTrace struct {
	trace *policy.Trace
	step  policy.Step
	// isUnreached is set for a rule below the one that ended its file.
	isUnreached bool
	distance    rules.MatchDistance
}

// printSummary prints the rules that are relevant to d, and counts the others. d must have a verbose trace.
func (p printer) printSummary(d policy.Decision, now time.Time) {
	matches, mismatches := partitionRules(d)
	ruleCount := len(matches) + len(mismatches)
	matches = matches[:min(len(matches), maxMatchCount)]
	nearMisses := findNearMisses(mismatches, now)
	if d.Stage == rules.OnRequest && d.Answer.Action == mcp.Accept {
		nearMisses = nearMisses[:min(len(nearMisses), 1)]
	}
	for _, reason := range d.Reasons {
		isRepeated := slices.ContainsFunc(matches, func(entry ruleTrace) bool {
			return entry.step.Err != nil && strings.HasSuffix(reason, entry.step.Err.Error())
		})
		if !isRepeated {
			p.printLine("  %s", reason)
		}
	}
	p.printDryRunResults(d, "  ")
	for _, entry := range matches {
		p.printMatch(entry, now)
	}
	for _, entry := range nearMisses {
		p.printNearMiss(entry, now)
	}
	if omittedCount := ruleCount - len(matches) - len(nearMisses); omittedCount > 0 {
		p.printLine("  Not shown: %s.", text.FormatCount(omittedCount, "other rule"))
	}
}

// partitionRules returns the rules with no failed condition, matches first, and then the others.
// A rule that was evaluated several times is listed once, with its best result.
func partitionRules(d policy.Decision) (matches, mismatches []ruleTrace) {
	var matched, errored []ruleTrace
	for i := range d.Trace {
		trace := &d.Trace[i]
		for _, step := range trace.Steps {
			entry := ruleTrace{trace: trace, step: step}
			switch {
			case step.Matched:
				matched = append(matched, entry)
			case step.Err != nil:
				errored = append(errored, entry)
			default:
				mismatches = append(mismatches, entry)
			}
		}
		for _, r := range listUnreachedRules(trace) {
			mismatches = append(mismatches, ruleTrace{trace: trace, step: policy.Step{Rule: r}, isUnreached: true})
		}
	}
	seen := map[*rules.Rule]bool{}
	isDuplicate := func(entry ruleTrace) bool {
		wasSeen := seen[entry.step.Rule]
		seen[entry.step.Rule] = true
		return wasSeen
	}
	return slices.DeleteFunc(append(matched, errored...), isDuplicate), slices.DeleteFunc(mismatches, isDuplicate)
}

// findNearMisses ranks mismatches by distance without running jq, and then runs jq for the few that it returns.
func findNearMisses(mismatches []ruleTrace, now time.Time) []ruleTrace {
	var ranked, shown []ruleTrace
	withoutJQ := &rules.EvalContext{Now: now, SkipJQ: true}
	for _, entry := range mismatches {
		distance, isNear := entry.computeDistance(withoutJQ)
		if isNear && (!entry.isUnreached || distance.FailedKeys == nil) {
			entry.distance = distance
			ranked = append(ranked, entry)
		}
	}
	slices.SortStableFunc(ranked, func(a, b ruleTrace) int { return cmp.Compare(a.distance.Distance, b.distance.Distance) })
	for _, entry := range ranked[:min(len(ranked), maxNearMissCount)] {
		evalContext := &rules.EvalContext{Now: now, LookupEnv: os.LookupEnv, SkipJQ: !entry.trace.RuleFile.Trusted}
		entry.distance, _ = entry.computeDistance(evalContext)
		if entry.isUnreached || entry.distance.FailedKeys != nil {
			shown = append(shown, entry)
		}
	}
	return shown
}

// computeDistance also counts a rule as near if it failed on a condition that can never match as it is spelt.
func (entry ruleTrace) computeDistance(evalContext *rules.EvalContext) (distance rules.MatchDistance, isNear bool) {
	distance, isNear = entry.step.Rule.ComputeDistance(entry.trace.Subject, evalContext)
	if !isNear && lint.HasSpellingWarning(entry.step.Rule, entry.step.Condition) {
		return rules.MatchDistance{FailedKeys: []string{entry.step.Condition}, Distance: 1}, true
	}
	return distance, isNear
}

func (p printer) printRule(status string, entry ruleTrace) {
	ref := policy.RuleRef{RuleFile: entry.trace.RuleFile, Rule: entry.step.Rule}
	p.printLine("  %s: %s (%s) in %s", status, ref, ref.Rule.Action, formatFileName(ref.RuleFile))
}

// printMatch prints a rule with no failed condition, and any error that prevented its action.
func (p printer) printMatch(entry ruleTrace, now time.Time) {
	step := entry.step
	switch {
	case hasSyntaxError(step):
		p.printRule("Invalid", entry)
	case step.Matched:
		p.printRule("Matched", entry)
	default:
		p.printRule("Skipped", entry)
	}
	switch {
	case step.Err != nil && step.Rule.Env != nil:
		p.printLine("    %v", step.Err) // the details may quote the environment
	case step.Err != nil:
		p.printLine("    %s", text.Truncate(rules.FormatErrorDetail(step.Err), 400))
	}
	if step.Condition != "" && step.Condition != "when" {
		p.printMismatch(entry, step.Condition, now)
	}
}

// printNearMiss shows a rule that almost matched, or that would have matched if it had been reached.
func (p printer) printNearMiss(entry ruleTrace, now time.Time) {
	if entry.distance.FailedKeys == nil {
		p.printRule("Not reached", entry)
		p.printLine("    %s matched first and ends evaluation of the file", entry.trace.FinalRule.Label())
		return
	}
	p.printRule("Near miss", entry)
	failedKeys := slices.Clone(entry.distance.FailedKeys)
	savedFor, current := answers.ParseRepository(entry.step.Rule), entry.trace.Subject.Request.Repository
	isRepositoryKey := func(key string) bool { return key == "repository" || key == "when" }
	if entry.trace.RuleFile.HoldsSavedAnswers && savedFor != "" && savedFor != current && slices.ContainsFunc(failedKeys, isRepositoryKey) {
		p.printLine("    it was saved for the repository %s, and this is %s", savedFor, current)
		failedKeys = slices.DeleteFunc(failedKeys, isRepositoryKey)
	}
	for _, key := range failedKeys {
		p.printMismatch(entry, key, now)
	}
}

// printMismatch prints the expected and the actual value of the condition key.
func (p printer) printMismatch(entry ruleTrace, key string, now time.Time) {
	expected, actual := entry.step.Rule.DescribeMismatch(key, entry.trace.Subject, now)
	expected, actual = trimCommonPrefix(expected, actual)
	p.printComparison("    "+key, text.Truncate(expected, 300), text.Truncate(actual, 600))
	p.printSpelling(entry.step.Rule, key)
}

// trimCommonPrefix replaces most of a long common prefix of expected and actual with an ellipsis.
func trimCommonPrefix(expected, actual string) (string, string) {
	const minPrefixBytes, contextBytes = 100, 30
	commonLength := 0
	for commonLength < min(len(expected), len(actual)) && expected[commonLength] == actual[commonLength] {
		commonLength++
	}
	if commonLength < minPrefixBytes {
		return expected, actual
	}
	start := commonLength - contextBytes
	for start > 0 && !utf8.RuneStart(expected[start]) {
		start--
	}
	return "…" + expected[start:], "…" + actual[start:]
}
