package rules

import (
	"context"
	"fmt"
	"time"
)

// Outcome is the result of one condition, or of all conditions of a rule.
type Outcome int

// The outcomes. NotMatched or EvalFailed decides a rule; otherwise its least certain condition does.
const (
	NotMatched Outcome = iota
	Matched
	// ApproximateMatch is for text that looks like the expected value, or contains it. That is enough
	// to restrict, and not to approve.
	ApproximateMatch
	// FormOnly is for an approval on a call that only its conditions on the form would narrow.
	FormOnly
	// AbsentValue is for an approval whose jq is true, but read an absent value or compared across types.
	AbsentValue
	// Unknown is for a condition on a call or a request that is not known.
	Unknown
	EvalFailed
	// withheld is for a condition on a value that a Redaction lacks. It is never the outcome of a rule.
	withheld
)

// IsMatch reports whether the outcome is enough for a guard.
func (o Outcome) IsMatch() bool { return o == Matched || o == ApproximateMatch }

func toOutcome(isTrue bool) Outcome {
	if isTrue {
		return Matched
	}
	return NotMatched
}

// Match is the result of testing one rule.
type Match struct {
	Outcome   Outcome
	Condition string // the key that caused an outcome other than Matched
	Err       error  // the cause of EvalFailed, AbsentValue, FormOnly or Unknown, or nil
	NeedsCall bool   // it depends on the tool call, and none is known
	groups    Groups
}

// IsServerMismatch reports whether the server condition did not match.
func (m Match) IsServerMismatch() bool { return m.Outcome == NotMatched && m.Condition == "server" }

// EvalContext holds what the rules of one decision share.
type EvalContext struct {
	// Context, if it is not nil, stops jq and regexes when it is done.
	Context   context.Context
	Now       time.Time
	LookupEnv func(name string) (string, bool)
	Limits    ResourceLimits
	// SkipJQ is for a file that is not trusted. Its "when" is left untested.
	SkipJQ bool
	// Aliases are those of the request's server.
	Aliases Aliases
}

func (c *EvalContext) getLimits() *ResourceLimits {
	c.Limits.parent = c.Context
	return &c.Limits
}

// A matchState is one rule being tested against one subject.
type matchState struct {
	rule        *Rule
	request     *Request
	subject     *Subject
	evalContext *EvalContext
	aliases     Aliases
	groups      Groups // of message_regex, once it has matched
	// withheldKeys are the conditions whose outcome was withheld.
	withheldKeys []string
}

// evaluateCondition tests the condition at index i of ruleKeys. Of the form, only the mode is always known.
func (state *matchState) evaluateCondition(i int) (Outcome, error) {
	if state.request.IsUnknown && ruleKeys[i].describesForm && ruleKeys[i].name != "mode" {
		return Unknown, nil
	}
	if state.request.Redaction != nil {
		return state.evaluateRedacted(ruleKeys[i].name, state.rule.conditions[i])
	}
	return state.rule.conditions[i].evaluate(state)
}

// Match tests the rule's conditions, cheapest first.
func (r *Rule) Match(s *Subject, evalContext *EvalContext) Match {
	state := &matchState{rule: r, request: s.Request, subject: s, evalContext: evalContext, aliases: evalContext.Aliases}
	m := state.matchConditions()
	if state.withheldKeys != nil && m.Outcome != NotMatched {
		return state.assumeMatch(m)
	}
	return m
}

func (state *matchState) matchConditions() Match {
	r, s := state.rule, state.subject
	m := Match{Outcome: Matched}
	for i, c := range r.conditions {
		if c == nil || ruleKeys[i].describesForm && s.Stage() == OnCall {
			continue
		}
		key := ruleKeys[i].name
		outcome, err := state.evaluateCondition(i)
		if err != nil {
			err = fmt.Errorf("%s %w", key, err)
		}
		switch {
		case outcome == withheld:
			state.withheldKeys = append(state.withheldKeys, key)
		case err != nil && outcome != Unknown && outcome != AbsentValue:
			return Match{Outcome: EvalFailed, Condition: key, Err: err}
		case outcome == NotMatched, outcome == ApproximateMatch && r.IsSavedAnswer():
			return Match{Outcome: NotMatched, Condition: key}
		case outcome > m.Outcome:
			m.Outcome = outcome
			m.Condition = key
			m.Err = err
		}
		if outcome == Unknown && (key == toolKey || key == argumentsKey || key == readOnlyKey && s.Call == nil || IsNoCallError(err)) {
			m.NeedsCall = true
		}
	}
	if s.Stage() == OnCall && m.Outcome < FormOnly && r.ApprovesOnlyForm() {
		return Match{Outcome: FormOnly, Err: errFormOnly}
	}
	m.groups = state.groups
	return m
}

// DescribeMismatch returns the expected and the actual value of the condition of key. It quotes the request, so it
// is for the terminal and not for the log.
func (r *Rule) DescribeMismatch(key string, s *Subject, now time.Time) (expected, actual string) {
	state := &matchState{rule: r, request: s.Request, subject: s, evalContext: &EvalContext{Now: now}}
	return r.conditions[findKeyIndex(key)].describeMismatch(state)
}

// buildScope returns what the rule's jq can see besides its input.
func (r *Rule) buildScope(groups Groups, evalContext *EvalContext) Scope {
	env := make(map[string]any, len(r.Env))
	for _, name := range r.Env {
		if value, set := evalContext.LookupEnv(name); set {
			env[name] = value
		}
	}
	if groups == nil {
		groups = Groups{}
	}
	return Scope{Limits: evalContext.getLimits(), Env: env, Match: groups, envNames: r.Env}
}
