//go:build unix

// Package manual_test follows each page of the manual in a scratch home, and compares the output with the page's.
//
// It runs the commands of "console" blocks, and saves each block that starts with a comment naming a file.
// What Claude Code does in between is a scene: <!-- scene: NAME --> runs the script NAME in testdata/PAGE.txtar,
// and a "text" block right after it is what the user then sees. With -update, the pages get the real output.
package manual_test

import (
	"flag"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"

	"elicit-hook/internal/audit"
	"elicit-hook/test/claudetest"
)

var update = flag.Bool("update", false, "write the real output into the pages")

func TestMain(m *testing.M) {
	if filepath.Base(os.Args[0]) == "send" {
		os.Exit(sendEvent(os.Args[1:]))
	}
	m.Run()
}

func listPages(t *testing.T) []string {
	t.Helper()
	paths, err := filepath.Glob("../../docs/*.md")
	requireNoError(t, err)
	return append(paths, "../../README.md")
}

func TestThePagesShowRealOutput(t *testing.T) {
	for _, path := range listPages(t) {
		name := strings.TrimSuffix(filepath.Base(path), ".md")
		t.Run(name, func(t *testing.T) { checkPage(t, path, name) })
	}
}

func checkPage(t *testing.T, path, name string) {
	t.Helper()
	page := readFile(t, path)
	steps := parseSteps(page, func(scenario string) string { return loadScenarioScript(t, name, scenario) })
	if len(steps) == 0 {
		return
	}
	f := newFixture(t)
	var updates []func()
	for _, s := range steps {
		output := f.runScript(s.script)
		if s.outputOffset == 0 || matchesOutput(s.expectedOutput, output) {
			continue
		}
		if !*update {
			t.Errorf("%s\nprints\n%s\nand the page says\n%s", s.script, output, s.expectedOutput)
		}
		updates = append(updates, func() { page = page[:s.outputOffset] + output + page[s.outputOffset+len(s.expectedOutput):] })
	}
	if *update {
		for _, applyUpdate := range slices.Backward(updates) {
			applyUpdate()
		}
		requireNoError(t, os.WriteFile(path, []byte(page), 0o600))
	}
}

func loadScenarioScript(t *testing.T, page, scenario string) string {
	t.Helper()
	archive, err := txtar.ParseFile(filepath.Join("testdata", page+".txtar"))
	requireNoError(t, err)
	i := slices.IndexFunc(archive.Files, func(f txtar.File) bool { return f.Name == scenario })
	if i < 0 {
		t.Fatalf("testdata/%s.txtar has no scene %s", page, scenario)
	}
	return string(archive.Files[i].Data)
}

// A fixture is a scratch home with the program in ~/.local/bin and the working directory ~/app.
type fixture struct {
	t    *testing.T
	home string
	env  []string
}

func newFixture(t *testing.T) fixture {
	t.Helper()
	home, err := filepath.EvalSymlinks(t.TempDir())
	requireNoError(t, err)
	binDir, toolDir, project := filepath.Join(home, ".local", "bin"), t.TempDir(), filepath.Join(home, "app")
	requireNoError(t, os.MkdirAll(binDir, 0o700))
	requireNoError(t, os.Mkdir(project, 0o700))
	claudetest.BuildProgram(t, binDir, "elicit-hook/cmd/elicit-hook")
	self, err := os.Executable()
	requireNoError(t, err)
	requireNoError(t, os.Symlink(self, filepath.Join(toolDir, "send")))
	// Only these tools are on PATH, so a Claude Code that this machine has is never run.
	for _, tool := range strings.Fields("sh cat cp mv rm mkdir chmod dirname sed grep head tail env sleep") {
		path, err := exec.LookPath(tool)
		requireNoError(t, err)
		requireNoError(t, os.Symlink(path, filepath.Join(toolDir, tool)))
	}
	repository, err := filepath.Abs("../..")
	requireNoError(t, err)
	return fixture{t, home, []string{"HOME=" + home, "PATH=" + binDir + ":" + toolDir, "TZ=UTC", "PWD=" + project, "REPOSITORY=" + repository}}
}

// runScript returns a script's stdout and stderr, with this machine's names replaced by those on the pages.
func (f fixture) runScript(script string) string {
	f.t.Helper()
	cmd := exec.CommandContext(f.t.Context(), "/bin/sh", "-ec", script)
	cmd.Dir = filepath.Join(f.home, "app")
	cmd.Env = f.env
	output, err := cmd.CombinedOutput()
	if err != nil {
		f.t.Fatalf("%s\n%v\n%s", script, err, output)
	}
	text := strings.ReplaceAll(string(output), f.home, "/home/user")
	user, hostname := audit.LookupAuthor()
	text = regexp.MustCompile(`\b`+regexp.QuoteMeta(hostname)+`\b`).ReplaceAllString(text, "laptop")
	return regexp.MustCompile(`(?m)(person |"user": ?"|^ +user +|unknown |client )`+regexp.QuoteMeta(user)+`\b`).ReplaceAllString(text, "${1}user")
}

func readFile(t *testing.T, path string) string {
	t.Helper()
	data, err := os.ReadFile(path)
	requireNoError(t, err)
	return string(data)
}

func requireNoError(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
