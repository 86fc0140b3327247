package jqsyntax

import (
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/itchyny/gojq"
)

// This file lists the paths that an expression contains literally, for warnings and explanations. The list
// is not complete: what an expression really reads is tracked while it runs, by package rules.

// A Path is a root followed by keys. The root is ".", a variable such as "$ENV", or "" if it is not known.
type Path []string

// HasPrefix reports whether p starts with prefix.
func (p Path) HasPrefix(prefix ...string) bool {
	return len(p) >= len(prefix) && slices.Equal(p[:len(prefix)], prefix)
}

// FormatPath writes a path as jq does, such as .tool.input or $ENV.HOME.
func FormatPath(path Path) string {
	name := strings.TrimPrefix(path[0], ".")
	for _, key := range path[1:] {
		name += FormatKey(key)
	}
	return name
}

// FormatKey writes one key of a path, such as .name or ["dry-run"].
func FormatKey(key string) string {
	isSymbol := func(r rune) bool { return r != '_' && !unicode.IsLetter(r) && !unicode.IsDigit(r) }
	if key == "" || strings.ContainsFunc(key, isSymbol) {
		return "[" + strconv.Quote(key) + "]"
	}
	return "." + key
}

// ListPaths returns the paths that q contains literally. q may be nil.
func ListPaths(q *gojq.Query) (paths []Path) {
	Walk(q, func(part *gojq.Query, input Path) bool {
		if path, _ := resolvePrefix(part, input); len(path) > 1 {
			paths = append(paths, path)
		}
		return true
	})
	return paths
}

// Walk calls visit for q and each query inside it, with the path of its ".", or nil.
// It skips the inside of a query for which visit returns false. q may be nil.
func Walk(q *gojq.Query, visit func(part *gojq.Query, input Path) bool) { walk(q, Path{"."}, visit) }

func walk(q *gojq.Query, input Path, visit func(*gojq.Query, Path) bool) {
	if q != nil && visit(q, input) {
		for _, child := range ListChildren(q) {
			walk(child, resolveChildInput(q, child, input), visit)
		}
	}
}

// resolveChildInput returns the path of "." in child, given that of its parent, or nil.
func resolveChildInput(parent, child *gojq.Query, input Path) Path {
	t := parent.Term
	switch {
	case slices.ContainsFunc(parent.FuncDefs, func(def *gojq.FuncDef) bool { return def.Body == child }):
		return nil
	case child == parent.Right && (parent.Op == gojq.OpPipe && parent.Patterns == nil || parent.Op == gojq.OpModify):
		return ResolvePath(parent.Left, input)
	case t == nil:
		return input
	case t.Func != nil:
		signature := FormatSignature(t.Func.Name, len(t.Func.Args))
		passesInput := IgnoresInput(signature) || slices.Contains([]string{"select/1", "first/1", "IN/1"}, signature)
		if !passesInput || slices.Index(t.Func.Args, child) != 0 {
			return nil
		}
	case t.Try != nil && child == t.Try.Catch, t.Reduce != nil && child != t.Reduce.Query, t.Foreach != nil && child != t.Foreach.Query:
		return nil
	}
	return input
}

// ResolvePath returns the path that q consists of, or nil. input is the path of ".", or nil.
func ResolvePath(q *gojq.Query, input Path) Path {
	if path, isWhole := resolvePrefix(q, input); isWhole {
		return path
	}
	return nil
}

// resolvePrefix returns the path that q starts with, and whether that is all of q.
func resolvePrefix(q *gojq.Query, input Path) (path Path, isWhole bool) {
	t := q.Term
	if t == nil {
		return nil, false
	}
	if input == nil {
		input = Path{""}
	}
	suffixes := t.SuffixList
	switch {
	case t.Type == gojq.TermTypeIdentity:
		path = input
	case t.Type == gojq.TermTypeIndex:
		path = input
		suffixes = slices.Concat([]*gojq.Suffix{{Index: t.Index}}, suffixes)
	case t.Type == gojq.TermTypeFunc && t.Func.Name == "env":
		path = Path{"$ENV"}
	case t.Type == gojq.TermTypeFunc && strings.HasPrefix(t.Func.Name, "$"):
		path = Path{t.Func.Name}
	default:
		return nil, false
	}
	for _, suffix := range suffixes {
		if suffix.Optional {
			continue
		}
		if suffix.Iter || suffix.Index.IsSlice {
			return path, false
		}
		key := GetBareTerm(NewKeyQuery(suffix.Index.Name, suffix.Index.Str, suffix.Index.Start))
		if key.Type != gojq.TermTypeString || key.Str.Queries != nil {
			return path, false
		}
		path = append(slices.Clip(path), key.Str.Str)
	}
	return path, true
}

// ResolveFirstRead returns the path that every run of q reads first, or nil. q may be nil.
func ResolveFirstRead(q *gojq.Query) Path {
	switch {
	case q == nil:
		return nil
	case q.Op == gojq.OpPipe, q.Op == gojq.OpAnd, q.Op == gojq.OpOr, q.Right != nil && IsConstant(q.Right):
		return ResolveFirstRead(q.Left) // other operators evaluate their right operand first
	}
	path, _ := resolvePrefix(q, Path{"."})
	return path
}
