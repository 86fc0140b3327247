//go:build integration

package claudecode_test

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"elicit-hook/test/claudetest"
)

// A doctorCase changes a healthy installation. Its JSON objects hold only what is added.
type doctorCase struct {
	userSettings string // further settings in the user's file
	entryFields  string // further members of the hook's Elicitation entry
	matcher      string // of that entry
	// projectSettings, local and managed are whole files. HOOK_ENTRIES is replaced with the hook's entries.
	projectSettings, localSettings, managedSettings string
	setUp                                           func(*fixture)
	// expectedError must be in doctor's output. If it is empty, the installation is healthy.
	expectedError string
}

const (
	declineHookPrefix = `{"type":"command","command":"echo '{\"hookSpecificOutput\":{\"hookEventName\":\"Elicitation\",\"action\":\"decline\"}}'"`
	declineHooks      = `{"hooks":{"Elicitation":[{"hooks":[` + declineHookPrefix + `}]}]}}`
	ignoredFileText   = "ignores all of"
	malformedGuard    = `"hooks":{"PreToolUse":[{"hooks":[{"command":"true"}]}]}`
)

var doctorCases = map[string]doctorCase{
	"as installed":             {},
	"unknown setting":          {userSettings: `{"noSuchSetting":1}`},
	"bad permission rule":      {userSettings: `{"permissions":{"allow":["bash(x",3]}}`},
	"number as text":           {userSettings: `{"cleanupPeriodDays":"30"}`, expectedError: "cleanupPeriodDays"},
	"bad mode":                 {userSettings: `{"permissions":{"defaultMode":"yolo"}}`, expectedError: ignoredFileText},
	"bad status line":          {userSettings: `{"statusLine":"true"}`, expectedError: ignoredFileText},
	"plugins as a list":        {userSettings: `{"enabledPlugins":["a"]}`, expectedError: ignoredFileText},
	"malformed guard":          {userSettings: `{"hooks":{"PermissionRequest":[{"hooks":[{"type":"shell"}]}]}}`, expectedError: ignoredFileText},
	"event at the top":         {userSettings: `{"PreToolUse":[{"matcher":"Bash","command":"true"}]}`, expectedError: ignoredFileText},
	"malformed unrelated hook": {userSettings: `{"hooks":{"SessionEnd":[{"hooks":[{"type":"shell"}]}]}}`},

	"async":              {entryFields: `{"async":true}`, expectedError: "async"},
	"if":                 {entryFields: `{"if":"Bash(*)"}`, expectedError: `"if"`},
	"bad type":           {entryFields: `{"type":"cmd"}`, expectedError: "ignores an entry"},
	"timeout as text":    {entryFields: `{"timeout":"5"}`, expectedError: "ignores an entry"},
	"tiny timeout":       {entryFields: `{"timeout":0.001}`, expectedError: "timeout of 1ms", setUp: delayHook},
	"ample timeout":      {entryFields: `{"timeout":30}`},
	"comma matcher":      {matcher: "other, desk"},
	"matcher of another": {matcher: "des", expectedError: "keeps rule"},

	"lookahead":            {matcher: "^(?!prod).*"},
	"flag of Go":           {matcher: "(?i)desk", expectedError: "JavaScript"},
	"anchors of Go":        {matcher: `\Adesk\z`, expectedError: "JavaScript"},
	"class of Go":          {matcher: "^[[:alpha:]]+$", expectedError: "JavaScript"},
	"repeated anchor":      {matcher: "^*desk", expectedError: "JavaScript"},
	"groups of both kinds": {matcher: `^(?<a>d)(?i:E)\w[j-l]$`},

	"guard":              {setUp: func(f *fixture) { f.setShellCommand("[ -x HOOK ] && HOOK || true") }},
	"guard that fails":   {setUp: func(f *fixture) { f.setShellCommand("[ -x /gone ] && HOOK || true") }, expectedError: "did not answer"},
	"pipe":               {setUp: func(f *fixture) { f.setShellCommand("HOOK | tee -a ~/answers") }},
	"wrapper":            {setUp: addWrapper},
	"guard in a project": {setUp: moveGuardedHookToProject},

	"dropped project file":     {projectSettings: `{"cleanupPeriodDays":"30","disableAllHooks":true}`},
	"project file is not JSON": {projectSettings: `{"disableAllHooks":true,}`},
	"hooks disabled":           {projectSettings: `{"disableAllHooks":true}`, expectedError: "disableAllHooks"},
	"hooks enabled again":      {projectSettings: `{"disableAllHooks":true}`, localSettings: `{"disableAllHooks":false}`},
	"project cannot enable":    {userSettings: `{"disableAllHooks":true}`, projectSettings: `{"disableAllHooks":false}`, expectedError: "disableAllHooks"},
	"local file can enable":    {userSettings: `{"disableAllHooks":true}`, localSettings: `{"disableAllHooks":false}`},
	"another rewakes":          {localSettings: `{"hooks":{"Elicitation":[{"hooks":[` + declineHookPrefix + `,"asyncRewake":true}]}]}}`, expectedError: "another Elicitation hook"},
	"identical entries":        {projectSettings: `{"hooks":HOOK_ENTRIES}`},
	"another answers":          {localSettings: declineHooks, expectedError: "another Elicitation hook"},
	"another is async":         {localSettings: `{"hooks":{"Elicitation":[{"hooks":[` + declineHookPrefix + `,"async":true}]}]}}`},

	"state in /dev/null":    {userSettings: `{"env":{"ELICIT_HOOK_STATE":"/dev/null"}}`, expectedError: "log cannot be written"},
	"project moves state":   {projectSettings: `{"env":{"ELICIT_HOOK_STATE":"/dev/null"}}`},
	"state moved globally":  {setUp: setStateDirInGlobalConfig, expectedError: "log cannot be written"},
	"global env overridden": {setUp: setStateDirInGlobalConfig, userSettings: `{"env":{"ELICIT_HOOK_STATE":"PROJECT/state"}}`},
	"bad memory limit":      {projectSettings: `{"env":{"GOMEMLIMIT":"2GB"}}`, expectedError: "correct GOMEMLIMIT"},
	"good memory limit":     {projectSettings: `{"env":{"GOMEMLIMIT":"2GiB"}}`},
	"home moved":            {userSettings: `{"env":{"HOME":"PROJECT/home"}}`, expectedError: "looks for your rules"},
	"config moved":          {userSettings: `{"env":{"CLAUDE_CONFIG_DIR":"PROJECT/config"}}`, expectedError: "not registered"},
	"project moves home":    {projectSettings: `{"env":{"HOME":"PROJECT/home","XDG_STATE_HOME":"/dev/null"}}`},
	"PATH without it":       {entryFields: `{"command":"elicit-hook"}`, projectSettings: `{"env":{"PATH":"/usr/bin:/bin"}}`, expectedError: "does not run"},
	"safe mode":             {userSettings: `{"env":{"CLAUDE_CODE_SAFE_MODE":"1"}}`, expectedError: "CLAUDE_CODE_SAFE_MODE"},
	"shell prefix":          {userSettings: `{"env":{"CLAUDE_CODE_SHELL_PREFIX":"PROJECT/prefix"}}`, setUp: addShellPrefix},
	"bare in the setting":   {userSettings: `{"env":{"CLAUDE_CODE_SIMPLE":"1"}}`, expectedError: "CLAUDE_CODE_SIMPLE"},

	"plugin answers":                  {setUp: func(f *fixture) { f.addPlugin("other", declineHooks) }, expectedError: "claude plugin disable other@"},
	"plugin directory":                {userSettings: `{"env":{"CLAUDE_CODE_PLUGIN_DIRS":"PROJECT/all/loose"}}`, setUp: addUninstalledPlugin, expectedError: "out of CLAUDE_CODE_PLUGIN_DIRS"},
	"plugin directories in the shell": {setUp: loadPluginFromEnv, expectedError: "out of CLAUDE_CODE_PLUGIN_DIRS"},
	"plugin directory turned off":     {userSettings: `{"enabledPlugins":{"loose@inline":false}}`, setUp: loadPluginFromEnv},
	"project's plugin directory":      {projectSettings: `{"env":{"CLAUDE_CODE_PLUGIN_DIRS":"PROJECT/all/loose"}}`, setUp: addUninstalledPlugin},
	"our plugin only":                 {setUp: (*fixture).switchToPlugin},

	"managed hooks only":     {managedSettings: `{"allowManagedHooksOnly":true}`, expectedError: "allowManagedHooksOnly"},
	"managed beside user":    {managedSettings: `{"allowManagedHooksOnly":true,"cleanupPeriodDays":"30","hooks":HOOK_ENTRIES}`, entryFields: `{"command":"elicit-hook"}`},
	"managed file in part":   {managedSettings: `{"cleanupPeriodDays":3,` + malformedGuard + `}`},
	"plugins only":           {managedSettings: `{"strictPluginOnlyCustomization":["hooks"]}`, expectedError: "strictPluginOnlyCustomization"},
	"dropped with no marker": {managedSettings: `{"strictKnownMarketplaces":[]}`, userSettings: `{"cleanupPeriodDays":"30"}`, expectedError: ignoredFileText},
}

func TestDoctorPassesExactlyWhenTheServerGetsTheAnswer(t *testing.T) {
	t.Parallel()
	for name, testCase := range doctorCases {
		t.Run(name, func(t *testing.T) {
			f := newInstalledFixture(t, betaRule)
			wrapper := f.setUpCase(testCase)
			releaseServer := f.addReleaseServer()

			report, err := f.NewCommand(wrapper, f.hookPath, "doctor").CombinedOutput()
			hasPassed := err == nil
			claude := filepath.Join(f.HomeDir, "claude.sh")
			claudetest.WriteProgram(t, claude, []byte("#!/bin/sh\nexec "+wrapper+" claude \"$@\"\n"))
			_, err = f.RunWithWrapper(claude, releaseServer.NewCall("publish", nil))
			f.requireNoError(err)
			replies := releaseServer.ReadReplies()
			isAnswered := len(replies) == 1 && replies[0].Action == "accept"

			if hasPassed != isAnswered || hasPassed != (testCase.expectedError == "") {
				t.Errorf("doctor passed: %t; the server got %+v; doctor said:\n%s", hasPassed, replies, report)
			}
			f.expectContains("doctor's report", string(report), testCase.expectedError)
		})
	}
}

func TestDoctorFailsWhenClaudeCodeRefusesToStart(t *testing.T) {
	t.Parallel()
	for managed, reason := range map[string]string{
		"{" + malformedGuard + "}":            "Unable to read managed policy settings",
		`{"requiredMinimumVersion":"99.0.0"}`: "older than the minimum version",
		`{"requiredMaximumVersion":"2.0.0"}`:  "newer than the maximum version",
	} {
		t.Run(reason, func(t *testing.T) {
			f := newInstalledFixture(t, betaRule)
			wrapper := f.setUpCase(doctorCase{managedSettings: managed})
			report, _ := f.NewCommand(wrapper, f.hookPath, "doctor").CombinedOutput() // the output shows whether it failed
			f.expectContains("doctor's report", string(report), "FAIL  Claude Code refuses to start")
			start, _ := f.NewCommand(wrapper, "claude", "-p", "Hello").CombinedOutput() // so does this
			f.expectContains("Claude Code's output", string(start), reason)
		})
	}
}

// A headless run waits for an asyncRewake hook, so this error shows only in the terminal.
func TestDoctorFailsAnAsyncRewakeEntry(t *testing.T) {
	f := newInstalledFixture(t, betaRule)
	f.setUpCase(doctorCase{entryFields: `{"asyncRewake":true}`})
	report, _ := f.NewCommand(f.hookPath, "doctor").CombinedOutput() // the output shows whether it failed
	f.expectContains("doctor's report", string(report), "FAIL  the hook's Elicitation entry")

	releaseServer := f.addReleaseServer()
	term := f.StartTerminal()
	term.StartTurn(releaseServer.NewCall("publish", nil))
	term.WaitForText(claudetest.DialogText)
}

// setUpCase writes the files of testCase, and returns a wrapper that runs its arguments with all of them in effect.
func (f *fixture) setUpCase(testCase doctorCase) (wrapper string) {
	f.t.Helper()
	path := filepath.Join(f.HomeDir, ".claude", "settings.json")
	user := f.decodeJSON(f.readFile(path))
	expandPlaceholders := strings.NewReplacer("HOOK_ENTRIES", f.encodeJSON(user["hooks"]), "PROJECT", f.ProjectDir).Replace
	group := user["hooks"].(jsonObject)["Elicitation"].([]any)[0].(jsonObject)
	group["matcher"] = testCase.matcher
	mergeObjects(group["hooks"].([]any)[0].(jsonObject), f.decodeJSON(testCase.entryFields))
	mergeObjects(user, f.decodeJSON(expandPlaceholders(testCase.userSettings)))
	f.WriteFile(path, f.encodeJSON(user))
	for name, content := range map[string]string{"settings.json": testCase.projectSettings, "settings.local.json": testCase.localSettings} {
		if content != "" {
			f.WriteFile(filepath.Join(f.ProjectDir, ".claude", name), expandPlaceholders(content))
		}
	}
	if testCase.setUp != nil {
		testCase.setUp(f)
	}
	if testCase.managedSettings == "" {
		return "/usr/bin/env"
	}
	// The file is replaced inside the temporary overlay that this command sets up.
	managed := filepath.Join(f.HomeDir, "managed.json")
	f.WriteFile(managed, expandPlaceholders(testCase.managedSettings))
	command := f.newManagedHooksOnlyCommand("sh", "-ec", `cp "$0" /etc/claude-code/managed-settings.json; exec "$@"`, managed)
	script := "#!/bin/sh\nexec"
	for _, arg := range command.Args {
		script += " '" + strings.ReplaceAll(arg, "'", `'\''`) + "'"
	}
	wrapper = filepath.Join(f.HomeDir, "managed.sh")
	claudetest.WriteProgram(f.t, wrapper, []byte(script+` "$@"`))
	return wrapper
}

type jsonObject = map[string]any

func (f *fixture) decodeJSON(content string) (object jsonObject) {
	f.t.Helper()
	if content != "" {
		f.requireNoError(json.Unmarshal([]byte(content), &object))
	}
	return object
}

func (f *fixture) encodeJSON(value any) string {
	f.t.Helper()
	content, err := json.Marshal(value)
	f.requireNoError(err)
	return string(content)
}

func mergeObjects(target, source jsonObject) {
	for name, value := range source {
		if inner, ok := target[name].(jsonObject); ok {
			mergeObjects(inner, value.(jsonObject))
		} else {
			target[name] = value
		}
	}
}

// delayHook replaces the hook with a script that sleeps first, so that the timeout expires even on a loaded machine.
func delayHook(f *fixture) {
	f.requireNoError(os.Rename(f.hookPath, f.hookPath+".real"))
	claudetest.WriteProgram(f.t, f.hookPath, []byte("#!/bin/sh\nsleep 0.3\nexec \"$0.real\" \"$@\"\n"))
}

func addShellPrefix(f *fixture) {
	claudetest.WriteProgram(f.t, filepath.Join(f.ProjectDir, "prefix"), []byte("#!/bin/sh\neval \"exec $1\"\n"))
}

// addPlugin installs a plugin from a marketplace of its own, and returns its directory.
func (f *fixture) addPlugin(name, hooks string) string {
	f.t.Helper()
	marketplaceDir := filepath.Join(f.HomeDir, "market")
	root := filepath.Join(marketplaceDir, name)
	f.WriteFile(filepath.Join(marketplaceDir, ".claude-plugin", "marketplace.json"),
		`{"name":"market","owner":{"name":"test"},"plugins":[{"name":"`+name+`","source":"./`+name+`"}]}`)
	f.WriteFile(filepath.Join(root, ".claude-plugin", "plugin.json"), `{"name":"`+name+`"}`)
	f.WriteFile(filepath.Join(root, "hooks", "hooks.json"), hooks)
	f.RunCommand("/usr/bin/env", "claude", "plugin", "marketplace", "add", marketplaceDir)
	f.RunCommand("/usr/bin/env", "claude", "plugin", "install", name+"@market")
	return root
}

func (f *fixture) switchToPlugin() {
	f.t.Helper()
	hooks := f.readFile(filepath.Join(f.HomeDir, ".claude", "settings.json"))
	f.runHook("uninstall")
	root := f.addPlugin("elicit-hook", strings.ReplaceAll(hooks, f.hookPath, "${CLAUDE_PLUGIN_ROOT}/bin/elicit-hook"))
	f.requireNoError(os.Mkdir(filepath.Join(root, "bin"), 0o700))
	claudetest.BuildProgram(f.t, filepath.Join(root, "bin"), "elicit-hook/cmd/elicit-hook")
}
