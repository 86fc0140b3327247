package store

import (
	"bytes"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"elicit-hook/internal/digest"
	"elicit-hook/internal/fsutil"
	"elicit-hook/internal/text"
	"elicit-hook/internal/tomlfile"
	"elicit-hook/policy"
)

// The file of saved answers holds typed values, so it is never copied to versions/. Each version has a
// summary there instead, stored as the difference from an earlier one so that growth is linear. What must
// stay in force while the file is broken is one file in last-good/, which each change replaces.

// SavedFileMarker is a line of the file of saved answers. A file without it was written by a person.
const SavedFileMarker = "# elicit-hook writes this file."

const (
	summarySuffix = ".summary"
	guardsSuffix  = ".toml"
)

// HoldsSavedAnswers reports whether content, read from the path of the saved answers, may have one.
func HoldsSavedAnswers(content []byte) bool {
	return bytes.Contains(content, []byte(SavedFileMarker)) || bytes.Contains(content, []byte("saved-"))
}

// A summaryDelta lists the rule summaries that are in exactly one of a version and its parent.
type summaryDelta struct {
	Parent  string   `json:"parent,omitempty"` // a hash
	Changed []string `json:"changed,omitempty"`
}

// A summarySet holds the summaries of the rules of one version.
type summarySet map[string]bool

// toggle deletes each of summaries that s has, and adds the others.
func (s summarySet) toggle(summaries []string) {
	for _, summary := range summaries {
		if s[summary] {
			delete(s, summary)
		} else {
			s[summary] = true
		}
	}
}

// A summarizer caches the summary of each rule by its source, as most rules are in many versions.
type summarizer map[string]string

func (cache summarizer) summarizeFile(content []byte) summarySet {
	summaries := summarySet{}
	for _, source := range splitRules(content) {
		if cache[source] == "" {
			cache[strings.Clone(source)] = summarizeRule(source)
		}
		summaries[cache[source]] = true
	}
	return summaries
}

// splitRules returns the distinct sources of the rules, each without its header. content need not be valid.
func splitRules(content []byte) []string {
	sources := strings.Split("\n"+tomlfile.NormalizeSource(content), "\n[[rule]]")[1:]
	slices.Sort(sources)
	return slices.Compact(sources)
}

// decodeRules returns the [[rule]] tables in source, or nil if it is invalid.
func decodeRules(source string) []map[string]any {
	document, decodeErr := tomlfile.Decode("", []byte(source))
	if decodeErr != nil {
		return nil
	}
	tables, _ := tomlfile.ParseTables(document.Root["rule"], "rule")
	return tables
}

// summarizeRule returns the keys of a rule that the log would show anyway.
func summarizeRule(source string) string {
	tables := decodeRules("[[rule]]" + source)
	if tables == nil {
		return "[[rule]]\n# not valid TOML\n"
	}
	var summary strings.Builder
	for _, table := range tables {
		summary.WriteString("[[rule]]\n")
		for _, key := range []string{"name", "on", "server", "fields", "tool", "until", "action"} {
			if encoded, err := text.EncodeJSON(table[key]); err == nil && table[key] != nil {
				fmt.Fprintf(&summary, "%-9s = %s\n", key, encoded)
			}
		}
	}
	return summary.String()
}

// SummarizeSavedRules returns a summary of each rule in content, without its values and arguments.
func SummarizeSavedRules(content []byte) []string {
	return slices.Sorted(maps.Keys(summarizer{}.summarizeFile(content)))
}

func (d Dir) getSummaryPath(hash string) string { return d.Path("versions", hash+summarySuffix) }

// ReadSavedSummary returns what SummarizeSavedRules returned for the version with a hash.
func (d Dir) ReadSavedSummary(hash string) ([]string, error) {
	summaries, err := d.loadSummaries(hash)
	return slices.Sorted(maps.Keys(summaries)), err
}

func (d Dir) loadSummaries(hash string) (summarySet, error) {
	summaries := summarySet{}
	visited := map[string]bool{}
	for hash != "" {
		if !digest.IsSHA256(hash) || visited[hash] {
			return nil, fmt.Errorf("a summary in %s has the invalid parent %s", d.Path("versions"), text.Quote(hash))
		}
		visited[hash] = true
		delta, err := fsutil.ReadJSON[summaryDelta](d.getSummaryPath(hash))
		if err != nil {
			return nil, err
		}
		summaries.toggle(delta.Changed)
		hash = delta.Parent
	}
	return summaries, nil
}

// storeSummary stores the summary of content, unless it exists. Its parent is the last good version of path.
func (d Dir) storeSummary(path, hash string, content []byte) error {
	if fsutil.Exists(d.getSummaryPath(hash)) {
		return nil
	}
	parentHash := d.ReadLastGoodHash(path)
	parent, err := d.loadSummaries(parentHash)
	if err != nil || parentHash == hash {
		parentHash, parent = "", nil
	}
	return d.storeDelta(hash, summarizer{}.summarizeFile(content), parentHash, parent)
}

func (d Dir) storeDelta(hash string, summaries summarySet, parentHash string, parent summarySet) error {
	changed := maps.Clone(summaries)
	changed.toggle(slices.Collect(maps.Keys(parent)))
	delta := summaryDelta{Parent: parentHash, Changed: slices.Sorted(maps.Keys(changed))}
	return fsutil.WriteJSON(d.getSummaryPath(hash), delta)
}

// storeChangeSummary is storeSummary that decodes only the rules which differ between previous and content.
func (d Dir) storeChangeSummary(path, hash string, previous, content []byte) error {
	parentHash := digest.SHA256(previous)
	if _, err := fsutil.ReadJSON[summaryDelta](d.getSummaryPath(parentHash)); err != nil || fsutil.Exists(d.getSummaryPath(hash)) {
		return d.storeSummary(path, hash, content)
	}
	changedSources := summarySet{}
	changedSources.toggle(splitRules(previous))
	changedSources.toggle(splitRules(content))
	changed := summarySet{}
	for source := range changedSources {
		summary := summarizeRule(source)
		if !strings.HasPrefix(summary, "[[rule]]\nname ") { // an unchanged rule may have the same summary
			return d.storeSummary(path, hash, content)
		}
		changed.toggle([]string{summary})
	}
	return d.storeDelta(hash, changed, parentHash, nil)
}

// RecordSavedVersion is SaveVersion and SaveLastGood for the file of saved answers. It writes nothing if that is unchanged.
func (d Dir) RecordSavedVersion(file *policy.RuleFile) error {
	const lockTimeout = time.Second
	isNewGoodVersion := file.IsActive() && d.ReadLastGoodHash(file.Path) != file.Hash
	if !isNewGoodVersion && fsutil.Exists(d.getSummaryPath(file.Hash)) {
		return nil
	}
	err := errors.Join(d.migrateSavedVersions(), d.storeSummary(file.Path, file.Hash, file.Source))
	if !isNewGoodVersion {
		return err
	}
	unlock, lockErr := d.LockWithin(lockTimeout)
	if lockErr != nil {
		return errors.Join(err, lockErr)
	}
	defer unlock()
	if currentHash, _ := fsutil.HashFile(file.Path); currentHash != file.Hash { // it may hold an answer that was just forgotten
		return err
	}
	return errors.Join(err, d.StoreSavedGuards(file.Path, file.Source))
}

// StoreSavedGuards makes content, which must be valid, the last good version of the saved answers at path.
// The caller holds the lock.
func (d Dir) StoreSavedGuards(path string, content []byte) error {
	return d.StoreSavedChange(path, nil, content, extractGuards(content))
}

// StoreSavedChange is StoreSavedGuards for a caller that has decoded content. previous is the version that it
// replaces, and guards is content without the rules that satisfy IsSavedAccept.
func (d Dir) StoreSavedChange(path string, previous, content, guards []byte) error {
	hash := digest.SHA256(content)
	if err := errors.Join(d.storeChangeSummary(path, hash, previous, content), writeGuards(d.getLastGoodPath(path), guards)); err != nil {
		return err
	}
	return d.SaveLastGoodHash(path, hash)
}

// extractGuards returns content without its saved accepts, which approve nothing while their file is broken.
func extractGuards(content []byte) (guards []byte) {
	for _, section := range tomlfile.SplitSections(tomlfile.NormalizeSource(content)) {
		if tables := decodeRules(section.Text); len(tables) != 1 || !IsSavedAccept(tables[0]) {
			guards = append(guards, section.Text...)
		}
	}
	return guards
}

func writeGuards(lastGoodPath string, guards []byte) error {
	return fsutil.WriteDurable(lastGoodPath+guardsSuffix, guards, fsutil.PrivateFileMode)
}

// IsSavedAccept reports whether table is a rule that accepts forms or calls. An accept on a result is a guard.
func IsSavedAccept(table tomlfile.Table) bool {
	return table["action"] == "accept" && (table["on"] == nil || table["on"] == "call")
}

// ReadSavedGuards returns the last good version of the saved answers at path, without its accepts.
func (d Dir) ReadSavedGuards(path string) ([]byte, error) {
	return fsutil.ReadFile(d.getLastGoodPath(path)+guardsSuffix, tomlfile.MaxFileBytes)
}
