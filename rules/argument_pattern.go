package rules

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"

	"elicit-hook/internal/text"
	"elicit-hook/internal/tomlfile"
)

// An argumentPattern is one value in the table form of arguments.
type argumentPattern interface {
	// matchesScalar tests a value that is not an array, for an approval if isStrict, and otherwise for a guard.
	matchesScalar(value any, isStrict bool) bool
}

type (
	// A tablePattern requires each member that it names, and leaves the others free.
	tablePattern map[string]argumentPattern
	// A listPattern requires any one of its items.
	listPattern []argumentPattern
	// A constantPattern is a boolean or a number.
	constantPattern struct{ constant any }
)

func readArgumentPattern(value any) (pattern argumentPattern, err error) {
	switch value := value.(type) {
	case string:
		return parseGlob(value)
	case bool, int64, float64:
		return constantPattern{value}, nil
	case tomlfile.Table:
		table := tablePattern{}
		for _, name := range slices.Sorted(maps.Keys(value)) {
			if table[name], err = readArgumentPattern(value[name]); err != nil {
				return nil, fmt.Errorf("%s: %w", text.Quote(name), err)
			}
		}
		return table, nil
	case []any:
		if len(value) == 0 {
			return nil, errors.New("an empty list matches nothing; list the values that match")
		}
		list := make(listPattern, len(value))
		for i := 0; i < len(value) && err == nil; i++ {
			list[i], err = readArgumentPattern(value[i])
		}
		return list, err
	}
	return nil, tomlfile.NewTypeError(value, "text in quotes, a number, a boolean, a list or a table")
}

// matchArgument tests any JSON value. Of an array, an approval needs every element and at least one, and a guard needs one.
func matchArgument(pattern argumentPattern, value any, isStrict bool) bool {
	elements, isArray := value.([]any)
	switch {
	case !isArray:
		return pattern.matchesScalar(value, isStrict)
	case isStrict:
		return len(elements) > 0 && !slices.ContainsFunc(elements, func(element any) bool { return !matchArgument(pattern, element, true) })
	}
	return slices.ContainsFunc(elements, func(element any) bool { return matchArgument(pattern, element, false) })
}

func (g glob) matchesScalar(value any, isStrict bool) bool {
	actual, isText := value.(string)
	if isStrict {
		_, isNumber := value.(json.Number)
		return isText && g.matchesStrictly(actual, isWordRune) || isNumber && (g.source == "*" || g.source == "**")
	}
	return value != nil && g.matchesLoosely(formatArgument(value))
}

// formatArgument returns text as it is, and any other value as JSON.
func formatArgument(value any) string {
	formatted, isText := value.(string)
	if !isText {
		formatted, _ = text.EncodeJSON(value) // it came from JSON or TOML
	}
	return formatted
}

func (p constantPattern) matchesScalar(value any, isStrict bool) bool {
	const maxExactFloat = 1 << 53
	_, isNumber := value.(json.Number)
	_, isBool := value.(bool)
	if isStrict && !isNumber && !isBool {
		return false
	}
	expected, actual := formatArgument(p.constant), strings.TrimSpace(formatArgument(value))
	expectedNumber, expectedErr := strconv.ParseFloat(expected, 64)
	actualNumber, actualErr := strconv.ParseFloat(actual, 64)
	isSameNumber := expectedErr == nil && actualErr == nil && expectedNumber == actualNumber
	return strings.EqualFold(expected, actual) || isSameNumber && (!isStrict || math.Abs(actualNumber) < maxExactFloat)
}

func (p listPattern) matchesScalar(value any, isStrict bool) bool {
	return slices.ContainsFunc(p, func(item argumentPattern) bool { return item.matchesScalar(value, isStrict) })
}

func (p tablePattern) matchesScalar(value any, isStrict bool) bool {
	object, isObject := value.(map[string]any)
	for name, pattern := range p {
		isMatch := matchArgument(pattern, object[name], isStrict)
		if !isMatch && (isStrict || !matchesMemberInAnyCase(pattern, object, name)) {
			return false
		}
	}
	return isObject
}

// matchesMemberInAnyCase is for a guard, since some servers ignore the letter case of an argument's name.
func matchesMemberInAnyCase(pattern argumentPattern, object map[string]any, name string) bool {
	for key, member := range object {
		if key != name && strings.EqualFold(key, name) && matchArgument(pattern, member, false) {
			return true
		}
	}
	return false
}

// removeNamed returns value without the members that pattern names, and whether nothing is left of it.
func removeNamed(pattern argumentPattern, value any) (rest any, isEmpty bool) {
	if elements, isArray := value.([]any); isArray {
		rests := make([]any, len(elements))
		isEmpty = true
		for i, element := range elements {
			var isElementEmpty bool
			rests[i], isElementEmpty = removeNamed(pattern, element)
			isEmpty = isEmpty && isElementEmpty
		}
		return rests, isEmpty
	}
	if list, isList := pattern.(listPattern); isList {
		index := slices.IndexFunc(list, func(item argumentPattern) bool { return item.matchesScalar(value, true) })
		return removeNamed(list[max(index, 0)], value)
	}
	table, isTable := pattern.(tablePattern)
	object, _ := value.(map[string]any)
	if !isTable || object == nil {
		return nil, true
	}
	object = maps.Clone(object)
	for name, member := range table {
		if object[name], isEmpty = removeNamed(member, object[name]); isEmpty {
			delete(object, name)
		}
	}
	return object, len(object) == 0
}
