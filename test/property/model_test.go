package property

import (
	"cmp"
	"maps"
	"slices"

	"elicit-hook/internal/mcp"
	"elicit-hook/policy"
)

// This file is the reference model of "Combine rule files" in docs/guards.md. It calls nothing in the product.

// listEffectiveRules returns the rules of f up to the first terminal one, each with its effective action.
func listEffectiveRules(f file) (effectiveRules []rule) {
	mayHavePassed := false
	for _, r := range f.rules {
		if r.match == noMatch || r.match == partialMatch && (r.action == pass || r.action == accept) {
			continue
		}
		// For a rule that only restricts, an absent value is null. An untrusted file's jq is not tried.
		if r.match == absentValue || r.match == mixedTypes {
			switch {
			case !f.isTrusted:
				r.match = evalError
			case r.action == ask || r.action.IsRefusal():
				r.match = fullMatch
			}
		}
		// Part of the message is enough for a rule that only restricts, and an untrusted file's jq is not tried.
		isTerminal := r.match == fullMatch || r.match == partialMatch && (r.action == ask || r.action.IsRefusal()) || r.match == evalError && !f.isTrusted
		mayHavePassed = mayHavePassed || r.action == pass && r.match.lacksValue()
		for _, action := range listEffectiveActions(f, r, r.match == fullMatch && !mayHavePassed && !f.isLastGood) {
			r.action = action
			effectiveRules = append(effectiveRules, r)
		}
		if isTerminal {
			break
		}
	}
	return effectiveRules
}

// lacksValue reports whether the conditions depend on a value that is not there.
func (m match) lacksValue() bool { return m == missingCall || m == absentValue || m == mixedTypes }

// listEffectiveActions returns the effective actions of r. It approves only if isCertain is set, and otherwise restricts.
func listEffectiveActions(f file, r rule, isCertain bool) []mcp.Action {
	isLimitReached := r.limit == limitReached && f.isTrusted
	switch {
	case r.action.IsRefusal() && r.match == evalError && f.isTrusted:
		return []mcp.Action{r.action}
	case r.action.IsRefusal() && (r.match == fullMatch || r.match == partialMatch) && !isLimitReached:
		return []mcp.Action{r.action}
	case !f.isTrusted:
		return []mcp.Action{ask}
	case r.action == pass && r.match != evalError, r.action == accept && r.match.lacksValue():
		return nil
	case isCertain && !isLimitReached:
		return []mcp.Action{r.action}
	case r.action == delegate:
		return []mcp.Action{delegate, ask}
	}
	return []mcp.Action{ask}
}

// computeExpectedOutcome returns the outcome that the model predicts for s.
func computeExpectedOutcome(s scenario) outcome {
	rulesByAction := map[mcp.Action][]rule{}
	for _, f := range s.files {
		for _, r := range listEffectiveRules(f) {
			r.onFailure = f.getFailureAction(r)
			r.reply = f.getReply(r)
			rulesByAction[r.action] = append(rulesByAction[r.action], r)
		}
		if f.isBroken && f.scope == policy.ScopeManaged {
			rulesByAction[cancel] = append(rulesByAction[cancel], rule{})
		} else if f.isBroken {
			rulesByAction[ask] = append(rulesByAction[ask], rule{})
		}
	}
	for _, refusal := range []mcp.Action{decline, cancel} {
		if len(rulesByAction[refusal]) > 0 {
			return outcome{action: refusal, step: "a file's " + string(refusal)}
		}
	}
	var approversRun []string
	pinnedFields := fields{}
	needsDialog := len(rulesByAction[ask]) > 0
	for _, r := range rulesByAction[delegate] {
		if r.reply != notRun {
			approversRun = append(approversRun, r.name)
		}
		switch {
		case (r.reply == fail || r.reply == notRun) && r.onFailure.IsRefusal():
			return outcome{approversRun: approversRun, action: r.onFailure, step: "an approver's failure"}
		case r.reply.IsRefusal():
			return outcome{approversRun: approversRun, action: r.reply, step: "an approver's refusal"}
		case r.reply != accept:
			needsDialog = true
		case slices.ContainsFunc(fieldNames, func(n string) bool {
			return cmp.Or(pinnedFields[n], r.content[n]) != cmp.Or(r.content[n], pinnedFields[n])
		}):
			return outcome{approversRun: approversRun, action: cancel, step: "approvers that disagree"}
		default:
			maps.Copy(pinnedFields, r.content)
		}
	}
	o := outcome{approversRun: approversRun, action: accept}
	usesCache := len(rulesByAction[remember]) > 0
	switch {
	case needsDialog || usesCache && s.cachedContent == nil || len(rulesByAction[remember])+len(rulesByAction[delegate])+len(rulesByAction[accept]) == 0:
		o = outcome{approversRun: approversRun, hasDialog: true, action: s.userAction, content: s.userContent, step: "the person's answer"}
	case usesCache:
		o.content, o.step = s.cachedContent, "a remembered answer"
	case len(pinnedFields) > 0 || len(rulesByAction[accept]) == 0:
		o.content, o.step = pinnedFields, "the approvers' accept"
	default:
		o.content, o.step = rulesByAction[accept][0].content, "a rule's accept"
	}
	if o.action == accept && slices.ContainsFunc(fieldNames, func(n string) bool { return pinnedFields[n] != "" && pinnedFields[n] != o.content[n] }) {
		return outcome{approversRun: approversRun, hasDialog: o.hasDialog, action: cancel, step: o.step + " against an approver's field"}
	}
	return o
}
