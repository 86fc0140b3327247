package replay

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"elicit-hook/internal/audit"
	"elicit-hook/policy"
	"elicit-hook/rules"
)

// maxScenarioCount bounds the evaluations of one record. A record that needs more is unknown.
const maxScenarioCount = 256

// A cause says why a decision is unknown. rule is nil if no rule is the cause.
type cause struct {
	rule *rules.Rule
	text string
}

func newWithheldCause(rule *rules.Rule, key string) cause {
	return cause{rule, key + " depends on a value that the log does not hold"}
}

// An assumption is one case of something that the log does not say.
type assumption struct {
	cause            cause
	index, caseCount int
}

// A scenario is one evaluation of a record, under a list of assumptions. advance walks through all such lists, depth first.
type scenario struct {
	assumptions []assumption
	usedCount   int
	// unknownCause is set once the evaluation needs a value whose cases cannot be listed.
	unknownCause cause
}

// assume returns the index of the case to evaluate.
func (s *scenario) assume(c cause, caseCount int) int {
	if s.usedCount == len(s.assumptions) {
		s.assumptions = append(s.assumptions, assumption{cause: c, caseCount: caseCount})
	}
	s.usedCount++
	return s.assumptions[s.usedCount-1].index
}

func (s *scenario) markUnknown(c cause) { s.unknownCause = cmp.Or(s.unknownCause, c) }

// advance moves to the next scenario, and returns the cause of the assumption that it changed. ok is false after the last.
func (s *scenario) advance() (changed cause, ok bool) {
	s.usedCount = 0
	for i, a := range slices.Backward(s.assumptions) {
		if a.index+1 < a.caseCount {
			s.assumptions = s.assumptions[:i+1]
			s.assumptions[i].index++
			return a.cause, true
		}
	}
	return cause{}, false
}

// A usage is one answer that counts against a limit.
type usage struct {
	time   time.Time
	callID string // set for a call, whose forms do not count again
}

// A rateCounter has the latest answers of one rule on one machine.
type rateCounter struct{ certain, possible []usage }

type counterKey struct {
	logIndex int
	rule     *rules.Rule
}

// A backend is the policy.Backend of one record. It runs no approver.
type backend struct {
	policy.NoopBackend
	scenario *scenario
	record   *audit.Record
	logIndex int
	counters map[counterKey]rateCounter
}

// LookupAnswer makes the decision unknown.
func (b backend) LookupAnswer(policy.CacheKey) *policy.CachedAnswer {
	b.scenario.markUnknown(cause{text: "the log does not say which answers would have been remembered"})
	return nil
}

// GetUsageCount counts the answers that the rule would have given to earlier records.
func (b backend) GetUsageCount(ref policy.RuleRef) (int64, error) {
	counter, limit := b.counters[counterKey{b.logIndex, ref.Rule}], ref.Rule.Limit
	isReached := func(usages []usage) bool {
		return int64(len(usages)) >= limit.Count && !b.isCounted(usages) &&
			b.record.ParseTime().Sub(usages[len(usages)-int(limit.Count)].time) < limit.Window
	}
	uncertainLimit := cause{ref.Rule, "limit depends on earlier decisions that are unknown"}
	if isReached(counter.certain) || isReached(counter.possible) && b.scenario.assume(uncertainLimit, 2) == 1 {
		return limit.Count, nil
	}
	return 0, nil
}

// isCounted reports whether usages has a call behind the record.
func (b backend) isCounted(usages []usage) bool {
	return slices.ContainsFunc(b.record.Calls(), func(call audit.ToolCall) bool {
		return call.ID != "" && slices.ContainsFunc(usages, func(u usage) bool { return u.callID == call.ID })
	})
}

// addUsage counts the record's answer against the limit of rule.
func (b backend) addUsage(rule *rules.Rule, isCertain bool) {
	added := usage{time: b.record.ParseTime()}
	if b.record.Event == audit.EventCall && b.record.Tool != nil {
		added.callID = strings.Clone(b.record.Tool.ID) // so that it does not retain the log's line
	}
	add := func(usages []usage) []usage {
		if b.isCounted(usages) {
			return usages
		}
		for len(usages) > 0 && (int64(len(usages)) >= rule.Limit.Count || added.time.Sub(usages[0].time) >= rule.Limit.Window) {
			usages = usages[1:]
		}
		return append(usages, added)
	}
	key := counterKey{b.logIndex, rule}
	counter := b.counters[key]
	counter.possible = add(counter.possible)
	if isCertain {
		counter.certain = add(counter.certain)
	}
	b.counters[key] = counter
}
