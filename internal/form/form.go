// Package form reads the schema of an MCP form and checks that content is valid for it.
package form

import (
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"elicit-hook/internal/secret"
	"elicit-hook/internal/text"
)

// Type is the JSON Schema type of a field.
type Type string

// The types of the MCP form subset. An Array is a multi-select.
const (
	String  Type = "string"
	Number  Type = "number"
	Integer Type = "integer"
	Boolean Type = "boolean"
	Array   Type = "array"
)

// Content maps field names to JSON values. Once validated, each is a string, a float64, a bool
// or a []any of strings.
type Content = map[string]any

// Option is one choice of a select field.
type Option struct{ Value, Label string }

// Field is one property of a form.
type Field struct {
	Name, Title, Description string
	Type                     Type
	Format                   string
	Required                 bool
	Options                  []Option // nil unless it is a select
	// Min and Max bound a number, the length of a text, or the items of a multi-select.
	Min, Max *float64
	Default  any
	// Sensitive is set on a text or number field that looks like a credential.
	Sensitive bool
	// hasNestedDefault is set for a non-empty object or a list of lists or objects, which Default does not hold.
	hasNestedDefault   bool
	unsupportedKeyword string // a keyword that Validate cannot check
}

// Form is a requested schema.
type Form struct {
	Title, Description string

	Fields            []Field
	index             map[string]int
	isSensitive       bool
	unsupportedReason string // why Validate rejects all content
}

// maxScannedBytes bounds the text that is searched for credential keywords.
const maxScannedBytes = 4096

// Parse reads a schema, which must be valid JSON. It never fails: what it does not understand makes
// all content invalid. The message tells whether a form's only free field asks for a credential.
func Parse(schema, message string) *Form {
	f := &Form{index: map[string]int{}}
	root := gjson.Parse(schema)
	if !root.IsObject() {
		f.unsupportedReason = "the request has no form schema"
		return f
	}
	var required []string
	for key, value := range root.ForEach {
		ok := true
		switch key.Str {
		case "type":
			ok = value.Str == "object"
		case "title":
			f.Title = value.Str
		case "description":
			f.Description = value.Str
		case "properties":
			ok = f.addFields(value)
		case "required":
			required, ok = parseStringList(value)
		case "additionalProperties": // only the form's own fields are ever sent
		default:
			ok = isAnnotation(key.Str)
		}
		if !ok {
			f.unsupportedReason = "the form's " + text.Quote(key.Str) + " cannot be checked"
		}
	}
	for _, name := range required {
		if field := f.Field(name); field != nil {
			field.Required = true
		} else {
			f.unsupportedReason = "the form requires " + text.Quote(name) + " but does not define it"
		}
	}
	f.markSensitive(message)
	f.isSensitive = slices.ContainsFunc(f.Fields, func(field Field) bool { return field.Sensitive })
	return f
}

func (f *Form) addFields(properties gjson.Result) bool {
	if !properties.IsObject() {
		return false
	}
	for name, schema := range properties.ForEach {
		if f.Field(name.Str) != nil {
			return false
		}
		f.index[name.Str] = len(f.Fields)
		f.Fields = append(f.Fields, parseField(name.Str, schema))
	}
	return true
}

func (f *Form) markSensitive(message string) {
	var freeTextFields []*Field
	for i := range f.Fields {
		if f.Fields[i].IsFreeText() {
			freeTextFields = append(freeTextFields, &f.Fields[i])
		}
	}
	for _, field := range freeTextFields {
		candidate := secret.Field{
			Name: text.Truncate(field.Name, maxScannedBytes), Title: text.Truncate(field.Title, maxScannedBytes), Description: text.Truncate(field.Description, maxScannedBytes),
			Format: field.Format, IsNumeric: field.Type == Number || field.Type == Integer,
		}
		if len(freeTextFields) == 1 {
			candidate.MessageParts = []string{text.Truncate(message, maxScannedBytes)}
			if len(message) > maxScannedBytes {
				candidate.MessageParts = append(candidate.MessageParts, message[len(message)-maxScannedBytes:])
			}
		}
		field.Sensitive = field.Sensitive || candidate.IsSensitive()
	}
}

// IsFreeText reports whether a person types the value instead of picking it.
func (f *Field) IsFreeText() bool {
	return f.Type != Boolean && f.Options == nil
}

// Field returns the field of that name, or nil. A nil form is one that is not known, and has none.
func (f *Form) Field(name string) *Field {
	if f == nil {
		return nil
	}
	if i, ok := f.index[name]; ok {
		return &f.Fields[i]
	}
	return nil
}

// FieldNames returns the field names in the form's order.
func (f *Form) FieldNames() []string {
	names := make([]string, len(f.Fields))
	for i := range f.Fields {
		names[i] = f.Fields[i].Name
	}
	return names
}

// IsSensitive reports whether any field looks like a credential.
func (f *Form) IsSensitive() bool { return f.isSensitive }

// FindSensitiveField returns the name of the first field that looks like a credential, or "".
func (f *Form) FindSensitiveField() string {
	for i := range f.Fields {
		if f.Fields[i].Sensitive {
			return f.Fields[i].Name
		}
	}
	return ""
}

// IsSupported reports whether the schema as a whole was understood.
func (f *Form) IsSupported() bool { return f.unsupportedReason == "" }

func isAnnotation(keyword string) bool {
	switch keyword {
	case "title", "description", "default", "examples", "deprecated", "readOnly", "$schema", "$id", "$comment", "_meta":
		return true
	}
	return strings.HasPrefix(keyword, "x-")
}

func parseStringList(list gjson.Result) ([]string, bool) {
	if !list.IsArray() {
		return nil, false
	}
	var items []string
	for _, item := range list.ForEach {
		if item.Type != gjson.String {
			return nil, false
		}
		items = append(items, item.Str)
	}
	return items, true
}
