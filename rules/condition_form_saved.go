package rules

import (
	"strings"

	"github.com/tidwall/gjson"

	"elicit-hook/internal/form"
)

// A savedFormCondition replaces the form key of an accept that was saved in format version 2.
// That format stated some attributes in jq, and only if they were present. The condition holds if
// the form has no attribute that would have been stated and is not.
type savedFormCondition struct{}

// newSavedFormCondition recognises such a rule by its generated name and conditions, in whatever file it is.
func newSavedFormCondition(r *Rule) condition {
	if !r.IsSavedAnswer() || r.Content == nil || r.When() == nil || r.getFieldNames() == nil {
		return nil
	}
	return savedFormCondition{}
}

// HasConsentText reports whether a field's title and description can say what a person agrees to.
// The IDs of saved answers depend on it, so it must stay the same in later releases.
func HasConsentText(field *form.Field) bool {
	return field.Type == form.Boolean || field.HasOption(IsConsentWord)
}

func (savedFormCondition) findMismatches(r *Rule, f *form.Form) (mismatches []formMismatch) {
	for i := range f.Fields {
		field := &f.Fields[i]
		addMismatch := func(key string, expected, actual any) {
			mismatches = append(mismatches, formMismatch{"fields." + field.Name + "." + key, expected, actual})
		}
		requiresText := r.Messages() != nil && HasConsentText(field) // an answer for any call stated none
		if requiresText && field.Title != "" && !comparesAttribute(r.When(), field.Name, "title") {
			addMismatch("title", "", field.Title)
		}
		if requiresText && field.Description != "" && !comparesAttribute(r.When(), field.Name, "description") {
			addMismatch("description", "", field.Description)
		}
		value, isPresent := r.Content[field.Name]
		if !isPresent && r.Compute[field.Name] == nil && !form.IsEmptyValue(field.Default) {
			addMismatch("default", nil, field.Default) // the dialog would have sent it
		}
		// An option was saved by its label, if it had one of its own.
		content := form.Content{field.Name: value}
		if labelled := f.ApplyLabels(content)[field.Name]; encodeAttribute(labelled) != encodeAttribute(value) {
			addMismatch("labels", value, labelled)
		}
	}
	return mismatches
}

// comparesAttribute reports whether jq has the generated test .schema.properties["fieldName"].key == VALUE.
func comparesAttribute(jq *JQ, fieldName, key string) bool {
	for rest := range strings.SplitSeq(jq.Source, " and .schema.properties[") {
		name := gjson.Parse(rest)
		if name.Type == gjson.String && name.Str == fieldName && strings.HasPrefix(rest, name.Raw+"]."+key+" == ") {
			return true
		}
	}
	return false
}

func (c savedFormCondition) evaluate(state *matchState) (Outcome, error) {
	f := state.request.Form()
	return toOutcome(f == nil || c.findMismatches(state.rule, f) == nil), nil // the fields condition requires a form
}

func (c savedFormCondition) describeMismatch(state *matchState) (expected, actual string) {
	return formatMismatches(c.findMismatches(state.rule, state.request.Form()))
}
