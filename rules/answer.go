package rules

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/itchyny/gojq"

	"elicit-hook/internal/digest"
	"elicit-hook/internal/form"
	"elicit-hook/internal/text"
)

// ValidationError is content that is invalid for the form.
type ValidationError struct{ Err error }

func (e ValidationError) Error() string { return "content does not fit: " + e.Err.Error() }

// BuildAnswer returns the validated content of a rule that matched: its own fields, over base, over the
// form's defaults. The base is what an approver or a person gave. The error is a ValidationError, an AbsentError or an EvalError.
func (r *Rule) BuildAnswer(s *Subject, m Match, evalContext *EvalContext, base form.Content) (form.Content, error) {
	redaction := s.Request.Redaction
	if redaction != nil && slices.Contains(redaction.WithheldKeys, "fields") {
		return nil, redaction.markUnknown(r, "content")
	}
	f := s.Request.Form()
	if f == nil {
		return nil, ValidationError{errors.New("the form is not known")}
	}
	fieldNames := append(r.ListLiteralFields(), r.listComputedFields()...)
	if err := f.CheckFieldNames(fieldNames); err != nil && f.IsSupported() {
		return nil, ValidationError{err}
	}
	content := form.Content{}
	if r.Defaults {
		content = f.CollectDefaults()
	}
	maps.Copy(content, base)
	maps.Copy(content, r.Content)
	for _, name := range r.listComputedFields() {
		value, isPresent, err := r.Compute[name].computeValue(r.buildScope(m.groups, evalContext), s)
		switch {
		case errors.Is(err, errWithheld):
			return nil, redaction.markUnknown(r, "compute")
		case err != nil:
			return nil, fmt.Errorf("%s %w", formatComputeLabel(name), err)
		case isPresent:
			content[name] = value
		default:
			delete(content, name)
		}
	}
	if redaction.HasPlaceholder(content) {
		return nil, redaction.markUnknown(r, "content")
	}
	validated, err := f.Validate(content)
	if err == nil && s.Stage() != OnResult {
		err = r.checkDefaults(f, validated, redaction)
	}
	if err == nil && redaction != nil && redaction.HasWithheldConstraints && redaction.Assume(r, "content", 2) == 0 {
		err = errWithheld
	}
	if err != nil {
		return nil, ValidationError{err}
	}
	return validated, nil
}

// CheckOmittedDefaults refuses content that omits a field which has a non-empty default, unless the rule
// names that field. A server fills an omitted field with its default, which nobody would have approved.
func (r *Rule) CheckOmittedDefaults(f *form.Form, content form.Content) error {
	return r.checkDefaults(f, content, nil)
}

func (r *Rule) checkDefaults(f *form.Form, content form.Content, redaction *Redaction) error {
	if r.Defaults || r.getFieldNames() != nil {
		return nil
	}
	for _, name := range f.ListNonEmptyDefaults() {
		_, isPresent := content[name]
		if !isPresent && r.Compute[name] == nil {
			if redaction.isPlaceholder(f.Field(name).Default) && redaction.Assume(r, "content", 2) == 1 {
				continue // the case in which the withheld default is empty
			}
			description := "is omitted, and its default is not empty"
			if f.Field(name).Default == true {
				description = "is true by default"
			}
			return fmt.Errorf("%s %s; give it a value, name it in fields, or add defaults = true", text.Quote(name), description)
		}
	}
	return nil
}

// ListLiteralFields returns the names of the fields whose values are literals in the rule, sorted.
func (r *Rule) ListLiteralFields() []string { return slices.Sorted(maps.Keys(r.Content)) }

// listComputedFields returns the names of the computed fields, sorted.
func (r *Rule) listComputedFields() []string {
	if len(r.Compute) == 0 {
		return nil // Parse calls this for every rule, and the iterator allocates
	}
	return slices.Sorted(maps.Keys(r.Compute))
}

func formatComputeLabel(field string) string {
	return "compute." + text.EscapeControls(text.Truncate(field, 120))
}

// ComputeQuestionKey returns a key that is equal for what the rule counts as the same question.
// Remembered answers are stored under it, so it must stay the same in later releases.
func (r *Rule) ComputeQuestionKey(s *Subject, m Match, evalContext *EvalContext) (string, error) {
	if r.RememberBy == nil {
		schema, err := gojq.Marshal(s.Input()["schema"])
		return digest.HashKey(s.Request.Message, string(schema), s.Call.Identity()), err
	}
	value, _, err := r.RememberBy.computeValue(r.buildScope(m.groups, evalContext), s)
	if errors.Is(err, errWithheld) {
		return "", s.Request.Redaction.markUnknown(r, "remember_by")
	}
	if err == nil && hasNullPart(value) {
		// A misspelt key gives null for every question, which would make them all the same one.
		err = &EvalError{Summary: `gave null or nothing, or has a null part; mark a part that may be missing with // ""`}
	}
	var canonical []byte
	if err == nil {
		canonical, err = runWithLimits(evalContext.getLimits(), func(context.Context) ([]byte, error) { return gojq.Marshal(value) })
	}
	if err != nil {
		return "", fmt.Errorf("remember_by %w", err)
	}
	return digest.HashKey(string(canonical)), nil
}

func hasNullPart(value any) bool {
	parts, _ := value.([]any)
	if object, ok := value.(map[string]any); ok {
		parts = slices.Collect(maps.Values(object))
	}
	return value == nil || slices.ContainsFunc(parts, func(part any) bool { return part == nil })
}
