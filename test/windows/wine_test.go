//go:build linux && wine

// Package windows_test runs the Windows build under Wine.
package windows_test

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

// minWineVersion is the release that this was run on. Debian 12 has Wine 8, which lacks bcryptprimitives.dll,
// so that no Go program starts. CI therefore does not set the wine build tag.
const minWineVersion = 10

// A fixture is a new Wine prefix with a home and a project in it.
type fixture struct {
	t      *testing.T
	prefix string
	env    []string
}

func newFixture(t *testing.T) *fixture {
	t.Helper()
	tempDir := t.TempDir()
	f := &fixture{t: t, prefix: filepath.Join(tempDir, "prefix")}
	f.env = []string{
		"PATH=/usr/bin:/bin", "HOME=" + tempDir, "LANG=C.UTF-8",
		"WINEPREFIX=" + f.prefix, "WINEDEBUG=-all", "WINEDLLOVERRIDES=mscoree,mshtml,winemenubuilder.exe=",
		`CLAUDE_PROJECT_DIR=C:\my project`, "CLAUDE_CODE_ENTRYPOINT=cli", "CLAUDE_CODE_SESSION_ATTENDED=1",
	}
	f.requireWine()
	t.Cleanup(func() {
		_ = f.newCommand(context.Background(), "wineserver", "-k").Run() // that of this prefix alone
		_ = f.newCommand(context.Background(), "wineserver", "-w").Run()
	})
	f.initPrefix()
	f.writeFile("my project/.git/HEAD", "ref: refs/heads/main\n")
	f.runGoForWindows("build", "-o", f.resolvePath("elicit-hook.exe"), "elicit-hook/cmd/elicit-hook")
	return f
}

// initPrefix creates the Wine prefix and starts Wine's persistent services. They outlive the command that
// starts them, so these commands get no pipes for them to inherit.
func (f *fixture) initPrefix() {
	if err := os.Mkdir(f.prefix, 0o700); err != nil {
		f.t.Fatal(err)
	}
	log, err := os.Create(f.prefix + ".log")
	if err != nil {
		f.t.Fatal(err)
	}
	defer log.Close()
	for _, args := range [][]string{{"wineserver", "-p"}, {"wine", "wineboot", "--init"}} {
		cmd := f.newCommand(f.t.Context(), args[0], args[1:]...)
		cmd.Stderr = log
		if err := cmd.Run(); err != nil {
			stderr, _ := os.ReadFile(log.Name())
			f.t.Fatalf("%v: %v\n%s", args, err, stderr)
		}
	}
}

func (f *fixture) requireWine() {
	version, _ := f.newCommand(f.t.Context(), "wine", "--version").Output()
	var major int
	_, _ = fmt.Sscanf(string(version), "wine-%d", &major) // it stays zero without Wine
	if major < minWineVersion {
		f.t.Fatalf("this test needs Wine %d or later, and found %q", minWineVersion, bytes.TrimSpace(version))
	}
}

func (f *fixture) newCommand(ctx context.Context, name string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, name, args...)
	cmd.Env = f.env
	return cmd
}

func (f *fixture) runGoForWindows(args ...string) {
	f.t.Helper()
	cmd := exec.Command("go", args...)
	cmd.Env = append(os.Environ(), "GOOS=windows", "GOFLAGS=-buildvcs=false")
	if output, err := cmd.CombinedOutput(); err != nil {
		f.t.Fatalf("go %v: %v\n%s", args, err, output)
	}
}

// resolvePath returns the Linux path of name on drive C.
func (f *fixture) resolvePath(name string) string { return filepath.Join(f.prefix, "drive_c", name) }

func (f *fixture) writeFile(name, content string) {
	f.t.Helper()
	if err := os.MkdirAll(filepath.Dir(f.resolvePath(name)), 0o700); err != nil {
		f.t.Fatal(err)
	}
	if err := os.WriteFile(f.resolvePath(name), []byte(strings.ReplaceAll(content, "\n", "\r\n")), 0o600); err != nil {
		f.t.Fatal(err)
	}
}

// runProgram runs a program of drive C in the project, and returns all that it printed.
func (f *fixture) runProgram(program, stdin string, args ...string) string {
	f.t.Helper()
	ctx, cancel := context.WithTimeout(f.t.Context(), 2*time.Minute)
	defer cancel()
	cmd := f.newCommand(ctx, "wine", append([]string{`C:\` + program}, args...)...)
	cmd.Dir = f.resolvePath("my project")
	cmd.Stdin = strings.NewReader(stdin)
	output, err := cmd.CombinedOutput()
	if err != nil {
		f.t.Errorf("%s %v: %v\n%s", program, args, err, output)
	}
	return string(output)
}

func (f *fixture) runHook(args ...string) string {
	f.t.Helper()
	return f.runProgram("elicit-hook.exe", "", args...)
}

// sendEvent sends the hook an event with the additional JSON fields.
func (f *fixture) sendEvent(event, fields string) string {
	f.t.Helper()
	payload := fmt.Sprintf(`{"hook_event_name":%q,"session_id":"s1","prompt_id":"p1","cwd":"C:\\my project",%s}`, event, fields)
	return f.runProgram("elicit-hook.exe", payload)
}

func (f *fixture) expectContains(output, expected string) {
	f.t.Helper()
	if !strings.Contains(output, expected) {
		f.t.Errorf("expected %q in:\n%s", expected, output)
	}
}
