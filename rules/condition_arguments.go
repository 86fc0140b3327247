package rules

import (
	"encoding/json"
	"errors"
	"maps"
	"slices"
	"strings"

	"elicit-hook/internal/mcp"
	"elicit-hook/internal/secret"
	"elicit-hook/internal/text"
	"elicit-hook/internal/tomlfile"
)

const (
	argumentsKey      = "arguments"
	otherArgumentsKey = "other_arguments"
	noCallText        = "no open call"
)

// An argumentsCondition holds if the call has exactly the expected arguments, in any order. They are
// written as JSON, since TOML has no null.
type argumentsCondition struct{ expected *mcp.Call }

// An argumentTableCondition holds if each argument that it names is present and matches.
type argumentTableCondition struct{ pattern tablePattern }

// An otherArgumentsCondition holds if the arguments that the rule's table does not name are exactly the expected ones.
type otherArgumentsCondition struct{ expected *mcp.Call }

func readArguments(value any) (condition, error) {
	if _, isTable := value.(tomlfile.Table); isTable {
		pattern, err := readArgumentPattern(value)
		table, _ := pattern.(tablePattern)
		return argumentTableCondition{table}, err
	}
	if expected := parseJSONArguments(value); expected != nil {
		return argumentsCondition{expected}, nil
	}
	return nil, errors.New(`write a table such as { table = "tmp_*" }, or for exact arguments a JSON object in single quotes`)
}

func readOtherArguments(value any) (condition, error) {
	if expected := parseJSONArguments(value); expected != nil {
		return otherArgumentsCondition{expected}, nil
	}
	return nil, errors.New(`write a JSON object in single quotes, such as '{"force":false}', or '{}' to allow no others`)
}

// parseJSONArguments returns a call with the JSON object in value as its input, or nil.
func parseJSONArguments(value any) *mcp.Call {
	input, _ := value.(string)
	if !strings.HasPrefix(strings.TrimSpace(input), "{") || !json.Valid([]byte(input)) {
		return nil
	}
	return &mcp.Call{Input: input}
}

func (c argumentsCondition) evaluate(state *matchState) (Outcome, error) {
	if state.subject.Call == nil {
		return Unknown, nil
	}
	return toOutcome(state.subject.Call.CanonicalInput() == c.expected.CanonicalInput()), nil
}

func (c argumentsCondition) describeMismatch(state *matchState) (expected, actual string) {
	if state.subject.Call == nil {
		return formatArguments(c.expected.Arguments()), noCallText
	}
	return formatArguments(c.expected.Arguments()), formatArguments(state.subject.Call.Arguments())
}

func (c argumentTableCondition) evaluate(state *matchState) (Outcome, error) {
	if state.subject.Call == nil {
		return Unknown, nil
	}
	return state.matchByRole(func(isStrict bool) bool { return c.pattern.matchesScalar(state.subject.Call.Arguments(), isStrict) }), nil
}

// describeMismatch shows the first named argument that does not match.
func (c argumentTableCondition) describeMismatch(state *matchState) (expected, actual string) {
	table := state.rule.table[argumentsKey].(tomlfile.Table)
	call := state.subject.Call
	if call == nil {
		return formatArguments(table), noCallText
	}
	isStrict := state.rule.isApprovalAt(state.subject.Stage())
	redacted, _ := call.WithoutSensitive()
	for _, name := range slices.Sorted(maps.Keys(c.pattern)) {
		value, isPresent := call.Arguments()[name]
		isShown := redacted.Arguments()[name] != secret.MaskMarker
		expected = name + " = " + formatArguments(table[name])
		switch {
		case matchArgument(c.pattern[name], value, isStrict):
		case !isPresent:
			return expected, "no such argument, only " + text.QuoteList(slices.Sorted(maps.Keys(call.Arguments())))
		case !isShown:
			return name + " to match", "another sensitive value"
		default:
			return expected, formatArguments(redacted.Arguments()[name]) + describeStrictness(matchArgument(c.pattern[name], value, false))
		}
	}
	return formatArguments(table), formatArguments(redacted.Arguments())
}

func (c otherArgumentsCondition) evaluate(state *matchState) (Outcome, error) {
	if state.subject.Call == nil {
		return Unknown, nil
	}
	actual, _ := text.EncodeJSON(state.listOtherArguments()) // it came from JSON
	return toOutcome(actual == c.expected.CanonicalInput()), nil
}

func (c otherArgumentsCondition) describeMismatch(state *matchState) (expected, actual string) {
	if state.subject.Call == nil {
		return formatArguments(c.expected.Arguments()), noCallText
	}
	return formatArguments(c.expected.Arguments()), formatArguments(state.listOtherArguments())
}

func (state *matchState) listOtherArguments() any {
	others, _ := removeNamed(getCondition[argumentTableCondition](state.rule).pattern, state.subject.Call.Arguments())
	return others
}

// FormatOtherArguments returns the other_arguments that, beside table as arguments, match call.
func FormatOtherArguments(table tomlfile.Table, call *mcp.Call) (string, error) {
	pattern, err := readArgumentPattern(table)
	if err != nil {
		return "", err
	}
	others, _ := removeNamed(pattern, call.Arguments())
	return text.EncodeJSON(others)
}

func formatArguments(value any) string {
	encoded, _ := text.EncodeJSON(value) // it came from JSON or TOML
	return text.Truncate(encoded, 2000)
}

// Arguments returns the JSON of the rule's exact arguments condition, or "".
func (r *Rule) Arguments() string {
	if expected := getCondition[argumentsCondition](r).expected; expected != nil {
		return expected.CanonicalInput()
	}
	return ""
}

// ListArgumentNames returns the top-level names in the rule's arguments, be they a table or JSON.
func (r *Rule) ListArgumentNames() []string {
	if expected := getCondition[argumentsCondition](r).expected; expected != nil {
		return slices.Sorted(maps.Keys(expected.Arguments()))
	}
	return slices.Sorted(maps.Keys(getCondition[argumentTableCondition](r).pattern))
}

// HasArgumentCondition reports whether the rule's arguments rule out any call, which arguments = {} alone does not.
func (r *Rule) HasArgumentCondition() bool {
	return r.Arguments() != "" || len(r.ListArgumentNames()) > 0 || r.table[otherArgumentsKey] != nil
}
