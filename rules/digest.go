package rules

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"elicit-hook/internal/digest"
	"elicit-hook/internal/form"
	"elicit-hook/internal/tomlfile"
)

// ComputeDigest changes with the rule's keys and values, but not with its layout or position.
func (r *Rule) ComputeDigest() string { return digest.HashKey(formatCanonical(r.table)) }

// ID distinguishes the rule from the others in its file, even after they are moved around.
func (r *Rule) ID() string {
	if r.isNamed {
		return r.Name
	}
	return r.ComputeDigest()
}

// formatCanonical writes a TOML value as text. Remembered answers and counts are stored under a hash of
// that text, so its spelling is part of the stored format, and must not follow the names in this code.
func formatCanonical(value any) string {
	var parts []string
	switch v := value.(type) {
	case tomlfile.Table:
		for _, key := range slices.Sorted(maps.Keys(v)) {
			parts = append(parts, strconv.Quote(key)+":"+formatCanonical(v[key]))
		}
		return "map[string]interface {}{" + strings.Join(parts, ", ") + "}"
	case []any:
		for _, item := range v {
			parts = append(parts, formatCanonical(item))
		}
		return "[]interface {}{" + strings.Join(parts, ", ") + "}"
	case form.Date:
		return fmt.Sprintf("form.Date{Time:%#v, DateOnly:%t}", v.Time, v.DateOnly)
	}
	return fmt.Sprintf("%#v", value)
}
