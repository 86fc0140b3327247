//go:build linux && integration

// Package completion_test presses Tab in real shells that have loaded the completion scripts.
package completion_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"elicit-hook/test/claudetest"
)

func TestTabCompletesInRealShells(t *testing.T) {
	const zshSetup = "autoload -U compinit && compinit -u -D"
	shells := []struct{ name, command, setup string }{
		{"bash", "bash --norc", "unset HISTFILE; source <(elicit-hook completion bash)"}, // writing it on exit would race the cleanup
		{"zsh sourced", "zsh -f", zshSetup + " && source <(elicit-hook completion zsh)"},
		{"zsh from fpath", "zsh -f", "elicit-hook completion zsh >~/_elicit-hook; fpath+=(~); " + zshSetup},
		{"fish", "fish --private --init-command 'set -g fish_autosuggestion_enabled 0'", "elicit-hook completion fish | source"},
	}
	cases := []struct{ typed, expected string }{
		{"rul", "rules"},
		{"help unin", "help uninstall"},
		{"explain --ser", "explain --server"},
		{"rules --format j", "rules --format json"},
		{"log --event=withd", "log --event=withdrawal"},
		{"install --scope man", "install --scope managed"},
		{"completion z", "completion zsh"},
		{"check --strict dra", `check --strict draft\ rules.toml`},
		{"rules --rules dra", `rules --rules draft\ rules.toml`},
		{"log --state d", "log --state data/"},
		{"log --grep dra", "log --grep dra"},
	}
	for _, shell := range shells {
		t.Run(shell.name, func(t *testing.T) {
			homeDir := t.TempDir()
			binDir := filepath.Dir(claudetest.BuildProgram(t, t.TempDir(), "elicit-hook/cmd/elicit-hook"))
			runCommand := func(args ...string) string {
				t.Helper()
				cmd := exec.Command(args[0], args[1:]...)
				cmd.Dir = homeDir
				cmd.Env = []string{"HOME=" + homeDir, "PATH=" + binDir + ":" + os.Getenv("PATH"), "LANG=C.UTF-8"}
				output, err := cmd.CombinedOutput()
				if err != nil {
					t.Fatalf("%s: %v\n%s", cmd, err, output)
				}
				return string(output)
			}
			runCommand("mkdir", "-p", "data", ".local/share/fish/generated_completions") // without it, fish indexes the manual pages
			runCommand("touch", "draft rules.toml")
			socket := filepath.Join(binDir, "tmux")
			runTmux := func(args ...string) string { return runCommand(append([]string{"tmux", "-S", socket}, args...)...) }
			waitForLineSuffix := func(suffix string) {
				t.Helper()
				if !claudetest.WaitUntil(func() bool { return strings.Contains(runTmux("capture-pane", "-p"), suffix+"\n") }) {
					t.Fatalf("expected a line that ends in %q:\n%s", suffix, runTmux("capture-pane", "-p"))
				}
			}
			runTmux("new-session", "-d", "-x", "200", "-y", "60", shell.command)
			defer runTmux("kill-server")
			runTmux("send-keys", shell.setup+"; echo shell'-'ready", "Enter")
			waitForLineSuffix("shell-ready")
			for _, c := range cases {
				// The marker shows that Tab has been handled. The space or the equals sign that Tab adds differs among shells.
				runTmux("send-keys", "elicit-hook "+c.typed, "Tab", "%")
				isCompleted := claudetest.WaitUntil(func() bool {
					screen := strings.NewReplacer(" %", "%", "=%", "%").Replace(runTmux("capture-pane", "-p"))
					return strings.Contains(screen, "elicit-hook "+c.expected+"%")
				})
				if !isCompleted {
					t.Fatalf("expected %q to complete to %q:\n%s", c.typed, c.expected, runTmux("capture-pane", "-p"))
				}
				runTmux("send-keys", "C-u")
			}
		})
	}
}
