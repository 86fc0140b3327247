package lint

import (
	"reflect"
	"slices"
	"strings"

	"elicit-hook/internal/mcp"
	"elicit-hook/rules"
)

// A shadowIndex groups the earlier rules by shadowKey, so that a long file is not compared pair by pair.
type shadowIndex map[shadowKey][]*rules.Rule

// A shadowKey has a rule's server, message, tool and arguments. Each is "" unless it is one exact value.
type shadowKey [4]string

func newShadowKey(r *rules.Rule) (key shadowKey) {
	for i, values := range [][]string{r.Servers(), r.Messages(), r.Tools(), {r.Arguments()}} {
		if len(values) == 1 && !strings.Contains(values[0], "*") {
			key[i] = strings.ToLower(values[0])
		}
	}
	return key
}

// maxRulesPerKey bounds the comparisons in a file of similar rules.
const maxRulesPerKey = 64

func (s shadowIndex) addRule(r *rules.Rule) {
	key := newShadowKey(r)
	// A rule that does not cover itself may fail to match, so it shadows nothing for certain.
	if r.Compute == nil && r.Covers(r) && len(s[key]) < maxRulesPerKey {
		s[key] = append(s[key], r)
	}
}

// findShadowingRule returns an earlier rule that matches whenever r does, or nil.
func (s shadowIndex) findShadowingRule(r *rules.Rule) *rules.Rule {
	keys := []shadowKey{{}} // grows to every key that has a subset of the values of r
	for i, value := range newShadowKey(r) {
		for _, key := range keys {
			if value != "" {
				key[i] = value
				keys = append(keys, key)
			}
		}
	}
	for _, key := range keys {
		for _, earlier := range s[key] {
			if isShadowedBy(r, earlier) {
				return earlier
			}
		}
	}
	return nil
}

func isShadowedBy(later, r *rules.Rule) bool {
	switch {
	case slices.ContainsFunc([]rules.Stage{rules.OnCall, rules.OnRequest, rules.OnResult}, func(stage rules.Stage) bool { return later.HasStage(stage) && !r.HasStage(stage) }):
		return false
	case later.HasStage(rules.OnCall) && r.ApprovesOnlyForm() && !later.ApprovesOnlyForm():
		return false
	case r.Action != mcp.Accept, !later.HasStage(rules.OnRequest) && !later.HasStage(rules.OnResult):
		return r.Covers(later)
	case later.HasStage(rules.OnResult):
		return false // modified content is tested against the later refusals again
	}
	// An accept is skipped if its content is invalid, so it only shadows a rule that would send the same,
	// or a guard that was meant to come before it.
	hasSameContent := later.Action == mcp.Accept && later.Compute == nil && r.Defaults == later.Defaults &&
		reflect.DeepEqual(r.Content, later.Content)
	isGuard := later.Action != mcp.Accept && (later.When() != nil || later.HasArgumentCondition() || later.MessageGlobs() != nil)
	return (hasSameContent || isGuard) && r.Covers(later)
}
