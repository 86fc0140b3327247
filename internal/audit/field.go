package audit

import (
	"fmt"
	"strings"

	"elicit-hook/internal/form"
	"elicit-hook/internal/text"
)

// Field describes one field of a form.
type Field struct {
	Name        string    `json:"name"`
	Type        form.Type `json:"type"`
	Required    bool      `json:"required,omitempty"`
	Sensitive   bool      `json:"sensitive,omitempty"`
	Title       string    `json:"title,omitempty"`
	Description string    `json:"description,omitempty"`
	Format      string    `json:"format,omitempty"`
	Min         *float64  `json:"min,omitempty"`
	Max         *float64  `json:"max,omitempty"`
	Options     []string  `json:"options,omitzero"`
	Labels      []string  `json:"labels,omitempty"`
	Default     any       `json:"default,omitempty"` // only a boolean or options
}

// Describe returns the field's type and constraints.
func (f Field) Describe() string {
	parts := []string{strings.TrimSpace(string(f.Type) + " " + f.Format)}
	addPart := func(isSet bool, format string, args ...any) {
		if isSet {
			parts = append(parts, fmt.Sprintf(format, args...))
		}
	}
	addPart(f.Required, "required")
	addPart(f.Sensitive, "sensitive")
	unit := map[form.Type]string{form.String: " characters", form.Array: " options"}[f.Type]
	if f.Min != nil {
		parts = append(parts, fmt.Sprintf("at least %v%s", *f.Min, unit))
	}
	if f.Max != nil {
		parts = append(parts, fmt.Sprintf("at most %v%s", *f.Max, unit))
	}
	addPart(f.Default != nil, "default %v", f.Default)
	options := make([]string, len(f.Options))
	for i, option := range f.Options {
		options[i] = fmt.Sprintf("%q", option)
		if i < len(f.Labels) && f.Labels[i] != "" && f.Labels[i] != option {
			options[i] += " (" + text.Truncate(f.Labels[i], 120) + ")"
		}
	}
	addPart(len(options) > 0, "options %s", strings.Join(options, " | "))
	return strings.Join(parts, ", ")
}

// BuildSchema rebuilds the form, from the record's fields.
func (r *Record) BuildSchema() string {
	properties := map[string]any{}
	required := []string{}
	for _, f := range r.Form {
		schema := map[string]any{"type": f.Type, "title": f.Title, "description": f.Description}
		choices := schema
		if f.Type == form.Array {
			choices = map[string]any{}
			schema["items"] = choices
		}
		if f.Options != nil {
			choices["enum"] = f.Options
			choices["enumNames"] = f.Labels
		}
		if f.Format != "" {
			schema["format"] = f.Format
		}
		if f.Default != nil {
			schema["default"] = f.Default
		}
		properties[f.Name] = schema
		if f.Required {
			required = append(required, f.Name)
		}
	}
	schema, _ := text.EncodeJSON(map[string]any{"type": "object", "properties": properties, "required": required}) // it came from JSON
	return schema
}
