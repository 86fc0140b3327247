package main

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/spf13/pflag"

	"elicit-hook/internal/claudecode"
	"elicit-hook/internal/ruleset"
	"elicit-hook/internal/ruletest"
	"elicit-hook/internal/text"
	"elicit-hook/policy"
	"elicit-hook/rules"
)

var testCommand = &command{
	name: "test", arguments: "FILE...", summary: "run a policy's own test cases", sharedFlags: "rules state",
	description: `Runs files of cases against the rule files that they name, and lists the rules that no case reached.
A file with observe = true is tested as if it were in force. It writes nothing and runs no command.
A file of cases looks like this:

  rules = "rules.toml"

  [[case]]
  name     = "a beta goes out"
  server   = "release-desk"
  message  = "Confirm the release details"
  form     = { channel = { type = "string", enum = ["beta", "stable"] } }
  required = ["channel"]
  expect   = { action = "accept", content = { channel = "beta" } }

  [[case]]
  name   = "a person decides on deleting a draft"
  on     = "call"
  server = "release-desk"
  tool   = { name = "delete_draft", input = { name = "v2" } }
  expect = { action = "ask" }

With --replay it lists the logged decisions that the --rules would change, on top of the files that were in force.
Its arguments are then directories of logs; the default is this machine's log. A decision that depends on a value
which the log does not hold is listed as unknown.`,
	examples: "elicit-hook test examples/release-desk/cases.toml\nelicit-hook test --rules new-rules.toml cases.toml\n" +
		"elicit-hook test --with-installed cases.toml\nelicit-hook test --replay --rules draft.toml --since 7d",
	setup: func(a *app, flags *pflag.FlagSet) func([]string) error {
		withInstalled := flags.Bool("with-installed", false, "add the rule files that are in force here")
		strict := flags.Bool("strict", false, "exit 1 on a rule that no case reaches")
		isReplay := flags.Bool("replay", false, "list the logged decisions that the --rules would change")
		since := flags.String("since", "", "with --replay, only from this `TIME` on")
		format := addFormatFlag(flags, jsonFormat, githubFormat)
		return func(args []string) error {
			err := cmp.Or(
				rejectFlagsIf(*isReplay, flags, "with --replay", "with-installed", "strict"),
				rejectFlagsIf(*isReplay && len(args) > 0, flags, "with a DIRECTORY", "state"),
				rejectFlagsIf(!*isReplay, flags, "without --replay", "since"),
				rejectFlagsIf(!*isReplay && !*withInstalled, flags, "without --replay or --with-installed", "state"))
			switch {
			case err != nil:
				return err
			case *isReplay:
				return a.replayLogs(args, *since, *format)
			}
			return a.runSuites(args, *withInstalled, *strict, *format)
		}
	},
}

// A testRun reads each rule file once, so that rule coverage accumulates over all case files.
type testRun struct {
	app            *app
	ruleFiles      []*policy.RuleFile
	installedFiles []*policy.RuleFile // the active files, with --with-installed
	isCovered      map[*rules.Rule]bool
	report         testReport
}

// A testReport is the result of test, as --format json prints it.
type testReport struct {
	Cases       []caseResult    `json:"cases"`
	Unreached   []unreachedRule `json:"not_reached"`
	PassedCount int             `json:"passed_count"`
	FailedCount int             `json:"failed_count"`
}

type caseResult struct {
	Name     string   `json:"name"`
	Path     string   `json:"path"`
	Line     int      `json:"line"`
	IsPassed bool     `json:"passed"`
	Details  []string `json:"details,omitempty"`
}

type unreachedRule struct {
	Name  string `json:"rule"`
	Path  string `json:"path"`
	Line  int    `json:"line"`
	label string
}

func (a *app) runSuites(paths []string, withInstalled, strict bool, format string) (err error) {
	if len(paths) == 0 {
		return errors.New("name a file of cases; see `elicit-hook test --help`")
	}
	t := &testRun{app: a, isCovered: map[*rules.Rule]bool{}, report: testReport{Unreached: []unreachedRule{}}}
	if withInstalled {
		t.installedFiles = a.sessionDirs.LocateRules(a.managedRulesPath, nil).Load(a.locateStateDir()).RuleFiles
	}
	for _, path := range paths {
		if err := t.runFile(path); err != nil {
			return a.reportFatalError(format, err)
		}
	}
	for _, ruleFile := range t.ruleFiles {
		for _, r := range ruleFile.File.Rules() {
			if !t.isCovered[r] {
				t.report.Unreached = append(t.report.Unreached, unreachedRule{r.Name, ruleFile.Path, ruleFile.File.FindLine(r, ""), r.Label()})
			}
		}
	}
	if format == jsonFormat {
		err = a.printJSON(t.report)
	} else {
		a.printTestReport(t.report, strict, format)
	}
	switch {
	case t.report.FailedCount > 0:
		return fmt.Errorf("%s failed", text.FormatCount(t.report.FailedCount, "case"))
	case strict && len(t.report.Unreached) > 0:
		return fmt.Errorf("no case reaches %s; add a case for each", text.FormatCount(len(t.report.Unreached), "rule"))
	}
	return err
}

func (a *app) printTestReport(report testReport, strict bool, format string) {
	for _, c := range report.Cases {
		switch {
		case c.IsPassed:
		case format == githubFormat:
			a.printAnnotation(diagnostic{"error", c.Path, c.Line, c.Name + " (- expected, + got)", c.Details})
		default:
			a.printLine("FAIL %s:%d: %s (- expected, + got)", c.Path, c.Line, c.Name)
			for _, line := range c.Details {
				a.printLine("  %s", line)
			}
		}
	}
	severity := "warning"
	if strict {
		severity = "error"
	}
	for _, r := range report.Unreached {
		if format == githubFormat {
			a.printAnnotation(diagnostic{severity, r.Path, r.Line, "no case reaches " + r.label, nil})
		} else {
			a.printLine("not reached: %s:%d: %s", r.Path, r.Line, r.label)
		}
	}
	a.printLine("%d passed, %d failed", report.PassedCount, report.FailedCount)
}

func (t *testRun) runFile(path string) error {
	suite, err := ruletest.LoadSuite(path)
	if err != nil {
		return err
	}
	if t.app.rulePaths != nil {
		suite.RulePaths = t.app.rulePaths
	}
	switch {
	case len(suite.Cases) == 0:
		return fmt.Errorf("%s has no cases; add a [[case]] as in `elicit-hook test --help`", path)
	case len(suite.RulePaths) == 0:
		return fmt.Errorf(`%s names no rule file; add rules = "rules.toml" at its top, or pass --rules`, path)
	}
	var ruleFiles []*policy.RuleFile
	for _, path := range suite.RulePaths {
		ruleFile := ruleset.ReadFile(policy.ScopeExplicit, path)
		if ruleFile.ParseError != nil {
			return ruleFile.ParseError
		}
		if index := slices.IndexFunc(t.ruleFiles, func(other *policy.RuleFile) bool { return other.Path == ruleFile.Path }); index >= 0 {
			ruleFile = t.ruleFiles[index]
		} else {
			t.ruleFiles = append(t.ruleFiles, ruleFile)
		}
		ruleFiles = append(ruleFiles, ruleFile)
	}
	p := ruletest.BuildPolicy(ruleFiles, t.installedFiles)
	p.ListAliases = claudecode.ListAliases
	for _, c := range suite.Cases {
		details := t.runCase(c, p)
		t.report.Cases = append(t.report.Cases, caseResult{c.Name, path, c.Line, details == nil, details})
	}
	return nil
}

// runCase counts the result of c, and returns why it failed, or nil.
func (t *testRun) runCase(c *ruletest.Case, p *policy.Policy) []string {
	d, diff := c.Run(p, time.Now())
	var details []string
	for _, trace := range d.Trace {
		for _, step := range trace.Steps {
			t.isCovered[step.Rule] = t.isCovered[step.Rule] || step.Matched
			if step.Err != nil {
				details = append(details, step.Rule.Label()+": "+rules.FormatErrorDetail(step.Err))
			} else if !step.Matched {
				details = append(details, step.Rule.Label()+": "+step.Reason())
			}
		}
	}
	if diff == nil {
		t.report.PassedCount++
		return nil
	}
	t.report.FailedCount++
	switch ref := d.Answer.RuleRef; {
	case ref.Rule == nil:
	case ref.RuleFile.Scope == policy.ScopeExplicit:
		details = append(details, "decided by "+ref.String())
	default:
		details = append(details, "decided by "+ref.String()+" in "+ref.RuleFile.Path)
	}
	if t.installedFiles != nil {
		details = append(details, d.Problems...)
	}
	return append(diff, details...)
}
