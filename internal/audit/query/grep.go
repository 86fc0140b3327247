package query

import (
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"elicit-hook/internal/audit"
)

// containsText reports whether a record contains query, which is in lower case. It searches what people
// and servers wrote, and never keys, fingerprints or JSON syntax.
func containsText(line audit.Line, query string) bool {
	matchesCall := func(call gjson.Result) bool {
		return strings.EqualFold(call.Get("id").Str, query) || valueContains(call.Get("name"), query) || valueContains(call.Get("input"), query)
	}
	for key, value := range gjson.Parse(line.Text).ForEach {
		switch key.Str {
		case "message", "url", "reason", "approver", "content":
			if valueContains(value, query) {
				return true
			}
		case "tool", "tools":
			if slices.ContainsFunc(value.Array(), matchesCall) { // Array wraps a single object
				return true
			}
		}
	}
	return false
}

func valueContains(value gjson.Result, query string) bool {
	if value.Type != gjson.JSON {
		return strings.Contains(strings.ToLower(value.String()), query)
	}
	for _, member := range value.ForEach {
		if valueContains(member, query) {
			if _, isRedacted := audit.FormatRedacted(member.Value()); !isRedacted {
				return true
			}
		}
	}
	return false
}
