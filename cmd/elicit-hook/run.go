package main

import (
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/pflag"

	"elicit-hook/internal/claudecode/job"
	"elicit-hook/internal/text"
)

var runJobCommand = &command{
	name: "run", arguments: "-- COMMAND...", summary: "run a headless job, and fail unless it did the expected work", sharedFlags: "rules state",
	description: `Runs a command under the given rules. It exits 0 only if each expected rule accepted, the calls behind
them succeeded, no other MCP call or form came that the rules do not allow, and the log verifies.
claude gets --settings, and any command gets that file's path in ` + job.SettingsVariable + `.
Each job logs to a new directory, inside --state DIR or else the temporary directory.`,
	examples: "elicit-hook run --rules ci/rules.toml --expect publish -- claude -p \"Publish the release\"\n" +
		"elicit-hook run --rules ci/rules.toml --expect publish --state logs -- node job.mjs",
	setup: func(a *app, flags *pflag.FlagSet) func([]string) error {
		flags.SetInterspersed(false)
		expectedNames := flags.StringArray("expect", nil, "the name of a `RULE` that must accept (repeatable)")
		return func(commandLine []string) error { return a.runJob(commandLine, *expectedNames) }
	},
}

func (a *app) runJob(commandLine, expectedNames []string) error {
	if len(a.rulePaths) == 0 || len(expectedNames) == 0 || len(commandLine) == 0 {
		return errors.New("run needs --rules FILE, --expect RULE and then -- COMMAND; see `elicit-hook run --help`")
	}
	jobRules, err := job.LoadRules(a.rulePaths, expectedNames)
	if err != nil {
		return err
	}
	j := &job.Job{Rules: jobRules, Command: commandLine, Stdin: a.stdin, Stdout: a.stdout, Stderr: a.stderr}
	verdict, err := j.Run(a.stateFlag)
	if err != nil {
		return err
	}
	if verdict.Head.Seq > 0 {
		a.printWarning(fmt.Sprintf("the log is in %s, with head %s", verdict.StateDir, verdict.Head))
	}
	if verdict.Failures == nil {
		a.printWarning("the job passed: " + strings.Join(verdict.Accepts, "; "))
		return nil
	}
	const maxFailureCount = 10
	for _, failure := range verdict.Failures[:min(len(verdict.Failures), maxFailureCount)] {
		a.printWarning(failure)
	}
	return fmt.Errorf("the job failed with %s", text.FormatCount(len(verdict.Failures), "problem"))
}
