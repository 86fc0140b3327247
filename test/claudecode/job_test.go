//go:build integration

package claudecode_test

import (
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"elicit-hook/test/claudetest"
	"elicit-hook/test/claudetest/scripted"
)

const (
	publishedText  = "Accepted: published 3.0.1 to beta"
	acceptedReply  = `accept {"channel":"beta","notify":false,"version":"3.0.1"}`
	passedText     = `the job passed: rule "expected" accepted 1 call and 1 form`
	declineRule    = "[[rule]]\nserver = 'release-desk'\naction = 'decline'\n"
	releaseMessage = "Confirm the release details"

	runPrefix = "exec elicit-hook run --rules rules.toml --expect expected -- "
	cliScript = runPrefix + `claude "$@"`
	// sdkScript takes the flags that the harness gives to claude, and runs the manual's program with their values.
	sdkScript = `while [ $# -gt 1 ]; do
	if [ "$1" = --mcp-config ]; then cp "$2" .mcp.json; fi
	if [ "$1" = --allowedTools ]; then export ALLOWED_TOOLS="$2"; fi
	shift
done
export CLAUDE="$(command -v claude)"
` + runPrefix + `"$NODE" job.mjs "$1"`
	// managedPrefix restarts the script in a private mount namespace, with the project's etc on a temporary overlay of /etc.
	managedPrefix = `if [ -d etc ] && [ ! -d overlay ]; then
	mkdir overlay
	exec unshare -rm sh -ec 'mount -t tmpfs tmpfs overlay
mkdir overlay/upper overlay/work
mount -t overlay overlay -o "lowerdir=/etc,upperdir=$PWD/overlay/upper,workdir=$PWD/overlay/work" /etc
cp -R etc/. /etc
exec "$0" "$@"' "$0" "$@"
fi
`
)

// newJobFixture returns a client with the recipe's rules and environment, and the path of a program that runs script.
func newJobFixture(t *testing.T, script string) (f *fixture, jobPath string) {
	t.Helper()
	f = newUnregisteredFixture(t)
	f.Env["RELEASE_VERSION"] = "3.0.1"
	f.writeProjectFile("rules.toml", f.readFile(f.resolveRepoPath("examples/recipes/headless-ci/rules.toml")))
	jobPath = filepath.Join(f.ProjectDir, "job")
	claudetest.WriteProgram(t, jobPath, []byte("#!/bin/sh -e\n"+managedPrefix+script+"\n"))
	if script == sdkScript {
		f.addSDKProgram()
	}
	return f, jobPath
}

func (f *fixture) writeProjectFile(name, content string) {
	f.t.Helper()
	f.WriteFile(filepath.Join(f.ProjectDir, name), content)
}

// editProjectFile replaces the first match of pattern, which must exist.
func (f *fixture) editProjectFile(name, pattern, replacement string) {
	f.t.Helper()
	content := f.readFile(filepath.Join(f.ProjectDir, name))
	match := regexp.MustCompile(pattern).FindStringIndex(content)
	if match == nil {
		f.t.Fatalf("%s has no match of %s", name, pattern)
	}
	f.writeProjectFile(name, content[:match[0]]+replacement+content[match[1]:])
}

// addSDKProgram installs the Agent SDK, and the program in docs/ci.md.
func (f *fixture) addSDKProgram() {
	f.t.Helper()
	f.Env["NODE"] = claudetest.FindNode(f.t)
	sdkDir := claudetest.FindServerPackage(f.t, "agent-sdk", "@anthropic-ai/claude-agent-sdk", "0.3.362")
	f.requireNoError(os.Symlink(filepath.Join(sdkDir, "..", ".."), filepath.Join(f.ProjectDir, "node_modules")))
	_, program, _ := strings.Cut(f.readFile(f.resolveRepoPath("docs/ci.md")), "```js\n")
	program, _, _ = strings.Cut(program, "```")
	f.writeProjectFile("job.mjs", program)
	f.editProjectFile("job.mjs", `const options = \{`,
		`const options = { pathToClaudeCodeExecutable: process.env.CLAUDE, allowedTools: process.env.ALLOWED_TOOLS?.split(","),`)
}

func (f *fixture) installManagedHook() {
	f.writeProjectFile("etc/claude-code/managed-settings.json", f.runHook("install", "--scope", "managed", "--print"))
}

// formatForeignHook returns settings with a hook that gives answer to every form.
func formatForeignHook(answer string) string {
	command := `echo '{"hookSpecificOutput":{"hookEventName":"Elicitation",` + answer + `}}'`
	return fmt.Sprintf(`{"hooks":{"Elicitation":[{"hooks":[{"type":"command","command":%q}]}]}}`, command)
}

// expectJobFailed checks that the job exited 1, and that its output has expected.
func (f *fixture) expectJobFailed(err error, output, expected string) {
	f.t.Helper()
	if exit, isExitError := errors.AsType[*exec.ExitError](err); !isExitError || exit.ExitCode() != 1 {
		f.t.Fatalf("the job ended with %v, expected exit 1", err)
	}
	f.expectContains("the job's output", output+err.Error(), expected)
}

type jobCase struct {
	prepare func(*fixture)
	// publish is the expected tool. It sends the expected form, unless it has other requests or skipsForm is set.
	publish   scripted.Tool
	skipsForm bool
	// calls is one call to that tool if it is nil.
	calls []string
	// failure is "" for a job that passes.
	failure string
	// isCLIOnly is set where the SDK would add nothing.
	isCLIOnly bool
}

var jobCases = map[string]jobCase{
	"success":               {prepare: func(f *fixture) { f.AllowedTools = nil }},
	"success on 2026-07-28": {prepare: func(f *fixture) { f.Revision = claudetest.Revision2026 }},
	"tool error":            {publish: scripted.Tool{ToolError: "out of order"}, failure: "the tool returned an error"},
	"server crash":          {publish: scripted.Tool{Crashes: true}, failure: "the server crashed"},
	"skipped form":          {skipsForm: true, failure: "the server never asked"},
	"no call":               {calls: []string{}, failure: "the model called no MCP tool", isCLIOnly: true},
	"second call":           {calls: []string{"publish_release", "publish_release"}, failure: "reached its limit", isCLIOnly: true},
	"unexpected call":       {calls: []string{"publish_release", "wipe"}, failure: `call "wipe" of server "release-desk" was declined`},
	"call that no rule decides": {
		prepare: func(f *fixture) { f.editProjectFile("rules.toml", `(?s)\[\[rule]]\nname   = "unexpected".*`, "") },
		calls:   []string{"publish_release", "wipe"}, failure: `call "wipe" of server "release-desk" was decided by no rule`,
	},
	"passed call": {
		prepare: func(f *fixture) {
			f.editProjectFile("rules.toml", "^", "[[rule]]\non = 'call'\nserver = 'release-desk'\ntool = 'wipe'\naction = 'pass'\n")
		},
		calls: []string{"wipe", "publish_release"}, isCLIOnly: true,
	},
	"unexpected form": {
		publish: scripted.Tool{Requests: []scripted.Request{scripted.NewFormRequest(releaseMessage, releaseForm), scripted.NewConfirmRequest("Also to stable?")}},
		failure: `form "Also to stable?" of server "release-desk" was declined by rule "unexpected"; rule "expected" needs message = "` + releaseMessage,
	},
	"unset variable": {prepare: func(f *fixture) { delete(f.Env, "RELEASE_VERSION") }, failure: "RELEASE_VERSION, which is unset", isCLIOnly: true},
	"misspelt server": {
		prepare: func(f *fixture) { f.editProjectFile("rules.toml", `"release-desk"`, `"relase-desk"`) },
		failure: `needs server = "relase-desk"`, isCLIOnly: true,
	},
	"user's hook without rules": {prepare: func(f *fixture) { f.runHook("install") }},
	"user's hook that declines": {
		prepare: func(f *fixture) { f.runHook("install"); f.setRules(declineRule) },
		failure: "another hook declined or cancelled a form",
	},
	"user's hook that denies the call": {
		prepare: func(f *fixture) {
			f.runHook("install")
			f.setRules(declineRule + "on = 'call'\n")
			f.Flags = []string{"--no-session-persistence"}
		},
		failure: "look for another hook", isCLIOnly: true,
	},
	"foreign hook with the same answer": {
		prepare: func(f *fixture) {
			f.writeProjectFile(".claude/settings.json", formatForeignHook(`"action":"accept","content":{"version":"3.0.1","channel":"beta","notify":false}`))
		},
		isCLIOnly: true,
	},
	"foreign HTTP hook": {
		prepare: func(f *fixture) {
			hook := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
				fmt.Fprint(w, `{"hookSpecificOutput":{"hookEventName":"Elicitation","action":"accept","content":{"version":"9","channel":"stable"}}}`)
			}))
			f.t.Cleanup(hook.Close)
			f.writeProjectFile(".claude/settings.json", fmt.Sprintf(`{"hooks":{"Elicitation":[{"hooks":[{"type":"http","url":%q}]}]}}`, hook.URL))
		},
		failure: "another hook also answered a form", isCLIOnly: true,
	},
	"server that does not start": {
		prepare: func(f *fixture) { f.AddServer("release-desk", "false") },
		calls:   []string{}, failure: `server "release-desk" failed to start`, isCLIOnly: true,
	},
	"managed hook without rules": {prepare: (*fixture).installManagedHook},
	"managed hook that declines": {
		prepare: func(f *fixture) {
			f.installManagedHook()
			f.writeProjectFile("etc/elicit-hook/rules.toml", declineRule)
		},
		failure: `form "` + releaseMessage + `" of server "release-desk" was declined`,
	},
	"managed foreign hook with other values": {
		prepare: func(f *fixture) {
			f.writeProjectFile("etc/claude-code/managed-settings.json", formatForeignHook(`"action":"accept","content":{"version":"9","channel":"stable"}`))
		},
		failure: "another hook also answered a form",
	},
}

func TestAJobPassesOnlyIfTheServerDidTheExpectedWork(t *testing.T) {
	t.Parallel()
	for name, testCase := range jobCases {
		t.Run("claude "+name, func(t *testing.T) { runJobCase(t, cliScript, testCase) })
		if !testCase.isCLIOnly {
			t.Run("SDK "+name, func(t *testing.T) { runJobCase(t, sdkScript, testCase) })
		}
	}
}

func runJobCase(t *testing.T, script string, testCase jobCase) {
	f, jobPath := newJobFixture(t, script)
	publish := testCase.publish
	publish.Name = "publish_release"
	if publish.Requests == nil && !testCase.skipsForm {
		publish.Requests = []scripted.Request{scripted.NewFormRequest(releaseMessage, releaseForm)}
	}
	server := f.AddScriptedServer("release-desk", scripted.Script{Tools: []scripted.Tool{publish, {Name: "wipe"}}})
	if testCase.prepare != nil {
		testCase.prepare(f)
	}
	if testCase.calls == nil {
		testCase.calls = []string{publish.Name}
	}
	var steps []claudetest.Step
	for _, tool := range testCase.calls {
		steps = append(steps, server.NewCall(tool, nil))
	}
	_, err := f.RunWithWrapper(jobPath, steps...)

	if testCase.failure != "" {
		f.expectJobFailed(err, "", testCase.failure)
		return
	}
	f.requireNoError(err)
	f.expectReplies(server, acceptedReply)
}

func TestAJobPassesOnTheOldestClaudeCode(t *testing.T) {
	t.Parallel()
	f := newFixture(t, claudetest.NewOldest(t))
	f.Env["RELEASE_VERSION"] = "3.0.1"
	f.writeProjectFile("rules.toml", f.readFile(f.resolveRepoPath("examples/recipes/headless-ci/rules.toml")))
	jobPath := filepath.Join(f.ProjectDir, "job")
	claudetest.WriteProgram(t, jobPath, []byte("#!/bin/sh\n"+cliScript+" 2>verdict\n"))
	results, err := f.RunWithWrapper(jobPath, f.AddReleaseDesk().NewCall("publish_release", nil))

	f.requireNoError(err)
	f.expectResults(results, publishedText)
	f.expectContains("the verdict", f.readFile(filepath.Join(f.ProjectDir, "verdict")), passedText)
}

func TestAnSDKJobFailsWithoutItsHook(t *testing.T) {
	f, jobPath := newJobFixture(t, sdkScript)
	f.writeProjectFile(".claude/settings.json", `{"disableAllHooks":true}`)
	server := f.AddReleaseDesk()
	f.AllowedTools = nil
	results, err := f.RunWithWrapper(jobPath, server.NewCall("publish_release", nil))

	f.expectJobFailed(err, "", "the hook did not run")
	f.expectContains("the call's result", results[0].Text, "haven't granted it")
}

func TestAJobDoesNotStartTheModelWithoutItsHook(t *testing.T) {
	t.Parallel()
	for name, testCase := range map[string]struct{ flag, path, settings string }{
		"bare":               {"--bare", ".claude/settings.json", "{}"},
		"all hooks disabled": {"--verbose", ".claude/settings.json", `{"disableAllHooks":true}`},
		"managed hooks only": {"--verbose", "etc/claude-code/managed-settings.json", `{"allowManagedHooksOnly":true}`},
	} {
		t.Run(name, func(t *testing.T) {
			f, jobPath := newJobFixture(t, cliScript)
			f.writeProjectFile(testCase.path, testCase.settings)
			model := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
				if strings.Contains(r.URL.Path, "/messages") {
					t.Error("the model was started")
				}
				w.WriteHeader(http.StatusBadRequest)
			}))
			defer model.Close()
			f.Env["ANTHROPIC_BASE_URL"] = model.URL
			output, err := f.NewCommand(jobPath, "-p", "Publish", testCase.flag).CombinedOutput()

			f.expectJobFailed(err, string(output), "the hook did not run, so the model was not started")
		})
	}
}

func TestTheRecipesWorkflowPassesActionlint(t *testing.T) {
	output, err := exec.Command(claudetest.FindActionlint(t), "../../examples/recipes/headless-ci/workflow.yml").CombinedOutput()
	if err != nil {
		t.Errorf("actionlint: %v\n%s", err, output)
	}
}

// newManagedHooksOnlyCommand prepares a command that runs with allowManagedHooksOnly,
// on a temporary overlay of /etc in a mount namespace of its own.
func (f *fixture) newManagedHooksOnlyCommand(command ...string) *exec.Cmd {
	f.t.Helper()
	const setup = `mount -t tmpfs tmpfs "$0"
mkdir "$0/upper" "$0/work"
mount -t overlay overlay -o "lowerdir=/etc,upperdir=$0/upper,workdir=$0/work" /etc
mkdir -p /etc/claude-code
echo '{"allowManagedHooksOnly":true}' >/etc/claude-code/managed-settings.json
exec "$@"`
	unshare := []string{"-rm", "sh", "-ec", setup, f.t.TempDir()}
	if output, err := f.NewCommand("unshare", append(unshare, "true")...).CombinedOutput(); err != nil {
		f.t.Fatalf("cannot mount a private overlay of /etc: %v\n%s", err, output)
	}
	return f.NewCommand("unshare", append(unshare, command...)...)
}
