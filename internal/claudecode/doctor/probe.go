package doctor

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"elicit-hook/internal/claudecode"
	"elicit-hook/internal/claudecode/hook"
	"elicit-hook/internal/claudecode/settings"
	"elicit-hook/internal/fsutil"
	"elicit-hook/internal/subprocess"
	"elicit-hook/internal/text"
)

const probePayload = `{"hook_event_name":"Elicitation","` + claudecode.ProbeField + `":true,"session_id":"doctor",` +
	`"mcp_server_name":"elicit-hook-doctor","message":"Is anyone there?","mode":"form",` +
	`"requested_schema":{"type":"object","properties":{}}}`

// probeCommand sends probePayload through the command of e.
func (d *Doctor) probeCommand(ctx context.Context, e entry) {
	start := time.Now()
	reply, err := d.sendProbe(ctx, e)
	elapsed := time.Since(start) + 10*time.Millisecond // for Claude Code's own work, and the write to the real log
	if err != nil {
		d.reportProbeError(e, err)
		return
	}
	if reply.Version == d.Version {
		d.addFinding(OK, "", "a sample form went through %s", e)
	} else {
		d.addFinding(Note, fixUpgrade+" to register this one", "the registered command is version %s, and this is %s", reply.Version, d.Version)
	}
	for _, e := range filterItems(d.hookEntries, e.hasSameCommand) {
		if timeout := time.Duration(e.Value("timeout").Num * float64(time.Second)); timeout != 0 && timeout < elapsed {
			severity, _ := getMissedEventSeverity(e.Event)
			d.addFinding(severity, `remove "timeout", or raise it; it is in seconds`,
				"the hook's %s entry in %s has a timeout of %s, which ends it before it answers", e.Event, e.path, timeout)
		}
	}
	d.applyProbeReply(reply)
}

func (d *Doctor) sendProbe(ctx context.Context, e entry) (reply hook.ProbeReply, err error) {
	env := append(os.Environ(), d.buildProbeEnv()...)
	variables := map[string]string{claudecode.ProjectVariable: d.ProjectDir}
	if e.plugin != nil {
		variables["CLAUDE_PLUGIN_ROOT"] = e.plugin.rootDir
	}
	for name, value := range variables {
		env = append(env, name+"="+value)
	}
	args, err := d.buildCommand(e, variables)
	if err != nil {
		return reply, err
	}
	output, err := subprocess.Run(ctx, subprocess.Job{Args: args, Dir: d.ProjectDir, Env: env, Stdin: probePayload, Timeout: 10 * time.Second})
	if err == nil && (json.Unmarshal([]byte(output.Stdout), &reply) != nil || reply.Version == "") {
		err = errors.New("it did not answer as elicit-hook does")
	}
	if stderr := strings.TrimSpace(output.Stderr); err != nil && stderr != "" {
		err = fmt.Errorf("%w: %s", err, text.Truncate(stderr, 300))
	}
	return reply, err
}

// buildProbeEnv returns what the settings add to the hook's environment. Of a project's variables, it has only those
// that affect the hook and cannot load code. Go's runtime does not start with a malformed GOMEMLIMIT.
func (d *Doctor) buildProbeEnv() (env []string) {
	for _, f := range slices.Backward(d.listEnvFiles()) {
		for key, value := range f.Value("env").ForEach {
			switch name := key.Str; {
			case isTrusted(f.scope) || name == "GOMEMLIMIT" || strings.HasPrefix(name, "ELICIT_HOOK_"):
				env = append(env, name+"="+formatEnvValue(value))
			case strings.HasPrefix(name, "LD_") || strings.HasPrefix(name, "DYLD_") || name == "GODEBUG" || name == "BASH_ENV":
				d.addFinding(Note, "", "not checked: whether the hook starts with the %s of %s, which is not safe to try", name, f.Path)
			}
		}
	}
	if d.configDir != "" && !fsutil.IsSameFile(d.configDir, filepath.Dir(d.Sources.UserPath)) {
		env = append(env, configVariable+"="+d.configDir)
	}
	return env
}

func (d *Doctor) reportProbeError(e entry, err error) {
	fix := e.getReinstallFix()
	if errors.Is(err, settings.ErrUnsafeCommand) {
		if e.Args == nil && e.plugin == nil || e.isWrapper {
			fix = "remove the entry and run `elicit-hook install --scope " + string(e.scope) + "` for one that can be tried"
		}
		d.addFinding(Fail, `read it and the project's "env", then `+fix, "the command in %s was not tried, because %v: %s", e.path, err, e)
		return
	}
	if e.Command == settings.ProgramName && errors.Is(err, exec.ErrNotFound) {
		fix = `put elicit-hook on PATH, and check any PATH in the "env" of your settings`
	} else if _, source := lookupEnv(d.listEnvFiles(), "GOMEMLIMIT"); source != nil && strings.Contains(err.Error(), "GOMEMLIMIT") {
		fix = `correct GOMEMLIMIT in the "env" of ` + source.Path
	}
	d.addFinding(Fail, fix, "the registered command does not run: %s: %v", e, err)
}

// applyProbeReply makes later checks use the hook's paths, and reports those that differ from this terminal's.
func (d *Doctor) applyProbeReply(reply hook.ProbeReply) {
	if reply.IgnoredState != "" {
		d.addFinding(Note, "", "%s", reply.IgnoredState)
	}
	if d.StateDir == "" {
		d.StateDir = reply.State
		if reply.State != locateTerminalState() {
			d.addFinding(Note, "give commands such as `log` and `trust` the flag --state "+string(reply.State),
				"the hook keeps its log in %s, which is not this terminal's state directory", reply.State)
		}
	}
	if len(d.Sources.ExplicitPaths) == 0 {
		d.Sources.ExplicitPaths = reply.Rules
	}
	terminalPath := d.Sources.UserPath
	if len(d.Sources.ExplicitPaths) > 0 || reply.UserRules == nil || *reply.UserRules == terminalPath || fsutil.IsSameFile(*reply.UserRules, terminalPath) {
		return
	}
	d.Sources.UserPath = *reply.UserRules
	severity := Note
	if fsutil.Exists(terminalPath) && !fsutil.Exists(d.Sources.UserPath) {
		severity = Fail
	}
	d.addFinding(severity, "take HOME and "+configVariable+` out of the "env" of your settings, or move the rules`,
		"under Claude Code the hook looks for your rules at %q, and not at %s", d.Sources.UserPath, terminalPath)
}
