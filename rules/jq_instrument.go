package rules

import (
	"slices"
	"strings"

	"github.com/itchyny/gojq"

	"elicit-hook/internal/text"
	"elicit-hook/rules/internal/jqsyntax"
)

// A absenceTolerance says whether the consumer of a value handles its absence.
type absenceTolerance int

const (
	strict      absenceTolerance = iota
	allowsNull                   // as in "== null"
	allowsEmpty                  // as on the left of "//", which also handles no output at all
)

// An instrumenter rewrites a syntax tree in place, so that running it reports each read to a readTracker.
// The inserted calls return their input, so outputs and paths stay the same. No source can contain their names.
type instrumenter struct {
	// testedNames has "." and each variable whose absence is handled in the part that was rewritten last.
	// A consumer is rewritten before its producer, which then knows whether it may be absent.
	testedNames map[string]bool
	// definedSignatures has the signatures of the functions and parameters that are in scope.
	definedSignatures []string
}

func instrumentQuery(q *gojq.Query) {
	in := &instrumenter{testedNames: map[string]bool{}}
	imports := q.Imports
	in.rewriteOperand(q)
	q.Imports = imports // so that they still fail to compile
}

func (in *instrumenter) rewriteQuery(q *gojq.Query, tolerance absenceTolerance) {
	if q == nil {
		return
	}
	defs := q.FuncDefs
	defer func(outer []string) { in.definedSignatures = outer }(in.definedSignatures)
	for _, def := range defs {
		in.rewriteDefinition(def)
	}
	q.FuncDefs = nil
	if q.Term != nil {
		*q = *in.rewriteTerm(q.Term, tolerance)
	} else if q.Left != nil {
		in.rewriteOperator(q, tolerance)
	}
	q.FuncDefs = defs
}

// rewriteDefinition rewrites the body of def, and leaves def in scope.
func (in *instrumenter) rewriteDefinition(def *gojq.FuncDef) {
	in.definedSignatures = append(in.definedSignatures, jqsyntax.FormatSignature(def.Name, len(def.Args)))
	defer func(outer []string) { in.definedSignatures = outer }(in.definedSignatures)
	for _, parameter := range def.Args {
		in.definedSignatures = append(in.definedSignatures, jqsyntax.FormatSignature(strings.TrimPrefix(parameter, "$"), 0))
	}
	in.withOwnVariables(func() {
		in.rewriteQuery(def.Body, strict)
		clear(in.testedNames) // its "." and its parameters are its own
	})
}

// rewriteOperand rewrites a query whose output is used as a whole.
func (in *instrumenter) rewriteOperand(q *gojq.Query) {
	if q == nil || jqsyntax.IsConstant(q) {
		return
	}
	// Any other operator reports the use of its own operands.
	mayBeInput := slices.Contains([]gojq.Operator{0, gojq.OpPipe, gojq.OpComma, gojq.OpAlt}, q.Op)
	in.rewriteQuery(q, strict)
	if mayBeInput {
		*q = *newPipe(newGroup(new(*q)), newTrackerCall(trackUse))
	}
}

// withOtherInput runs rewrite on a part that has its own ".", and reports whether that part handles its absence.
func (in *instrumenter) withOtherInput(rewrite func()) (isTested bool) {
	outer := in.testedNames["."]
	in.testedNames["."] = false
	rewrite()
	isTested = in.testedNames["."]
	in.testedNames["."] = outer
	return isTested
}

// withOwnVariables runs rewrite on a part that binds variables, which may shadow others of the same name.
func (in *instrumenter) withOwnVariables(rewrite func()) {
	outer := in.testedNames
	in.testedNames = map[string]bool{}
	rewrite()
	for name, isTested := range in.testedNames {
		outer[name] = outer[name] || isTested
	}
	in.testedNames = outer
}

func (in *instrumenter) rewriteOperator(q *gojq.Query, tolerance absenceTolerance) {
	switch q.Op {
	case gojq.OpPipe:
		in.rewritePipe(q, tolerance)
	case gojq.OpComma:
		in.rewriteQuery(q.Left, min(tolerance, allowsNull))
		in.rewriteQuery(q.Right, min(tolerance, allowsNull))
	case gojq.OpAlt:
		in.rewriteQuery(q.Left, allowsEmpty)
		in.rewriteQuery(q.Right, tolerance)
	case gojq.OpAnd, gojq.OpOr:
		in.rewriteQuery(q.Left, strict)
		in.rewriteQuery(q.Right, strict)
	case gojq.OpEq, gojq.OpNe:
		if jqsyntax.GetBareTerm(q.Left).Type == gojq.TermTypeNull || jqsyntax.GetBareTerm(q.Right).Type == gojq.TermTypeNull {
			in.rewriteQuery(q.Left, allowsNull)
			in.rewriteQuery(q.Right, allowsNull)
			return
		}
		fallthrough
	case gojq.OpAdd, gojq.OpSub, gojq.OpMul, gojq.OpDiv, gojq.OpMod:
		in.rewriteOperand(q.Left)
		in.rewriteOperand(q.Right)
	case gojq.OpLt, gojq.OpLe, gojq.OpGt, gojq.OpGe:
		in.rewriteOrdering(q)
	default:
		in.rewriteAssignment(q)
	}
}

func (in *instrumenter) rewritePipe(q *gojq.Query, tolerance absenceTolerance) {
	source := strict
	if len(q.Patterns) > 0 {
		in.withOwnVariables(func() {
			in.rewriteQuery(q.Right, tolerance)
			source = in.rewritePatterns(q.Patterns)
		})
	} else if in.withOtherInput(func() { in.rewriteQuery(q.Right, tolerance) }) {
		source = max(tolerance, allowsNull)
	}
	in.rewriteQuery(q.Left, source)
}

// rewriteOrdering turns "a < b" into "compare(a; b) < 0".
func (in *instrumenter) rewriteOrdering(q *gojq.Query) {
	name := ""
	for _, operand := range []*gojq.Query{q.Right, q.Left} {
		if path := jqsyntax.ResolvePath(operand, nil); len(path) > 1 {
			name = jqsyntax.FormatPath(path)
		}
		in.rewriteOperand(operand)
	}
	q.Left = newTrackerCall(trackComparison, q.Left, q.Right, newString(name))
	q.Right = newNumber(0)
}

// rewriteAssignment counts the input as used, since the output is a copy of it.
func (in *instrumenter) rewriteAssignment(q *gojq.Query) {
	target := strict
	if q.Op == gojq.OpAssign || q.Op == gojq.OpUpdateAlt {
		target = allowsNull
	}
	in.withOtherInput(func() {
		in.rewriteQuery(q.Left, target)
		in.rewriteOperand(q.Right)
	})
	*q = *newPipe(newTrackerCall(trackUse), new(*q))
}

// rewriteTerm rewrites the last suffix of t, and by recursion all that comes before it.
func (in *instrumenter) rewriteTerm(t *gojq.Term, tolerance absenceTolerance) *gojq.Query {
	if t.Type == gojq.TermTypeIndex {
		t = &gojq.Term{Type: gojq.TermTypeIdentity, SuffixList: slices.Concat([]*gojq.Suffix{{Index: t.Index}}, t.SuffixList)}
	}
	if len(t.SuffixList) == 0 {
		return in.rewriteHead(t, tolerance)
	}
	last := len(t.SuffixList) - 1
	if last > 0 && t.SuffixList[last].Optional && !t.SuffixList[last-1].Optional {
		last-- // a "?" belongs to the suffix before it
	}
	suffixes := t.SuffixList[last:]
	target := *t
	target.SuffixList = t.SuffixList[:last]
	index := suffixes[0].Index
	switch {
	case suffixes[0].Optional:
		return newGroup(in.rewriteTerm(&target, tolerance), suffixes...)
	case suffixes[0].Iter:
		if tolerance != allowsEmpty {
			tolerance = strict // all(.absent[]?; …) would be true
		}
		return newGroup(newPipe(in.rewriteTerm(&target, tolerance), newTrackerCall(trackIteration)), suffixes...)
	case index.IsSlice:
		in.rewriteOperand(index.Start)
		in.rewriteOperand(index.End)
		return newGroup(in.rewriteTerm(&target, tolerance), suffixes...)
	}
	read := in.rewriteTerm(&target, tolerance)
	return in.rewriteKey(jqsyntax.NewKeyQuery(index.Name, index.Str, index.Start), func(key *gojq.Query, label string) *gojq.Query {
		suffixes[0] = newIndex(key)
		return newGroup(newPipe(read, newRead(newArray(key), label, tolerance)), suffixes...)
	})
}

// rewriteKey returns the query that build makes of a key. A computed key is evaluated once, into a
// variable. It may hold a secret, so messages show label, its source, instead.
func (in *instrumenter) rewriteKey(key *gojq.Query, build func(key *gojq.Query, label string) *gojq.Query) *gojq.Query {
	const maxLabelBytes = 60
	if jqsyntax.IsLiteral(key) {
		return build(key, "")
	}
	label := text.Truncate(key.String(), maxLabelBytes)
	in.rewriteOperand(key)
	return newGroup(newBinding(key, "$%key", build(newCall("$%key"), label)))
}

// rewriteHead rewrites a term that has no suffix.
func (in *instrumenter) rewriteHead(t *gojq.Term, tolerance absenceTolerance) *gojq.Query {
	q := &gojq.Query{Term: t}
	switch t.Type {
	case gojq.TermTypeIdentity:
		in.markTested(".", tolerance)
	case gojq.TermTypeFunc:
		return in.rewriteCall(t.Func, tolerance)
	case gojq.TermTypeRecurse, gojq.TermTypeFormat:
		if t.Str == nil {
			return newPipe(newTrackerCall(trackUse), q)
		}
		fallthrough
	case gojq.TermTypeString, gojq.TermTypeArray:
		for _, part := range jqsyntax.ListChildren(q) {
			in.rewriteOperand(part)
		}
	case gojq.TermTypeObject:
		in.rewriteObject(t.Object)
	case gojq.TermTypeUnary:
		t.Unary.Term = newGroup(in.rewriteTerm(t.Unary.Term, strict)).Term
	case gojq.TermTypeQuery, gojq.TermTypeLabel:
		in.rewriteQuery(jqsyntax.ListChildren(q)[0], tolerance)
	case gojq.TermTypeIf:
		in.rewriteIf(t.If, tolerance)
	case gojq.TermTypeTry:
		in.rewriteQuery(t.Try.Body, tolerance)
		in.withOtherInput(func() { in.rewriteQuery(t.Try.Catch, tolerance) })
	case gojq.TermTypeReduce:
		in.rewriteLoop(q, t.Reduce.Patterns)
	case gojq.TermTypeForeach:
		in.rewriteLoop(q, t.Foreach.Patterns)
	}
	return q
}

func (in *instrumenter) markTested(name string, tolerance absenceTolerance) {
	if tolerance != strict {
		in.testedNames[name] = true
	}
}

func (in *instrumenter) rewriteIf(ifTerm *gojq.If, tolerance absenceTolerance) {
	in.rewriteQuery(ifTerm.Cond, strict)
	in.rewriteQuery(ifTerm.Then, tolerance)
	for _, branch := range ifTerm.Elif {
		in.rewriteQuery(branch.Cond, strict)
		in.rewriteQuery(branch.Then, tolerance)
	}
	in.rewriteQuery(ifTerm.Else, tolerance)
}

func (in *instrumenter) rewriteLoop(loop *gojq.Query, patterns []*gojq.Pattern) {
	in.withOwnVariables(func() {
		for _, part := range jqsyntax.ListChildren(loop) {
			in.rewriteQuery(part, strict)
		}
		in.rewritePatterns(patterns)
		delete(in.testedNames, ".") // that is the accumulator
	})
}

func newTrackerCall(name string, args ...*gojq.Query) *gojq.Query {
	return newCall(name, append([]*gojq.Query{newCall(trackerVariable)}, args...)...)
}

func newRead(keys *gojq.Query, label string, tolerance absenceTolerance) *gojq.Query {
	return newTrackerCall(trackRead, keys, newString(label), newNumber(int(tolerance)))
}
