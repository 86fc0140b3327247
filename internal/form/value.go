package form

import (
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"math/big"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"elicit-hook/internal/text"
)

// maxSafeInteger is the largest integer that passes through the client's JavaScript numbers unchanged.
const maxSafeInteger = 1<<53 - 1

// Date is a TOML date or date-time. It is valid for a field of that format and no other.
type Date struct {
	Time     time.Time
	DateOnly bool
}

func (d Date) String() string {
	if d.DateOnly {
		return d.Time.Format(time.DateOnly)
	}
	return d.Time.Format(time.RFC3339Nano)
}

// MarshalText shows the date as it would be sent.
func (d Date) MarshalText() ([]byte, error) { return []byte(d.String()), nil }

func (f *Field) validateValue(value any) (any, error) {
	switch {
	case f.unsupportedKeyword != "":
		return nil, fmt.Errorf("has a constraint that cannot be checked: %s", text.Quote(f.unsupportedKeyword))
	case value == nil:
		return nil, errors.New("got null; is a variable unset, or missing from env?")
	}
	switch f.Type {
	case String:
		return f.validateString(value)
	case Number, Integer:
		return f.validateNumber(value)
	case Array:
		return f.validateList(value)
	}
	if _, ok := value.(bool); !ok {
		return nil, errors.New("takes true or false, without quotes")
	}
	return value, nil
}

func (f *Field) validateString(value any) (string, error) {
	if date, ok := value.(Date); ok && (date.DateOnly && f.Format == "date" || !date.DateOnly && f.Format == "date-time") {
		value = date.String()
	}
	s, ok := value.(string)
	switch {
	case !ok && f.Options != nil:
		return "", fmt.Errorf("takes one option, in quotes: %s", f.formatOptions())
	case !ok:
		return "", errors.New("takes text; put it in quotes, or use tostring in jq")
	case !utf8.ValidString(s):
		return "", errors.New("got text that is not UTF-8")
	}
	if f.Options != nil {
		selected, err := f.resolveOption(s, f.buildOptionIndex())
		if err != nil {
			return "", err
		}
		s = selected
	}
	if f.Required && strings.TrimSpace(s) == "" {
		return "", errEmpty
	}
	if f.Format != "" && !getFormatValidator(f.Format)(s) {
		return "", fmt.Errorf("takes the format %s", f.Format)
	}
	return s, f.checkBounds(float64(utf8.RuneCountInString(s)), " characters")
}

var (
	errEmpty   = errors.New("is required, and is empty")
	errInexact = errors.New("got a number that cannot be sent exactly")
)

func (f *Field) validateNumber(value any) (float64, error) {
	var n float64
	switch v := value.(type) {
	case float64:
		n = v
	case int:
		n = float64(v)
	case int64:
		n = float64(v)
	case *big.Int:
		n, _ = v.Float64()
	case json.Number:
		n, _ = v.Float64() // out of range gives an infinity
	default:
		return 0, errors.New("takes a number; leave out the quotes, or use tonumber in jq")
	}
	_, isFloat := value.(float64)
	needsEveryDigit := !isFloat || f.Type == Integer
	switch {
	case math.IsNaN(n), math.IsInf(n, 0), needsEveryDigit && math.Abs(n) > maxSafeInteger:
		return 0, errInexact
	case f.Type == Integer && n != math.Trunc(n):
		return 0, errors.New("takes a whole number")
	}
	return n, f.checkBounds(n, "")
}

func (f *Field) validateList(value any) ([]any, error) {
	items, ok := value.([]any)
	if !ok {
		return nil, fmt.Errorf("takes a list, in [brackets], of its options: %s", f.formatOptions())
	}
	if f.Required && len(items) == 0 {
		return nil, errEmpty
	}
	validated := make([]any, len(items))
	seen := map[string]bool{}
	optionIndex := f.buildOptionIndex()
	for i, item := range items {
		s, ok := item.(string)
		if !ok {
			return nil, errors.New("takes options in quotes")
		}
		s, err := f.resolveOption(s, optionIndex)
		if err != nil {
			return nil, err
		}
		if seen[s] {
			return nil, errors.New("got one option twice")
		}
		validated[i] = s
		seen[s] = true
	}
	return validated, f.checkBounds(float64(len(items)), " options")
}

// buildOptionIndex maps each value to itself and each label to its value, or to nil if it names several.
func (f *Field) buildOptionIndex() map[string]*string {
	optionIndex := make(map[string]*string, len(f.Options))
	for i, option := range f.Options {
		if _, isDuplicate := optionIndex[option.Label]; isDuplicate {
			optionIndex[option.Label] = nil
		} else if option.Label != "" {
			optionIndex[option.Label] = &f.Options[i].Value
		}
	}
	for i, option := range f.Options {
		optionIndex[option.Value] = &f.Options[i].Value
	}
	return optionIndex
}

func (f *Field) resolveOption(s string, optionIndex map[string]*string) (string, error) {
	value, ok := optionIndex[s]
	switch {
	case !ok:
		return "", fmt.Errorf("takes only its options: %s", f.formatOptions())
	case value == nil:
		return "", errors.New("has several options with that label; give the value")
	}
	return *value, nil
}

func (f *Field) formatOptions() string {
	values := make([]string, len(f.Options))
	for i, option := range f.Options {
		values[i] = option.Value
	}
	return text.QuoteList(values)
}

// listItems returns the items of a list, or any other value as a list of one.
func listItems(value any) []any {
	if items, isList := value.([]any); isList {
		return items
	}
	return []any{value}
}

// ContainsOption reports whether value is made only of what the form itself lists.
func (f *Field) ContainsOption(value any) bool {
	optionIndex := f.buildOptionIndex()
	return f.Options != nil && !slices.ContainsFunc(listItems(value), func(item any) bool {
		s, ok := item.(string)
		return !ok || optionIndex[s] == nil
	})
}

func (f *Field) checkBounds(n float64, unit string) error {
	switch {
	case f.Min != nil && n < *f.Min:
		return fmt.Errorf("takes at least %v%s", *f.Min, unit)
	case f.Max != nil && n > *f.Max:
		return fmt.Errorf("takes at most %v%s", *f.Max, unit)
	}
	return nil
}
