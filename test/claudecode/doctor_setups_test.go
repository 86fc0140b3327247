//go:build integration

package claudecode_test

import (
	"os"
	"path/filepath"
	"strings"

	"elicit-hook/test/claudetest"
)

// setShellCommand replaces each hook entry in the user's settings with command, in which HOOK is the hook's path.
func (f *fixture) setShellCommand(command string) {
	f.t.Helper()
	path := filepath.Join(f.HomeDir, ".claude", "settings.json")
	user := f.decodeJSON(f.readFile(path))
	for _, groups := range user["hooks"].(jsonObject) {
		entry := groups.([]any)[0].(jsonObject)["hooks"].([]any)[0].(jsonObject)
		entry["command"] = strings.ReplaceAll(command, "HOOK", "'"+f.hookPath+"'")
		delete(entry, "args")
	}
	f.WriteFile(path, f.encodeJSON(user))
}

func addWrapper(f *fixture) {
	claudetest.WriteProgram(f.t, filepath.Join(f.HomeDir, "answer"), []byte("#!/bin/sh\nexec '"+f.hookPath+"' \"$@\"\n"))
	f.setShellCommand("~/answer")
}

func moveGuardedHookToProject(f *fixture) {
	f.setShellCommand("if command -v HOOK >/dev/null 2>&1; then HOOK; fi")
	path := filepath.Join(f.HomeDir, ".claude", "settings.json")
	f.WriteFile(filepath.Join(f.ProjectDir, ".claude", "settings.json"), f.readFile(path))
	f.requireNoError(os.Remove(path))
}

func setStateDirInGlobalConfig(f *fixture) {
	path := filepath.Join(f.HomeDir, ".claude.json")
	globalConfig := f.decodeJSON(f.readFile(path))
	globalConfig["env"] = jsonObject{"ELICIT_HOOK_STATE": "/dev/null"}
	f.WriteFile(path, f.encodeJSON(globalConfig))
}

// addUninstalledPlugin writes a plugin that declines forms, and does not install it.
func addUninstalledPlugin(f *fixture) {
	root := filepath.Join(f.ProjectDir, "all", "loose")
	f.WriteFile(filepath.Join(root, ".claude-plugin", "plugin.json"), `{"name":"loose"}`)
	f.WriteFile(filepath.Join(root, "hooks", "hooks.json"), declineHooks)
}

func loadPluginFromEnv(f *fixture) {
	addUninstalledPlugin(f)
	f.Env["CLAUDE_CODE_PLUGIN_DIRS"] = "/gone:" + filepath.Join(f.ProjectDir, "all")
}
