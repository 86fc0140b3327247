package rules

import (
	"context"
	"errors"
	"regexp"
	"regexp/syntax"
	"strings"
)

// A regexCondition holds if source matches the message. Messages often contain text that the
// model wrote, so on a rule that can lead to an accept it must match the whole message.
type regexCondition struct {
	source string
	// cache has the result of each search, since a message is tested once for each open call.
	cache map[regexSearch]Groups
}

// A regexSearch is the input of one run of a regex.
type regexSearch struct {
	message    string
	isAnchored bool // the regex must match all of message
	// isNormalized applies normalizeUnicode to the literals in the regex.
	isNormalized bool
}

// Groups holds a match's named groups. One that took no part is null.
type Groups = map[string]any

func (c regexCondition) compile(s regexSearch) (*regexp.Regexp, error) {
	flags := syntax.Perl
	if !s.isAnchored {
		flags |= syntax.DotNL
	}
	// It must parse alone, or "a)|(b" would escape the anchors.
	tree, err := syntax.Parse(c.source, flags)
	if err != nil {
		return nil, c.convertSyntaxError(err)
	}
	if exceedsSizeLimit(tree) {
		return nil, &EvalError{Summary: "is too large once its repeats are written out; use + or * for a long {n,m}, and fewer groups"}
	}
	source := c.source
	if s.isNormalized {
		normalizeLiterals(tree)
		source = tree.String()
	}
	pattern := "(?s)" + source
	if s.isAnchored {
		pattern = `\A(?:` + source + `)\z`
	}
	compiled, err := regexp.Compile(pattern)
	return compiled, c.convertSyntaxError(err)
}

// normalizeLiterals keeps an invisible character that stands alone, since its author meant to find it.
func normalizeLiterals(tree *syntax.Regexp) {
	if tree.Op == syntax.OpLiteral {
		if normalized := normalizeUnicode(string(tree.Rune)); normalized != "" {
			tree.Rune = []rune(normalized)
		}
	}
	for _, sub := range tree.Sub {
		normalizeLiterals(sub)
	}
}

func (c regexCondition) convertSyntaxError(err error) error {
	parseErr, isError := errors.AsType[*syntax.Error](err)
	if !isError {
		return err
	}
	offset := strings.Index(c.source, parseErr.Expr)
	switch parseErr.Code {
	case syntax.ErrMissingParen, syntax.ErrTrailingBackslash:
		offset = len(c.source)
	case syntax.ErrUnexpectedParen:
		offset = strings.LastIndexByte(c.source, ')')
	}
	return newCompileError(c.source, string(parseErr.Code), offset)
}

// exceedsSizeLimit bounds a regex's memory beforehand, since one that overruns cannot be stopped.
// Matching keeps the position of every group for every step of the program.
func exceedsSizeLimit(tree *syntax.Regexp) bool {
	const maxStepCount, maxPositionCount = 100_000, 2_000_000
	n := countSteps(tree)
	return n > maxStepCount || n*(tree.MaxCap()+1) > maxPositionCount
}

func countSteps(tree *syntax.Regexp) int {
	n := 1
	if tree.Op == syntax.OpLiteral {
		n = len(tree.Rune)
	}
	for _, sub := range tree.Sub {
		n += countSteps(sub)
	}
	return n * max(1, tree.Min, tree.Max)
}

// matchMessage returns the named groups, or nil if s.message does not match. It compiles the regex on demand.
func (c regexCondition) matchMessage(limits *ResourceLimits, s regexSearch) (Groups, error) {
	if groups, isCached := c.cache[s]; isCached {
		return groups, nil
	}
	groups, err := runWithLimits(limits, func(context.Context) (Groups, error) {
		compiled, err := c.compile(s)
		if err != nil {
			return nil, err
		}
		return findGroups(compiled, s.message), nil
	})
	const maxCacheSize = 64
	if len(c.cache) >= maxCacheSize { // one process may test many messages
		clear(c.cache)
	}
	if err == nil {
		c.cache[s] = groups
	}
	return groups, err
}

func findGroups(compiled *regexp.Regexp, message string) Groups {
	spans := compiled.FindStringSubmatchIndex(message)
	if spans == nil {
		return nil
	}
	groups := Groups{}
	for i, name := range compiled.SubexpNames() {
		if name != "" && spans[2*i] >= 0 {
			groups[name] = message[spans[2*i]:spans[2*i+1]]
		}
	}
	return groups
}

func readRegex(value any) (condition, error) {
	source, err := readExpression(value)
	return regexCondition{source, map[regexSearch]Groups{}}, err
}

func (c regexCondition) evaluate(state *matchState) (_ Outcome, err error) {
	limits := state.evalContext.getLimits()
	s := regexSearch{message: state.request.Message, isAnchored: state.rule.CanAccept()}
	state.groups, err = c.matchMessage(limits, s)
	if state.groups != nil || err != nil {
		return Matched, err
	}
	// For a restrictive rule, a part of the message is an approximate match.
	if state.rule.IsRestrictive() && s.isAnchored {
		s.isAnchored = false
		state.groups, err = c.matchMessage(limits, s)
	}
	hasLookalikes := normalizeUnicode(c.source) != c.source || normalizeUnicode(s.message) != s.message
	if state.groups == nil && err == nil && hasLookalikes {
		s.message = normalizeAndTrim(s.message)
		s.isNormalized = true
		state.groups, err = c.matchMessage(limits, s)
	}
	if state.groups == nil {
		return NotMatched, err
	}
	return ApproximateMatch, nil
}

func (c regexCondition) describeMismatch(state *matchState) (expected, actual string) {
	expected = "/" + c.source + "/ anywhere in the message"
	if state.rule.CanAccept() {
		expected = "/" + c.source + "/ as the whole message"
	}
	return expected, quoteMessages([]string{state.request.Message})
}
