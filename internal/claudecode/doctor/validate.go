package doctor

import (
	"context"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"elicit-hook/internal/claudecode"
	"elicit-hook/internal/claudecode/settings"
	"elicit-hook/internal/fsutil"
	"elicit-hook/internal/subprocess"
)

// A validationIssue is what `claude doctor` reports about one setting.
type validationIssue struct{ key, text string }

func (i validationIssue) String() string { return strings.TrimPrefix(i.key+": "+i.text, ": ") }

// isFatal reports whether the issue does not say that only its own setting is left out.
func (i validationIssue) isFatal() bool {
	return !slices.ContainsFunc([]string{"ignored", "skipped", "removed from", "was removed"}, func(phrase string) bool {
		return strings.Contains(i.text, phrase)
	})
}

// describeFatalIssue returns the first fatal issue after a colon, or "".
func (f *settingsFile) describeFatalIssue() string {
	if index := slices.IndexFunc(f.issues, validationIssue.isFatal); index >= 0 {
		return ": " + f.issues[index].String()
	}
	return ""
}

func (d *Doctor) validateSettings(ctx context.Context, group []*settingsFile) {
	startupError, err := runValidation(ctx, group)
	if startupError != "" {
		d.addFinding(Fail, "ask your administrator to correct the managed settings, or for a Claude Code that they allow", "Claude Code refuses to start: %s", startupError)
	} else if err != nil {
		d.addFinding(Note, "run `claude doctor`, and look for invalid settings", "Claude Code could not be asked whether it accepts every setting: %v", err)
	}
}

// runValidation has Claude Code validate copies of the files in group, of which only managed ones may share a scope.
// They are in a temporary directory that is not trusted and has no account, so it runs and fetches nothing.
//
// `claude doctor` names each issue, but does not say which of them drop the whole file. So each copy also
// disables an empty marker plugin. If that plugin is still enabled, the file was dropped.
func runValidation(ctx context.Context, group []*settingsFile) (startupError string, err error) {
	sandboxDir, err := os.MkdirTemp("", "elicit-hook-")
	if err != nil {
		return "", err
	}
	defer os.RemoveAll(sandboxDir)
	sandboxDir = fsutil.ResolveSymlinks(sandboxDir) // Claude Code prints resolved paths
	if err := writeSandbox(sandboxDir, group); err != nil {
		return "", err
	}
	report, err := runInSandbox(ctx, sandboxDir, "doctor")
	needsPluginList := err != nil
	for _, f := range group {
		f.issues = parseIssues(f.getSandboxPath(sandboxDir), report.Stdout)
		needsPluginList = needsPluginList || f.issues != nil || f.scope == settings.Managed
	}
	if !needsPluginList {
		return "", nil
	}
	plugins, _ := runInSandbox(ctx, sandboxDir, "plugin", "list", "--json")
	for _, f := range group {
		// Managed settings can forbid the marker, and then the issues decide. A managed file is never dropped as a whole.
		marker := gjson.Get(plugins.Stdout, `#(id=="`+f.getMarkerName()+skillsMarketplace+`").enabled`)
		f.isDropped = f.scope != settings.Managed && (marker.Bool() || !marker.Exists() && f.describeFatalIssue() != "")
	}
	for line := range strings.Lines(plugins.Stderr) { // `claude doctor` does not mention a forbidden version
		if strings.Contains(line, " version ") && strings.Contains(line, "by your organization") {
			return strings.TrimSpace(line), err
		}
	}
	return findManagedLoadError(group, report.Stdout), err
}

// findManagedLoadError returns why no managed setting loaded, which keeps Claude Code from starting, or "".
func findManagedLoadError(group []*settingsFile, report string) (loadError string) {
	if !strings.Contains(report, "managed settings source did not load") {
		return ""
	}
	for _, f := range filterItems(group, func(f *settingsFile) bool { return f.scope == settings.Managed }) {
		isAccepted := func(name string) bool {
			return !slices.ContainsFunc(f.issues, func(i validationIssue) bool { return i.key == name })
		}
		if issue := f.describeFatalIssue(); issue != "" {
			loadError = f.Path + " did not load" + issue
		} else if slices.ContainsFunc(f.ListNames(), isAccepted) {
			return ""
		}
	}
	return loadError
}

func (f *settingsFile) getMarkerName() string { return "marker-" + string(f.scope) }

// getSandboxPath returns where Claude Code reads the file during validation. Managed files cannot be moved.
func (f *settingsFile) getSandboxPath(sandboxDir string) string {
	switch f.scope {
	case settings.Managed:
		return f.Path
	case settings.User:
		return filepath.Join(sandboxDir, "config", "settings.json")
	}
	return filepath.Join(sandboxDir, "project", ".claude", filepath.Base(f.Path))
}

func writeSandbox(sandboxDir string, group []*settingsFile) error {
	err := os.Mkdir(filepath.Join(sandboxDir, "project"), 0o700)
	for _, f := range filterItems(group, func(f *settingsFile) bool { return f.scope != settings.Managed }) {
		name := f.getMarkerName()
		err = errors.Join(err,
			fsutil.WriteAtomic(f.getSandboxPath(sandboxDir), f.BuildValidationCopy(name+skillsMarketplace)),
			fsutil.WriteAtomic(getManifestPath(filepath.Join(sandboxDir, "config", "skills", name)), []byte(`{"name":"`+name+`"}`)))
	}
	return err
}

// runInSandbox clears the account's variables, and turns off the network tests of `claude doctor`.
// HOME and PATH stay, because a version manager's shim needs them.
func runInSandbox(ctx context.Context, sandboxDir string, args ...string) (subprocess.Output, error) {
	program, err := exec.LookPath(claudecode.ProgramName)
	if err != nil {
		return subprocess.Output{}, err
	}
	env := os.Environ()
	for _, variable := range os.Environ() {
		name, _, _ := strings.Cut(variable, "=")
		if strings.HasPrefix(name, "ANTHROPIC_") || strings.HasPrefix(name, "CLAUDE_") && name != gitBashVariable {
			env = append(env, name+"=")
		}
	}
	env = append(env, configVariable+"="+filepath.Join(sandboxDir, "config"),
		"CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC=1", "DISABLE_AUTOUPDATER=1", "NO_COLOR=1", "FORCE_COLOR=0",
		"npm_config_cache="+filepath.Join(sandboxDir, "npm"), "npm_config_update_notifier=false")
	return subprocess.Run(ctx, subprocess.Job{Args: append([]string{program}, args...), Dir: filepath.Join(sandboxDir, "project"), Env: env, Timeout: 30 * time.Second})
}

// parseIssues reads the lines "- PATH › KEY: TEXT" and "- PATH: TEXT" of report.
func parseIssues(path, report string) (issues []validationIssue) {
	for line := range strings.Lines(report) {
		line = strings.TrimSpace(line)
		if rest, found := strings.CutPrefix(line, "- "+path+" › "); found {
			key, text, _ := strings.Cut(rest, ": ")
			issues = append(issues, validationIssue{key, text})
		} else if text, found := strings.CutPrefix(line, "- "+path+": "); found {
			issues = append(issues, validationIssue{text: text})
		}
	}
	return issues
}
