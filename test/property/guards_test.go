package property

import (
	"fmt"
	"maps"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"elicit-hook/policy"
)

const (
	resultRule    = "[[rule]]\non = 'result'\nserver = 's'\n" + string(fullMatch) + "\n"
	declineValueB = resultRule + "when = '.content.x == \"b\"'\naction = 'decline'\n"
	setValueB     = resultRule + "content.x = 'b'\naction = 'accept'\n"
	// A pass that reads an absent value, above a guard.
	passAbsent = resultRule + "when = '.content.z != 1'\naction = 'pass'\n" + declineValueB
	passResult = resultRule + "action = 'pass'\n"
)

// drawChange returns a scenario before and after one file is added, breaks or loses its trust.
func drawChange(t *rapid.T) (change string, before, after scenario) {
	before = drawUserAnswers(t)
	after = before
	scopes := drawScopes(t)
	changedIndex := rapid.IntRange(0, len(scopes)-1).Draw(t, "changed")
	if projectIndex := slices.Index(scopes, policy.ScopeProject); projectIndex >= 0 && rapid.Bool().Draw(t, "project") {
		changedIndex = projectIndex // only a project's file can lose its trust
	}
	for i, scope := range scopes {
		f := drawFile(t, scope, fmt.Sprint(scope, i), "first")
		f.resultRules = drawOneOf(t, "result rules", "", "", declineValueB, "", setValueB, passResult, passAbsent)
		versionsBefore := drawVersions(t, f)
		versionsAfter := versionsBefore
		if i == changedIndex {
			change = drawOneOf(t, "change", "losing trust", "adding", "breaking")
			if change == "losing trust" && scope != policy.ScopeProject {
				change = "adding"
			}
			f.isTrusted = true
			switch change {
			case "adding":
				versionsBefore = nil
			case "breaking":
				versionsBefore = []file{f}
				versionsAfter = f.listVersionsAfterParseError()
			default:
				versionsBefore = []file{f}
				versionsAfter = f.listVersionsAfterTrustLoss(drawOneOf(t, "current", f, drawFile(t, scope, f.path, "edited")))
			}
		}
		before.files = append(before.files, versionsBefore...)
		after.files = append(after.files, versionsAfter...)
	}
	return change, before, after
}

// listApproverRules returns the rules that name an approver, with the reply and on_failure that their file gives them.
func listApproverRules(s scenario) (approverRules []rule) {
	for _, f := range s.files {
		for _, r := range listEffectiveRules(f) {
			if r.action == delegate {
				r.reply = f.getReply(r)
				r.onFailure = f.getFailureAction(r)
				approverRules = append(approverRules, r)
			}
		}
	}
	return approverRules
}

// checkApprovers fails unless every approver of before is in approversRun and did not refuse.
// It reports whether an approver that used to run is now disabled, which requires on_failure = "ask".
func checkApprovers(t *rapid.T, before, after scenario, approversRun []string) (hasFallenBack bool) {
	isDisabled := map[string]bool{}
	for _, r := range listApproverRules(after) {
		isDisabled[r.name] = r.reply == notRun
	}
	for _, r := range listApproverRules(before) {
		switch {
		case isDisabled[r.name] && r.onFailure == ask:
			hasFallenBack = hasFallenBack || r.reply != notRun
		case !slices.Contains(approversRun, r.name):
			t.Fatalf("%s was skipped in %+v", r.name, after)
		case r.reply.IsRefusal() || r.reply == fail && r.onFailure != ask:
			t.Fatalf("%s was overruled in %+v", r.name, after)
		}
	}
	return hasFallenBack
}

func TestGuardsAreMonotonic(t *testing.T) {
	setCheckCount(t, 10000)
	branchCounts := map[string]int{}
	rapid.Check(t, func(t *rapid.T) {
		change, before, after := drawChange(t)
		outcomeBefore, outcomeAfter := runScenario(t, before), runScenario(t, after)
		if outcomeAfter.action != accept {
			if outcomeBefore.action != accept {
				branchCounts["a refusal that stood after "+change]++
			}
			return
		}
		if len(listApproverRules(before)) > 0 {
			branchCounts["an approver and an accept after "+change]++
		}
		if change != "adding" && !outcomeAfter.hasDialog && outcomeBefore.String() != outcomeAfter.String() {
			t.Fatalf("%s turned %v into the automatic %v in %+v", change, outcomeBefore, outcomeAfter, after)
		}
		if change == "breaking" && !outcomeAfter.hasDialog {
			t.Fatalf("%v while a file is broken in %+v", outcomeAfter, after)
		}
		if checkApprovers(t, before, after, outcomeAfter.approversRun) {
			return
		}
		// A refusal of content applies to that content only. The user's own refusal constrains nothing.
		wasRequestRefused := !outcomeBefore.hasDialog && outcomeBefore.action.IsRefusal() && outcomeBefore.refusedContent == nil
		wasContentRefused := outcomeBefore.refusedContent != nil && maps.Equal(outcomeBefore.refusedContent, outcomeAfter.content)
		if wasRequestRefused || wasContentRefused {
			t.Fatalf("%s turned %v into %v in %+v", change, outcomeBefore, outcomeAfter, after)
		}
	})
	for _, change := range []string{"adding", "breaking", "losing trust"} {
		for _, branch := range []string{"a refusal that stood after " + change, "an approver and an accept after " + change} {
			requireCoverage(t, branch, branchCounts[branch])
		}
	}
}
