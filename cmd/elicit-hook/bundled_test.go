package main

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/BurntSushi/toml"
)

// runInProcess runs the program in this process, with temporary configuration, project and state directories.
func runInProcess(t *testing.T, stdin string, args ...string) (stdout string) {
	t.Helper()
	for _, name := range []string{"CLAUDE_CONFIG_DIR", "CLAUDE_PROJECT_DIR", "ELICIT_HOOK_STATE"} {
		t.Setenv(name, t.TempDir())
	}
	var out, stderr bytes.Buffer
	if code := (&app{stdin: strings.NewReader(stdin), stdout: &out, stderr: &stderr}).run(args); code != 0 {
		t.Errorf("%v exited %d:\n%s%s", args, code, &out, &stderr)
	}
	return out.String()
}

func readFile(t *testing.T, path ...string) string {
	t.Helper()
	data, err := os.ReadFile(filepath.Join(path...))
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

func writeRuleFile(t *testing.T, source string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "rules.toml")
	if err := os.WriteFile(path, []byte(source), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func TestBundledRulesLoadAndCasesPass(t *testing.T) {
	checkedCount := 0
	block := regexp.MustCompile("(?s)```toml\n(.*?)```")
	err := filepath.WalkDir(repositoryRoot, func(path string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case entry.IsDir() && slices.Contains([]string{".git", "dist", "testdata"}, entry.Name()):
			return fs.SkipDir
		case entry.Name() == "cases.toml":
			if output := runInProcess(t, "", "test", path); strings.Contains(output, "not reached") {
				t.Errorf("%s:\n%s", path, output)
			}
		case entry.Name() == "starter.toml":
			_, examples, _ := strings.Cut(readFile(t, path), "# Fill in")
			runInProcess(t, "", "check", "--strict", writeRuleFile(t, regexp.MustCompile(`(?m)^# (\[\[|\w+ += )`).ReplaceAllString("#"+examples, "$1")))
		case filepath.Ext(path) == ".toml":
			runInProcess(t, "", "check", "--strict", path)
		case filepath.Ext(path) == ".md":
			for _, match := range block.FindAllStringSubmatch(readFile(t, path), -1) {
				if strings.Contains(match[1], "[mcp_servers.") { // a client's configuration, which test/clients reads
					continue
				}
				checkedCount++
				if strings.Contains(match[1], "[[case]]") {
					runInProcess(t, "", "test", "--rules", filepath.Join(repositoryRoot, "examples/release-desk/rules.toml"), writeRuleFile(t, match[1]))
				} else {
					runInProcess(t, "", "check", "--strict", writeRuleFile(t, match[1]))
				}
			}
		}
		return nil
	})
	if err != nil || checkedCount == 0 {
		t.Fatalf("checked %d rules in the docs: %v", checkedCount, err)
	}
}

func TestSampleFormsAreAnsweredByRules(t *testing.T) {
	var expected map[string]struct {
		Rule, Output string
		Sensitive    bool
	}
	if _, err := toml.Decode(readFile(t, repositoryRoot, "testdata/payloads/answers.toml"), &expected); err != nil {
		t.Fatal(err)
	}
	for line := range strings.Lines(readFile(t, repositoryRoot, "testdata/payloads/forms.jsonl")) {
		var sample struct {
			ID      string
			Payload json.RawMessage
		}
		if err := json.Unmarshal([]byte(line), &sample); err != nil {
			t.Fatal(err)
		}
		t.Run(sample.ID, func(t *testing.T) {
			expectedAnswer := expected[sample.ID]
			rule, answer := "action = 'accept'\n"+expectedAnswer.Rule, `"accept","content":`+expectedAnswer.Output
			if expectedAnswer.Output == "" {
				rule, answer = "action = 'decline'\n"+expectedAnswer.Rule, `"decline"`
			}
			source := fmt.Sprintf("[[rule]]\nserver = '*'\nsensitive = %v\n%s", expectedAnswer.Sensitive, rule)
			actual := runInProcess(t, string(sample.Payload), "--rules", writeRuleFile(t, source))
			if expectedAnswer.Rule == "" || actual != `{"hookSpecificOutput":{"hookEventName":"Elicitation","action":`+answer+"}}\n" {
				t.Errorf("got %q, expected the action %s", actual, answer)
			}
		})
	}
}

func TestCommandsHaveExamplesAndDocs(t *testing.T) {
	manual := readFile(t, repositoryRoot, "docs/reference.md")
	var commands []*command
	for _, group := range commandGroups {
		commands = append(commands, group.commands...)
	}
	for _, c := range commands {
		if _, examples, _ := strings.Cut(runInProcess(t, "", c.name, "--help"), "Examples:"); !strings.Contains(examples, "elicit-hook "+c.name) {
			t.Errorf("%s --help has no example", c.name)
		}
		if !strings.Contains(manual, "`"+c.name) {
			t.Errorf("the manual does not list %s", c.name)
		}
	}
	if !strings.Contains(readFile(t, repositoryRoot, "CHANGELOG.md"), "## "+release) {
		t.Errorf("the changelog has no entry for %s", release)
	}
}

type panickingReader struct{}

func (panickingReader) Read([]byte) (int, error) { panic("unexpected") }

func TestPanicExitsWithCodeOne(t *testing.T) {
	var stderr bytes.Buffer
	if code := (&app{stdin: panickingReader{}, stderr: &stderr}).run(nil); code != 1 || !strings.Contains(stderr.String(), "internal error") {
		t.Errorf("exit %d: %s", code, &stderr)
	}
}
