package rules

import (
	"context"
	"errors"
	"testing"
)

func TestCancellingTheParentContextStopsEvaluation(t *testing.T) {
	parent, cancel := context.WithCancel(t.Context())
	evalContext := &EvalContext{Context: parent}
	release := make(chan struct{})
	defer close(release)
	_, err := runWithLimits(evalContext.getLimits(), func(ctx context.Context) (bool, error) {
		cancel()
		<-ctx.Done()
		<-release // like a regex, the task ignores the cancellation
		return true, nil
	})
	if !errors.Is(err, context.Canceled) || !evalContext.Limits.IsExceeded() {
		t.Errorf("expected context.Canceled and exceeded limits, got %v and %t", err, evalContext.Limits.IsExceeded())
	}
}

func TestJQThatStartsWithTheArgumentsIsNotCompiledWithoutACall(t *testing.T) {
	for when, expected := range map[string]Outcome{
		`.tool.input.name | startswith("tmp")`:       Unknown,
		`.tool.input.rows < 10 and .message == "No"`: Unknown,
		`.message == "No" and .tool.input.rows < 10`: NotMatched,
	} {
		file, fileErr := Parse("rules.toml", []byte("[[rule]]\ntool = 'run'\naction = 'decline'\nwhen = '"+when+"'"))
		if fileErr != nil {
			t.Fatal(fileErr)
		}
		r := file.Rules()[0]
		actual := r.Match(newSampleSubject(), &EvalContext{}).Outcome
		isCompiled := r.When().instrumented != nil
		if actual != expected || isCompiled != (expected == NotMatched) {
			t.Errorf("%s: expected outcome %d, got %d (compiled: %t)", when, expected, actual, isCompiled)
		}
	}
}
