//go:build linux

package proxy

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/tidwall/gjson"
	"golang.org/x/sys/unix"
)

// These paths are relative to the fixture's home directory.
const (
	userRulesPath    = ".claude/elicit-hook.toml"
	projectPath      = "app"
	projectRulesPath = "app/.claude/elicit-hook.toml"
	statePath        = ".local/state/elicit-hook"
)

// A fixture is a temporary home directory with rules, a project and a state directory.
type fixture struct {
	t       *testing.T
	homeDir string
}

func newFixture(t *testing.T, userRules string) *fixture {
	requireNoError(t, registerSources())
	homeDir, err := filepath.EvalSymlinks(t.TempDir())
	requireNoError(t, err)
	f := &fixture{t: t, homeDir: homeDir}
	f.writeFile(userRulesPath, userRules)
	f.writeFile(projectPath+"/.git/HEAD", "ref: refs/heads/main\n")
	return f
}

func (f *fixture) resolvePath(path string) string { return filepath.Join(f.homeDir, path) }

func (f *fixture) writeFile(path, content string) {
	f.t.Helper()
	requireNoError(f.t, os.MkdirAll(filepath.Dir(f.resolvePath(path)), 0o700))
	requireNoError(f.t, os.WriteFile(f.resolvePath(path), []byte(content), 0o600))
}

// readFile returns "" for a missing file.
func (f *fixture) readFile(path string) string {
	content, _ := os.ReadFile(f.resolvePath(path))
	return string(content)
}

// waitForLine returns the content of a file once it ends in a newline.
func (f *fixture) waitForLine(path string) string {
	f.t.Helper()
	waitUntil(f.t, path+" has a line", func() bool { return strings.HasSuffix(f.readFile(path), "\n") })
	return f.readFile(path)
}

// newCommand returns an elicit-hook command that runs in the project and inherits only PATH.
func (f *fixture) newCommand(args ...string) *exec.Cmd {
	command := exec.Command(programPath, args...)
	command.Dir = f.resolvePath(projectPath)
	command.Env = []string{"HOME=" + f.homeDir, "PATH=" + os.Getenv("PATH"), "GORACE=atexit_sleep_ms=0 log_path=" + f.resolvePath("race")}
	return command
}

// runCommand returns the output of an elicit-hook command, which must succeed.
func (f *fixture) runCommand(args ...string) string {
	f.t.Helper()
	return f.requireSuccess(f.newCommand(args...))
}

// runInTerminal runs a command whose stdin is a pseudo-terminal that holds typedText.
func (f *fixture) runInTerminal(typedText string, args ...string) {
	f.t.Helper()
	controller, err := os.OpenFile("/dev/ptmx", os.O_RDWR|unix.O_NOCTTY, 0)
	requireNoError(f.t, err)
	defer controller.Close()
	requireNoError(f.t, unix.IoctlSetPointerInt(int(controller.Fd()), unix.TIOCSPTLCK, 0))
	number, err := unix.IoctlGetUint32(int(controller.Fd()), unix.TIOCGPTN)
	requireNoError(f.t, err)
	terminal, err := os.OpenFile(fmt.Sprintf("/dev/pts/%d", number), os.O_RDWR|unix.O_NOCTTY, 0)
	requireNoError(f.t, err)
	defer terminal.Close()
	_, err = controller.WriteString(typedText)
	requireNoError(f.t, err)
	command := f.newCommand(args...)
	command.Stdin = terminal
	f.requireSuccess(command)
}

func (f *fixture) requireSuccess(command *exec.Cmd) (output string) {
	f.t.Helper()
	combined, err := command.CombinedOutput()
	if err != nil {
		f.t.Fatalf("%s: %v\n%s", command, err, combined)
	}
	return string(combined)
}

// listProcessesIn returns the IDs of the live processes whose working directory is dir, or is below it.
func (f *fixture) listProcessesIn(dir string) []int {
	var pids []int
	links, _ := filepath.Glob("/proc/[0-9]*/cwd")
	for _, link := range links {
		if workingDir, _ := os.Readlink(link); strings.HasPrefix(workingDir+"/", f.resolvePath(dir)+"/") {
			pid, _ := strconv.Atoi(filepath.Base(filepath.Dir(link)))
			pids = append(pids, pid)
		}
	}
	return pids
}

func (f *fixture) expectNoProcesses() {
	f.t.Helper()
	waitUntil(f.t, "no process is left", func() bool { return len(f.listProcessesIn(".")) == 0 })
}

func (f *fixture) readFiles(glob string) string {
	paths, _ := filepath.Glob(f.resolvePath(glob))
	var content strings.Builder
	for _, path := range paths {
		content.WriteString(f.readFile(strings.TrimPrefix(path, f.homeDir)))
	}
	return content.String()
}

func (f *fixture) readLog() string { return f.readFiles(statePath + "/audit/*.jsonl") }

// getRecord returns the log record with the number seq.
func (f *fixture) getRecord(seq int) string {
	return gjson.Get(f.readLog(), fmt.Sprintf("..#(seq==%d)", seq)).Raw
}

// summarizeLog returns a line for each record, such as "result accept person #1", where #1 is the record that it refers to.
func (f *fixture) summarizeLog() []string {
	var summaries []string
	for line := range strings.Lines(f.readLog()) {
		var words []string
		for _, value := range gjson.GetMany(line, "event", "action", "by", "outcome", "approved_by", "code") {
			if value.Exists() {
				words = append(words, value.String())
			}
		}
		if request := gjson.Get(line, "request"); request.Exists() {
			words = append(words, "#"+request.Raw)
		}
		summaries = append(summaries, strings.Join(words, " "))
	}
	return summaries
}

func (f *fixture) expectSummaries(expected ...string) {
	f.t.Helper()
	if actual := f.summarizeLog(); !slices.Equal(actual, expected) {
		f.t.Errorf("expected the log %q\ngot %q", expected, actual)
	}
}

// waitForRecords waits for records that the proxy may write after it has sent a message, such as an outcome.
func (f *fixture) waitForRecords(recordCount int) {
	f.t.Helper()
	waitUntil(f.t, fmt.Sprintf("the log has %d records", recordCount), func() bool { return strings.Count(f.readLog(), "\n") >= recordCount })
}

// expectSentAcceptCount checks how many accepts the log holds, not counting those that it retracts.
func (f *fixture) expectSentAcceptCount(expected int) {
	f.t.Helper()
	log := f.readLog()
	sentCount := 0
	for _, seq := range gjson.Get(log, `..#(action=="accept")#.seq`).Array() {
		if !slices.Contains(f.summarizeLog(), "error retracted #"+seq.Raw) {
			sentCount++
		}
	}
	if sentCount != expected {
		f.t.Errorf("expected %d accepts that were sent, got the log %q", expected, f.summarizeLog())
	}
}
