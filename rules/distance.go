package rules

import (
	"strings"

	"github.com/agnivade/levenshtein"
)

// MatchDistance is how far a rule is from matching. It serves explanations, and does not affect a decision.
type MatchDistance struct {
	// FailedKeys has the key of each condition that does not hold.
	FailedKeys []string
	// Distance adds up to 1 for each of them, and less for one that is a near match.
	Distance float64
}

// ComputeDistance tests a rule past its first failure. The rule is near if it fails on one condition only, or
// if all that fails is a near match. Its jq is tested last, and counts for neither.
func (r *Rule) ComputeDistance(s *Subject, evalContext *EvalContext) (result MatchDistance, isNear bool) {
	const maxNearDistance = 0.5
	state := &matchState{rule: r, request: s.Request, subject: s, evalContext: evalContext}
	hasDistantMismatch := false
	for i, c := range r.conditions {
		if c == nil || ruleKeys[i].describesForm && s.Stage() == OnCall {
			continue
		}
		outcome, err := state.evaluateCondition(i)
		if outcome != NotMatched || err != nil {
			continue
		}
		key := ruleKeys[i].name
		distance := computeConditionDistance(key, state)
		result.FailedKeys = append(result.FailedKeys, key)
		result.Distance += distance
		hasDistantMismatch = hasDistantMismatch || distance > maxNearDistance
		// Only a message condition can show that a rule for a dissimilar server was meant for this one.
		isForOtherServer := key == "server" && distance > maxNearDistance && r.Messages() == nil
		hasTooManyMismatches := hasDistantMismatch && len(result.FailedKeys) > 1 && key != "when"
		if isForOtherServer || hasTooManyMismatches {
			return MatchDistance{}, false
		}
	}
	return result, true
}

// computeConditionDistance returns the smallest edit ratio between an expected string and the actual
// one. It is 1 for a key whose mismatch cannot be a typo.
func computeConditionDistance(key string, state *matchState) float64 {
	var expected []string
	var actual string
	switch r, call, f := state.rule, state.subject.Call, state.request.Form(); {
	case key == "server", key == "message", key == "host":
		c := r.conditions[findKeyIndex(key)].(listCondition)
		expected, actual = c.values, c.attribute.getValue(state.request)
	case key == "fields" && f != nil:
		expected, actual = []string{strings.Join(r.getFieldNames(), " ")}, strings.Join(normalizeNames(f.FieldNames()), " ")
	case key == toolKey && call != nil:
		expected, actual = r.Tools(), call.Tool
	case key == "message_glob":
		expected, actual = r.MessageGlobs(), state.request.Message
	case key == argumentsKey && r.Arguments() != "" && call != nil:
		expected, actual = []string{r.Arguments()}, call.CanonicalInput()
	}
	distance := 1.0
	for _, value := range expected {
		distance = min(distance, computeEditRatio(value, actual))
	}
	return distance
}

// computeEditRatio is the share of the longer text that must be edited to get the other.
func computeEditRatio(a, b string) float64 {
	const maxComparedBytes = 64 // counting edits takes the square of the length
	maxLength := max(len(a), len(b), 1)
	for a != "" && b != "" && a[0] == b[0] {
		a, b = a[1:], b[1:]
	}
	for a != "" && b != "" && a[len(a)-1] == b[len(b)-1] {
		a, b = a[:len(a)-1], b[:len(b)-1]
	}
	editCount := max(len(a), len(b))
	if editCount <= maxComparedBytes {
		editCount = levenshtein.ComputeDistance(strings.ToLower(a), strings.ToLower(b))
	}
	return float64(editCount) / float64(maxLength)
}
