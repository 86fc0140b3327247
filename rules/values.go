package rules

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"elicit-hook/internal/form"
	"elicit-hook/internal/mcp"
	"elicit-hook/internal/text"
	"elicit-hook/internal/timeparse"
	"elicit-hook/internal/tomlfile"
)

// MaxExpressionBytes is the longest jq expression or regex.
const MaxExpressionBytes = 16 << 10

// The values of the keys that take a word.
var (
	actionWords        = []string{"accept", "decline", "cancel", "ask", "delegate", "pass"}
	failureActionWords = []string{"ask", "cancel", "decline"}
	noticesWords       = []string{string(AllNotices), string(OnlyProblems)}
	stageWords         = []string{string(OnCall), string(OnRequest), string(OnResult)}
	modeWords          = []string{"form", "url", "both"}
)

var errEmptyValue = errors.New("is empty, so it could never match; give a value or remove the key")

func readCommand(v any) ([]string, error) {
	args, err := tomlfile.ParseStrings(v)
	if err == nil && (len(args) == 0 || args[0] == "") {
		return nil, errors.New(`names no program; write ["program", "argument"]`)
	}
	return args, err
}

func readNames(v any) ([]string, error) {
	names, err := tomlfile.ParseStrings(v)
	if err == nil && (len(names) == 0 || slices.Contains(names, "")) {
		return nil, errEmptyValue
	}
	return names, err
}

// readEnums reads one or several of the allowed words.
func readEnums[T ~string](v any, allowed ...string) ([]T, error) {
	names, err := readNames(v)
	words := make([]T, len(names))
	for i := 0; i < len(names) && err == nil; i++ {
		words[i], err = readEnum[T](names[i], allowed...)
	}
	return words, err
}

func readExpression(v any) (string, error) {
	source, err := tomlfile.ParseString(v)
	switch {
	case err != nil:
		return "", err
	case len(source) > MaxExpressionBytes:
		return "", fmt.Errorf("longer than the limit of %d KiB", MaxExpressionBytes>>10)
	case strings.TrimSpace(source) == "":
		return "", errors.New("is empty; write an expression or remove the key")
	}
	return source, nil
}

func readJQ(v any) (*JQ, error) {
	source, err := readExpression(v)
	return &JQ{Source: source}, err
}

// ReadTime reads a day or a moment, written as a TOML date or as text.
func ReadTime(v any) (timeparse.Interval, error) {
	switch v := v.(type) {
	case string:
		if interval, ok := timeparse.ParseAbsolute(v); ok && !interval.End.IsZero() {
			return interval, nil
		}
	case time.Time:
		timestamp, dateOnly, ok := tomlfile.ParseDateTime(v)
		if dateOnly {
			return timeparse.ExpandToDay(timestamp), nil
		}
		if ok && !timestamp.IsZero() {
			return timeparse.Interval{Start: timestamp, End: timestamp}, nil
		}
	}
	return timeparse.Interval{}, errors.New("not a date; write 2027-03-31 or 2027-03-31T18:00:00")
}

// ReadContent reads a table of literal field values. It converts the dates in place.
func ReadContent(v any) (form.Content, error) {
	table, err := tomlfile.ParseTable(v, `{ channel = "beta" }`)
	if err != nil {
		return nil, err
	}
	_, err = tomlfile.ReadKeys(table, nil, func(name string, value any) error {
		switch v := value.(type) {
		case tomlfile.Table, []tomlfile.Table:
			return errors.New("a form value is never a table; if the field's name has a dot, put the name in quotes")
		case time.Time:
			timestamp, dateOnly, ok := tomlfile.ParseDateTime(v)
			if !ok {
				return errors.New("no form takes a bare time of day; put it in quotes")
			}
			table[name] = form.Date{Time: timestamp, DateOnly: dateOnly}
		}
		return nil
	})
	return table, err
}

func readCompute(v any) (map[string]*JQ, error) {
	return readMap(v, `{ version = "$ENV.VERSION" }`, readJQ)
}

func readDuration(v any) (time.Duration, error) {
	s, ok := v.(string)
	if !ok {
		return 0, tomlfile.NewTypeError(v, `a duration in quotes, such as "30s" or "8h"`)
	}
	return timeparse.ParseDuration(s)
}

func readLimit(v any) (*Limit, error) {
	const example = `{ count = 5, per = "1h" }`
	limit := &Limit{}
	table, err := limitKeys.readValue(limit, v, example)
	if err == nil && len(table) < 2 {
		err = errors.New("needs both count and per, as in " + example)
	}
	return limit, err
}

func readCount(v any) (int64, error) {
	if count, _ := v.(int64); count >= 1 {
		return count, nil
	}
	return 0, errors.New("write a whole number from 1 up, without quotes")
}

func readRemember(v any) (*Remember, error) {
	s, _ := v.(string)
	if strings.EqualFold(strings.TrimSpace(s), "session") {
		return &Remember{}, nil
	}
	d, err := timeparse.ParseDuration(s)
	if err != nil {
		return nil, errors.New(`write "session", or a duration such as "8h" or "7d"`)
	}
	return &Remember{TTL: d}, nil
}

func readRecord(v any) ([]string, error) {
	paths, err := tomlfile.ParseStrings(v)
	for i, path := range paths {
		paths[i] = strings.TrimPrefix(path, ".")
		dotted := paths[i] + "."
		if !strings.HasPrefix(dotted, "content.") && !strings.HasPrefix(dotted, "tool.input.") {
			return nil, fmt.Errorf(`%s names no value; write "content.FIELD" or "tool.input.ARGUMENT"`, text.Quote(path))
		}
	}
	return paths, err
}

func readAction(v any) (mcp.Action, error) { return readEnum[mcp.Action](v, actionWords...) }

func readFailureAction(v any) (mcp.Action, error) {
	return readEnum[mcp.Action](v, failureActionWords...)
}

func readNotices(v any) (Notices, error) { return readEnum[Notices](v, noticesWords...) }

// readMap reads a table with any keys, such as example, and converts each value with read.
func readMap[T any](value any, example string, read func(any) (T, error)) (map[string]T, error) {
	table, err := tomlfile.ParseTable(value, example)
	if err != nil {
		return nil, err
	}
	values := make(map[string]T, len(table))
	_, err = tomlfile.ReadKeys(table, nil, func(key string, value any) (err error) {
		values[key], err = read(value)
		return err
	})
	return values, err
}
