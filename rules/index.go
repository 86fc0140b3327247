package rules

import (
	"encoding/binary"
	"fmt"
	"iter"
	"slices"

	"elicit-hook/internal/mcp"
	"elicit-hook/internal/tomlfile"
)

// IndexVersion changes with the layout of an index, and with the meaning of a term.
//
// An index lets a decision decode only the rules that could match. It has an entry for each section of the file:
//
//	size (4 bytes)  kinds (1 byte)  term count (1 byte)  terms (termBytes each; see index_terms.go)
const IndexVersion = "1"

const entryHeaderBytes = 6

// Kinds is a set of the roles of a rule. A section that is no rule has none.
type Kinds uint8

// CallKind includes a refusal that may have been meant for the call.
const (
	CallKind Kinds = 1 << iota
	RequestKind
	ResultKind
	ApproverKind
)

// Kind returns the kind of the rules that apply at the stage.
func (stage Stage) Kind() Kinds {
	switch stage {
	case OnCall:
		return CallKind
	case OnResult:
		return ResultKind
	}
	return RequestKind
}

func (r *Rule) getKinds() (kinds Kinds) {
	for _, stage := range r.stages {
		kinds |= stage.Kind()
	}
	mayBeAmbiguous := r.Action.IsRefusal() && r.table["on"] == nil && r.When() != nil // its jq is not parsed here
	if mayBeAmbiguous || r.IsAmbiguousRefusal() {
		kinds |= CallKind
	}
	if r.Action == mcp.Delegate {
		kinds |= ApproverKind
	}
	return kinds
}

// An indexEntry is a rule that may not be decoded yet. Its slices point into the file and the index.
type indexEntry struct {
	source, terms []byte
	kinds         Kinds
}

// BuildIndex returns the index of f, which Parse has returned for data. It returns nil if a rule's keys do not stand together.
func (f *File) BuildIndex(data []byte) (index []byte) {
	remaining := f.rules
	for _, section := range tomlfile.SplitSections(string(data)) {
		var kinds Kinds
		var terms []byte
		if section.Table == "rule" {
			if len(remaining) == 0 {
				return nil
			}
			kinds, terms = remaining[0].getKinds(), remaining[0].buildTerms()
			remaining = remaining[1:]
		}
		index = binary.LittleEndian.AppendUint32(index, uint32(len(section.Text)))
		index = append(index, byte(kinds), byte(len(terms)/termBytes))
		index = append(index, terms...)
	}
	indexed := ParseIndexed(f.Document.Path, data, index)
	if indexed == nil || len(remaining) > 0 {
		return nil
	}
	f.entries = indexed.entries
	return index
}

// ParseIndexed is Parse for data that BuildIndex has returned index for. It decodes no rule yet. It returns nil if index does not fit.
func ParseIndexed(path string, data, index []byte) *File {
	entries := make([]indexEntry, 0, len(index)/(entryHeaderBytes+2*termBytes))
	var otherSections []byte
	remaining := data
	for len(index) >= entryHeaderBytes {
		size, kinds := int(binary.LittleEndian.Uint32(index)), Kinds(index[4])
		entryBytes := entryHeaderBytes + int(index[5])*termBytes
		if size > len(remaining) || entryBytes > len(index) {
			return nil
		}
		if kinds == 0 {
			otherSections = append(otherSections, remaining[:size]...)
		} else {
			entries = append(entries, indexEntry{remaining[:size], index[entryHeaderBytes:entryBytes], kinds})
		}
		remaining, index = remaining[size:], index[entryBytes:]
	}
	f, parseErr := Parse(path, otherSections)
	if parseErr != nil || f.rules != nil || len(remaining) > 0 {
		return nil
	}
	f.Document = tomlfile.NewUndecodedDocument(path, data)
	f.entries = entries
	f.rules = make([]*Rule, len(entries))
	return f
}

// IsIndexed reports whether Rules may have to decode the file.
func (f *File) IsIndexed() bool { return f.entries != nil }

// Rules returns all rules, in order. A decision uses SelectRules.
func (f *File) Rules() []*Rule {
	for i := range f.entries {
		f.getRule(i)
	}
	return f.rules
}

// WithRules returns a file with the settings of f, and with other rules.
func (f File) WithRules(rules []*Rule) *File {
	f.rules = rules
	f.entries = nil
	return &f
}

// getRule decodes the rule at index i on first use.
func (f *File) getRule(i int) *Rule {
	if f.rules[i] != nil {
		return f.rules[i]
	}
	var tables []tomlfile.Table
	if doc, parseErr := tomlfile.Decode(f.Document.Path, f.entries[i].source); parseErr == nil {
		tables, _ = tomlfile.ParseTables(doc.Root["rule"], "rule")
	}
	if len(tables) != 1 { // a checksum has ruled out damage
		panic(fmt.Sprintf("the index of %s does not fit rule %d; delete index/ in the state directory", f.Document.Path, i+1))
	}
	f.rules[i] = &Rule{Position: i + 1, table: tables[0]}
	_ = f.rules[i].readTable(nil) // it had no error when it was indexed
	return f.rules[i]
}

// A Query says which rules a caller needs.
type Query struct {
	// Kinds has those of which a rule needs one.
	Kinds Kinds
	// Server, unless it is "", is one that the rule may apply to, by its name or its Aliases.
	Server  string
	Aliases Aliases
	// Subject, unless it is nil, is one that the rule may match. While NeedsMismatches returns true, it is ignored.
	Subject         *Subject
	NeedsMismatches func() bool
	IsReversed      bool
}

// SelectRules yields, in order, at least the rules that satisfy query. The caller still tests each.
func (f *File) SelectRules(query Query) iter.Seq[*Rule] {
	return func(yield func(*Rule) bool) {
		filter := termFilter{query: query}
		allRules := slices.All(f.rules)
		if query.IsReversed {
			allRules = slices.Backward(f.rules)
		}
		for i := range allRules {
			isSelected := f.entries == nil || f.entries[i].kinds&query.Kinds != 0 && filter.mayMatch(f.entries[i].terms)
			if isSelected && !yield(f.getRule(i)) {
				return
			}
		}
	}
}
