package property

import (
	"context"
	"fmt"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"elicit-hook/internal/mcp"
	"elicit-hook/policy"
	"elicit-hook/rules"
)

// A callRule matches the call of the tool drop. It is on calls, or else has no "on".
type callRule struct {
	action   mcp.Action
	isOnCall bool
}

type callFile struct {
	rules                         []callRule
	isTrusted, isBroken, isDryRun bool
}

// callActions are in the order of strictness.
var callActions = []mcp.Action{mcp.None, accept, ask, decline}

// computeCallAction is the reference model of a call under files that are each trusted or have only guards.
func computeCallAction(files []callFile) mcp.Action {
	strictness := 0
	addAction := func(action mcp.Action) { strictness = max(strictness, slices.Index(callActions, action)) }
	for _, f := range files {
		if f.isDryRun {
			continue
		}
		if f.isBroken {
			addAction(ask)
			continue
		}
		isExempt := false
		for _, r := range f.rules {
			if r.isOnCall {
				addAction(r.action)
				break
			}
			isExempt = isExempt || r.action == pass || r.action == accept
			if r.action == decline && !isExempt {
				addAction(ask)
			}
		}
	}
	return callActions[strictness]
}

func drawCallFile(t *rapid.T) callFile {
	f := callFile{
		isTrusted: drawOneOf(t, "trusted", true, true, false),
		isBroken:  drawOneOf(t, "broken", false, false, false, true),
		isDryRun:  drawOneOf(t, "dry run", false, false, false, true),
	}
	actions := []mcp.Action{decline, ask}
	if f.isTrusted {
		actions = append(actions, accept, pass)
	}
	for range rapid.IntRange(0, 3).Draw(t, "rules") {
		f.rules = append(f.rules, callRule{drawOneOf(t, "action", actions...), rapid.Bool().Draw(t, "on call")})
	}
	return f
}

func decideCallFiles(t *rapid.T, files []callFile) mcp.Action {
	p := &policy.Policy{}
	for i, f := range files {
		source := fmt.Sprintf("settings.observe = %v\n", f.isDryRun)
		for _, r := range f.rules {
			source += fmt.Sprintf("[[rule]]\nserver = 's'\ntool = 'drop'\naction = %q\n", r.action)
			if r.isOnCall {
				source += "on = 'call'\n"
			}
		}
		if f.isBroken {
			source += "[[rule]]\naction = 'deny'\n"
		}
		ruleFile := policy.NewRuleFile(policy.ScopeProject, fmt.Sprint(i), []byte(source))
		if f.isBroken != (ruleFile.ParseError != nil) {
			t.Fatalf("%v in\n%s", ruleFile.ParseError, source)
		}
		ruleFile.Trusted = f.isTrusted
		p.Add(ruleFile)
	}
	subject := rules.NewCallSubject(&rules.Request{Server: "s", IsUnknown: true}, mcp.NewCall("s", "drop", "{}"))
	return p.Decide(context.Background(), newEnvironment(), []*rules.Subject{subject}).Answer.Action
}

func TestCallGuardsAgreeWithTheModelAndAreMonotonic(t *testing.T) {
	setCheckCount(t, 3000)
	actionCounts := map[mcp.Action]int{}
	rapid.Check(t, func(t *rapid.T) {
		files := rapid.SliceOfN(rapid.Custom(drawCallFile), 1, 3).Draw(t, "files")
		actual := decideCallFiles(t, files)
		if expected := computeCallAction(files); actual != expected {
			t.Fatalf("actual %s, expected %s", actual, expected)
		}
		actionCounts[actual]++
		index := rapid.IntRange(0, len(files)-1).Draw(t, "added")
		before := decideCallFiles(t, slices.Delete(slices.Clone(files), index, index+1))
		if slices.Index(callActions, actual) < slices.Index(callActions, before) {
			t.Fatalf("adding file %d turned %s into %s", index, before, actual)
		}
	})
	for _, action := range callActions {
		requireCoverage(t, "a call that ends in "+string(action), actionCounts[action])
	}
}
