package rules

import (
	"errors"
	"slices"
	"strconv"
	"strings"

	"elicit-hook/internal/mcp"
	"elicit-hook/internal/text"
	"elicit-hook/internal/tomlfile"
)

// The attributes that a listCondition can test.
var (
	serverAttribute = attribute{
		getValue: func(r *Request) string { return r.Server },
		matches: func(pattern, name string) bool {
			return MatchGlob(pattern, name) || MatchGlob(strings.TrimSpace(pattern), name)
		},
		allowsApproximate: true,
	}
	sourceAttribute = attribute{
		getValue:  func(r *Request) string { return r.Source },
		emptyText: "an unknown source",
	}
	modeAttribute = attribute{
		getValue: func(r *Request) string { return string(r.Mode) },
	}
	messageAttribute = attribute{
		getValue:          func(r *Request) string { return r.Message },
		allowsApproximate: true,
		formatValues:      quoteMessages,
	}
	hostAttribute = attribute{
		getValue:  func(r *Request) string { return r.Host() },
		matches:   matchGlobCaseSensitive,
		emptyText: "no host",
	}
	sensitiveAttribute = attribute{
		getValue:     func(r *Request) string { return strconv.FormatBool(r.IsSensitive()) },
		formatValues: func(values []string) string { return values[0] },
	}
)

func readServer(value any) (condition, error) {
	patterns, err := readNames(value)
	return listCondition{&serverAttribute, patterns}, err
}

func readSource(value any) (condition, error) {
	sources, err := readEnums[string](value, mcp.Sources...)
	return listCondition{&sourceAttribute, sources}, err
}

func readMode(value any) (condition, error) {
	modes, err := readEnums[string](value, modeWords...)
	if slices.Contains(modes, "both") {
		modes = []string{"form", "url"}
	}
	return listCondition{&modeAttribute, modes}, err
}

func newDefaultMode(*Rule) condition { return listCondition{&modeAttribute, []string{"form"}} }

func readSensitive(value any) (condition, error) {
	expected, err := tomlfile.ParseBool(value)
	return listCondition{&sensitiveAttribute, []string{strconv.FormatBool(expected)}}, err
}

func readMessage(value any) (condition, error) {
	messages, err := tomlfile.ParseStrings(value)
	if err == nil && len(messages) == 0 {
		return nil, errEmptyValue
	}
	for i, message := range messages {
		messages[i] = normalizeMessage(message)
	}
	return listCondition{&messageAttribute, messages}, err
}

func readHost(value any) (condition, error) {
	names, err := readNames(value)
	for i, name := range names {
		name = normalizeAndTrim(name)
		hasInvalidCharacter := name != "*" && strings.ContainsAny(strings.TrimPrefix(name, "*."), "*/@ ,")
		hasPort := strings.Count(name, ":") == 1
		if hasInvalidCharacter || hasPort {
			return nil, errors.New(`write a bare name such as "example.com" or "*.example.com", with no scheme, port or path; for several, write a list such as ["a.example", "b.example"]`)
		}
		names[i] = normalizeHost(strings.Trim(name, "[]"))
	}
	return listCondition{&hostAttribute, names}, err
}

// quoteMessages escapes unusual spaces and combining accents too, so that two messages that differ also look different.
func quoteMessages(messages []string) string {
	quoted := make([]string, len(messages))
	for i, message := range messages {
		message = text.Truncate(message, 2000)
		quoted[i] = strconv.Quote(message)
		if normalizeUnicode(message) != message {
			quoted[i] = strconv.QuoteToASCII(message)
		}
	}
	return strings.Join(quoted, " or ")
}
