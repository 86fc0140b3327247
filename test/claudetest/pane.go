package claudetest

import (
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"time"
)

const (
	divider  = "──────────"
	keyDelay = 500 * time.Millisecond
)

// A Pane is an interactive program, in a tmux server of its own.
type Pane struct {
	workspace  *Workspace
	tmuxPath   string
	socketPath string
}

// StartPane starts command, which is stopped when the test ends.
func (w *Workspace) StartPane(command ...string) *Pane {
	w.t.Helper()
	dir, err := os.MkdirTemp(w.rootDir, "tmux")
	requireNoError(w.t, err)
	p := &Pane{workspace: w, tmuxPath: findProgram(w.t, "tmux"), socketPath: filepath.Join(dir, "socket")}
	config := filepath.Join(dir, "config")
	w.WriteFile(config, "set -g remain-on-exit on\n") // keeps the screen if the program exits
	p.runTmux(append([]string{"-f", config, "new-session", "-d", "-x", "200", "-y", "100"}, command...)...)
	w.t.Cleanup(p.stopProgram)
	return p
}

// TypeText enters text and waits until it shows.
func (p *Pane) TypeText(text string) {
	p.workspace.t.Helper()
	previousCount := strings.Count(p.CaptureScreen(), text)
	p.runTmux("send-keys", "-l", "--", text)
	p.waitUntil("the typed "+strconv.Quote(text), func() bool { return strings.Count(p.CaptureScreen(), text) > previousCount })
}

// PressKeys sends keys by their tmux names, such as Enter, Escape, Down or Space.
func (p *Pane) PressKeys(keys ...string) {
	p.workspace.t.Helper()
	for _, key := range keys {
		p.waitUntilStable()
		p.runTmux("send-keys", key)
	}
	p.waitUntilStable()
}

// waitUntilStable waits until the controls are unchanged for keyDelay. Claude Code
// ignores a confirming key just after they change, and does not signal when it
// is ready.
func (p *Pane) waitUntilStable() {
	p.workspace.t.Helper()
	previousControls, lastChangeTime := p.captureControls(), time.Now()
	p.waitUntil("a stable screen", func() bool {
		if currentControls := p.captureControls(); currentControls != previousControls {
			previousControls, lastChangeTime = currentControls, time.Now()
		}
		return time.Since(lastChangeTime) >= keyDelay
	})
}

// captureControls returns the prompt or dialog, without the animations above it.
func (p *Pane) captureControls() string {
	p.workspace.t.Helper()
	_, controls, _ := strings.Cut(p.CaptureScreen(), divider)
	return controls
}

// WaitForText waits until text is on the screen.
func (p *Pane) WaitForText(text string) {
	p.workspace.t.Helper()
	p.waitUntil(strconv.Quote(text), func() bool { return strings.Contains(p.CaptureScreen(), text) })
}

// CaptureScreen returns the visible text.
func (p *Pane) CaptureScreen() string {
	p.workspace.t.Helper()
	return p.runTmux("capture-pane", "-p", "-J")
}

// CaptureScrollback is like CaptureScreen, and includes the scrollback buffer.
func (p *Pane) CaptureScrollback() string {
	p.workspace.t.Helper()
	return p.runTmux("capture-pane", "-p", "-J", "-S", "-")
}

func (p *Pane) waitUntil(description string, condition func() bool) {
	p.workspace.t.Helper()
	if !WaitUntil(condition) {
		p.workspace.t.Fatalf("timed out waiting for %s; the screen shows:\n%s", description, strings.TrimSpace(p.CaptureScreen()))
	}
}

func (p *Pane) runTmux(args ...string) string {
	p.workspace.t.Helper()
	return p.workspace.RunCommand(p.tmuxPath, append([]string{"-u", "-S", p.socketPath}, args...)...)
}

func (p *Pane) getPaneVariable(variable string) string {
	p.workspace.t.Helper()
	return strings.TrimSpace(p.runTmux("display-message", "-p", "#{"+variable+"}"))
}

// stopProgram terminates the program before tmux, so that no process outlives the test.
func (p *Pane) stopProgram() {
	t := p.workspace.t
	t.Helper()
	defer p.runTmux("kill-server")
	hasExited := func() bool { return p.getPaneVariable("pane_dead") == "1" }
	if hasExited() {
		return
	}
	pid, err := strconv.Atoi(p.getPaneVariable("pane_pid"))
	requireNoError(t, err)
	process, err := os.FindProcess(pid)
	requireNoError(t, err)
	requireNoError(t, process.Signal(syscall.SIGTERM))
	p.waitUntil("the program to exit", hasExited)
}
