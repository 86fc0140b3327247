// Package job runs a headless command under the hook, and checks that it did the expected work and nothing else.
package job

import (
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"elicit-hook/internal/claudecode/settings"
	"elicit-hook/internal/fsutil"
	"elicit-hook/internal/store"
)

// SettingsVariable holds the path of the job's settings file in the command's environment.
const SettingsVariable = "ELICIT_HOOK_SETTINGS"

const hookDidNotRunHint = "look for --bare, and for disableAllHooks or allowManagedHooksOnly in Claude Code's settings"

// A Job is one run of a command.
type Job struct {
	Rules          *Rules
	Command        []string
	Stdin          io.Reader
	Stdout, Stderr io.Writer

	stateDir store.Dir
	// tempDir holds the settings and the debug log. It is deleted, as that log has answers in plaintext.
	tempDir string
	signals chan os.Signal
}

// Run runs the command with a new state directory in parentDir, or in the temporary directory if that is "".
// An error means that the command was not started.
func (j *Job) Run(parentDir string) (verdict Verdict, err error) {
	j.signals = make(chan os.Signal, 4)
	signal.Notify(j.signals, syscall.SIGINT, syscall.SIGTERM, syscall.SIGHUP, syscall.SIGQUIT)
	defer signal.Stop(j.signals)

	if j.tempDir, err = createUniqueDir(""); err != nil {
		return verdict, err
	}
	defer os.RemoveAll(j.tempDir)
	stateDir, err := createUniqueDir(parentDir)
	if err != nil {
		return verdict, err
	}
	j.stateDir = store.Dir(stateDir)
	cmd, err := j.startCommand()
	if err != nil {
		return verdict, errors.Join(err, os.RemoveAll(stateDir))
	}
	commandErr := j.waitForCommand(cmd)
	return j.buildVerdict(commandErr), nil
}

func createUniqueDir(parentDir string) (string, error) {
	if parentDir != "" {
		if err := os.MkdirAll(parentDir, 0o700); err != nil {
			return "", err
		}
	}
	dir, err := os.MkdirTemp(parentDir, "elicit-hook-job-")
	if err != nil {
		return "", err
	}
	return filepath.Abs(dir)
}

func (j *Job) getSettingsPath() string { return filepath.Join(j.tempDir, "settings.json") }

func (j *Job) getDebugLogPath() string { return filepath.Join(j.tempDir, "debug.txt") }

// writeSettings registers the hook with the job's rules, and with a further file that logs every call.
func (j *Job) writeSettings() error {
	program, err := os.Executable()
	if err != nil {
		return err
	}
	logCallsPath := filepath.Join(j.tempDir, "log-calls.toml")
	if err := fsutil.WriteAtomic(logCallsPath, []byte("[settings]\nlog_calls = true\n")); err != nil {
		return err
	}
	var flags []string
	for _, file := range j.Rules.files {
		flags = append(flags, "--rules", file.Path)
	}
	flags = append(flags, "--rules", logCallsPath, "--state", string(j.stateDir))
	file, _ := settings.Parse(j.getSettingsPath(), nil) // an empty file is valid
	// With RunsOnEveryStep, the hook learns of denied calls even if the job saves no session.
	if _, err := file.Register(settings.RegisterOptions{Command: program, Flags: flags, RunsOnEveryStep: true}); err != nil {
		return err
	}
	return file.Save()
}

func (j *Job) startCommand() (*exec.Cmd, error) {
	if err := j.writeSettings(); err != nil {
		return nil, err
	}
	program, args := j.Command[0], j.Command[1:]
	if isClaude(program) {
		if err := j.probeClaude(); err != nil {
			return nil, err
		}
		args = append([]string{"--settings", j.getSettingsPath()}, args...)
	}
	cmd := exec.Command(program, args...)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = j.Stdin, j.Stdout, j.Stderr
	cmd.Env = append(os.Environ(), SettingsVariable+"="+j.getSettingsPath(), "DEBUG_SDK=1", debugLogVariable+"="+j.getDebugLogPath())
	if err := cmd.Start(); err != nil {
		return nil, fmt.Errorf("the command cannot be started: %w", err)
	}
	return cmd, nil
}

func isClaude(program string) bool {
	return slices.Contains([]string{"claude", "claude.exe", "claude.cmd"}, strings.ToLower(filepath.Base(program)))
}

// probeClaude starts Claude Code without the model, and fails unless the hook runs. Otherwise an allowed tool would run unguarded.
func (j *Job) probeClaude() error {
	args := j.Command[1:]
	for _, arg := range args {
		if flag, _, _ := strings.Cut(arg, "="); flag == "--settings" || flag == "--debug-file" {
			return fmt.Errorf("claude takes only one %s, and the job needs its own; leave it out", flag)
		}
	}
	cmd := exec.Command(j.Command[0], append([]string{"--init-only", "--settings", j.getSettingsPath()}, args...)...)
	var stderr strings.Builder
	cmd.Stderr = &stderr
	err := cmd.Start()
	if err == nil {
		err = j.waitForCommand(cmd)
	}
	if err != nil {
		fmt.Fprint(j.Stderr, stderr.String())
		return fmt.Errorf("%s failed to start: %w", j.Command[0], err)
	}
	if !j.hasHookRun() {
		return errors.New("the hook did not run, so the model was not started; " + hookDidNotRunHint)
	}
	return os.RemoveAll(j.stateDir.Path("last-good")) // so that hasHookRun is about the real start
}

// hasHookRun relies on the hook storing the version of each rule file when a session starts.
func (j *Job) hasHookRun() bool { return j.stateDir.ReadLastGoodHash(j.Rules.files[0].Path) != "" }

// waitForCommand forwards signals until cmd exits. A signal is an error even if cmd then exits 0.
func (j *Job) waitForCommand(cmd *exec.Cmd) error {
	exited := make(chan error, 1)
	go func() { exited <- cmd.Wait() }()
	var signalErr error
	for {
		select {
		case received := <-j.signals:
			signalErr = fmt.Errorf("the job received the signal %q", received)
			_ = cmd.Process.Signal(received) // it may have exited, and Windows itself delivers Ctrl-C
		case err := <-exited:
			return errors.Join(signalErr, err)
		}
	}
}
