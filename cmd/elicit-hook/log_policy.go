package main

import (
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"

	"elicit-hook/internal/audit"
	"elicit-hook/internal/audit/query"
	"elicit-hook/internal/store"
	"elicit-hook/internal/text"
	"elicit-hook/internal/tomlfile"
)

// showPolicy prints the rule files that were in force for a record.
func (a *app) showPolicy(log audit.Log, seq int64) error {
	r, err := a.findDecisionRecord(log, seq)
	if err != nil {
		return err
	}
	activeFiles := r.Policy
	switch {
	case r.Version == "" && r.SourceHash == "":
		return fmt.Errorf("record %d is from a release that did not list the rule files in force, and no rule decided it; "+
			"`elicit-hook log --show %[1]d` prints all that is known", r.Seq)
	case r.Version == "":
		a.printLine("Record %d is from a release that did not list the rule files in force. It names only the file that decided.", r.Seq)
		activeFiles = []audit.PolicyFile{{Source: r.Source, Hash: r.SourceHash}}
	case len(activeFiles) == 0:
		a.printLine("No rule file was in force for record %d.", r.Seq)
	default:
		a.printLine("In force for record %d: %s.", r.Seq, text.FormatCount(len(activeFiles), "rule file"))
	}
	dir := store.Dir(filepath.Dir(log.Dir))
	var errs []error
	for _, file := range activeFiles {
		errs = append(errs, a.printPolicyFile(dir, file))
	}
	return errors.Join(errs...)
}

// findDecisionRecord returns a record if it is a decision, or else the decision that it is about.
func (a *app) findDecisionRecord(log audit.Log, seq int64) (*audit.Record, error) {
	for {
		records, err := query.FindExchangeRecords(log, seq)
		if err != nil {
			return nil, err
		}
		i := slices.IndexFunc(records, func(r *audit.Record) bool { return r.Seq == seq })
		if i < 0 {
			return nil, a.newMissingRecordError(seq)
		}
		r := records[i]
		if r.Event.StartsExchange() || r.Event == audit.EventResult {
			return r, nil
		}
		if r.RequestSeq <= 0 || r.RequestSeq >= seq {
			return nil, fmt.Errorf("record %d is not about one decision; give the number of a call, a request, a result or an outcome", seq)
		}
		seq = r.RequestSeq
	}
}

// printPolicyFile indents the file's text, so that none of it can pass for a heading.
func (a *app) printPolicyFile(dir store.Dir, file audit.PolicyFile) error {
	a.printLine("")
	a.printLine("%s", file.String())
	if file.Hash == "" {
		a.printLine("It could not be read at the time.")
		return nil
	}
	content, err := dir.ReadVersion(file.Hash)
	if errors.Is(err, fs.ErrNotExist) {
		var summary []string
		if summary, err = dir.ReadSavedSummary(file.Hash); err == nil {
			a.printSavedSummary(file.Hash, summary)
			return nil
		}
	}
	switch {
	case err == nil && audit.IsSavedAnswersFile(file.Source) && store.HoldsSavedAnswers(content): // a copy that was never migrated
		a.printSavedSummary(file.Hash, store.SummarizeSavedRules(content))
		return nil
	case errors.Is(err, fs.ErrNotExist):
		a.printLine("sha256 %s: MISSING", file.Hash)
		return fmt.Errorf("that version of %s is not in %s; copy versions/ along with audit/, or look for a file with that hash in a backup",
			text.EscapeControls(file.Source), filepath.Join(string(dir), "versions"))
	case err != nil:
		a.printLine("sha256 %s: NOT VERIFIED", file.Hash)
		return fmt.Errorf("%w; restore it from a backup", err)
	}
	source := tomlfile.NormalizeSource(content)
	masked := maskCredentials(source)
	if masked == source {
		a.printLine("sha256 %s: verified", file.Hash)
	} else {
		a.printLine("sha256 %s: verified, and shown with its credentials masked", file.Hash)
	}
	a.printIndented(masked)
	return nil
}

func (a *app) printSavedSummary(hash string, summary []string) {
	a.printLine("sha256 %s: content withheld", hash)
	a.printLine("It held saved answers, whose values and arguments are not kept. This summary cannot be verified against the hash.")
	a.printIndented(strings.Join(summary, "\n"))
}

func (a *app) printIndented(source string) {
	for line := range strings.Lines(source) {
		line = strings.TrimSuffix(strings.TrimSuffix(line, "\n"), "\r")
		line = text.EscapeControls(strings.ReplaceAll(line, "\t", "    "))
		a.printLine("%s", strings.TrimRight("    "+line, " "))
	}
}
