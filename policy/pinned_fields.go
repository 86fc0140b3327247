package policy

import (
	"cmp"
	"maps"
	"slices"

	"elicit-hook/internal/digest"
	"elicit-hook/internal/form"
	"elicit-hook/internal/mcp"
	"elicit-hook/internal/text"
)

// PinnedFields holds the fields that approvers set, which no later answer may change. It has a digest of
// each value and not the value, as it waits on disk while the dialog is open.
type PinnedFields map[string]string

// PinFields returns the digests of fields, which must be validated.
func PinFields(fields form.Content) PinnedFields {
	if len(fields) == 0 {
		return nil
	}
	pinned := PinnedFields{}
	for name, value := range fields {
		pinned[name] = hashValue(value)
	}
	return pinned
}

// hashValue is the same for options that were picked in another order.
func hashValue(value any) string {
	items, isList := value.([]any)
	if !isList {
		items = []any{value}
	}
	encoded := make([]string, len(items))
	for i, item := range items {
		encoded[i], _ = text.EncodeJSON(item) // it came from JSON
	}
	slices.Sort(encoded)
	return digest.HashKey(encoded...)
}

// findChangedField returns the first pinned field that has another value in content.
func (pinned PinnedFields) findChangedField(content form.Content) (name string, isChanged bool) {
	for _, name := range slices.Sorted(maps.Keys(pinned)) {
		if hashValue(content[name]) != pinned[name] {
			return name, true
		}
	}
	return "", false
}

// enforcePinnedFields cancels an accept that changes a field which an approver set.
func (e *evaluator) enforcePinnedFields(decision Decision, pinned PinnedFields, requestForm *form.Form) Decision {
	if decision.Answer.Action != mcp.Accept {
		return decision
	}
	name, isChanged := pinned.findChangedField(requestForm.ApplyDefaults(decision.Answer.Content))
	if !isChanged {
		return decision
	}
	e.explanation.addProblem(CodeChangeFailed, "%s was cancelled, as it changes %s, which an approver set", describeAccept(decision.Answer), text.Quote(name))
	decision.Original = cmp.Or(decision.Original, new(decision.Answer))
	decision.Answer = Answer{Action: mcp.Cancel, By: ByApprover}
	return decision
}
