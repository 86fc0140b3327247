package rules

import (
	"strconv"

	"github.com/itchyny/gojq"
)

// This file has the constructors of gojq's syntax tree.

func newString(s string) *gojq.Query {
	return &gojq.Query{Term: &gojq.Term{Type: gojq.TermTypeString, Str: &gojq.String{Str: s}}}
}

func newNumber(n int) *gojq.Query {
	return &gojq.Query{Term: &gojq.Term{Type: gojq.TermTypeNumber, Number: strconv.Itoa(n)}}
}

func newIdentity() *gojq.Query { return &gojq.Query{Term: &gojq.Term{Type: gojq.TermTypeIdentity}} }

func newArray(elements *gojq.Query) *gojq.Query {
	return &gojq.Query{Term: &gojq.Term{Type: gojq.TermTypeArray, Array: &gojq.Array{Query: elements}}}
}

// newCall returns the call of a function, or a reference to a variable.
func newCall(name string, args ...*gojq.Query) *gojq.Query {
	return &gojq.Query{Term: &gojq.Term{Type: gojq.TermTypeFunc, Func: &gojq.Func{Name: name, Args: args}}}
}

func newPipe(left, right *gojq.Query) *gojq.Query {
	return &gojq.Query{Left: left, Op: gojq.OpPipe, Right: right}
}

// newBinding returns "source as variable | body".
func newBinding(source *gojq.Query, variable string, body *gojq.Query) *gojq.Query {
	return &gojq.Query{Left: source, Op: gojq.OpPipe, Patterns: []*gojq.Pattern{{Name: variable}}, Right: body}
}

// newGroup returns q in parentheses, followed by suffixes.
func newGroup(q *gojq.Query, suffixes ...*gojq.Suffix) *gojq.Query {
	return &gojq.Query{Term: &gojq.Term{Type: gojq.TermTypeQuery, Query: q, SuffixList: suffixes}}
}

func newIndex(key *gojq.Query) *gojq.Suffix { return &gojq.Suffix{Index: &gojq.Index{Start: key}} }
