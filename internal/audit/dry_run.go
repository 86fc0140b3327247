package audit

import (
	"slices"
	"strings"

	"elicit-hook/internal/mcp"
)

// DryRunResult is what a rule file with observe = true would have done.
type DryRunResult struct {
	Source string     `json:"source"`
	Rule   string     `json:"rule"`
	Action mcp.Action `json:"action"`
	Stage  string     `json:"on"` // an accept on a result modifies its content
}

// DescribeAction completes "the rule would".
func (o DryRunResult) DescribeAction() string {
	switch {
	case o.Action == mcp.Accept && o.Stage == string(EventResult):
		return "change the answer"
	case o.Action == mcp.Delegate:
		return "ask an approver"
	}
	return string(o.Action)
}

// IsChangedBy reports whether dryRun, which is one of r.DryRunResults, would have changed the decision if enforced.
func (r *Record) IsChangedBy(dryRun DryRunResult) bool {
	switch {
	case r.Action.IsRefusal(): // no further file overrides a refusal
		return false
	case dryRun.Action.IsRefusal(), dryRun.Action == mcp.Delegate:
		return true
	case dryRun.Action == mcp.Ask: // for a result, the dialog was already shown
		return r.Event != EventResult && r.Action != mcp.Ask
	case dryRun.Stage == string(EventResult): // a modification is recorded only if it changes the content
		return true
	}
	// An accept has an effect only if no rule file decided.
	return r.Action != mcp.Accept && r.Source == ""
}

// FindDryRunChanges returns the dry run results that would have changed the record.
func (l Line) FindDryRunChanges() []DryRunResult {
	if !strings.Contains(l.Text, `observed"`) { // most records need no decoding
		return nil
	}
	r, _ := l.Decode() // a field of the wrong type is left empty
	return slices.DeleteFunc(r.DryRunResults, func(o DryRunResult) bool { return !r.IsChangedBy(o) })
}
