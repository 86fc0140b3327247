package formats

import (
	"encoding/csv"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"elicit-hook/internal/digest"
	"elicit-hook/internal/fsutil"
	"elicit-hook/internal/store"
	"elicit-hook/test/claudetest"
)

// A fixture is a scratch home with a copy of a released state directory.
type fixture struct {
	t             *testing.T
	home, program string
	state         store.Dir
	// projectDir is where sendEvent runs the hook.
	projectDir string
}

func newFixture(t *testing.T, sourceDir store.Dir) *fixture {
	t.Helper()
	home := t.TempDir()
	f := &fixture{t: t, home: home, projectDir: "/home/user/app", state: store.Dir(filepath.Join(home, "state"))}
	f.program = claudetest.BuildProgram(t, home, "elicit-hook/cmd/elicit-hook")
	requireNoError(t, os.CopyFS(string(f.state), os.DirFS(string(sourceDir))))
	return f
}

// run returns all that the program prints.
func (f *fixture) run(stdin string, args ...string) (string, error) {
	cmd := exec.Command(f.program, args...)
	cmd.Dir = f.home
	cmd.Stdin = strings.NewReader(stdin)
	cmd.Env = []string{"HOME=" + f.home, "USERPROFILE=" + f.home, "CLAUDE_PROJECT_DIR=" + f.home, "ELICIT_HOOK_STATE=" + string(f.state)}
	output, err := cmd.CombinedOutput()
	return string(output), err
}

// expectOutput runs a command that must succeed and print each of some texts.
func (f *fixture) expectOutput(command string, texts ...string) string {
	f.t.Helper()
	output, err := f.run("", strings.Fields(command)...)
	if err != nil {
		f.t.Fatalf("%s: %v\n%s", command, err, output)
	}
	for _, expected := range texts {
		if !strings.Contains(output, expected) {
			f.t.Errorf("%s does not print %q:\n%.2000s", command, expected, output)
		}
	}
	return output
}

// expectCompleteLog checks that every command reads all records of an intact one-segment log.
func (f *fixture) expectCompleteLog(recordCount, outcomeCount, exchangeCount int) {
	f.t.Helper()
	f.expectOutput("verify", fmt.Sprintf("intact, %d records", recordCount))
	f.expectOutput("report", "tag consistent", fmt.Sprintf("<dt>Questions</dt><dd>%d</dd>", exchangeCount))
	segment, err := os.ReadFile(filepath.Join(f.state.Log().Dir, "000000000001.jsonl"))
	requireNoError(f.t, err)
	if f.expectOutput("log --format json") != string(segment) {
		f.t.Error("the JSON is not the log as stored")
	}
	if rowCount := strings.Count(f.expectOutput("log --limit 0"), "\n") - 1; rowCount != exchangeCount {
		f.t.Errorf("the table has %d rows, expected %d", rowCount, exchangeCount)
	}
	csvRows, err := csv.NewReader(strings.NewReader(f.expectOutput("log --format csv"))).ReadAll()
	if err != nil || len(csvRows)-1 != recordCount-outcomeCount {
		f.t.Errorf("the CSV has %d rows, expected %d: %v", len(csvRows)-1, recordCount-outcomeCount, err)
	}
	for seq := 1; seq <= recordCount; seq++ {
		f.expectOutput(fmt.Sprint("log --show ", seq), fmt.Sprintf("Record %d: ", seq))
	}
}

func TestVersion1LogIsCompleteBeforeAndAfterNewRecords(t *testing.T) {
	f := newFixture(t, version1State)
	f.expectCompleteLog(30, 0, 20)

	const rule = `rule = [{ server = "desk", message = "Go?", action = "accept" }]`
	const call = `"tool_name":"mcp__desk__sql","tool_use_id":"t1","tool_input":{},"mcp_server":{"name":"desk"}`
	requireNoError(t, fsutil.WriteAtomic(filepath.Join(f.home, ".claude", "elicit-hook.toml"), []byte(rule)))
	for _, event := range []string{
		`"PreToolUse",` + call,
		`"Elicitation","mcp_server_name":"desk","message":"Go?","requested_schema":{"type":"object","properties":{}}`,
		`"PostToolUse",` + call,
	} {
		_, err := f.run(`{"session_id":"s1","hook_event_name":` + event + `}`)
		requireNoError(t, err)
	}
	f.expectCompleteLog(32, 1, 21)
	f.expectOutput("log", "sql: Go? (call succeeded)")
	f.expectOutput("log --policy 32", rule)
}

func TestAFirstReleaseRecordNamesOnlyTheFileThatDecided(t *testing.T) {
	const rulePath = "/home/dev1/.claude/elicit-hook.toml" // also the text whose hash those records have
	f := newFixture(t, version1State)
	seq, _, _ := strings.Cut(strings.Split(f.expectOutput("log --format csv --by rule"), "\n")[1], ",")
	for record, expected := range map[string]string{"1": "no rule decided it", seq: "MISSING"} {
		output, err := f.run("", "log", "--policy", record)
		if err == nil || !strings.Contains(output, "did not list the rule files in force") || !strings.Contains(output, expected) {
			t.Errorf("record %s: %v\n%s", record, err, output)
		}
	}
	requireNoError(t, f.state.SaveVersion(digest.SHA256(rulePath), []byte(rulePath)))
	f.expectOutput("log --policy "+seq, "names only the file that decided", ": verified\n    "+rulePath)
}
