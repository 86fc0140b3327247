package tomlfile

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"elicit-hook/internal/text"
)

// NewTypeError reports a value of the wrong type, without quoting it.
func NewTypeError(v any, expected string) error {
	kind := "a list"
	switch v.(type) {
	case string:
		kind = "text"
	case bool:
		kind = "a boolean"
	case int64, float64:
		kind = "a number"
	case time.Time:
		kind = "a date or time"
	case Table:
		kind = "a table"
	}
	return fmt.Errorf("expected %s, got %s", expected, kind)
}

// parseAs returns v as a T. expected describes T in the error.
func parseAs[T any](v any, expected string) (T, error) {
	value, ok := v.(T)
	if !ok {
		return value, NewTypeError(v, expected)
	}
	return value, nil
}

// parseEach applies parseAs to each of items.
func parseEach[T any](items []any, expected string) (list []T, err error) {
	list = make([]T, len(items))
	for i, item := range items {
		if list[i], err = parseAs[T](item, expected); err != nil {
			return nil, err
		}
	}
	return list, nil
}

// ParseString reads a string.
func ParseString(v any) (string, error) { return parseAs[string](v, "text in quotes") }

// ParseBool reads true or false.
func ParseBool(v any) (bool, error) { return parseAs[bool](v, "true or false, without quotes") }

// ParseStrings reads a list of strings, or one string as a list of one. Without an error, the result is not nil.
func ParseStrings(v any) ([]string, error) {
	items, ok := v.([]any)
	if !ok {
		items = []any{v}
	}
	return parseEach[string](items, "text in quotes, or a list of it")
}

// ParseEnum reads one of a few lower-case words, in any letter case.
func ParseEnum[T ~string](v any, words ...string) (T, error) {
	s, err := ParseString(v)
	if err != nil {
		return "", err
	}
	word := strings.ToLower(strings.TrimSpace(s))
	if !slices.Contains(words, word) {
		return "", fmt.Errorf("unknown value %s; %s", text.Quote(s), text.FormatSuggestion(word, words))
	}
	return T(word), nil
}

// ParseTable reads a table. example shows in the error how one is written.
func ParseTable(v any, example string) (Table, error) {
	return parseAs[Table](v, "a table such as "+example)
}

// ParseTables reads the tables written as [[name]], or as an inline list.
func ParseTables(v any, name string) ([]Table, error) {
	expected := "[[" + name + "]], with double brackets, above each one"
	if items, isInline := v.([]any); isInline {
		return parseEach[Table](items, expected)
	}
	return parseAs[[]Table](v, expected)
}

// ParseDateTime returns a TOML date or date-time. One with no offset is in the local zone as it stands
// on that day; the library would use today's offset. A bare time of day is not ok.
func ParseDateTime(t time.Time) (timestamp time.Time, dateOnly, ok bool) {
	switch zone := t.Location().String(); zone {
	case "time-local":
		return t, false, false
	case "date-local", "datetime-local":
		local := time.Date(t.Year(), t.Month(), t.Day(), t.Hour(), t.Minute(), t.Second(), t.Nanosecond(), time.Local)
		return local, zone == "date-local", true
	}
	return t, false, true
}
