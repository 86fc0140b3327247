package policy

import (
	"slices"

	"elicit-hook/internal/form"
	"elicit-hook/internal/mcp"
	"elicit-hook/rules"
)

// A ruleEffect is one rule's effect on one subject.
type ruleEffect struct {
	ruleRef RuleRef
	subject *rules.Subject
	match   rules.Match
	action  mcp.Action   // of a refusal
	content form.Content // of an accept
}

// An effectSet holds the effects of one rule, of one file, or of all files. Sets only grow: no
// effect ever removes another.
type effectSet struct {
	// These restrict.
	refusals         []ruleEffect
	approvers        []ruleEffect
	asks             []ruleEffect // a person must answer
	autoAcceptBlocks []ruleEffect // a person's answer may stand, but none is given automatically
	cacheLookups     []ruleEffect // a person must answer, or have answered before
	// These approve a request, or modify a result.
	accepts []ruleEffect
}

// add appends the effects of a lower rule or file.
func (effects *effectSet) add(other effectSet) {
	effects.refusals = append(effects.refusals, other.refusals...)
	effects.approvers = append(effects.approvers, other.approvers...)
	effects.asks = append(effects.asks, other.asks...)
	effects.autoAcceptBlocks = append(effects.autoAcceptBlocks, other.autoAcceptBlocks...)
	effects.cacheLookups = append(effects.cacheLookups, other.cacheLookups...)
	effects.accepts = append(effects.accepts, other.accepts...)
}

func newRefusalEffect(effect ruleEffect, action mcp.Action) effectSet {
	effect.action = action
	return effectSet{refusals: []ruleEffect{effect}}
}

func newAcceptEffect(effect ruleEffect, content form.Content) effectSet {
	effect.content = content
	return effectSet{accepts: []ruleEffect{effect}}
}

func newAskEffect(effect ruleEffect) effectSet { return effectSet{asks: []ruleEffect{effect}} }
func newBlockEffect(effect ruleEffect) effectSet {
	return effectSet{autoAcceptBlocks: []ruleEffect{effect}}
}

// selectRefusal returns the first decline, or else the first cancel. There must be one.
func (effects *effectSet) selectRefusal() Answer {
	i := slices.IndexFunc(effects.refusals, func(effect ruleEffect) bool { return effect.action == mcp.Decline })
	effect := effects.refusals[max(i, 0)]
	return Answer{Action: effect.action, By: ByRule, RuleRef: effect.ruleRef}
}

// selectAsk returns the first rule that asks, or else the first broken file. There must be one.
func (effects *effectSet) selectAsk() RuleRef {
	i := slices.IndexFunc(effects.asks, func(effect ruleEffect) bool { return effect.ruleRef.Rule != nil })
	return effects.asks[max(i, 0)].ruleRef
}

// listApprovals returns the effects that can lead to an automatic accept, the strictest kind first.
func (effects *effectSet) listApprovals() []ruleEffect {
	return slices.Concat(effects.cacheLookups, effects.approvers, effects.accepts)
}

// isEmpty reports whether no rule has an effect. A broken file may still have one.
func (effects *effectSet) isEmpty() bool {
	merged := slices.Concat(effects.refusals, effects.asks, effects.autoAcceptBlocks, effects.listApprovals())
	return !slices.ContainsFunc(merged, func(effect ruleEffect) bool { return effect.ruleRef.Rule != nil })
}

// findStrictestRule returns the rule behind the result of summarizeAction. There must be one.
func (effects *effectSet) findStrictestRule() RuleRef {
	if len(effects.refusals) > 0 {
		return effects.selectRefusal().RuleRef
	}
	return slices.Concat(effects.approvers, effects.asks, effects.autoAcceptBlocks, effects.cacheLookups, effects.accepts)[0].ruleRef
}

// summarizeAction returns the strictest action in the set.
func (effects *effectSet) summarizeAction() mcp.Action {
	switch {
	case len(effects.refusals) > 0:
		return effects.selectRefusal().Action
	case len(effects.approvers) > 0:
		return mcp.Delegate
	case len(effects.asks)+len(effects.autoAcceptBlocks)+len(effects.cacheLookups) > 0:
		return mcp.Ask
	case len(effects.accepts) > 0:
		return mcp.Accept
	}
	return mcp.None
}

// findFirstForSubject returns the first of effects that is about a subject.
func findFirstForSubject(effects []ruleEffect, subject *rules.Subject) (effect ruleEffect, found bool) {
	i := slices.IndexFunc(effects, func(effect ruleEffect) bool { return effect.subject == subject })
	if i < 0 {
		return ruleEffect{}, false
	}
	return effects[i], true
}

// listRuleRefs returns the rules of effects, each once.
func listRuleRefs(effects []ruleEffect) []RuleRef {
	var ruleRefs []RuleRef
	for _, effect := range effects {
		if !slices.Contains(ruleRefs, effect.ruleRef) {
			ruleRefs = append(ruleRefs, effect.ruleRef)
		}
	}
	return ruleRefs
}
