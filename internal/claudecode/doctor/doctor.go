// Package doctor checks the whole path from Claude Code's settings to the log.
package doctor

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os/exec"
	"slices"
	"time"

	"elicit-hook/internal/claudecode"
	"elicit-hook/internal/claudecode/settings"
	"elicit-hook/internal/fsutil"
	"elicit-hook/internal/ruleset"
	"elicit-hook/internal/store"
	"elicit-hook/internal/timeparse"
)

// Severity is the severity of a Finding.
type Severity string

// Only Fail makes doctor exit 1.
const (
	OK   Severity = "ok"
	Note Severity = "note"
	Fail Severity = "FAIL"
)

// Finding is the result of one check.
type Finding struct {
	Severity     Severity
	Message, Fix string
}

// Doctor has the paths to check. If StateDir or Sources.ExplicitPaths is empty, the registered hook's value is used.
type Doctor struct {
	ManagedDir string
	ProjectDir string // its .claude has the project's settings
	Sources    ruleset.Sources
	StateDir   store.Dir
	Version    string

	findings      []Finding
	hasClaudeCode bool
	configDir     string
	files         []*settingsFile // in order of precedence, including those that Claude Code drops
	globalConfig  []*settingsFile // .claude.json if it is readable; only its "env" counts
	hookEntries   []entry         // the hook's entries that Claude Code runs
	otherEntries  []entry         // other programs' entries whose response Claude Code waits for
}

// Run makes every check. It writes nothing to the log.
func (d *Doctor) Run(ctx context.Context) []Finding {
	d.hasClaudeCode = d.detectClaudeCode()
	d.loadSettings(ctx, d.hasClaudeCode && d.checkVersion())
	proxiedServers := d.listProxiedServers()
	d.checkRegistration(len(proxiedServers) > 0)
	d.checkProxiedServers(proxiedServers)
	for i, e := range d.hookEntries {
		if !slices.ContainsFunc(d.hookEntries[:i], e.hasSameCommand) {
			d.probeCommand(ctx, e)
		}
	}
	d.StateDir = cmp.Or(d.StateDir, locateTerminalState())
	ruleFiles := d.Sources.Load(d.StateDir).ListCurrentFiles()
	d.checkMatchers(ruleFiles)
	for _, e := range filterByEvent(d.otherEntries, claudecode.PreToolUse) {
		d.checkInputRewriter(e, ruleFiles)
	}
	d.checkOverrides()
	d.checkRuleFiles(ruleFiles)
	d.checkNames(ruleFiles)
	d.checkState()
	if d.hasClaudeCode {
		d.addFinding(Note, "", "not checked: server-managed settings, device profiles, and flags such as --settings, --plugin-dir and --bare")
	} else {
		d.addFinding(Note, "", "Claude Code was not found; another client applies the rules only to the servers that it starts through `elicit-hook proxy`, which was not checked")
	}
	return d.findings
}

// detectClaudeCode reports whether Claude Code is on PATH, or has a user's or managed file. A project's files may be a teammate's.
func (d *Doctor) detectClaudeCode() bool {
	_, err := exec.LookPath(claudecode.ProgramName)
	userPath, _ := settings.User.GetFilePath("") // without a home, there is no file
	paths := append(settings.ListManagedPaths(d.ManagedDir), userPath, claudecode.GetGlobalConfigPath())
	return err == nil || slices.ContainsFunc(paths, fsutil.Exists)
}

// addFinding records a finding once, however many entries share its cause.
func (d *Doctor) addFinding(severity Severity, fix, format string, args ...any) {
	finding := Finding{severity, fmt.Sprintf(format, args...), fix}
	index := slices.IndexFunc(d.findings, func(f Finding) bool { return f.Message == finding.Message })
	if index < 0 {
		d.findings = append(d.findings, finding)
	} else if severity == Fail {
		d.findings[index] = finding
	}
}

// checkVersion reports whether the Claude Code on PATH can validate settings.
func (d *Doctor) checkVersion() (canValidate bool) {
	const uncheckedFormat = "%v, so its version was not checked, nor whether it accepts every setting"
	version, err := claudecode.GetInstalledVersion()
	switch {
	case errors.Is(err, claudecode.ErrNotInstalled):
		d.addFinding(Note, "put Claude Code on PATH, and run `elicit-hook doctor` again", uncheckedFormat, err)
	case err != nil:
		d.addFinding(Note, "repair Claude Code, and run `elicit-hook doctor` again", uncheckedFormat, err)
	case version.Before(claudecode.MinVersion):
		d.addFinding(Fail, "run `claude update`", "Claude Code %s is too old for the hook, which needs %s or later", version, claudecode.MinVersion)
	default:
		d.addFinding(OK, "", "Claude Code is version %s", version)
		return true
	}
	return false
}

func (d *Doctor) checkState() {
	if err := d.StateDir.CheckWritable(); err != nil {
		d.addFinding(Fail, "make the state directory writable, or name another with ELICIT_HOOK_STATE",
			"the log cannot be written, so every form that no rule refuses is cancelled: %v", err)
	} else if path := d.StateDir.FindExposedPath(); path != "" {
		d.addFinding(Fail, fmt.Sprintf("run `chmod -R go-rwx %q`", d.StateDir), "the permissions of %s let other users in", path)
	} else {
		d.addFinding(OK, "", "the log can be written in %s", d.StateDir)
	}
	now := time.Now()
	if until := d.StateDir.PausedUntil(now); !until.IsZero() {
		d.addFinding(Note, "to end it sooner, run `elicit-hook resume`", "answers are paused until %s", timeparse.FormatLocalTime(until, now))
	}
}

// locateTerminalState returns the state directory that commands in this terminal use.
func locateTerminalState() store.Dir {
	dir, _ := settings.LocateState("", claudecode.SessionDirs{})
	return dir
}

// filterItems returns the items for which isIncluded is true.
func filterItems[T any](items []T, isIncluded func(T) bool) []T {
	return slices.DeleteFunc(slices.Clone(items), func(item T) bool { return !isIncluded(item) })
}
