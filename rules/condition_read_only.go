package rules

import (
	"errors"
	"strconv"

	"elicit-hook/internal/tomlfile"
)

const readOnlyKey = "read_only"

// A readOnlyCondition holds if the readOnlyHint of the call's tool has the expected value.
type readOnlyCondition struct{ expected bool }

var errUnknownAnnotations = errors.New("is unknown, as only `elicit-hook proxy` sees a tool's annotations, once the client has listed the tools")

func readReadOnly(value any) (condition, error) {
	expected, err := tomlfile.ParseBool(value)
	return readOnlyCondition{expected}, err
}

func (c readOnlyCondition) evaluate(state *matchState) (Outcome, error) {
	call := state.subject.Call
	switch {
	case call == nil:
		return Unknown, nil
	case call.IsReadOnly == nil:
		return Unknown, errUnknownAnnotations
	}
	return toOutcome(*call.IsReadOnly == c.expected), nil
}

func (c readOnlyCondition) describeMismatch(*matchState) (expected, actual string) {
	return strconv.FormatBool(c.expected), strconv.FormatBool(!c.expected)
}

// RequiresReadOnly reports whether the rule has read_only = true.
func (r *Rule) RequiresReadOnly() bool { return getCondition[readOnlyCondition](r).expected }
