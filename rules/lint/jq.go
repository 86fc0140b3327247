package lint

import (
	"slices"
	"strings"

	"github.com/itchyny/gojq"

	"elicit-hook/internal/mcp"
	"elicit-hook/internal/text"
	"elicit-hook/rules"
	"elicit-hook/rules/internal/jqsyntax"
)

// checkExpression warns about the jq of one key.
func (l *linter) checkExpression(r *rules.Rule, e rules.Expression) {
	for _, path := range jqsyntax.ListPaths(e.JQ.SyntaxTree()) {
		if prefix, hint := findInvalidPrefix(r, path); hint != "" {
			l.addWarning(e.Key, "%s reads %s, which the input never has; %s", e.Label, text.EscapeControls(jqsyntax.FormatPath(prefix)), hint)
		}
	}
	l.checkGroupComparisons(e)
	isApproval := r.Action == mcp.Pass || r.Action == mcp.Accept && (r.HasStage(rules.OnCall) || r.HasStage(rules.OnRequest))
	if e.Key == "when" && isApproval {
		l.checkRegexAnchors(e)
	}
}

// checkGroupComparisons warns about regex groups that are compared with a number.
func (l *linter) checkGroupComparisons(e rules.Expression) {
	comparisons := []gojq.Operator{gojq.OpEq, gojq.OpNe, gojq.OpLt, gojq.OpLe, gojq.OpGt, gojq.OpGe}
	jqsyntax.Walk(e.JQ.SyntaxTree(), func(q *gojq.Query, input jqsyntax.Path) bool {
		if !slices.Contains(comparisons, q.Op) {
			return true
		}
		group, number := q.Left, q.Right
		if jqsyntax.IsConstant(group) {
			group, number = number, group
		}
		path := jqsyntax.ResolvePath(group, input)
		if len(path) == 2 && path[0] == "$match" && jqsyntax.GetBareTerm(number).Type == gojq.TermTypeNumber {
			name := text.EscapeControls(jqsyntax.FormatPath(path))
			l.addWarning(e.Key, "%s compares %s with a number, but a group is text, which jq ranks above every number; write (%s | tonumber)", e.Label, name, name)
		}
		return true
	})
}

// findInvalidPrefix returns the start of a path that can never be there, and what to do about it.
func findInvalidPrefix(r *rules.Rule, path jqsyntax.Path) (prefix jqsyntax.Path, hint string) {
	root, key := path[0], path[1]
	regex, _ := r.Table()["message_regex"].(string)
	members := map[string][]string{"url": {"href", "scheme", "host", "path"}, "tool": {"name", "input", "source", "read_only"}}[key]
	switch {
	case root == "$ENV" && !slices.Contains(r.Env, key):
		return path[:2], "add " + text.Quote(key) + " to env"
	case root == "$match" && !strings.Contains(regex, "<"+key+">"):
		return path[:2], "name that group in message_regex"
	case root != ".":
		return nil, ""
	case key == "content" && !r.HasStage(rules.OnResult):
		return path[:2], `only a rule with on = "result" sees the answer`
	case !slices.Contains(rules.ListInputKeys(), key):
		return path[:2], text.FormatSuggestion(key, rules.ListInputKeys())
	case len(path) > 2 && members != nil && !slices.Contains(members, path[2]):
		return path[:3], text.FormatSuggestion(path[2], members)
	}
	return nil, ""
}

// checkRecordPaths warns about keys that when reads and that are not in recordKeys.
func (l *linter) checkRecordPaths(when *rules.JQ, recordKeys []string) {
	for _, path := range jqsyntax.ListPaths(when.SyntaxTree()) {
		key := path[1]
		if path[0] == "." && !slices.Contains(recordKeys, key) {
			l.addWarning("when", "when reads .%s, which a record never has; %s", text.EscapeControls(key), text.FormatSuggestion(key, recordKeys))
		}
	}
}
