package rules

import (
	"path"
	"regexp/syntax"
	"slices"
	"strings"
	"unicode"

	"golang.org/x/text/unicode/norm"
)

// A term is one alternative of one condition: its dimension, a prefix length, and a 16-bit hash, which is too short to
// reveal a value. A rule cannot match if it has terms in a dimension, and the subject has none of them.
const (
	termBytes = 4
	// wholeLength in place of a prefix length stands for the whole value.
	wholeLength      = 255
	maxPrefixBytes   = 64
	maxSearchBytes   = 2 << 10
	maxAlternatives  = 40
	prefixTerminator = "*"
)

// A dimension is a condition that the index knows. In each, a mismatch comes before any condition that could fail.
type dimension uint8

const (
	serverDimension dimension = iota
	modeDimension
	messageDimension
	fieldsDimension
	toolDimension
	argumentsDimension
	// The term of a regex is for text anywhere in the message, and not for a prefix.
	regexDimension
	dimensionCount
)

// foldForIndex keeps only the letters and digits of s, in lower case. Texts that any condition takes for equal have the same result.
func foldForIndex(s string) string {
	if strings.ContainsFunc(s, isBeyondASCII) {
		s = norm.NFD.String(normalizeUnicode(s))
	}
	return strings.Map(func(r rune) rune {
		if unicode.IsLetter(r) || unicode.IsDigit(r) {
			return unicode.ToLower(unicode.ToUpper(r))
		}
		return -1
	}, s)
}

func isBeyondASCII(r rune) bool { return r > unicode.MaxASCII }

// hashForIndex is FNV-1a, folded to 16 bits.
func hashForIndex(s string) uint16 {
	hash := uint32(2166136261)
	for i := range len(s) {
		hash = (hash ^ uint32(s[i])) * 16777619
	}
	return uint16(hash ^ hash>>16)
}

func foldFieldNames(names []string) string {
	folded := make([]string, len(names))
	for i, name := range names {
		folded[i] = foldForIndex(name)
	}
	slices.Sort(folded)
	return strings.Join(folded, ",")
}

// foldGlob returns the folded text before the first wildcard, followed by prefixTerminator if there is one.
func foldGlob(glob string) string {
	if prefix, _, hasWildcard := strings.Cut(glob, "*"); hasWildcard {
		return foldForIndex(prefix) + prefixTerminator
	}
	return foldForIndex(glob)
}

func mapStrings(values []string, convert func(string) string) (converted []string) {
	for _, value := range values {
		converted = append(converted, convert(value))
	}
	return converted
}

// findRequiredText returns the longest folded literal that every match of tree contains.
func findRequiredText(tree *syntax.Regexp) (required string) {
	switch tree.Op {
	case syntax.OpLiteral:
		return foldForIndex(string(tree.Rune))
	case syntax.OpConcat, syntax.OpCapture, syntax.OpPlus:
		for _, sub := range tree.Sub {
			if literal := findRequiredText(sub); len(literal) >= len(required) {
				required = literal
			}
		}
	}
	return required
}

// buildTerms returns the terms of r, in the order of their dimensions.
func (r *Rule) buildTerms() (terms []byte) {
	var keys [dimensionCount][]string
	keys[serverDimension] = mapStrings(r.Servers(), foldGlob)
	keys[modeDimension] = r.getValues(&modeAttribute)
	keys[messageDimension] = mapStrings(r.Messages(), foldForIndex)
	if r.Messages() == nil {
		keys[messageDimension] = mapStrings(r.MessageGlobs(), foldGlob)
	}
	if names := r.getFieldNames(); names != nil {
		keys[fieldsDimension] = []string{foldFieldNames(names)}
	}
	if !strings.ContainsFunc(strings.Join(r.Tools(), ""), isBeyondASCII) { // a tool's name has an underscore for such a letter
		keys[toolDimension] = mapStrings(r.Tools(), foldGlob)
	}
	if r.Arguments() != "" {
		keys[argumentsDimension] = []string{r.Arguments()}
	}
	if regex := getCondition[regexCondition](r).source; regex != "" && r.table["form"] == nil {
		if tree, err := syntax.Parse(regex, syntax.Perl); err == nil && !exceedsSizeLimit(tree) { // such an error must reach the decision
			keys[regexDimension] = []string{findRequiredText(tree) + prefixTerminator}
		}
	}
	for d, alternatives := range keys {
		if len(alternatives) > maxAlternatives {
			continue
		}
		for _, key := range alternatives {
			length := wholeLength
			if prefix, isPrefix := strings.CutSuffix(key, prefixTerminator); isPrefix {
				length = min(len(prefix), maxPrefixBytes)
				key = prefix[:length]
			}
			hash := hashForIndex(key)
			terms = append(terms, byte(d), byte(length), byte(hash), byte(hash>>8))
		}
	}
	return terms
}

// A termFilter compares terms with one query. It folds each of the query's values on first use.
type termFilter struct {
	query    Query
	isLoaded [dimensionCount]bool
	// keys is nil for a dimension that is not known, and wholeHashes has the hash of each.
	keys        [dimensionCount][]string
	wholeHashes [dimensionCount][]uint16
}

func (f *termFilter) mayMatch(terms []byte) bool {
	for len(terms) > 0 {
		d := dimension(terms[0])
		if d != serverDimension && (f.query.Subject == nil || f.query.NeedsMismatches != nil && f.query.NeedsMismatches()) {
			return true
		}
		hasMatch := false
		for ; len(terms) > 0 && dimension(terms[0]) == d; terms = terms[termBytes:] {
			hasMatch = hasMatch || f.matchesTerm(d, int(terms[1]), uint16(terms[2])|uint16(terms[3])<<8)
		}
		if !hasMatch {
			return false
		}
	}
	return true
}

func (f *termFilter) matchesTerm(d dimension, length int, hash uint16) bool {
	if !f.isLoaded[d] {
		f.isLoaded[d] = true
		f.keys[d] = f.query.listKeys(d)
		for _, key := range f.keys[d] {
			f.wholeHashes[d] = append(f.wholeHashes[d], hashForIndex(key))
		}
	}
	if length == wholeLength {
		return f.keys[d] == nil || slices.Contains(f.wholeHashes[d], hash)
	}
	return f.keys[d] == nil || slices.ContainsFunc(f.keys[d], func(key string) bool {
		for offset := 0; offset+length <= len(key) && (offset == 0 || d == regexDimension); offset++ {
			if hashForIndex(key[offset:offset+length]) == hash {
				return true
			}
		}
		return false
	})
}

// listKeys returns each spelling of the query's value in d, or nil if that is not known or not tested.
func (q Query) listKeys(d dimension) []string {
	if q.Subject != nil && q.Subject.Request.Redaction != nil || d == serverDimension && q.Server == "" {
		return nil
	}
	if d == serverDimension {
		return mapStrings(slices.Concat([]string{q.Server}, q.Aliases.Servers, q.Aliases.Qualifiers), foldForIndex)
	}
	request, call := q.Subject.Request, q.Subject.Call
	hasForm := q.Subject.Stage() != OnCall && !request.IsUnknown
	switch {
	case d == modeDimension && hasForm:
		return []string{string(request.Mode)}
	case d == messageDimension && hasForm:
		cleaned := path.Clean(normalizeUnicode(request.Message)) // a guard's glob also matches that
		return []string{foldForIndex(request.Message), foldForIndex(cleaned)}
	case d == regexDimension && hasForm && len(request.Message) <= maxSearchBytes:
		return []string{foldForIndex(request.Message)}
	case d == fieldsDimension && hasForm && request.Form() != nil:
		return []string{foldFieldNames(request.Form().FieldNames())}
	case d == toolDimension && call != nil:
		qualifiedNames := mapStrings(q.Aliases.Qualifiers, func(qualifier string) string { return qualifier + call.Tool })
		return mapStrings(slices.Concat([]string{call.Tool}, q.Aliases.Qualifiers, qualifiedNames), foldForIndex)
	case d == argumentsDimension && call != nil:
		return []string{call.CanonicalInput()}
	}
	return nil
}
