package form

import (
	"maps"

	"elicit-hook/internal/secret"
)

// CollectDefaults returns the form's defaults, apart from a required boolean: its value is the consent.
func (f *Form) CollectDefaults() Content {
	defaults := Content{}
	for _, field := range f.Fields {
		isConsent := field.Type == Boolean && field.Required
		if field.Default != nil && !isConsent {
			defaults[field.Name] = field.Default
		}
	}
	return defaults
}

// ListNonEmptyDefaults returns the names of the fields whose default is not empty, false or zero.
func (f *Form) ListNonEmptyDefaults() []string {
	var names []string
	for _, field := range f.Fields {
		if field.hasNestedDefault || !IsEmptyValue(field.Default) {
			names = append(names, field.Name)
		}
	}
	return names
}

// IsEmptyValue reports whether a JSON value is null, false, zero, an empty string or an empty list.
func IsEmptyValue(value any) bool {
	if items, isList := value.([]any); isList {
		return len(items) == 0
	}
	return value == nil || value == false || value == "" || value == 0.0
}

// ApplyDefaults returns content with the defaults that a server fills in for omitted fields.
// A nil form is one that is not known, and adds none.
func (f *Form) ApplyDefaults(content Content) Content {
	if f == nil {
		return content
	}
	filled := Content{}
	for _, field := range f.Fields {
		if field.Default != nil {
			filled[field.Name] = field.Default
		}
	}
	maps.Copy(filled, content)
	return filled
}

// ListSecrets returns the values in content, and the defaults, that belong to sensitive fields.
// A nil form is one that is not known, and then the names in content tell.
func (f *Form) ListSecrets(content Content) (values []any) {
	if f == nil {
		return secret.ToolClassifier{}.ListSensitiveValues(content)
	}
	for _, field := range f.Fields {
		if field.Sensitive {
			values = append(values, content[field.Name], field.Default)
		}
	}
	return append(values, secret.ExtractCredentials(values)...)
}
