package answers

import (
	"bytes"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"elicit-hook/internal/digest"
	"elicit-hook/internal/fsutil"
	"elicit-hook/internal/ruleset"
	"elicit-hook/internal/store"
	"elicit-hook/internal/tomlfile"
	"elicit-hook/policy"
	"elicit-hook/rules"
)

const (
	fileMarker      = store.SavedFileMarker
	fileHeader      = fileMarker + " `elicit-hook always` adds an answer, and `elicit-hook forget` drops one.\n"
	ruleHeader      = "[[rule]]\n"
	timestampPrefix = "# Saved "
)

// File is the file of saved answers. A caller that writes it holds the state directory's lock from ReadFile on.
type File struct {
	path     string
	source   []byte // as ReadFile read it
	preamble string // everything that is not a rule, such as settings that a person added
	entries  []*entry
	removed  []*entry   // since ReadFile
	parsed   rules.File // as ReadFile parsed it
}

// An entry is one saved answer.
type entry struct {
	name        string
	rule        *rules.Rule // nil for an exact accept that is not decoded
	arguments   string      // the JSON that such an accept is for
	savedAt     time.Time
	sessionHash string
	text        string // the rule's source, with any comment that a person added
}

func hashSessionID(id string) string { return digest.HashKey(id)[:8] }

// ReadFile reads the file, and decodes all of it. One that is missing has no entries.
func ReadFile(path string) (*File, error) { return readFile(path, "") }

// readFile leaves the exact accepts undecoded if the content has validHash.
func readFile(path, validHash string) (*File, error) {
	if path == "" {
		return nil, errors.New("there is no home directory to save answers in; set HOME or CLAUDE_CONFIG_DIR")
	}
	data, err := fsutil.ReadFile(path, tomlfile.MaxFileBytes)
	if err != nil && !fsutil.IsNotExist(err) {
		return nil, err
	}
	source := tomlfile.NormalizeSource(data)
	if strings.TrimSpace(source) == "" {
		return &File{path: path, preamble: fileHeader}, nil
	}
	if !strings.Contains("\n"+source, "\n"+fileMarker) {
		return nil, fmt.Errorf("%s %w; give it another name", path, ErrNotGenerated)
	}
	if digest.SHA256(data) == validHash {
		f, err := parseFile(path, data, scanExactAccept)
		isUnnamed := func(e *entry) bool { return e.rule != nil && e.rule.Table()["name"] == nil }
		if err == nil && !slices.ContainsFunc(f.entries, isUnnamed) { // such a rule is named by its position in the whole file
			return f, nil
		}
	}
	return parseFile(path, data, func(string) *entry { return nil })
}

// parseFile decodes data, except for the rules for which scanRule returns an entry.
func parseFile(path string, data []byte, scanRule func(source string) *entry) (*File, error) {
	f := &File{path: path, source: data}
	var unscanned bytes.Buffer
	var decodedEntries []*entry
	for _, section := range splitSections(tomlfile.NormalizeSource(data), scanRule) {
		if section.scanned != nil {
			f.entries = append(f.entries, section.scanned)
			continue
		}
		unscanned.WriteString(section.Text)
		if section.Table != "rule" {
			f.preamble += section.Text
			continue
		}
		e := newEntry("", section.Text)
		f.entries = append(f.entries, e)
		decodedEntries = append(decodedEntries, e)
	}
	parsed, parseErr := rules.Parse(path, unscanned.Bytes())
	if parseErr != nil {
		return nil, fmt.Errorf("%s; `elicit-hook check` shows what to fix", parseErr.FormatSummary())
	}
	if !strings.Contains(f.preamble, fileMarker) {
		return nil, fmt.Errorf("%s has a rule above the line %q; move that line back to the top", path, fileMarker)
	}
	if len(decodedEntries) != len(parsed.Rules()) {
		return nil, fmt.Errorf("%s was reformatted and cannot be split into rules; keep each rule together under its [[rule]], or give the file another name", path)
	}
	f.parsed = *parsed
	for i, r := range parsed.Rules() {
		decodedEntries[i].name = r.Name
		decodedEntries[i].rule = r
	}
	return f, nil
}

// ErrNotGenerated means that the file at the path has no fileMarker, so a user wrote it.
var ErrNotGenerated = errors.New("was written by hand, so it is left as it is")

func parseEntry(r *rules.Rule, source string) *entry {
	e := newEntry(r.Name, source)
	e.rule = r
	return e
}

func newEntry(name, source string) *entry {
	e := &entry{name: name, text: strings.TrimRight(source, "\n") + "\n"}
	_, rest, _ := strings.Cut(source, timestampPrefix)
	timestampLine, _, _ := strings.Cut(rest, "\n")
	timestamp, session, _ := strings.Cut(timestampLine, " in session ")
	e.savedAt, _ = time.Parse(time.RFC3339, timestamp) // an entry without a timestamp counts as the oldest
	e.sessionHash = strings.TrimSpace(session)
	return e
}

// ParseRepository returns the directory of the repository that a rule was saved for, or "".
// An answer that was saved before 0.3.0 names it at the start of its when condition.
func ParseRepository(r *rules.Rule) string {
	if globs := r.Repositories(); globs != nil {
		repository := strings.ReplaceAll(globs[0], `\*`, "*")
		if rest, isInHome := strings.CutPrefix(repository, "~"); isInHome {
			repository = ruleset.ResolveHomeDir() + rest
		}
		return filepath.FromSlash(repository)
	}
	if r.When() == nil {
		return ""
	}
	return gjson.Parse(strings.TrimPrefix(r.When().Source, ".repository == ")).Str
}

// Change is the result of PutAnswer.
type Change struct {
	// IsUnchanged says that the file had the answer already, and IsReplacement that it had another for the same question.
	IsUnchanged, IsReplacement bool
	// Narrower has the TOML of the answers that the new one covers and replaces.
	Narrower []string
	// ExceptionCount counts the narrower answers that stay, because they answer differently.
	ExceptionCount int
}

// PutAnswer adds an answer. It removes expired entries, any entry for the same question, and the narrower ones that it covers.
func (f *File) PutAnswer(a *Answer, session string, now time.Time) (change Change) {
	f.removeEntries(func(r *rules.Rule) bool { return r.IsExpired(now) })
	var exceptions []*rules.Rule
	narrower := f.removeEntries(func(r *rules.Rule) bool {
		switch {
		case r.Name == a.Name || !a.covers(r):
			return false
		case a.isSameAnswer(r):
			return a.outlasts(r)
		case matchesExchange(r, a.exchange): // the person has since answered its question differently
			return true
		}
		exceptions = append(exceptions, r)
		return false
	})
	change.ExceptionCount = len(exceptions)
	for _, e := range narrower {
		change.Narrower = append(change.Narrower, e.text)
	}
	isDuplicate := func(e *entry) bool { return e.name == a.Name && strings.HasSuffix(e.text, a.TOML) }
	if narrower == nil && slices.ContainsFunc(f.entries, isDuplicate) {
		change.IsUnchanged = true
		return change
	}
	change.IsReplacement = f.removeEntries(func(r *rules.Rule) bool { return r.Name == a.Name }) != nil
	timestampLine := timestampPrefix + now.UTC().Format(time.RFC3339Nano) + " in session " + hashSessionID(session) + "\n"
	f.entries = slices.Insert(f.entries, f.findInsertIndex(a, exceptions), &entry{name: a.Name, rule: a.rule, text: ruleHeader + timestampLine + a.TOML})
	return change
}

// findInsertIndex places a after its exceptions, and before any other saved answer to its question, since the first matching rule decides.
func (f *File) findInsertIndex(a *Answer, exceptions []*rules.Rule) int {
	index := len(f.entries)
	for i, e := range slices.Backward(f.entries) {
		if slices.Contains(exceptions, e.rule) {
			break
		}
		if e.rule != nil && e.rule.IsSavedAnswer() && matchesExchange(e.rule, a.exchange) {
			index = i
		}
	}
	return index
}

// replaceEntry puts entries in place of the one with name, and returns them. It omits those that have expired or were saved again.
func (f *File) replaceEntry(name string, entries []*entry, now time.Time) []*entry {
	findIndex := func(name string) int {
		return slices.IndexFunc(f.entries, func(e *entry) bool { return e.name == name })
	}
	index := findIndex(name)
	if index < 0 {
		return nil
	}
	entries = slices.DeleteFunc(entries, func(e *entry) bool { return e.rule.IsExpired(now) || findIndex(e.name) >= 0 })
	f.removeEntries(func(r *rules.Rule) bool { return r.Name == name })
	f.entries = slices.Insert(f.entries, index, entries...)
	return entries
}

// removeEntries removes and returns the entries whose rule satisfies shouldRemove.
func (f *File) removeEntries(shouldRemove func(*rules.Rule) bool) (removed []*entry) {
	f.entries = slices.DeleteFunc(f.entries, func(e *entry) bool {
		if e.rule == nil || !shouldRemove(e.rule) {
			return false
		}
		removed = append(removed, e)
		return true
	})
	f.removed = append(f.removed, removed...)
	return removed
}

// Render returns the file's new content. It is valid, because it consists of whole rules with distinct names that ReadFile and
// NewAnswer have parsed.
func (f *File) Render() ([]byte, error) {
	source := f.renderEntries(f.entries)
	if len(source) > tomlfile.MaxFileBytes {
		return nil, fmt.Errorf("%s would exceed the limit of %d MiB; delete some answers with `elicit-hook forget`", f.path, tomlfile.MaxFileBytes>>20)
	}
	return source, nil
}

// renderGuards returns the part of the file that stays in force while it is broken.
func (f *File) renderGuards() []byte {
	isAccept := func(e *entry) bool { return e.rule == nil || store.IsSavedAccept(e.rule.Table()) }
	return f.renderEntries(slices.DeleteFunc(slices.Clone(f.entries), isAccept))
}

func (f *File) renderEntries(entries []*entry) []byte {
	source := bytes.NewBufferString(strings.TrimRight(f.preamble, "\n") + "\n")
	for _, e := range entries {
		source.WriteString("\n" + e.text)
	}
	return source.Bytes()
}

// ToRuleFile returns the file's decoded rules without parsing them again, which matters for a file of 1,000 answers.
// Each rule keeps the position at which it was read, so use the result to decide and not to explain.
func (f *File) ToRuleFile() *policy.RuleFile {
	var current []*rules.Rule
	for _, e := range f.entries {
		if e.rule != nil {
			current = append(current, e.rule)
		}
	}
	return &policy.RuleFile{Scope: policy.ScopeUser, Path: f.path, File: f.parsed.WithRules(current), Trusted: true, DryRun: f.parsed.Observe}
}
