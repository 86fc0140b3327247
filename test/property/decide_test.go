package property

import (
	"fmt"
	"slices"
	"testing"

	"pgregory.net/rapid"
)

func TestTheDecisionAgreesWithTheModel(t *testing.T) {
	setCheckCount(t, 15000)
	branchCounts := map[string]int{}
	rapid.Check(t, func(t *rapid.T) {
		s := drawUserAnswers(t)
		for i, scope := range drawScopes(t) {
			f := drawFile(t, scope, fmt.Sprint(scope, i), "first")
			s.files = append(s.files, drawVersions(t, f)...)
		}
		actual, expected := runScenario(t, s), computeExpectedOutcome(s)
		if actual.String() != expected.String() {
			t.Fatalf("actual   %v\nexpected %v, by %s\nin       %+v", actual, expected, expected.step, s)
		}
		branchCounts[expected.step]++
		if len(expected.approversRun) > 1 {
			branchCounts["several approvers"]++
		}
		if len(expected.approversRun) > 0 && expected.action == accept {
			branchCounts[expected.step+" after an approver"]++
		}
		for _, f := range s.files {
			for _, r := range listEffectiveRules(f) {
				if r.action == delegate && f.commandsDisabled {
					branchCounts["an approver that may not be run"]++
				}
				if slices.Contains(expected.approversRun, r.name) {
					branchCounts["an approver that says "+string(r.reply)]++
					branchCounts[fmt.Sprintf("an approver with %q", r.match)]++
					if f.isLastGood {
						branchCounts["an approver of a last good version"]++
					}
					if r.limit == limitReached {
						branchCounts["an approver past its limit"]++
					}
				}
			}
		}
	})
	branches := []string{
		"a file's decline", "a file's cancel", "an approver's failure", "an approver's refusal", "approvers that disagree",
		"the person's answer", "a remembered answer", "the approvers' accept", "a rule's accept",
		"the person's answer against an approver's field", "a remembered answer against an approver's field",
		"the person's answer after an approver", "a remembered answer after an approver", "a rule's accept after an approver",
		"several approvers", "an approver that may not be run", "an approver of a last good version", "an approver past its limit",
		"an approver that says accept", "an approver that says decline", "an approver that says ask", "an approver that says fail",
	}
	for _, m := range []match{fullMatch, partialMatch, missingCall, evalError, absentValue, mixedTypes} {
		branches = append(branches, fmt.Sprintf("an approver with %q", m))
	}
	for _, branch := range branches {
		requireCoverage(t, branch, branchCounts[branch])
	}
}
