package claudetest

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"
)

// A Workspace is a temporary home and project, with an environment built from nothing. It is specific to no client.
type Workspace struct {
	// HomeDir and ProjectDir are the temporary home and the working directory.
	HomeDir, ProjectDir string
	// Env is the whole environment of each command.
	Env map[string]string

	t       TB
	rootDir string
	// commandHooks change each command before it starts.
	commandHooks []func(*exec.Cmd)
}

// NewWorkspace creates a workspace, which is removed when the test ends.
func NewWorkspace(t TB) *Workspace {
	t.Helper()
	root := createTempDir(t)
	w := &Workspace{HomeDir: filepath.Join(root, "home"), ProjectDir: filepath.Join(root, "project"), t: t, rootDir: root}
	tmp := filepath.Join(root, "tmp")
	for _, dir := range []string{filepath.Join(w.HomeDir, ".claude"), filepath.Join(w.ProjectDir, ".claude"), tmp, w.binDir()} {
		requireNoError(t, os.MkdirAll(dir, 0o700))
	}
	w.Env = map[string]string{
		"PATH":            w.binDir() + ":/usr/bin:/bin",
		"HOME":            w.HomeDir,
		"TERM":            "xterm-256color",
		"LANG":            "C.UTF-8",
		"TMPDIR":          tmp,
		"XDG_RUNTIME_DIR": tmp,
	}
	return w
}

// createTempDir returns a directory with a short path, because it contains Unix sockets, and
// without symlinks, because Claude Code identifies a project by its resolved path.
func createTempDir(t TB) string {
	t.Helper()
	dir, err := os.MkdirTemp("", "test")
	requireNoError(t, err)
	t.Cleanup(func() {
		// A hook's detached child may still be writing.
		if !WaitUntil(func() bool { return os.RemoveAll(dir) == nil }) {
			t.Fatalf("cannot remove %s", dir)
		}
	})
	resolvedDir, err := filepath.EvalSymlinks(dir)
	requireNoError(t, err)
	return resolvedDir
}

// BuildProgram builds the command importPath into a directory on the workspace's PATH, and
// returns the path of the executable.
func (w *Workspace) BuildProgram(importPath string) string {
	w.t.Helper()
	return BuildProgram(w.t, w.binDir(), importPath)
}

func (w *Workspace) binDir() string { return filepath.Join(w.rootDir, "bin") }

// NewCommand prepares a program to run in the workspace's project and environment.
func (w *Workspace) NewCommand(program string, args ...string) *exec.Cmd {
	cmd := exec.Command(program, args...)
	cmd.Dir = w.ProjectDir
	for name, value := range w.Env {
		cmd.Env = append(cmd.Env, name+"="+value)
	}
	for _, configureCommand := range w.commandHooks {
		configureCommand(cmd)
	}
	return cmd
}

// RunCommand runs a Command, which must succeed, and returns its standard output.
func (w *Workspace) RunCommand(program string, args ...string) string {
	w.t.Helper()
	stdout, err := w.tryCommand(program, args...)
	requireNoError(w.t, err)
	return stdout
}

// tryCommand runs program and returns its standard output. An error includes both output streams.
func (w *Workspace) tryCommand(program string, args ...string) (string, error) {
	var stdout, stderr strings.Builder
	cmd := w.NewCommand(program, args...)
	cmd.Stdout, cmd.Stderr, cmd.WaitDelay = &stdout, &stderr, waitTimeout
	if err := cmd.Start(); err != nil {
		return "", err
	}
	killTimer := time.AfterFunc(waitTimeout, func() { _ = cmd.Process.Kill() })
	defer killTimer.Stop()
	if err := cmd.Wait(); err != nil {
		return stdout.String(), fmt.Errorf("%s: %w\n%s%s", cmd, err, &stdout, &stderr)
	}
	return stdout.String(), nil
}

// WriteFile writes a file and creates its parent directories.
func (w *Workspace) WriteFile(name, content string) {
	w.t.Helper()
	requireNoError(w.t, os.MkdirAll(filepath.Dir(name), 0o700))
	requireNoError(w.t, os.WriteFile(name, []byte(content), 0o600))
}

func (w *Workspace) writeJSON(name string, value any) {
	w.t.Helper()
	encoded, err := json.Marshal(value)
	requireNoError(w.t, err)
	w.WriteFile(name, string(encoded))
}
