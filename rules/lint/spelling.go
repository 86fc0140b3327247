package lint

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"elicit-hook/internal/mcp"
	"elicit-hook/internal/tomlfile"
	"elicit-hook/rules"
)

// A spellingHint says why a condition does not mean what it looks like, and how to write it.
type spellingHint struct {
	message string
	// isCertain is false if the condition may be meant as it is written, so that only a mismatch justifies the hint.
	isCertain bool
}

// SuggestSpelling returns the likely spelling of the condition key of r, which has failed to match, or "".
func SuggestSpelling(r *rules.Rule, key string) string { return findSpellingHint(r, key).message }

// HasSpellingWarning reports whether ListWarnings gives the spelling of the condition key of r.
func HasSpellingWarning(r *rules.Rule, key string) bool { return findSpellingHint(r, key).isCertain }

// checkSpellings warns about conditions that are written in a syntax that their key does not have.
func (l *linter) checkSpellings(r *rules.Rule) {
	for _, key := range []string{"server", "tool", "host", "message", "message_glob", "arguments", "repository"} {
		if hint := findSpellingHint(r, key); hint.isCertain {
			l.addWarning(key, "%s", hint.message)
		}
	}
}

func findSpellingHint(r *rules.Rule, key string) spellingHint {
	value := r.Table()[key]
	if value == nil || value == false || isGenerated(r) {
		return spellingHint{}
	}
	w := &rewriter{key: key, isApproval: r.CanAccept()}
	switch key {
	case "server", "tool", "host":
		value = rewriteStrings(value, key, w.rewriteName)
	case "message":
		value = w.rewriteMessage(value)
	case "message_glob", "repository":
		value = rewriteStrings(value, "", w.rewriteGlob)
	case "arguments":
		value = w.rewriteArguments(r)
	}
	if w.cause == "" {
		return spellingHint{}
	}
	spelling := tomlfile.FormatValue(value)
	if table, isTable := value.(tomlfile.Table); isTable && containsSecret(table) {
		spelling = "{ … }"
	}
	return spellingHint{fmt.Sprintf("%s: %s; write %s = %s%s", key, w.cause, w.key, spelling, w.advice), w.isCertain}
}

// isGenerated reports whether r was saved or suggested. Its text then comes from a real request, and is literal.
func isGenerated(r *rules.Rule) bool {
	return r.Table()["form"] != nil || r.When() != nil && strings.Contains(r.When().Source, `.server == "`)
}

// A rewriter converts the value of one condition into what its author probably meant.
type rewriter struct {
	key        string // under which the result belongs
	isApproval bool
	cause      string // of the first change, or "" if there is none
	isCertain  bool
	advice     string // follows the spelling
}

func (w *rewriter) recordChange(isCertain bool, cause string) {
	if w.cause == "" || isCertain && !w.isCertain {
		w.cause = cause
		w.isCertain = isCertain
	}
}

// rewriteStrings returns a copy of value in which rewrite has replaced each string with one or more. name is the string's nearest key.
func rewriteStrings(value any, name string, rewrite func(name, source string) []string) any {
	var items []any
	switch value := value.(type) {
	case tomlfile.Table:
		table := tomlfile.Table{}
		for _, name := range slices.Sorted(maps.Keys(value)) {
			table[name] = rewriteStrings(value[name], name, rewrite)
		}
		return table
	case []any:
		for _, item := range value {
			item = rewriteStrings(item, name, rewrite)
			if list, isList := item.([]any); isList {
				items = append(items, list...)
			} else {
				items = append(items, item)
			}
		}
	case string:
		for _, replacement := range rewrite(name, value) {
			items = append(items, replacement)
		}
		if len(items) == 1 {
			return items[0]
		}
	default:
		return value
	}
	return items
}

// rewriteMessage moves a message with wildcards to message_glob, and one with regex syntax to message_regex.
func (w *rewriter) rewriteMessage(value any) any {
	messages, _ := tomlfile.ParseStrings(value) // the rule is valid
	switch {
	case len(messages) == 1 && hasRegexSyntax(messages[0]):
		w.key = "message_regex"
		w.recordChange(true, "it is literal text, not a regex")
		return value
	case slices.ContainsFunc(messages, func(message string) bool { return strings.Contains(message, "*") }):
		w.key = "message_glob"
		value = rewriteStrings(value, "message", w.escapeLiteralStars)
	}
	return value
}

// escapeLiteralStars converts literal text into a glob, in which the stars that look like wildcards are wildcards.
func (w *rewriter) escapeLiteralStars(name, literal string) []string {
	glob := escapeEvidentStars(literal)
	if glob != rules.EscapeGlob(literal) {
		w.recordChange(!isPatternName(name) && !hasOnlyOperatorStars(name, literal), "a * in it is a literal star")
	}
	return []string{glob}
}

func (w *rewriter) rewriteArguments(r *rules.Rule) any {
	if r.Arguments() == "" {
		return rewriteStrings(r.Table()["arguments"], "", w.rewriteGlob)
	}
	arguments := (&mcp.Call{Input: r.Arguments()}).Arguments()
	if !isExpressibleAsTable(arguments) {
		return nil
	}
	table := rewriteStrings(arguments, "", w.escapeLiteralStars)
	if w.isApproval {
		w.advice = ", and other_arguments = '{}' to allow no others"
	} else if r.Messages() == nil { // with a message, exact arguments say which form is meant
		w.recordChange(true, "JSON matches only a call with exactly these arguments, so any further argument passes this guard")
	}
	return table
}

// isExpressibleAsTable reports whether a JSON value is free of null, {} and [], which the table form cannot require.
func isExpressibleAsTable(value any) bool {
	members, _ := value.([]any)
	switch value := value.(type) {
	case string, bool, json.Number:
		return true
	case map[string]any:
		members = slices.Collect(maps.Values(value))
	}
	return len(members) > 0 && !slices.ContainsFunc(members, func(member any) bool { return !isExpressibleAsTable(member) })
}
