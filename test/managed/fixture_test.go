//go:build linux && integration

// Package managed_test installs the hook as root, and runs a real Claude Code under it as another
// user. Its tests share one temporary /etc, so only the subtests of one installation run in parallel.
package managed_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"elicit-hook/test/claudetest"
)

const (
	dropInPath = "/etc/claude-code/managed-settings.d/elicit-hook.json"
	skillPath  = "/etc/claude-code/.claude/skills/elicit/SKILL.md"
)

func TestMain(f *testing.M) { os.Exit(claudetest.RunWithEtcOverlay(f.Run)) }

// A fixture is an unpacked archive and the prefix that an administrator installs it into.
type fixture struct {
	t                                     *testing.T
	archiveDir, homeDir, prefix, hookPath string
}

func newFixture(t *testing.T) *fixture {
	t.Helper()
	claudetest.RemoveManagedFiles(t)
	f := &fixture{t: t, archiveDir: t.TempDir(), homeDir: t.TempDir(), prefix: "/etc/elicit-hook/prefix"}
	f.hookPath = filepath.Join(f.prefix, "bin", "elicit-hook")
	claudetest.BuildProgram(t, f.archiveDir, "elicit-hook/cmd/elicit-hook")
	script, err := os.ReadFile("../../install.sh")
	f.requireNoError(err)
	claudetest.WriteProgram(t, filepath.Join(f.archiveDir, "install.sh"), script)
	return f
}

// tryCommand runs command as root with umask 077, and returns its combined output.
func (f *fixture) tryCommand(command ...string) (string, error) {
	cmd := exec.Command("sh", append([]string{"-c", `umask 077; exec "$@"`, "sh"}, command...)...)
	cmd.Dir = f.homeDir
	cmd.Env = []string{"PATH=/usr/bin:/bin", "HOME=" + f.homeDir, "PREFIX=" + f.prefix}
	output, err := cmd.CombinedOutput()
	return string(output), err
}

func (f *fixture) runCommand(command ...string) string {
	f.t.Helper()
	output, err := f.tryCommand(command...)
	if err != nil {
		f.t.Fatalf("%s: %v\n%s", command, err, output)
	}
	return output
}

func (f *fixture) installManaged(flags ...string) string {
	f.t.Helper()
	return f.runCommand(append([]string{filepath.Join(f.archiveDir, "install.sh"), "--scope", "managed"}, flags...)...)
}

func (f *fixture) writeFile(path, content string, mode os.FileMode) {
	f.t.Helper()
	claudetest.WriteProgram(f.t, path, []byte(content))
	f.requireNoError(os.Chmod(path, mode))
}

func (f *fixture) requireNoError(err error) {
	f.t.Helper()
	if err != nil {
		f.t.Fatal(err)
	}
}
