package main

import (
	"fmt"
	"time"

	"github.com/spf13/pflag"

	"elicit-hook/internal/audit"
	"elicit-hook/internal/claudecode"
	"elicit-hook/internal/names"
	"elicit-hook/internal/ruleset"
	"elicit-hook/internal/text"
	"elicit-hook/internal/tomlfile"
	"elicit-hook/policy"
	"elicit-hook/rules"
	"elicit-hook/rules/lint"
)

var checkCommand = &command{
	name: "check", arguments: "[FILE...]", summary: "compile and lint rule files", sharedFlags: "rules state",
	description: `Reports every error, also in a regex or in jq, and warns about rules that are probably not what was meant.
With no FILE it checks the files that are in force here.`,
	examples: "elicit-hook check\nelicit-hook check --strict .claude/elicit-hook.toml",
	setup: func(a *app, flags *pflag.FlagSet) func([]string) error {
		strict := flags.Bool("strict", false, "exit 1 on warnings too")
		format := addFormatFlag(flags, jsonFormat, githubFormat)
		return func(paths []string) error {
			if err := rejectFlagsIf(len(paths) > 0, flags, "with a FILE", "rules"); err != nil {
				return err
			}
			return a.checkRuleFiles(paths, *strict, *format)
		}
	},
}

// A checkReport is the result of check, as --format json prints it.
type checkReport struct {
	Files        []checkedFile `json:"files"`
	Diagnostics  []diagnostic  `json:"diagnostics"`
	ErrorCount   int           `json:"error_count"`
	WarningCount int           `json:"warning_count"`
}

type checkedFile struct {
	Path      string `json:"path"`
	Status    string `json:"status,omitempty"`
	RuleCount int    `json:"rule_count"`

	errs, warnings []*tomlfile.Error
	notes          []string // each follows the path in a sentence
}

func (a *app) checkRuleFiles(paths []string, strict bool, format string) error {
	var ruleFiles []*policy.RuleFile
	for _, path := range paths {
		ruleFiles = append(ruleFiles, ruleset.ReadFile(policy.ScopeExplicit, path))
	}
	if ruleFiles == nil {
		ruleFiles = a.loadPolicy().ListCurrentFiles()
	}
	if len(ruleFiles) == 0 {
		a.printWarning("there is no rule file to check; `elicit-hook install` writes one at " + a.locateRules().UserPath)
	}
	catalog := names.LoadCatalog(a.locateStateDir(), claudecode.ListConfiguredServers(a.locateRules().ProjectDir))
	report := checkReport{Files: []checkedFile{}, Diagnostics: []diagnostic{}}
	for _, ruleFile := range ruleFiles {
		report.addFile(checkRuleFile(ruleFile, catalog))
	}
	var err error
	switch format {
	case jsonFormat:
		err = a.printJSON(report)
	case githubFormat:
		for _, d := range report.Diagnostics {
			a.printAnnotation(d)
		}
	default:
		for _, file := range report.Files {
			a.printCheckedFile(file)
		}
	}
	if report.ErrorCount > 0 || strict && report.WarningCount > 0 {
		return fmt.Errorf("found %s and %s", text.FormatCount(report.ErrorCount, "error"), text.FormatCount(report.WarningCount, "warning"))
	}
	return err
}

func checkRuleFile(ruleFile *policy.RuleFile, catalog names.Catalog) checkedFile {
	file := checkedFile{Path: ruleFile.Path, Status: ruleFile.Status(), errs: []*tomlfile.Error{ruleFile.ParseError}}
	if ruleFile.File != nil {
		file.RuleCount = len(ruleFile.File.Rules())
		file.errs = ruleFile.File.ListCompileErrors()
		file.warnings = listWarnings(ruleFile, catalog)
	} else if ruleFile.Source != nil {
		file.errs = rules.ListErrors(ruleFile.Path, ruleFile.Source)
	}
	if ruleFile.DryRun {
		file.notes = append(file.notes, "only observes, so it has no effect; see what it would have changed with `elicit-hook log --observed`")
	}
	switch {
	case ruleFile.Trusted || ruleFile.File == nil:
	case ruleFile.DryRun:
		file.notes = append(file.notes, "is not trusted, so its jq is not run; review it with `elicit-hook trust`")
	default:
		file.notes = append(file.notes, "is not trusted, so it can only restrict; review it with `elicit-hook trust`")
	}
	return file
}

func (r *checkReport) addFile(file checkedFile) {
	r.Files = append(r.Files, file)
	r.ErrorCount += len(file.errs)
	r.WarningCount += len(file.warnings)
	for _, err := range file.errs {
		r.Diagnostics = append(r.Diagnostics, newDiagnostic("error", err))
	}
	for _, warning := range file.warnings {
		r.Diagnostics = append(r.Diagnostics, newDiagnostic("warning", warning))
	}
	for _, note := range file.notes {
		r.Diagnostics = append(r.Diagnostics, diagnostic{Severity: "note", Path: file.Path, Message: "the file " + note})
	}
}

func (a *app) printCheckedFile(file checkedFile) {
	for _, err := range file.errs {
		a.printLabeledLine(text.Red, "error:", " %v", err)
		printExcerpt(a.stdout, err)
	}
	for _, warning := range file.warnings {
		a.printLabeledLine(text.Yellow, "warning:", " %v", warning)
	}
	if file.errs == nil && file.warnings == nil {
		a.printLabeledLine(text.Green, "ok:", " %s: %s", file.Path, text.FormatCount(file.RuleCount, "rule"))
	}
	for _, note := range file.notes {
		a.printLabeledLine(text.Dim, "note:", " %s %s", file.Path, note)
	}
}

// listWarnings returns the linter's warnings and the misspelt names of a valid file, in line order.
func listWarnings(ruleFile *policy.RuleFile, catalog names.Catalog) []*tomlfile.Error {
	warnings := lint.ListWarnings(ruleFile.File, time.Now(), audit.ListRecordKeys())
	for _, finding := range catalog.ListFindings(ruleFile) {
		if finding.IsMisspelt && !lint.HasSpellingWarning(finding.Rule, finding.Key) {
			warnings = append(warnings, finding.Diagnostic)
		}
	}
	tomlfile.SortByLine(warnings)
	return warnings
}
