package rules

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"elicit-hook/internal/form"
	"elicit-hook/internal/text"
	"elicit-hook/internal/tomlfile"
)

// formKeys are the keys of form.
var formKeys = tableKeys[formCondition]{
	{"title", `The form's title, or "" if it has none.`, describeText, validateText},
	{"description", `The form's description, or "" if it has none.`, describeText, validateText},
	{"fields", "The attributes of each field, by its name.", describeFormFields,
		func(c *formCondition, v any) error { return storeValue(&c.fields, readFormFields, v) }},
}

// formFieldKeys are the keys of each table in form.fields.
var formFieldKeys = tableKeys[formCondition]{
	{"type", "string, number, integer, boolean, select or multi-select.", describeText, validateText},
	{"title", `The field's title, or "" if it has none.`, describeText, validateText},
	{"description", `The field's description, or "" if it has none.`, describeText, validateText},
	{"default", "The field's default value.", describeFieldValue, validateDefault},
	{"has_default", "Whether the field has a default value.", describeBoolean,
		func(_ *formCondition, v any) error { return storeValue(new(bool), tomlfile.ParseBool, v) }},
	{"labels", "What the dialog shows for the options that content or the default chooses.", describeList, validateLabels},
}

// A formCondition holds if each attribute that it states has exactly that value in the form.
// An absent title or description is "".
type formCondition struct {
	attributes tomlfile.Table
	fields     map[string]tomlfile.Table
}

func readForm(value any) (_ condition, err error) {
	var c formCondition
	c.attributes, err = formKeys.readValue(&c, value, `{ fields.confirm = { title = "Drop tmp" } }`)
	return c, err
}

func readFormFields(value any) (map[string]tomlfile.Table, error) {
	return readMap(value, `{ confirm = { title = "Drop tmp" } }`, func(value any) (tomlfile.Table, error) {
		return formFieldKeys.readValue(nil, value, `{ title = "Drop tmp" }`)
	})
}

func validateText(_ *formCondition, value any) error {
	_, err := tomlfile.ParseString(value)
	return err
}

func validateDefault(_ *formCondition, value any) error {
	if _, isTable := value.(tomlfile.Table); isTable {
		return errors.New("a form value is never a table; write text, a number, a boolean or a list")
	}
	return nil
}

func validateLabels(_ *formCondition, value any) error {
	if _, isList := value.([]any); !isList {
		return tomlfile.NewTypeError(value, `a list such as ["Europe"]`)
	}
	_, err := tomlfile.ParseStrings(value)
	return err
}

// A formMismatch is one attribute of a form whose value is not the expected one.
type formMismatch struct {
	// path is the attribute's key below form, such as fields.confirm.title.
	path             string
	expected, actual any
}

func (c formCondition) findMismatches(r *Rule, f *form.Form) (mismatches []formMismatch) {
	compare := func(prefix string, keys []string, expected, actual map[string]any) {
		for _, key := range keys {
			if value, isSpecified := expected[key]; isSpecified && encodeAttribute(value) != encodeAttribute(actual[key]) {
				mismatches = append(mismatches, formMismatch{prefix + key, value, actual[key]})
			}
		}
	}
	compare("", []string{"title", "description"}, c.attributes, map[string]any{"title": f.Title, "description": f.Description})
	for _, name := range slices.Sorted(maps.Keys(c.fields)) {
		field := f.Field(name)
		switch {
		case field != nil:
			compare("fields."+name+".", formFieldKeys.listNames(), c.fields[name], field.ListAttributes(r.Content[name]))
		case !slices.Contains(r.getFieldNames(), name): // otherwise the fields condition reports it
			mismatches = append(mismatches, formMismatch{"fields." + name, c.fields[name], nil})
		}
	}
	return mismatches
}

// encodeAttribute returns value as JSON, in which a TOML integer equals the same JSON number.
func encodeAttribute(value any) string {
	encoded, err := text.EncodeJSON(value)
	if err != nil { // nan or inf
		return fmt.Sprint(value)
	}
	return encoded
}

func (c formCondition) evaluate(state *matchState) (Outcome, error) {
	f := state.request.Form()
	return toOutcome(f != nil && c.findMismatches(state.rule, f) == nil), nil
}

func (c formCondition) describeMismatch(state *matchState) (expected, actual string) {
	if state.request.Form() == nil {
		return "a form", "no form"
	}
	return formatMismatches(c.findMismatches(state.rule, state.request.Form()))
}

func formatMismatches(mismatches []formMismatch) (expected, actual string) {
	var expectedParts, actualParts []string
	for _, m := range mismatches {
		expectedParts = append(expectedParts, text.EscapeControls(m.path)+" = "+encodeAttribute(m.expected))
		actualParts = append(actualParts, text.EscapeControls(m.path)+" = "+encodeAttribute(m.actual))
	}
	return strings.Join(expectedParts, ", "), strings.Join(actualParts, ", ")
}
