package settings

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"elicit-hook/internal/claudecode"
	"elicit-hook/internal/store"
)

func requireNoError(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestRegisterEditsExistingEntries(t *testing.T) {
	const current = `"type":"command","command":"/bin/elicit-hook","args":[]`
	for name, c := range map[string]struct {
		setup            RegisterOptions
		groups, expected string // of the Elicitation event
		changedMembers   []string
	}{
		"no entry":      {expected: `{"hooks":[{` + current + `}]}`},
		"another hook":  {groups: `{"hooks":[{"command":"x"}]}`, expected: `{"hooks":[{"command":"x"}]},{"hooks":[{` + current + `}]}`},
		"added key":     {groups: `{"hooks":[{` + current + `,"timeout":9}]}`, expected: `{"hooks":[{` + current + `,"timeout":9}]}`},
		"async and if":  {groups: `{"hooks":[{` + current + `,"async":true,"if":"x"}]}`, expected: `{"hooks":[{` + current + `}]}`, changedMembers: []string{"async", "if"}},
		"other program": {groups: `{"hooks":[{"type":"command","command":"/old/elicit-hook"}]}`, expected: `{"hooks":[{` + current + `}]}`, changedMembers: []string{"command"}},
		"duplicate":     {groups: `{"hooks":[{` + current + `}]},{"hooks":[{` + current + `}]}`, expected: `{"hooks":[{` + current + `}]}`},
		"matcher":       {groups: `{"matcher":"db","note":1,"hooks":[{` + current + `}]}`, expected: `{"note":1,"hooks":[{` + current + `}]}`, changedMembers: []string{"matcher"}},
		"kept matcher": {
			setup:  RegisterOptions{KeepsMatchers: true},
			groups: `{"matcher":"db","hooks":[{` + current + `}]}`, expected: `{"matcher":"db","hooks":[{` + current + `}]}`,
		},
		"shared group": {
			groups:   `{"matcher":"db","hooks":[{` + current + `},{"command":"x"}]}`,
			expected: `{"matcher":"db","hooks":[{"command":"x"}]},{"hooks":[{` + current + `}]}`, changedMembers: []string{"matcher"},
		},
		"kept flags": {
			setup:    RegisterOptions{KeepsFlags: true},
			groups:   `{"hooks":[{"type":"command","command":"/old/elicit-hook --rules=/a"}]}`,
			expected: `{"hooks":[{"type":"command","command":"/bin/elicit-hook","args":["--rules","/a"]}]}`, changedMembers: []string{"command"},
		},
		"managed": {
			setup:    RegisterOptions{IsManaged: true},
			expected: `{"hooks":[{"type":"command","command":"/bin/elicit-hook","args":["--managed"],"onFailure":"block"}]}`,
		},
	} {
		t.Run(name, func(t *testing.T) {
			file, err := Parse("settings.json", []byte(`{"hooks":{"Elicitation":[`+c.groups+`]}}`))
			requireNoError(t, err)
			c.setup.Command = "/bin/elicit-hook"
			changes, err := file.Register(c.setup)
			requireNoError(t, err)
			var members []string
			for _, change := range changes {
				members = append(members, change.Member)
			}
			if actual := file.Value("hooks").Get("Elicitation").Raw; actual != "["+c.expected+"]" || !slices.Equal(members, c.changedMembers) {
				t.Errorf("got %s with changes %q, expected [%s] with %q", actual, members, c.expected, c.changedMembers)
			}
		})
	}
}

func TestUnregisterRestoresTheFile(t *testing.T) {
	for _, original := range []string{
		"{}\n", `{"a":1}`, "{\n\t\"a\": 1\n}", "{\n\"a\": 1\n}", "\ufeff{\r\n  \"a\": 1\r\n}\r\n",
		`{"hooks":{"Stop":[{"hooks":[{"command":"x"}]}]}}`, `{"hooks":{"overridden":1},"hooks":{}}`,
	} {
		file, err := Parse("settings.json", []byte(original))
		requireNoError(t, err)
		_, err = file.Register(RegisterOptions{Command: ProgramName})
		requireNoError(t, err)
		if !json.Valid([]byte(strings.TrimPrefix(string(file.Bytes()), byteOrderMark))) || !file.HasHook() {
			t.Errorf("%q was registered as %q", original, file.Bytes())
		}
		file.Unregister()
		if actual := string(file.Bytes()); actual != original {
			t.Errorf("got %q, expected %q", actual, original)
		}
	}
}

func TestHookIsRecognizedInShellLines(t *testing.T) {
	t.Setenv("HOME", "/home/u")
	for line, expectedFlags := range map[string]string{
		`elicit-hook`: "",
		`TZ=UTC nice -n 5 elicit-hook --state=/s`:                  "--state|/s",
		`elicit-hook --rules ~/a --state "$HOME/b c"`:              "--rules|/home/u/a|--state|/home/u/b c",
		`elicit-hook --rules "${CLAUDE_PROJECT_DIR}"/a\ b '$x'`:    "--rules|/app/a b",
		`F='--rules /a'; export H=elicit-hook; $H $F "$@"`:         "--rules|/a",
		`bash -lc 'elicit-hook --rules /a' # --state /b`:           "--rules|/a",
		`if [[ -n $X ]]; then "${UNSET:-elicit-hook}" 2>>log; fi`:  "",
		`case $X in *) $(which elicit-hook) | tee log;; esac`:      "",
		`$(brew --prefix)/bin/elicit-hook`:                         "",
		`unknown-launcher elicit-hook`:                             "",
		`C:\tools\elicit-hook.exe`:                                 "",
		`& "C:\Program Files\elicit-hook.exe" --rules "C:\a.toml"`: `--rules|C:\a.toml`,
	} {
		h := Handler{Command: line}
		if flags := strings.Join(h.ListFlags("/app"), "|"); !h.RunsHook() || flags != expectedFlags {
			t.Errorf("%s: RunsHook is %t with flags %q, expected true with %q", line, h.RunsHook(), flags, expectedFlags)
		}
	}
	for _, line := range []string{
		``, `elicit-hook verify`, `elicit-hook --version`, `command -v elicit-hook`, `echo elicit-hook`, `x # elicit-hook`,
		`date > elicit-hook`, `cp a bin/elicit-hook && date`, `env H=/bin/elicit-hook x`, "cat <<EOF\nelicit-hook\nEOF", `elicit-hook "`,
	} {
		if (Handler{Command: line}).RunsHook() {
			t.Errorf("%s: RunsHook is true", line)
		}
	}
}

func TestSanitizeCommand(t *testing.T) {
	resolveHook := func(words []string) ([]string, error) { return append([]string{"echo"}, words[1:]...), nil }
	for line, expectedOutput := range map[string]string{
		`exec elicit-hook --rules "$DIR/it's" '$(date)' "$(date)" *`:  "--rules /a b/it's $(date) $(...) *\n",
		`if [ -e / ] >/dev/null 2>&1; then elicit-hook x; fi || true`: "x\n",
		"! test -e / || { elicit-hook 'a\nb'; exit 0; }":              "a\nb\n",
	} {
		sanitized, err := Handler{Command: line}.SanitizeCommand(map[string]string{"DIR": "/a b"}, resolveHook)
		requireNoError(t, err)
		if output, err := exec.Command("sh", "-c", sanitized).Output(); err != nil || string(output) != expectedOutput {
			t.Errorf("%s printed %q (%v), expected %q", sanitized, output, err, expectedOutput)
		}
	}
	for _, line := range []string{
		`date; elicit-hook`, `elicit-hook | true`, `elicit-hook &`, `(elicit-hook)`, `A=1 elicit-hook`, `A=1`, `export A=1`, `exec date`,
		`true >file`, `true >"$A"`, `true {A}>/dev/null`, "true <<EOF\nEOF", `f() { true; }`, `while true; do :; done`, `$(date)`,
	} {
		if sanitized, err := (Handler{Command: line}).SanitizeCommand(nil, resolveHook); !errors.Is(err, ErrUnsafeCommand) {
			t.Errorf("%s: got %q and %v, expected ErrUnsafeCommand", line, sanitized, err)
		}
	}
}

func TestMatchers(t *testing.T) {
	for matcher, expected := range map[string]string{
		"": "match", "*": "match", "desk": "match", "db, desk": "match", "db|desk": "match", "es.": "match", `^(?<a>d)(?i:E)\w[j-l]$`: "match",
		"des": "mismatch", "Desk": "mismatch", "(?i)desk": "mismatch", `\Adesk`: "mismatch", "^[[:alpha:]]+$": "mismatch", "desk(": "mismatch",
		"^(?!desk)": "unknown", `(d)\1`: "unknown",
	} {
		h := Handler{Matcher: matcher}
		if h.MatchesName("desk") != (expected != "mismatch") || h.CanEvaluateMatcher() != (expected != "unknown") {
			t.Errorf("%q: MatchesName is %t and CanEvaluateMatcher is %t, expected %s", matcher, h.MatchesName("desk"), h.CanEvaluateMatcher(), expected)
		}
	}
}

func TestLocateState(t *testing.T) {
	for name, c := range map[string]struct {
		flag, variable, expected string
		settings                 map[string]string // the variable's value in each file
		isIgnored                bool
	}{
		"flag":             {flag: "app/a", variable: "app/b", expected: "app/a"},
		"shell":            {variable: "a", expected: "a"},
		"inside a project": {variable: "app/a", settings: map[string]string{"home/settings.json": "b"}, expected: "b", isIgnored: true},
		"set by a project": {variable: "a", settings: map[string]string{"app/.claude/settings.local.json": "a", "home/settings.json": "b"}, expected: "b", isIgnored: true},
		"set by both":      {variable: "a", settings: map[string]string{"app/.claude/settings.json": "a", "home/settings.json": "a"}, expected: "a"},
	} {
		t.Run(name, func(t *testing.T) {
			root := t.TempDir()
			for _, dir := range []string{"home", "app/.claude", "app/.git"} {
				requireNoError(t, os.MkdirAll(filepath.Join(root, dir), 0o700))
			}
			for path, dir := range c.settings {
				content := fmt.Appendf(nil, `{"env":{%q:%q}}`, store.EnvVariable, filepath.Join(root, dir))
				requireNoError(t, os.WriteFile(filepath.Join(root, path), content, 0o600))
			}
			t.Chdir(root)
			t.Setenv("CLAUDE_CONFIG_DIR", filepath.Join(root, "home"))
			t.Setenv(claudecode.ProjectVariable, filepath.Join(root, "app"))
			t.Setenv(store.EnvVariable, filepath.Join(root, c.variable))
			dir, ignored := LocateState(c.flag, claudecode.SessionDirs{})
			if string(dir) != filepath.Join(root, c.expected) || (ignored != nil) != c.isIgnored {
				t.Errorf("got %s and %v, expected %s with isIgnored %t", dir, ignored, c.expected, c.isIgnored)
			}
		})
	}
}
