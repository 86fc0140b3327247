package form

import (
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"

	"elicit-hook/internal/digest"
	"elicit-hook/internal/text"
)

// Validate returns content as it should be sent, or why it is invalid. The error never quotes a value.
func (f *Form) Validate(content Content) (Content, error) { return f.validateContent(content, true) }

// ValidatePartial is Validate for a part of an answer, which someone else may complete.
func (f *Form) ValidatePartial(content Content) (Content, error) {
	if len(content) == 0 {
		return Content{}, nil
	}
	return f.validateContent(content, false)
}

func (f *Form) validateContent(content Content, requiresAllFields bool) (Content, error) {
	if !f.IsSupported() {
		return nil, errors.New(f.unsupportedReason)
	}
	if err := f.CheckFieldNames(slices.Sorted(maps.Keys(content))); err != nil {
		return nil, err
	}
	validated := make(Content, len(content))
	for _, field := range f.Fields {
		value, isPresent := content[field.Name]
		if !isPresent && field.Required && requiresAllFields {
			return nil, fmt.Errorf("%s is required, and has no value", text.Quote(field.Name))
		}
		if !isPresent {
			continue
		}
		value, err := field.validateValue(value)
		if err != nil {
			return nil, fmt.Errorf("%s %w", text.Quote(field.Name), err)
		}
		validated[field.Name] = value
	}
	return validated, nil
}

// CheckFieldNames reports the first of names that is not a field of the form.
func (f *Form) CheckFieldNames(names []string) error {
	for _, name := range names {
		if f.Field(name) != nil {
			continue
		}
		if closest := text.FindClosest(name, f.FieldNames()); closest != "" {
			return fmt.Errorf("the form has no field %s; did you mean %s?", text.Quote(name), text.Quote(closest))
		}
		return fmt.Errorf("the form has no field %s (it has %s)", text.Quote(name), text.QuoteList(f.FieldNames()))
	}
	return nil
}

// MatchesLoosely reports whether a dialog for this form could have produced content. It is looser than
// Validate, since the dialog's idea of a format or a length may differ from ours.
func (f *Form) MatchesLoosely(content Content) bool {
	matchedCount := 0
	for _, field := range f.Fields { // a copy, whose constraints are loosened below
		value, isPresent := content[field.Name]
		if !isPresent && field.Required {
			return !f.IsSupported()
		}
		if !isPresent {
			continue
		}
		matchedCount++
		if field.Type == String {
			field.Min, field.Max = nil, nil
		}
		field.Required = false
		field.Format = ""
		if _, err := field.validateValue(value); err != nil && field.unsupportedKeyword == "" && !errors.Is(err, errInexact) {
			return !f.IsSupported()
		}
	}
	return matchedCount == len(content) || !f.IsSupported()
}

// Revalidate is Validate for content that was sent before. Its texts are values, so none may now be read as a label.
func (f *Form) Revalidate(content Content) (Content, error) {
	validated, err := f.Validate(content)
	if err == nil && !reflect.DeepEqual(validated, content) {
		return nil, errors.New("the form's options have changed")
	}
	return validated, err
}

// HashLabels identifies the labels of the options in content. Some servers number their options
// afresh each time, and then the same value is no longer the same answer.
func (f *Form) HashLabels(content Content) string {
	var labels []string
	for _, name := range slices.Sorted(maps.Keys(content)) {
		selected := listItems(content[name])
		if field := f.Field(name); field != nil {
			for _, option := range field.Options {
				if slices.Contains(selected, any(option.Value)) {
					labels = append(labels, digest.HashKey(name, option.Value, option.Label))
				}
			}
		}
	}
	slices.Sort(labels)
	return digest.HashKey(labels...)
}
