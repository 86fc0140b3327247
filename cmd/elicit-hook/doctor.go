package main

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/pflag"

	"elicit-hook/internal/claudecode/doctor"
	"elicit-hook/internal/text"
)

var doctorCommand = &command{
	name: "doctor", summary: "check the whole path, and name each fix", sharedFlags: "rules state",
	description: `Checks Claude Code's version, settings and plugins, the registered command, the rule files and the
state directory. It has Claude Code validate copies of the settings, and sends a sample through the registered
command, without touching the log. Run it where you start Claude Code, to check that project's files too.`,
	examples: "elicit-hook doctor",
	setup: func(a *app, flags *pflag.FlagSet) func([]string) error {
		format := addFormatFlag(flags, jsonFormat)
		return func([]string) error { return a.runDoctor(*format) }
	},
}

// A doctorReport is the result of doctor, as --format json prints it.
type doctorReport struct {
	Findings     []doctorFinding `json:"findings"`
	FailureCount int             `json:"failure_count"`
}

type doctorFinding struct {
	Severity string `json:"severity"` // ok, note or fail
	Message  string `json:"message"`
	Fix      string `json:"fix,omitempty"`
}

func (a *app) runDoctor(format string) (err error) {
	d := doctor.Doctor{ManagedDir: a.managedSettingsDir, ProjectDir: getProjectDir(), Sources: a.locateRules(), Version: getVersion()}
	if _, err := os.Stat(filepath.Join(d.ProjectDir, ".claude")); err != nil {
		d.ProjectDir = d.Sources.ProjectDir
	}
	if a.stateFlag != "" {
		d.StateDir = a.locateStateDir()
	}
	var report doctorReport
	for _, finding := range d.Run(a.ctx) {
		report.Findings = append(report.Findings, doctorFinding{strings.ToLower(string(finding.Severity)), finding.Message, finding.Fix})
		if finding.Severity == doctor.Fail {
			report.FailureCount++
		}
		if format == textFormat {
			a.printFinding(finding)
		}
	}
	if format == jsonFormat {
		err = a.printJSON(report)
	}
	if report.FailureCount > 0 {
		return fmt.Errorf("found %s", text.FormatCount(report.FailureCount, "problem"))
	}
	return err
}

func (a *app) printFinding(finding doctor.Finding) {
	colors := map[doctor.Severity]text.Color{doctor.OK: text.Green, doctor.Note: text.Yellow, doctor.Fail: text.Red}
	a.printLabeledLine(colors[finding.Severity], fmt.Sprintf("%-4s", finding.Severity), "  %s", finding.Message)
	if finding.Fix != "" {
		a.printLabeledLine(text.Bold, "      fix:", " %s", finding.Fix)
	}
}
