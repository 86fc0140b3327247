package answers

import (
	"testing"

	"elicit-hook/internal/form"
)

func TestFieldNamesThatMakeASelectionForm(t *testing.T) {
	for _, c := range []struct {
		fieldName, message string
		expected           bool
	}{
		{"projectId", "Continue?", true},
		{"project_id", "Continue?", true},
		{"env2", "Continue?", true},
		{"AWSRegion", "Continue?", true},
		{"mode2", "Delete 2 tables?", false},
		{"2step", "Select one", false},
	} {
		if actual := isSelectionField(form.Field{Name: c.fieldName}, c.message); actual != c.expected {
			t.Errorf("field %q with message %q: expected %t, got %t", c.fieldName, c.message, c.expected, actual)
		}
	}
}
