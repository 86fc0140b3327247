package form

import (
	"cmp"
	"slices"

	"elicit-hook/internal/digest"
	"elicit-hook/internal/text"
)

// ListAttributes returns what gives an answer to the field its meaning, under the keys of a rule's form
// table. value is the answer, or nil if the field is omitted and the server applies its default.
func (f *Field) ListAttributes(value any) map[string]any {
	if value == nil {
		value = f.Default
	}
	return map[string]any{
		"type": f.getTypeName(), "title": f.Title, "description": f.Description,
		"default": f.Default, "has_default": f.Default != nil, "labels": f.listSelectedLabels(value),
	}
}

// ListAnswerAttributes returns the attributes that an answer depends on. The default counts only if value is nil.
func (f *Field) ListAnswerAttributes(value any) map[string]any {
	attributes := f.ListAttributes(value)
	if value != nil || f.Default == nil {
		delete(attributes, "default")
	}
	if value != nil || f.Default != nil {
		delete(attributes, "has_default")
	}
	if f.Options == nil || value == nil && f.Default == nil {
		delete(attributes, "labels")
	}
	return attributes
}

// getTypeName distinguishes a select from free text, which have the same JSON Schema type.
func (f *Field) getTypeName() string {
	switch {
	case f.Type == Array:
		return "multi-select"
	case f.Options != nil:
		return "select"
	}
	return string(f.Type)
}

// listSelectedLabels returns the text that the dialog shows for each option that value names, by value or by label.
func (f *Field) listSelectedLabels(value any) []string {
	labelByValue := make(map[string]string, len(f.Options))
	for _, option := range f.Options {
		labelByValue[option.Value] = cmp.Or(option.Label, option.Value)
	}
	optionIndex := f.buildOptionIndex()
	labels := []string{}
	for _, item := range listItems(value) {
		if name, isString := item.(string); isString && optionIndex[name] != nil {
			labels = append(labels, labelByValue[*optionIndex[name]])
		}
	}
	return labels
}

// HashAttributes is a hash of the form's title and description, and of each field's ListAnswerAttributes.
// Remembered answers are stored with it, so it must stay the same in later releases.
func (f *Form) HashAttributes(content Content) string {
	parts := []string{f.Title, f.Description}
	for _, name := range slices.Sorted(slices.Values(f.FieldNames())) {
		encoded, _ := text.EncodeJSON(f.Field(name).ListAnswerAttributes(content[name])) // it came from JSON
		parts = append(parts, name, encoded)
	}
	return digest.HashKey(parts...)
}

// HasOption reports whether the value or the label of one of the field's options satisfies predicate.
func (f *Field) HasOption(predicate func(string) bool) bool {
	return slices.ContainsFunc(f.Options, func(option Option) bool { return predicate(option.Value) || predicate(option.Label) })
}

// ApplyLabels returns content with each option's label in place of its value, where the label names that
// option alone. Some servers number their options afresh each time, so only the label says what was picked.
func (f *Form) ApplyLabels(content Content) Content {
	labelled := Content{}
	for name, value := range content {
		if field := f.Field(name); field != nil {
			value = field.applyLabels(value)
		}
		labelled[name] = value
	}
	return labelled
}

// applyLabels is ApplyLabels for the value of one field.
func (f *Field) applyLabels(value any) any {
	if items, isList := value.([]any); isList {
		labels := make([]any, len(items))
		for i, item := range items {
			labels[i] = f.applyLabels(item)
		}
		return labels
	}
	optionIndex := f.buildOptionIndex()
	for _, option := range f.Options {
		if target := optionIndex[option.Label]; option.Value == value && target != nil && *target == option.Value {
			return option.Label
		}
	}
	return value
}
