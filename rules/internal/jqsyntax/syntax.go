// Package jqsyntax inspects gojq's syntax tree.
package jqsyntax

import (
	"reflect"
	"slices"
	"strconv"

	"github.com/itchyny/gojq"
)

// ListChildren returns the queries that are directly inside q, apart from those in patterns.
func ListChildren(q *gojq.Query) []*gojq.Query { return appendQueries(nil, reflect.ValueOf(q).Elem()) }

func appendQueries(queries []*gojq.Query, node reflect.Value) []*gojq.Query {
	switch node.Kind() {
	case reflect.Struct:
		for i := range node.NumField() {
			queries = appendQueries(queries, node.Field(i))
		}
	case reflect.Slice:
		for i := range node.Len() {
			queries = appendQueries(queries, node.Index(i))
		}
	case reflect.Pointer:
		if node.IsNil() {
			break
		}
		switch child := node.Interface().(type) {
		case *gojq.Query:
			return append(queries, child)
		case *gojq.String:
			return append(queries, ListInterpolations(child)...)
		case *gojq.Unary:
			return append(queries, &gojq.Query{Term: child.Term})
		case *gojq.Pattern:
			return queries
		}
		return appendQueries(queries, node.Elem())
	}
	return queries
}

// ListInterpolations returns the query of each \(…) in s, which may be nil.
func ListInterpolations(s *gojq.String) (queries []*gojq.Query) {
	if s == nil {
		return nil
	}
	for _, part := range s.Queries {
		if part.Term.Query != nil {
			queries = append(queries, part.Term.Query)
		}
	}
	return queries
}

// IsConstant reports whether q consists only of literals.
func IsConstant(q *gojq.Query) bool {
	literalTypes := []gojq.TermType{
		gojq.TermTypeString, gojq.TermTypeNumber, gojq.TermTypeNull, gojq.TermTypeTrue, gojq.TermTypeFalse,
		gojq.TermTypeArray, gojq.TermTypeUnary, gojq.TermTypeQuery,
	}
	if q.Term != nil && !slices.Contains(literalTypes, q.Term.Type) {
		return false
	}
	isAssignment := q.Op >= gojq.OpAssign // it gives a copy of its input
	return !isAssignment && !slices.ContainsFunc(ListChildren(q), func(child *gojq.Query) bool { return !IsConstant(child) })
}

// IsLiteral reports whether q is one string or number, or an array of constants.
func IsLiteral(q *gojq.Query) bool {
	t := GetBareTerm(q)
	return t.Type == gojq.TermTypeNumber || t.Type == gojq.TermTypeString && t.Str.Queries == nil ||
		t.Type == gojq.TermTypeArray && IsConstant(q)
}

// FormatSignature returns a function's name and arity, as in "test/1".
func FormatSignature(name string, arity int) string { return name + "/" + strconv.Itoa(arity) }

// GetBareTerm returns the term that q consists of, or an empty term if there is more to q.
func GetBareTerm(q *gojq.Query) *gojq.Term {
	if q.Term == nil || len(q.FuncDefs) > 0 || len(q.Term.SuffixList) > 0 {
		return &gojq.Term{}
	}
	return q.Term
}

// NewKeyQuery returns whichever of the three notations of a key is set, as a query.
func NewKeyQuery(name string, quoted *gojq.String, computed *gojq.Query) *gojq.Query {
	switch {
	case computed != nil:
		return computed
	case quoted != nil:
		return &gojq.Query{Term: &gojq.Term{Type: gojq.TermTypeString, Str: quoted}}
	}
	return NewKeyQuery("", &gojq.String{Str: name}, nil)
}

// IgnoresInput reports whether a built-in function looks into its input only through its arguments.
func IgnoresInput(signature string) bool {
	return slices.Contains([]string{
		"env/0", "now/0", "empty/0", "not/0", "type/0", "infinite/0", "nan/0", "error/1", "isempty/1", "add/1",
		"any/2", "all/2", "IN/2", "limit/2", "skip/2", "nth/2", "range/1", "range/2", "range/3",
	}, signature)
}

// GetRegexArguments returns the regex and the flags that q passes to a built-in function. Both are
// nil if q is no such call, and flags is nil if the call has none.
func GetRegexArguments(q *gojq.Query) (regex, flags *gojq.Query) {
	if q.Term == nil || q.Term.Func == nil {
		return nil, nil
	}
	args := q.Term.Func.Args
	switch FormatSignature(q.Term.Func.Name, len(args)) {
	case "test/1", "match/1", "capture/1", "scan/1", "splits/1", "sub/2", "gsub/2":
		return args[0], nil
	case "test/2", "match/2", "capture/2", "scan/2", "splits/2", "split/2", "sub/3", "gsub/3":
		return args[0], args[len(args)-1]
	}
	return nil, nil
}
