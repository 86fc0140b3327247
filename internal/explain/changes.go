package explain

import (
	"bytes"
	"io"
	"maps"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/rogpeppe/go-internal/diff"

	"elicit-hook/internal/digest"
	"elicit-hook/internal/fsutil"
	"elicit-hook/internal/store"
	"elicit-hook/internal/tomlfile"
	"elicit-hook/internal/trust"
	"elicit-hook/policy"
)

// PrintChanges prints how grant differs from the latest stored grant for its file, if there is one. paths maps each name in
// grant.FileHashes to its path.
func PrintChanges(w io.Writer, dir store.Dir, ruleFile *policy.RuleFile, grant trust.Grant, paths map[string]string) {
	previous, found := trust.FindLatestGrant(dir, grant.Path)
	if !found {
		return
	}
	p := printer{w}
	p.printLine("")
	p.printLine("Changes since you last trusted it, on %s:", previous.CreatedAt.Local().Format(time.DateOnly))
	if previous.Hash != grant.Hash {
		p.printFileDiff(dir, "the rule file", previous.Hash, ruleFile.Source)
	}
	for _, name := range slices.Sorted(maps.Keys(grant.FileHashes)) {
		if previous.FileHashes[name] != grant.FileHashes[name] {
			content, _ := fsutil.ReadFile(paths[name], tomlfile.MaxFileBytes)
			if digest.SHA256(content) != grant.FileHashes[name] {
				content = nil // it is too large to show, or has changed again
			}
			p.printFileDiff(dir, name, previous.FileHashes[name], content)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(previous.FileHashes)) {
		if grant.FileHashes[name] == "" {
			p.printLine("  %s was deleted or is no longer referenced.", name)
		}
	}
}

// printFileDiff prints a diff from the stored version with previousHash to content. An empty previousHash means a new file.
func (p printer) printFileDiff(dir store.Dir, name, previousHash string, content []byte) {
	previous, err := dir.ReadVersion(previousHash)
	canShowPrevious := previousHash == "" || err == nil && isText(previous)
	canShowCurrent := content != nil && isText(content)
	if !canShowPrevious || !canShowCurrent {
		p.printLine("  %s has changed, and cannot be shown as text.", name)
		return
	}
	for line := range strings.Lines(string(diff.Diff(name+" as trusted", previous, name+" now", content))) {
		if !strings.HasPrefix(line, "diff ") {
			p.printLine("  %s", strings.ReplaceAll(strings.TrimSuffix(line, "\n"), "\t", "    "))
		}
	}
}

func isText(content []byte) bool { return utf8.Valid(content) && !bytes.Contains(content, []byte{0}) }
