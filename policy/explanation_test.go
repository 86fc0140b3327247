package policy_test

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"testing"

	"elicit-hook/policy"
)

// explanation is what a decision says beside its answer. Only the lists that a case gives are checked.
type explanation struct {
	FileActions   []string `toml:"file_actions"` // of each trace
	Skipped       []string // why each rule was skipped
	Replies       []string // the action of each approver's reply
	LiteralFields []string `toml:"literal_fields"`
	Reasons       []string
}

func (expected explanation) checkDecision(t *testing.T, d policy.Decision) {
	t.Helper()
	var actual explanation
	for _, trace := range d.Trace {
		actual.FileActions = append(actual.FileActions, string(trace.Action))
		for _, step := range trace.Steps {
			if !step.Matched {
				actual.Skipped = append(actual.Skipped, step.Reason())
			}
		}
	}
	for _, reply := range d.Replies {
		actual.Replies = append(actual.Replies, string(reply.Action))
	}
	checkList(t, "file_actions", actual.FileActions, expected.FileActions)
	checkList(t, "skipped", actual.Skipped, expected.Skipped)
	checkList(t, "replies", actual.Replies, expected.Replies)
	checkList(t, "literal_fields", d.Answer.LiteralFields, expected.LiteralFields)
	checkList(t, "reasons", d.Reasons, expected.Reasons)
}

func checkList(t *testing.T, name string, actual, expected []string) {
	t.Helper()
	if expected != nil && !slices.Equal(actual, expected) {
		t.Errorf("%s = %q; expected %q", name, actual, expected)
	}
}

func TestTraceReservesCapacityForErrorsAndTheMatch(t *testing.T) {
	const (
		mismatchRule       = `{ message = "Drop?", action = "decline" },`
		invalidContentRule = `{ server = "s", action = "accept", content = { env = 1 } },`
		match              = `{ action = "decline" }`
		ruleCount          = 3 * policy.MaxStepCount
	)
	p := loadPolicy(t, testCase{User: "rule = [" + strings.Repeat(mismatchRule, ruleCount) + strings.Repeat(invalidContentRule, ruleCount) + match + "]"})
	for verbose, stepCount := range map[bool]int{false: policy.MaxStepCount, true: ruleCount} {
		d := p.Decide(context.Background(), policy.Environment{Backend: policy.NoopBackend{}, Verbose: verbose}, buildSubjects(request{}))
		var actual strings.Builder
		for _, step := range d.Trace[0].Steps {
			fmt.Fprintf(&actual, "%s ", step.Rule.Action)
		}
		expected := strings.Repeat("decline ", stepCount) + strings.Repeat("accept ", stepCount) + "decline "
		if actual.String() != expected {
			t.Errorf("with Verbose %v, the steps are %q; expected %q", verbose, actual.String(), expected)
		}
	}
}

func TestProblemsAreDistinctAndBounded(t *testing.T) {
	var d policy.Decision
	for n := range 30 {
		d = d.WithProblem(policy.CodeStateError, "%d", n/2)
	}
	checkList(t, "problems", d.Problems, strings.Fields("0 1 2 3 4 5 6 7"))
}

func TestPartialMatchCountsTheCalls(t *testing.T) {
	p := loadPolicy(t, testCase{User: `rule = [{ server = "s", tool = "deploy", action = "accept", content = { env = "dev" } }]`})
	p.RuleFiles[0].HoldsSavedAnswers = true
	for otherCall, expected := range map[string]string{
		"wipe":    "2 calls to s are running, and your saved answer matches only 1",
		"unknown": "2 calls to s may be running, and your saved answer matches only 1",
	} {
		subjects := buildSubjects(request{Calls: []string{"deploy", otherCall}})
		decision := p.Decide(t.Context(), policy.Environment{Backend: policy.NoopBackend{}}, subjects)
		if !slices.Contains(decision.Problems, expected) {
			t.Errorf("the problems are %q; expected %q", decision.Problems, expected)
		}
	}
}
