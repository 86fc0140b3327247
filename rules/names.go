package rules

import (
	"maps"
	"slices"
	"strings"

	"elicit-hook/internal/mcp"
	"elicit-hook/internal/tomlfile"
	"elicit-hook/rules/internal/jqsyntax"
)

// NameKind is what a name refers to. The values are stored.
type NameKind string

// The kinds of names.
const (
	ServerName   NameKind = "server"
	ToolName     NameKind = "tool"
	ArgumentName NameKind = "argument"
	FieldName    NameKind = "field"
)

// A Name is a reference in a rule to a server, a tool, a top-level argument or a field.
type Name struct {
	Kind NameKind
	Key  string // the key of the rule that contains it
	Text string // for a server or a tool, a glob
}

// ListNames returns the rule's names of one kind. A name that several keys contain is listed for each.
func (r *Rule) ListNames(kind NameKind) (names []Name) {
	addNames := func(key string, texts ...string) {
		for _, text := range texts {
			names = append(names, Name{kind, key, text})
		}
	}
	addPathName := func(key string, path jqsyntax.Path, parent ...string) {
		if len(path) > len(parent) && path.HasPrefix(parent...) {
			addNames(key, path[len(parent)])
		}
	}
	parent := []string{".", "content"}
	switch kind {
	case ServerName:
		addNames("server", r.Servers()...)
		return names
	case ToolName:
		addNames(toolKey, r.Tools()...)
		return names
	case ArgumentName:
		parent = []string{".", toolKey, "input"}
		addNames("arguments", r.ListArgumentNames()...)
	case FieldName:
		addNames("fields", r.getFieldNames()...)
		addNames("form", slices.Sorted(maps.Keys(getCondition[formCondition](r).fields))...)
		addNames("content", r.ListLiteralFields()...)
		addNames("compute", r.listComputedFields()...)
	}
	for _, expression := range r.ListExpressions() {
		for _, path := range jqsyntax.ListPaths(expression.JQ.SyntaxTree()) {
			addPathName(expression.Key, path, parent...)
		}
	}
	for _, path := range r.Record {
		addPathName("record", append([]string{"."}, strings.Split(path, ".")...), parent...)
	}
	return names
}

// MatchesName reports whether name, as the rule compares it, matches the actual name of a server, or of
// a tool, an argument or a field of server. aliases are those of server.
func (r *Rule) MatchesName(name Name, server, actual string, aliases Aliases) bool {
	var c condition
	switch name.Key {
	case "server":
		c, _ = readServer(name.Text) // it has been read before
	case toolKey:
		c, _ = readTool(name.Text)
	case "record": // a dot in actual cannot be told from one that descends
		return strings.HasPrefix(actual+".", name.Text+".")
	case "arguments":
		_, isTable := r.table["arguments"].(tomlfile.Table)
		return name.Text == actual || isTable && r.IsRestrictive() && strings.EqualFold(name.Text, actual)
	case "fields":
		return name.Text == actual || r.IsRestrictive() && normalizeAndTrim(name.Text) == normalizeAndTrim(actual)
	default:
		return name.Text == actual
	}
	subject := NewCallSubject(&Request{Server: server}, mcp.NewCall(server, actual, ""))
	outcome, _ := c.evaluate(&matchState{rule: r, subject: subject, request: subject.Request, aliases: aliases})
	return outcome == Matched || outcome.IsMatch() && r.IsRestrictive()
}
