//go:build unix && integration

package install

import (
	"encoding/json"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"elicit-hook/internal/claudecode"
	"elicit-hook/internal/ruleset"
)

const (
	settingsFile    = ".claude/settings.json"
	rulesFile       = ".claude/elicit-hook.toml"
	installedBinary = ".local/bin/elicit-hook"
	defaultStateDir = ".local/state/elicit-hook"

	rule = `
[[rule]]
server  = "release-desk"
action  = "accept"
content = { channel = "beta" }
`
	requestPayload = `{"hook_event_name":"Elicitation","session_id":"s1","mcp_server_name":"release-desk","message":"Which channel?",
		"requested_schema":{"type":"object","properties":{"channel":{"type":"string","enum":["beta","stable"]}}}}`
	expectedResponse = `{"hookSpecificOutput":{"hookEventName":"Elicitation","action":"accept","content":{"channel":"beta"}}}` + "\n"
)

// A fixture is a temporary home directory with a space in its path. Its environment is built from nothing,
// and its PATH has only the programs that it was given.
type fixture struct {
	*testing.T
	homeDir, toolsDir string
	env               []string
}

func newFixture(t *testing.T) *fixture {
	t.Helper()
	for _, path := range []string{ruleset.GetManagedPath(), claudecode.GetManagedDir()} {
		if entries, err := os.ReadDir(path); !os.IsNotExist(err) && (err != nil || len(entries) > 0) {
			t.Fatalf("%s would apply even in a temporary home; run the test where that path is absent or empty", path)
		}
	}
	dir, err := filepath.EvalSymlinks(t.TempDir())
	requireNoError(t, err)
	f := &fixture{T: t, homeDir: filepath.Join(dir, "my home"), toolsDir: filepath.Join(dir, "tools")}
	requireNoError(t, os.Mkdir(f.homeDir, 0o700))
	requireNoError(t, os.Mkdir(f.toolsDir, 0o700))
	f.env = []string{"HOME=" + f.homeDir, "PATH=" + f.toolsDir}
	f.linkPrograms("cat", "chmod", "cp", "dirname", "mkdir", "mv", "rm")
	return f
}

func requireNoError(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func (f *fixture) linkPrograms(programs ...string) {
	f.Helper()
	for _, name := range programs {
		path, err := exec.LookPath(name)
		requireNoError(f.T, err)
		requireNoError(f.T, os.Symlink(path, f.resolveTool(name)))
	}
}

func (f *fixture) resolveTool(name string) string { return filepath.Join(f.toolsDir, name) }

func (f *fixture) resolvePath(name string) string { return filepath.Join(f.homeDir, name) }

func (f *fixture) writeFile(name, content string) {
	f.Helper()
	requireNoError(f.T, os.MkdirAll(filepath.Dir(f.resolvePath(name)), 0o700))
	requireNoError(f.T, os.WriteFile(f.resolvePath(name), []byte(content), 0o600))
}

func (f *fixture) readFile(name string) string {
	f.Helper()
	data, err := os.ReadFile(f.resolvePath(name))
	requireNoError(f.T, err)
	return string(data)
}

func (f *fixture) globFiles(pattern string) []string {
	f.Helper()
	names, err := fs.Glob(os.DirFS(f.homeDir), pattern)
	requireNoError(f.T, err)
	return names
}

func (f *fixture) newCommand(program string, args ...string) *exec.Cmd {
	cmd := exec.Command(program, args...)
	cmd.Dir, cmd.Env = f.homeDir, f.env
	return cmd
}

// expectExitCode runs cmd, checks that it exits with exitCode, and returns its combined output.
func (f *fixture) expectExitCode(exitCode int, cmd *exec.Cmd) string {
	f.Helper()
	output, err := cmd.CombinedOutput()
	if cmd.ProcessState.ExitCode() != exitCode {
		f.Fatalf("%s: %v, expected exit %d\n%s", cmd, err, exitCode, output)
	}
	return string(output)
}

func (f *fixture) runCommand(program string, args ...string) string {
	f.Helper()
	return f.expectExitCode(0, f.newCommand(program, args...))
}

// newHookCommand returns the Elicitation hook command in the settings file, parsed without product code.
func (f *fixture) newHookCommand() *exec.Cmd {
	f.Helper()
	var file struct {
		Hooks map[string][]struct {
			Hooks []struct {
				Command string
				Args    []string
			}
		}
	}
	requireNoError(f.T, json.Unmarshal([]byte(f.readFile(settingsFile)), &file))
	groups := file.Hooks["Elicitation"]
	if len(groups) != 1 || len(groups[0].Hooks) != 1 || groups[0].Hooks[0].Args == nil {
		f.Fatalf("expected one Elicitation hook that needs no shell, got %+v", groups)
	}
	return f.newCommand(groups[0].Hooks[0].Command, groups[0].Hooks[0].Args...)
}

func (f *fixture) addRule(file string) {
	f.Helper()
	f.writeFile(file, f.readFile(file)+rule)
}

func (f *fixture) expectAnswer() {
	f.Helper()
	hook := f.newHookCommand()
	hook.Stdin = strings.NewReader(requestPayload)
	f.expectEqual("the answer", f.expectExitCode(0, hook), expectedResponse)
}

func (f *fixture) expectRecordCount(state string, expected int) {
	f.Helper()
	actual := 0
	for _, segment := range f.globFiles(state + "/audit/*") {
		actual += strings.Count(f.readFile(segment), "\n")
	}
	if actual != expected {
		f.Errorf("%s has %d records, expected %d", state, actual, expected)
	}
}

func (f *fixture) expectEqual(description, actual, expected string) {
	f.Helper()
	if actual != expected {
		f.Errorf("%s is\n%s\nexpected\n%s", description, actual, expected)
	}
}

func (f *fixture) expectContains(output, expected string) {
	f.Helper()
	if !strings.Contains(output, expected) {
		f.Errorf("expected %q in:\n%s", expected, output)
	}
}

func (f *fixture) expectFiles(pattern string, expected ...string) {
	f.Helper()
	f.expectEqual(pattern, strings.Join(f.globFiles(pattern), "\n"), strings.Join(expected, "\n"))
}
