//go:build linux && integration

package stress

import (
	"bytes"
	"context"
	"encoding/json"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"
)

const (
	kib = 1 << 10
	mib = 1 << 20
	// processTimeout distinguishes a hang from a slow run, even on a busy machine.
	processTimeout = 60 * time.Second
	// maxMemoryBytes is on writable memory. Go reserves far more address space than it uses.
	maxMemoryBytes = 1536 * mib
)

// A fixture is a scratch home and project, with the options for starting programs in them.
// Methods that return a fixture do not modify the receiver.
type fixture struct {
	t       *testing.T
	root    string
	program string
	env     map[string]string
	wrapper []string
	user    *syscall.Credential
}

func newFixture(t *testing.T, userRules string) fixture {
	root, err := createSharedTempDir()
	requireNoError(t, err)
	t.Cleanup(func() { os.RemoveAll(root) })
	fx := fixture{t: t, root: root, program: "elicit-hook", env: map[string]string{
		"HOME": filepath.Join(root, "home"), "CLAUDE_PROJECT_DIR": filepath.Join(root, "project"), "ELICIT_HOOK_STATE": filepath.Join(root, "state"),
		"TMPDIR": root,
	}}
	requireNoError(t, os.MkdirAll(filepath.Dir(fx.projectRulesPath()), 0o755))
	fx.writeFile(fx.userRulesPath(), userRules)
	return fx
}

func (fx fixture) userRulesPath() string {
	return filepath.Join(fx.root, "home/.claude/elicit-hook.toml")
}
func (fx fixture) projectRulesPath() string {
	return filepath.Join(fx.root, "project/.claude/elicit-hook.toml")
}
func (fx fixture) managedRulesPath() string { return filepath.Join(fx.root, "managed.toml") }

func (fx fixture) statePath(name string) string {
	return filepath.Join(fx.env["ELICIT_HOOK_STATE"], name)
}

func (fx fixture) writeFile(path, content string) {
	requireNoError(fx.t, os.MkdirAll(filepath.Dir(path), 0o755))
	requireNoError(fx.t, os.WriteFile(path, []byte(content), 0o644))
}

func (fx fixture) withEnv(variable, value string) fixture {
	fx.env = maps.Clone(fx.env)
	fx.env[variable] = value
	return fx
}

// withFaultInjection runs faultinject, with a scratch managed rule file and the clock shifted by offset.
func (fx fixture) withFaultInjection(offset time.Duration) fixture {
	fx.program = "faultinject"
	return fx.withEnv("FAULTINJECT_MANAGED", fx.managedRulesPath()).withEnv("FAULTINJECT_CLOCK", offset.String())
}

func (fx fixture) withWrapper(program string, args ...string) fixture {
	fx.wrapper = slices.Concat(fx.wrapper, []string{requireProgram(fx.t, program)}, args)
	return fx
}

func (fx fixture) withMemoryLimit() fixture {
	return fx.withWrapper("prlimit", "--data="+strconv.Itoa(maxMemoryBytes))
}

func (fx fixture) newCommand(stdin string, args ...string) *exec.Cmd {
	ctx, cancel := context.WithTimeout(fx.t.Context(), processTimeout)
	fx.t.Cleanup(cancel)
	argv := slices.Concat(fx.wrapper, []string{filepath.Join(binDir, fx.program)}, args)
	cmd := exec.CommandContext(ctx, argv[0], argv[1:]...)
	cmd.Dir, cmd.Stdin, cmd.Env = fx.root, strings.NewReader(stdin), []string{}
	for variable, value := range fx.env {
		cmd.Env = append(cmd.Env, variable+"="+value)
	}
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true, Credential: fx.user}
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) }
	return cmd
}

// run starts the hook on a payload, or with arguments a command, and waits for it.
func (fx fixture) run(stdin string, args ...string) processResult {
	fx.t.Helper()
	return fx.runCommand(fx.newCommand(stdin, args...), func() {})
}

// runCommand runs cmd, and calls whileRunning once it has started. It may be called from any goroutine.
// It fails the test on exit code 2.
func (fx fixture) runCommand(cmd *exec.Cmd, whileRunning func()) processResult {
	fx.t.Helper()
	var stdout, stderr bytes.Buffer
	cmd.Stderr = &stderr
	if cmd.Stdout == nil {
		cmd.Stdout = &stdout
	}
	startTime := time.Now()
	if err := cmd.Start(); err != nil {
		fx.t.Errorf("cannot start: %v", err)
		return processResult{t: fx.t, exitCode: killedExitCode}
	}
	whileRunning()
	_ = cmd.Wait() // cmd.ProcessState has the result
	result := processResult{t: fx.t, exitCode: cmd.ProcessState.ExitCode(), stdout: stdout.String(), stderr: stderr.String(), elapsed: time.Since(startTime)}
	result.status, result.peakBytes = cmd.ProcessState.String(), cmd.ProcessState.SysUsage().(*syscall.Rusage).Maxrss*kib
	result.cpuTime = cmd.ProcessState.UserTime() + cmd.ProcessState.SystemTime()
	if result.exitCode == 2 {
		fx.t.Errorf("exit code 2 is a decline to Claude Code: %v", result)
	}
	return result
}

// A record is what the tests read of a line of the log.
type record struct {
	Seq, Request                   int64
	Event, Action, Message, Reason string
}

func (fx fixture) readLog(filters ...string) (records []record) {
	fx.t.Helper()
	result := fx.run("", append([]string{"log", "--format", "json"}, filters...)...).expectExitCode(0)
	for line := range strings.Lines(result.stdout) {
		var r record
		requireNoError(fx.t, json.Unmarshal([]byte(line), &r))
		records = append(records, r)
	}
	return records
}

// expectConsistentLog requires that the log verifies, that the next form is answered, that the log still
// verifies, and that it has exactly one accept for each of the messages.
func (fx fixture) expectConsistentLog(accepted ...string) {
	fx.t.Helper()
	fx.run("", "verify").expectExitCode(0)
	fx.run(buildRequest("afterwards")).expectAction(accept)
	fx.run("", "verify").expectExitCode(0)
	counts := map[string]int{}
	for _, r := range fx.readLog("--action", accept) {
		counts[r.Message]++
	}
	for _, message := range append(accepted, "afterwards") {
		if counts[message] != 1 {
			fx.t.Errorf("%q was accepted, and has %d records", message, counts[message])
		}
	}
}
