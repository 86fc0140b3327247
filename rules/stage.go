package rules

import (
	"errors"
	"slices"

	"elicit-hook/internal/mcp"
)

// Stage is an event that a rule can apply to.
type Stage string

// The values of a rule's "on", in the order in which they happen.
const (
	OnCall    Stage = "call"
	OnRequest Stage = "request"
	OnResult  Stage = "result"
)

func readStages(value any) ([]Stage, error) {
	stages, err := readEnums[Stage](value, stageWords...)
	slices.Sort(stages)
	return slices.Compact(stages), err
}

// HasStage reports whether the rule applies at a stage.
func (r *Rule) HasStage(stage Stage) bool { return slices.Contains(r.stages, stage) }

func (r *Rule) isCallOnly() bool { return len(r.stages) == 1 && r.HasStage(OnCall) }

var errFormOnly = errors.New("it has a condition on the form and none on the arguments, so it does not approve the call; " +
	"add a condition on the arguments, or arguments = {} to allow any")

// ApprovesOnlyForm reports whether the rule is an approval that has a condition on the form and none
// on the arguments. A call has no form yet, so such a rule would approve every call of its tool.
func (r *Rule) ApprovesOnlyForm() bool {
	hasFormCondition := !r.HasMode(mcp.FormMode)
	for i, c := range r.conditions {
		hasFormCondition = hasFormCondition || c != nil && ruleKeys[i].describesForm && ruleKeys[i].name != "mode"
	}
	if !hasFormCondition || !r.isApprovalAt(OnCall) {
		return false
	}
	return r.table["arguments"] == nil && !r.When().ReferencesArguments()
}
