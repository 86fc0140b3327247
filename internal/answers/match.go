package answers

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"elicit-hook/internal/mcp"
	"elicit-hook/internal/text"
	"elicit-hook/internal/tomlfile"
	"elicit-hook/rules"
)

// An argument is a member of a call's input, at any depth, that is not an object.
type argument struct {
	path []string
	// values has one item, or one for each element of the arrays along path.
	values []any
}

func (arg argument) formatName() string { return strings.Join(arg.path, ".") }

// listTexts returns the values that are text or numbers, as they would stand in a message.
func (arg argument) listTexts() (texts []string) {
	for _, value := range arg.values {
		switch value.(type) {
		case string, json.Number:
			texts = append(texts, fmt.Sprint(value))
		}
	}
	return texts
}

// listArguments returns the arguments of call, ordered by path.
func listArguments(call *mcp.Call) []*argument {
	argumentsByKey := map[string]*argument{}
	var walk func(path []string, value any)
	walk = func(path []string, value any) {
		switch value := value.(type) {
		case map[string]any:
			for name, member := range value {
				walk(append(slices.Clip(path), name), member)
			}
		case []any:
			for _, element := range value {
				walk(path, element)
			}
		default:
			key := fmt.Sprintf("%q", path)
			argumentsByKey[key] = cmp.Or(argumentsByKey[key], &argument{path: path})
			argumentsByKey[key].values = append(argumentsByKey[key].values, value)
		}
	}
	walk(nil, call.Arguments())
	return slices.SortedFunc(maps.Values(argumentsByKey), func(a, b *argument) int { return slices.Compare(a.path, b.path) })
}

// An argumentMatch is an argument that may differ within any of globs.
type argumentMatch struct {
	*argument
	globs []string
}

// applyMatches widens the question of call by the values of --match.
func (a *Answer) applyMatches(call *mcp.Call, flagValues []string) (err error) {
	if flagValues == nil {
		return nil
	}
	arguments := listArguments(call)
	a.matches, err = parseMatches(arguments, flagValues)
	if err != nil {
		return err
	}
	q := &a.Question
	q.ArgumentGlobs = buildGlobTable(a.matches)
	q.Arguments, err = rules.FormatOtherArguments(q.ArgumentGlobs, call)
	if err != nil {
		return fmt.Errorf("--match %w", err)
	}
	if q.Message != nil {
		widenMessage(q, arguments, a.matches)
	}
	return nil
}

func parseMatches(arguments []*argument, flagValues []string) (matches []*argumentMatch, err error) {
	for _, flagValue := range flagValues {
		name, glob, hasGlob := strings.Cut(flagValue, "=")
		if !hasGlob {
			return nil, fmt.Errorf("--match %s has no glob; write NAME=GLOB, as in --match id='TMP-*'", text.Quote(flagValue))
		}
		arg, err := findArgument(arguments, name)
		if err != nil {
			return nil, err
		}
		if index := slices.IndexFunc(matches, func(m *argumentMatch) bool { return m.argument == arg }); index >= 0 {
			matches[index].globs = append(matches[index].globs, glob)
		} else {
			matches = append(matches, &argumentMatch{arg, []string{glob}})
		}
	}
	return matches, nil
}

func findArgument(arguments []*argument, name string) (*argument, error) {
	var names []string
	for _, arg := range arguments {
		names = append(names, arg.formatName())
	}
	index := slices.Index(names, name)
	switch {
	case index < 0:
		return nil, fmt.Errorf("--match: the call has no value named %s; it has %s", text.Quote(name), text.QuoteList(names))
	case slices.Contains(names[index+1:], name):
		return nil, fmt.Errorf("--match: %s names two of the call's arguments; write a rule by hand", text.Quote(name))
	case len(arguments[index].listTexts()) < len(arguments[index].values):
		return nil, fmt.Errorf("--match: %s is neither text nor a number, so no glob matches it; save one answer for each of its values", text.Quote(name))
	}
	return arguments[index], nil
}

// buildGlobTable returns the value of a rule's arguments key.
func buildGlobTable(matches []*argumentMatch) tomlfile.Table {
	root := tomlfile.Table{}
	for _, m := range matches {
		table := root
		for _, name := range m.path[:len(m.path)-1] {
			if _, isTable := table[name].(tomlfile.Table); !isTable {
				table[name] = tomlfile.Table{}
			}
			table = table[name].(tomlfile.Table)
		}
		var alternatives []any
		for _, glob := range m.globs {
			alternatives = append(alternatives, glob)
		}
		name := m.path[len(m.path)-1]
		table[name] = alternatives
		if len(alternatives) == 1 {
			table[name] = alternatives[0]
		}
	}
	return root
}

// FindPinnedValue returns a value that --match lets differ, but that the rule still pins in the form's
// own text or in the answer, or "".
func (a *Answer) FindPinnedValue() string {
	requestForm := a.exchange.Request.Form()
	if requestForm == nil {
		return ""
	}
	pinned := []string{requestForm.Title, requestForm.Description}
	for _, field := range requestForm.Fields {
		typed, _ := a.Content[field.Name].(string)
		pinned = append(pinned, field.Title, field.Description, typed)
	}
	for _, m := range a.matches {
		for _, value := range m.listTexts() {
			if findOccurrences(strings.Join(pinned, "\n"), value) != nil {
				return value
			}
		}
	}
	return ""
}
