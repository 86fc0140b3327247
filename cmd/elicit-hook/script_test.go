package main

import (
	"io"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/rogpeppe/go-internal/testscript"
)

const repositoryRoot = "../.."

func TestMain(m *testing.M) {
	testscript.Main(m, map[string]func(){
		"elicit-hook": func() { os.Exit(runInScript(os.Stdin, os.Args[1:])) },
		"send":        sendPayload,
	})
}

// runInScript is main, with the managed files inside the script's directory.
func runInScript(stdin io.Reader, args []string) int {
	etc := filepath.Join(os.Getenv("WORK"), "etc")
	a := &app{stdin: stdin, stdout: os.Stdout, stderr: os.Stderr, managedRulesPath: filepath.Join(etc, "rules.toml"), managedSettingsDir: etc}
	return a.run(args)
}

func TestScripts(t *testing.T) {
	examples, err := filepath.Abs(filepath.Join(repositoryRoot, "examples"))
	if err != nil {
		t.Fatal(err)
	}
	testscript.Run(t, testscript.Params{
		Dir: filepath.Join(repositoryRoot, "testdata", "script"),
		Setup: func(env *testscript.Env) error {
			for name, path := range map[string]string{
				"HOME": "home", "USERPROFILE": "home", "CLAUDE_PROJECT_DIR": "app", "ELICIT_HOOK_STATE": "state",
				"RULES": "home/.claude/elicit-hook.toml", "PROJECT_RULES": "app/.claude/elicit-hook.toml",
				"SETTINGS": "home/.claude/settings.json", "LOG": "state/audit/000000000001.jsonl",
			} {
				env.Setenv(name, filepath.Join(env.WorkDir, path))
			}
			env.Setenv("EXAMPLES", examples)
			env.Setenv("YESTERDAY", time.Now().UTC().AddDate(0, 0, -1).Format(time.DateOnly))
			env.Setenv("TZ", "UTC")
			env.Setenv("CLAUDE_CODE_SESSION_ATTENDED", "1")
			env.Setenv("CLAUDE_CODE_ENTRYPOINT", "cli")
			env.Setenv("GORACE", "atexit_sleep_ms=0")
			for _, dir := range []string{"home/.claude", "app/.claude", "etc"} {
				if err := os.MkdirAll(filepath.Join(env.WorkDir, dir), 0o700); err != nil {
					return err
				}
			}
			return nil
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){
			"logged": assertLogged, "edit": editLine, "write": writeLines, "await": waitUntilFileContains, "fill": appendDailySegments, "pad": appendPaddingRecords, "age": backdateState, "jump": jumpClock, "elapse": elapseCallTime,
			"stored": assertStored,
		},
	})
}
