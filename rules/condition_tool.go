package rules

import (
	"slices"

	"elicit-hook/internal/mcp"
	"elicit-hook/internal/text"
)

const toolKey = "tool"

// A toolCondition holds if the call's tool matches one of its globs.
type toolCondition struct {
	patterns []string
	// requiresNoCall is set for tool = false, which holds if no call is open.
	requiresNoCall bool
}

func readTool(value any) (condition, error) {
	if value == false {
		return toolCondition{requiresNoCall: true}, nil
	}
	patterns, err := readNames(value)
	return toolCondition{patterns: patterns}, err
}

func (c toolCondition) evaluate(state *matchState) (Outcome, error) {
	call := state.subject.Call
	switch {
	case c.requiresNoCall && (call != nil || state.subject.hasNoOpenCall):
		return toOutcome(call == nil), nil
	case call == nil:
		return Unknown, nil
	}
	outcome := c.compareName(call.Tool)
	if outcome == NotMatched && state.rule.IsRestrictive() && state.aliases.matchesTool(c.patterns, call.Tool) {
		return ApproximateMatch, nil
	}
	return outcome, nil
}

// compareName returns Matched only for the exact name.
func (c toolCondition) compareName(name string) Outcome {
	return toOutcome(slices.ContainsFunc(c.patterns, func(pattern string) bool {
		return matchGlobCaseSensitive(mcp.NormalizeToolName(pattern), name) || matchGlobCaseSensitive(normalizeToolPattern(pattern), name)
	}))
}

func normalizeToolPattern(pattern string) string {
	return mcp.NormalizeToolName(normalizeAndTrim(pattern))
}

func (c toolCondition) describeMismatch(state *matchState) (expected, actual string) {
	expected = text.QuoteList(c.patterns)
	if c.requiresNoCall {
		expected = "no open call"
	}
	if state.subject.Call == nil {
		return expected, "no open call"
	}
	return expected, text.Quote(state.subject.Call.Tool)
}

// Tools returns the names and globs of the rule's tool condition, or nil.
func (r *Rule) Tools() []string { return getCondition[toolCondition](r).patterns }
