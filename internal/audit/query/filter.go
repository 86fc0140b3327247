// Package query searches logs, and shows them as a table, as JSON lines or as CSV.
package query

import (
	"context"
	"reflect"
	"slices"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"elicit-hook/internal/audit"
	"elicit-hook/rules"
)

// Filter selects rows. All of its parts must hold, and of a list, any one item.
type Filter struct {
	Servers, Tools, Users, Hostnames, Sessions, Repositories []string // globs
	// Actions and Responders describe a row's final answer.
	Actions, Responders     []string
	Outcomes, Rules, Events []string
	Text, Session           string
	Since, Until            time.Time
	JQ                      *rules.JQ
	// OnlyDryRunChanges keeps only what a dry run would have changed.
	OnlyDryRunChanges bool

	skipsOutcomes bool
}

// WithoutOutcomes returns a filter that searches only the outcome records that report a problem, unless f.Events selects by event.
func (f Filter) WithoutOutcomes() Filter {
	f.skipsOutcomes = f.Events == nil
	return f
}

// HasConditions reports whether any part of the filter is set.
func (f Filter) HasConditions() bool { return !reflect.ValueOf(f).IsZero() }

// The conditions of a filter, the cheapest first. Different records of a row can satisfy different conditions.
const (
	conditionScope = iota // a record that fails it satisfies no other
	conditionAnswer
	conditionOutcome
	conditionRule
	conditionRepository
	conditionTool
	conditionDryRun
	conditionText
	conditionRecord // Events and JQ, which describe one record together
	conditionCount
)

// MarkEntry sets the MatchCount of entry, which is a record. It is safe for concurrent use. The error is that of JQ.
func (f *Filter) MarkEntry(entry *audit.Entry) error {
	if f.skipsOutcomes && entry.Line.Event() == audit.EventOutcome && !strings.Contains(entry.Line.Text, `problem"`) {
		return nil
	}
	for condition := range conditionCount {
		if !f.hasCondition(condition) {
			continue
		}
		if matches, err := f.evaluateCondition(condition, entry.Line); !matches {
			entry.MatchCount = condition
			return err
		}
	}
	entry.MatchCount = conditionCount
	return nil
}

func (f *Filter) hasCondition(condition int) bool {
	switch condition {
	case conditionAnswer:
		return f.Actions != nil || f.Responders != nil
	case conditionOutcome:
		return f.Outcomes != nil
	case conditionRule:
		return f.Rules != nil
	case conditionRepository:
		return f.Repositories != nil
	case conditionTool:
		return f.Tools != nil
	case conditionDryRun:
		return f.OnlyDryRunChanges
	case conditionText:
		return f.Text != ""
	case conditionRecord:
		return f.Events != nil || f.JQ != nil
	}
	return true
}

// matchesAlone reports whether a marked entry satisfies every condition.
func matchesAlone(entry *audit.Entry) bool { return entry.MatchCount == conditionCount }

// evaluateCondition requires that f has condition.
func (f *Filter) evaluateCondition(condition int, line audit.Line) (bool, error) {
	switch condition {
	case conditionScope:
		return f.matchesScope(line), nil
	case conditionAnswer:
		return matchesField(f.Actions, line, "action") && matchesField(f.Responders, line, "by"), nil
	case conditionOutcome:
		return matchesField(f.Outcomes, line, "outcome"), nil
	case conditionRule:
		return matchesField(f.Rules, line, "rule"), nil
	case conditionRepository:
		return f.matchesRepository(line), nil
	case conditionTool:
		return f.matchesTool(line), nil
	case conditionDryRun:
		return len(line.FindDryRunChanges()) > 0, nil
	case conditionText:
		return containsText(line, strings.ToLower(f.Text)), nil
	}
	if matches := matchesField(f.Events, line, "event"); !matches || f.JQ == nil {
		return matches, nil
	}
	return f.runJQ(line)
}

func (f *Filter) matchesScope(line audit.Line) bool {
	return (f.Since.IsZero() || line.Field("time") >= f.Since.UTC().Format(audit.TimeLayout)) &&
		(f.Until.IsZero() || line.Field("time") <= f.Until.UTC().Format(audit.TimeLayout)) &&
		(f.Session == "" || line.Field("session") == f.Session) &&
		(f.Servers == nil || matchesAnyGlob(f.Servers, line.Field("server"))) &&
		(f.Sessions == nil || matchesAnyGlob(f.Sessions, line.Field("session"))) &&
		(f.Users == nil || matchesAnyGlob(f.Users, line.Field("user"))) &&
		(f.Hostnames == nil || matchesAnyGlob(f.Hostnames, line.Field("hostname")))
}

// MatchesAccount reports whether r is from one of f.Users on one of f.Hostnames.
func (f *Filter) MatchesAccount(r *audit.Record) bool {
	return (f.Users == nil || matchesAnyGlob(f.Users, r.User)) && (f.Hostnames == nil || matchesAnyGlob(f.Hostnames, r.Hostname))
}

// matchesRepository compares f.Repositories with the repository's path and with its name.
// For a record without a repository, any ancestor of the project directory may be the root.
func (f *Filter) matchesRepository(line audit.Line) bool {
	repository := line.Field("repository")
	root := repository
	if root == "" {
		root = line.Field("project_dir")
	}
	root = strings.ReplaceAll(root, `\`, "/") // the log may be from Windows
	for root != "" {
		separatorIndex := strings.LastIndexByte(root, '/')
		matches := matchesAnyGlob(f.Repositories, root) || matchesAnyGlob(f.Repositories, root[separatorIndex+1:])
		if matches || repository != "" {
			return matches
		}
		root = root[:max(0, separatorIndex)]
	}
	return false
}

// matchesField reports whether the record's key has one of values, or values is nil.
func matchesField(values []string, line audit.Line, key string) bool {
	return values == nil || slices.Contains(values, line.Field(key))
}

// matchesTool reports whether any of the record's calls is to one of f.Tools.
func (f *Filter) matchesTool(line audit.Line) bool {
	names := append(line.Get("tools.#.name").Array(), line.Get("tool.name"))
	return slices.ContainsFunc(names, func(name gjson.Result) bool { return matchesAnyGlob(f.Tools, name.Str) })
}

// runJQ takes any first output but false and null as a match, so both a condition and select() work.
func (f *Filter) runJQ(line audit.Line) (bool, error) {
	value, _, err := f.JQ.EvaluateFirst(context.Background(), rules.Scope{}, gjson.Parse(line.Text).Value())
	return value != nil && value != false, err
}

func matchesAnyGlob(patterns []string, name string) bool {
	return name != "" && slices.ContainsFunc(patterns, func(pattern string) bool {
		return rules.MatchGlob(pattern, name)
	})
}
