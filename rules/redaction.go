package rules

import (
	"errors"
	"maps"
	"slices"
	"strings"

	"github.com/itchyny/gojq"

	"elicit-hook/internal/form"
	"elicit-hook/internal/secret"
	"elicit-hook/internal/text"
	"elicit-hook/rules/internal/jqsyntax"
)

// A Redaction says what is withheld from a request that was rebuilt from the log. In that request, its calls and
// its answer, a placeholder stands for each withheld value.
type Redaction struct {
	// WithheldKeys are the keys of the conditions that cannot be tested.
	WithheldKeys []string
	// Input replaces keys of jq's input.
	Input map[string]any
	// Form is the rebuilt form, or nil if the request has none.
	Form *form.Form
	// IsSensitive is the logged value of Request.IsSensitive.
	IsSensitive bool
	// HasWithheldConstraints is set if the form may reject content that its rebuilt copy accepts.
	HasWithheldConstraints bool
	// IsRedacted recognises the log's own placeholders.
	IsRedacted func(value any) bool
	// Assume returns which of caseCount cases to evaluate, where a key of rule depends on a withheld value.
	Assume func(rule *Rule, key string, caseCount int) int
	// MarkUnknown is called where a key of rule depends on a withheld value, and its cases cannot be listed.
	MarkUnknown func(rule *Rule, key string)
}

// IsMasked reports whether s was masked or truncated.
func IsMasked(s string) bool {
	return strings.Contains(s, secret.MaskMarker) || strings.Contains(s, text.TruncationMarker)
}

// isPlaceholder reports whether value itself is withheld, which includes a list or an object that may lack members. r may be nil.
func (r *Redaction) isPlaceholder(value any) bool {
	if r == nil {
		return false
	}
	switch value := value.(type) {
	case string:
		return IsMasked(value)
	case []string:
		return slices.ContainsFunc(value, IsMasked)
	case []any:
		return len(value) > 0 && value[len(value)-1] == text.TruncationMarker
	case map[string]any:
		for name := range value {
			if IsMasked(name) {
				return true
			}
		}
	}
	return r.IsRedacted(value)
}

// HasPlaceholder reports whether any part of value is withheld. r may be nil.
func (r *Redaction) HasPlaceholder(value any) bool {
	if r == nil {
		return false
	}
	members, _ := value.([]any)
	if object, isObject := value.(map[string]any); isObject {
		members = slices.Collect(maps.Values(object))
	}
	return r.isPlaceholder(value) || slices.ContainsFunc(members, r.HasPlaceholder)
}

// mayEqual reports whether the known parts of actual are those of expected.
func (r *Redaction) mayEqual(expected, actual any) bool {
	if r.isPlaceholder(actual) {
		return true
	}
	switch actual := actual.(type) {
	case []any:
		elements, isList := expected.([]any)
		return isList && slices.EqualFunc(elements, actual, r.mayEqual)
	case map[string]any:
		members, isObject := expected.(map[string]any)
		return isObject && maps.EqualFunc(members, actual, r.mayEqual)
	}
	return expected == actual
}

// readsPlaceholder reports whether pattern tests a withheld part of value.
func (r *Redaction) readsPlaceholder(pattern argumentPattern, value any) bool {
	table, isTable := pattern.(tablePattern)
	object, isObject := value.(map[string]any)
	if !isTable || !isObject || r.isPlaceholder(value) {
		return r.HasPlaceholder(value)
	}
	for name, memberPattern := range table {
		for key, member := range object {
			if strings.EqualFold(key, name) && r.readsPlaceholder(memberPattern, member) {
				return true
			}
		}
	}
	return false
}

// evaluateRedacted tests the condition of key on the values that are known. It returns withheld unless those decide it.
func (state *matchState) evaluateRedacted(key string, c condition) (Outcome, error) {
	r := state.request.Redaction
	if slices.Contains(r.WithheldKeys, key) {
		if key == "message_regex" {
			state.groups = Groups{secret.MaskMarker: true}
		}
		return withheld, nil
	}
	var arguments map[string]any
	if state.subject.Call != nil {
		arguments = state.subject.Call.Arguments()
	}
	var mayMatch bool
	switch c := c.(type) {
	case argumentsCondition:
		if !r.HasPlaceholder(arguments) {
			return c.evaluate(state)
		}
		mayMatch = r.mayEqual(c.expected.Arguments(), arguments)
	case argumentTableCondition:
		known := maps.Clone(c.pattern)
		maps.DeleteFunc(known, func(name string, pattern argumentPattern) bool {
			return r.readsPlaceholder(tablePattern{name: pattern}, arguments)
		})
		outcome, err := argumentTableCondition{known}.evaluate(state)
		if len(known) == len(c.pattern) {
			return outcome, err
		}
		mayMatch = outcome != NotMatched
	case otherArgumentsCondition:
		if !r.HasPlaceholder(arguments) {
			return c.evaluate(state)
		}
		return c.evaluateRedacted(state), nil
	case formCondition:
		return c.evaluateRedacted(state), nil
	case savedFormCondition: // it reads the defaults
		mayMatch = true
	case whenCondition:
		return c.evaluateRedacted(state)
	default:
		return c.evaluate(state)
	}
	if mayMatch {
		return withheld, nil
	}
	return NotMatched, nil
}

func (c otherArgumentsCondition) evaluateRedacted(state *matchState) Outcome {
	r := state.request.Redaction
	arguments := state.subject.Call.Arguments()
	others, _ := state.listOtherArguments().(map[string]any)
	expected := maps.Clone(c.expected.Arguments())
	isKnown := true
	for name, pattern := range getCondition[argumentTableCondition](state.rule).pattern {
		if r.readsPlaceholder(tablePattern{name: pattern}, arguments) { // what the table leaves of it is not known
			delete(others, name)
			delete(expected, name)
			isKnown = false
		}
	}
	switch {
	case !r.mayEqual(expected, others):
		return NotMatched
	case isKnown && !r.HasPlaceholder(others):
		return Matched
	}
	return withheld
}

func (c formCondition) evaluateRedacted(state *matchState) Outcome {
	r, f := state.request.Redaction, state.request.Form()
	if f == nil {
		return NotMatched
	}
	outcome := Matched
	var withheldPaths []string
	for name, attributes := range c.fields {
		if field := f.Field(name); field != nil && attributes["has_default"] != nil && r.isPlaceholder(field.Default) {
			withheldPaths = append(withheldPaths, "fields."+name+".has_default")
			outcome = withheld
		}
	}
	for _, mismatch := range c.findMismatches(state.rule, f) {
		if !r.isPlaceholder(mismatch.actual) && !slices.Contains(withheldPaths, mismatch.path) {
			return NotMatched
		}
		outcome = withheld
	}
	return outcome
}

func (c whenCondition) evaluateRedacted(state *matchState) (Outcome, error) {
	if c.jq.readsClock() {
		return withheld, nil
	}
	return c.evaluate(state)
}

// readsClock reports whether the expression depends on the time or the time zone in which it runs.
func (q *JQ) readsClock() (isFound bool) {
	if !strings.Contains(q.Source, "now") && !strings.Contains(q.Source, "localtime") {
		return false
	}
	jqsyntax.Walk(q.SyntaxTree(), func(part *gojq.Query, _ jqsyntax.Path) bool {
		if part.Term != nil && part.Term.Func != nil {
			isFound = isFound || slices.Contains([]string{"now", "localtime", "strflocaltime"}, part.Term.Func.Name)
		}
		return !isFound
	})
	return isFound
}

// assumeMatch returns one of the results that are possible, given the result m of the rule's known conditions.
func (state *matchState) assumeMatch(m Match) Match {
	key := state.withheldKeys[0]
	cases := []Match{{Outcome: NotMatched, Condition: key}, m}
	if state.rule.CanAccept() && slices.Contains(state.withheldKeys, "when") { // a guard that fails counts as matched
		cases = append(cases, Match{Outcome: EvalFailed, Condition: "when", Err: errWithheld})
	}
	return cases[state.request.Redaction.Assume(state.rule, key, len(cases))]
}

var errWithheld = errors.New("depends on a value that the log does not hold")

// markUnknown records that key of rule depends on a withheld value, and returns that as an error.
func (r *Redaction) markUnknown(rule *Rule, key string) error {
	r.MarkUnknown(rule, key)
	return errWithheld
}
