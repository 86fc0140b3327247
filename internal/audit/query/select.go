package query

import (
	"slices"

	"elicit-hook/internal/audit"
	"elicit-hook/internal/mcp"
)

// SelectRows returns x if it matches the filter. Each annotation that matches alone, other than an outcome,
// follows as an exchange of its own. The entries must have been marked.
func (f *Filter) SelectRows(x *audit.Exchange) (rows []*audit.Exchange) {
	if f.matchesRow(x) {
		rows = append(rows, x)
	}
	for _, entry := range x.Later {
		if hasOwnRow(x, entry) && matchesAlone(entry) {
			rows = append(rows, &audit.Exchange{First: entry})
		}
	}
	return rows
}

func hasOwnRow(x *audit.Exchange, entry *audit.Entry) bool {
	return entry != x.First && entry.Role == audit.RoleAnnotation && !entry.IsOutcome()
}

func (f *Filter) matchesRow(x *audit.Exchange) bool {
	if f.hasCondition(conditionAnswer) && !f.matchesAnswer(x) {
		return false
	}
	if f.Outcomes != nil && !slices.Contains(f.Outcomes, string(findRowOutcome(x))) {
		return false
	}
	for condition := conditionRule; condition < conditionCount; condition++ {
		if f.hasCondition(condition) && !f.isSatisfiedByRow(condition, x) {
			return false
		}
	}
	return x.First.MatchCount != conditionScope || f.isSatisfiedByRow(conditionScope, x)
}

func findRowOutcome(x *audit.Exchange) audit.CallOutcome {
	if x.First.IsOutcome() {
		return audit.CallOutcome(x.First.Line.Field("outcome"))
	}
	return x.FindCallOutcome()
}

// matchesAnswer compares the row's final answer. The action "ask" also finds a question that was answered afterwards.
// With Rules and no Responders, the answer must be the rule's own.
func (f *Filter) matchesAnswer(x *audit.Exchange) bool {
	requiresOwnRule := f.Rules != nil && f.Responders == nil
	matchesEntry := func(entry *audit.Entry) bool {
		return entry.MatchCount > conditionAnswer && (!requiresOwnRule || f.isSatisfiedBy(conditionRule, entry))
	}
	if slices.Contains(f.Actions, string(mcp.Ask)) && x.First.Line.Field("action") == string(mcp.Ask) && matchesEntry(x.First) {
		return true
	}
	if approval := x.FindSupersedingApproval(); approval != "" {
		return !requiresOwnRule &&
			(f.Actions == nil || slices.Contains(f.Actions, string(mcp.Accept))) &&
			(f.Responders == nil || slices.Contains(f.Responders, string(approval)))
	}
	if x.IsAmbiguous() {
		return slices.ContainsFunc(x.FindByRole(audit.RoleAmbiguousResponse), matchesEntry)
	}
	return matchesEntry(x.FindResponse())
}

func (f *Filter) isSatisfiedByRow(condition int, x *audit.Exchange) bool {
	for entry := range x.Entries {
		if !hasOwnRow(x, entry) && f.isSatisfiedBy(condition, entry) {
			return true
		}
	}
	return false
}

// isSatisfiedBy evaluates condition only if MarkEntry stopped before it.
func (f *Filter) isSatisfiedBy(condition int, entry *audit.Entry) bool {
	if entry.MatchCount == conditionScope || condition <= entry.MatchCount {
		return condition < entry.MatchCount
	}
	matches, _ := f.evaluateCondition(condition, entry.Line) // another record of the row may be the one that JQ is for
	return matches
}

// needsRows reports whether a record's selection can depend on the other records of its row.
func (f *Filter) needsRows() bool {
	setCount := 0
	for condition := conditionRule; condition < conditionCount; condition++ {
		if f.hasCondition(condition) {
			setCount++
		}
	}
	return setCount > 1 || f.hasCondition(conditionAnswer) || f.Outcomes != nil
}

// selectRecords returns the records of a matching row that match alone. If there are none, it returns those
// that Events and JQ select, or without these the one with the answer.
func (f *Filter) selectRecords(x *audit.Exchange) (selected []*audit.Entry) {
	for entry := range x.Entries {
		if matchesAlone(entry) && !hasOwnRow(x, entry) {
			selected = append(selected, entry)
		}
	}
	if selected != nil {
		return selected
	}
	for entry := range x.Entries {
		isCandidate := f.hasCondition(conditionRecord) || entry == x.FindResponse()
		if isCandidate && !hasOwnRow(x, entry) && f.isSatisfiedBy(conditionRecord, entry) {
			selected = append(selected, entry)
		}
	}
	return selected
}

// markOrphanOutcome marks an outcome that starts an exchange, so that it can get a row of its own.
func (f *Filter) markOrphanOutcome(x *audit.Exchange) {
	if x.First.IsOutcome() && f.skipsOutcomes {
		withOutcomes := *f
		withOutcomes.skipsOutcomes = false
		_ = withOutcomes.MarkEntry(x.First) // a condition that fails does not match
	}
}

// newTailMatcher returns a function that takes lines from the newest to the oldest, and reports whether
// each is certain to be in a matching row.
func (f *Filter) newTailMatcher() func(audit.Line) bool {
	supersededSeqs := map[int64]bool{} // the records whose call was approved by something other than a rule
	return func(line audit.Line) bool {
		entry := &audit.Entry{Line: line}
		if line.IsRecord() {
			_ = f.MarkEntry(entry) // reading forward reports the error
		}
		if !f.hasCondition(conditionAnswer) {
			return matchesAlone(entry)
		}
		isSuperseded := supersededSeqs[line.Seq()]
		delete(supersededSeqs, line.Seq())
		event := line.Event()
		switch {
		case event == audit.EventOutcome:
			if approval := audit.Approval(line.Field("approved_by")); approval != "" && approval != audit.ApprovedByRule {
				supersededSeqs[line.Get("request").Int()] = true
			}
		case !matchesAlone(entry):
		case line.Field("action") == string(mcp.Ask) && (event == audit.EventRequest || isSuperseded):
			return f.Actions != nil
		default:
			return event != audit.EventCall || !isSuperseded
		}
		return false
	}
}
