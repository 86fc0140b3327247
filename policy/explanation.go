package policy

import (
	"cmp"
	"fmt"
	"slices"

	"elicit-hook/internal/mcp"
	"elicit-hook/rules"
)

// Explanation says why a decision was made. It quotes no value.
type Explanation struct {
	// Problems are the Reasons that the person must be told of.
	Reasons, Problems []string
	// Code is that of the first problem, or failing that of the first reason that has one.
	Code Code
}

func (e *Explanation) addReason(code Code, format string, args ...any) {
	e.Reasons = appendUnique(e.Reasons, fmt.Sprintf(format, args...))
	e.Code = cmp.Or(e.Code, code)
}

func (e *Explanation) addProblem(code Code, format string, args ...any) {
	if len(e.Problems) == 0 || e.Code == CodeResultRule { // a result rule that applied is not an error
		e.Code = code
	}
	message := fmt.Sprintf(format, args...)
	e.Reasons = appendUnique(e.Reasons, message)
	e.Problems = appendUnique(e.Problems, message)
}

// appendUnique returns a new list with message appended, unless the list has it or is full.
func appendUnique(messages []string, message string) []string {
	const maxCount = 8
	if len(messages) >= maxCount || slices.Contains(messages, message) {
		return messages
	}
	return append(slices.Clip(messages), message)
}

// Trace is the evaluation of one file for one subject.
type Trace struct {
	RuleFile *RuleFile
	Stage    rules.Stage
	Subject  *rules.Subject
	Steps    []Step
	// FinalRule is the rule after which no other was tried, or nil.
	FinalRule *rules.Rule
	Action    mcp.Action
}

// MaxStepCount bounds the skipped rules in a trace that is not verbose. Twice as many are allowed if they have errors.
const MaxStepCount = 10

// shouldInclude reports whether a step fits in a trace that is not verbose.
func (t *Trace) shouldInclude(step Step) bool {
	capacity := MaxStepCount
	switch {
	case step.Err != nil:
		capacity = 2 * MaxStepCount
	case t.RuleFile.HoldsSavedAnswers: // a list of answers to other questions explains nothing, and each must be decoded
		capacity = 2
	}
	return step.Matched || len(t.Steps) < capacity
}

// Step is the result of evaluating one rule.
type Step struct {
	Rule      *rules.Rule
	Matched   bool
	Condition string // the one that failed, or is uncertain
	Err       error  // an evaluation or validation error, or what else prevented the action
}

// Code returns the code of Err, or "" if it has none.
func (subject Step) Code() Code { return getErrorCode(subject.Err, "") }

// Reason says what failed first in a skipped rule. It quotes no value.
func (subject Step) Reason() string {
	switch {
	case subject.Err != nil:
		return subject.Err.Error()
	case subject.Condition == "until":
		return "until: expired"
	case subject.Condition == "when":
		return "when: false"
	}
	return subject.Condition + ": does not match"
}
