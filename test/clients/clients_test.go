//go:build integration

package clients_test

import (
	"fmt"
	"path/filepath"
	"runtime"
	"strings"

	"elicit-hook/test/claudetest"
)

// Each function here installs the documented configuration unchanged, selects the mock model by other means, and returns
// the client's command. The client's own permissions allow the tool, so only the proxy can stop a call.

const placeholderKey = "placeholder-for-the-loopback-model"

// npmPlatform is the suffix of an npm package that contains native programs.
var npmPlatform = runtime.GOOS + "-" + strings.Replace(runtime.GOARCH, "amd64", "x64", 1)

func (f *fixture) configureCodex(args ...string) []string {
	f.t.Helper()
	version := f.installDocumentedConfig("Codex")
	dir := claudetest.FindClientPackage(f.t, "codex", "@openai/codex", version)
	command := append([]string{claudetest.FindNode(f.t), filepath.Join(dir, "bin", "codex.js")}, args...)
	for _, setting := range []string{
		"model=" + modelName,
		"model_provider=mock",
		fmt.Sprintf(`model_providers.mock={name="mock", base_url="%s/v1", wire_api="responses"}`, f.modelURL),
		fmt.Sprintf(`projects={%q={trust_level="trusted"}}`, f.ProjectDir),
		"mcp_servers.db.default_tools_approval_mode=approve",
		// These three would use the network.
		"features.plugins=false",
		"analytics.enabled=false",
		"check_for_update_on_startup=false",
	} {
		command = append(command, "--config", setting)
	}
	return command
}

func (f *fixture) configureCodexHeadless() []string {
	f.t.Helper()
	return f.configureCodex("exec", "--skip-git-repo-check", prompt)
}

// configureCodexFullAccess selects the mode in which Codex itself accepts a form that has no required field.
func (f *fixture) configureCodexFullAccess() []string {
	f.t.Helper()
	return append(f.configureCodexHeadless(), "--dangerously-bypass-approvals-and-sandbox")
}

func (f *fixture) configureCopilot() []string {
	f.t.Helper()
	version := f.installDocumentedConfig("Copilot CLI")
	dir := claudetest.FindClientPackage(f.t, "copilot", "@github/copilot-"+npmPlatform, version)
	f.Env["COPILOT_OFFLINE"] = "true"
	f.Env["COPILOT_PROVIDER_BASE_URL"] = f.modelURL + "/v1"
	f.Env["COPILOT_MODEL"] = modelName
	return []string{filepath.Join(dir, "copilot"), "--trust-folder", "--allow-all-tools", "--prompt", prompt}
}

func (f *fixture) configureGemini() []string {
	f.t.Helper()
	version := f.installDocumentedConfig("Gemini CLI")
	dir := claudetest.FindClientPackage(f.t, "gemini", "@google/gemini-cli", version)
	f.Env["GOOGLE_GEMINI_BASE_URL"] = f.modelURL
	f.Env["GEMINI_API_KEY"] = placeholderKey
	f.Env["GEMINI_CLI_TRUST_WORKSPACE"] = "true"
	f.WriteFile(filepath.Join(f.ProjectDir, ".gemini", "settings.json"), `{
		"security": {"auth": {"selectedType": "gemini-api-key"}},
		"privacy": {"usageStatisticsEnabled": false},
		"general": {"enableAutoUpdate": false}
	}`)
	return []string{claudetest.FindNode(f.t), filepath.Join(dir, "bundle", "gemini.js"), "--model", modelName, "--approval-mode", "yolo", "--prompt", prompt}
}

func (f *fixture) configureOpencode() []string {
	f.t.Helper()
	version := f.installDocumentedConfig("opencode")
	dir := claudetest.FindClientPackage(f.t, "opencode", "opencode-"+npmPlatform, version)
	f.Env["OPENCODE_DISABLE_MODELS_FETCH"] = "true"
	f.Env["npm_config_offline"] = "true"
	f.Env["OPENCODE_CONFIG_CONTENT"] = fmt.Sprintf(`{
		"provider": {"mock": {"npm": "@ai-sdk/openai-compatible", "models": {%q: {}}, "options": {"baseURL": "%s/v1", "apiKey": %q}}},
		"permission": {"db_*": "allow"},
		"autoupdate": false
	}`, modelName, f.modelURL, placeholderKey)
	return []string{filepath.Join(dir, "bin", "opencode"), "run", "--model", "mock/" + modelName, prompt}
}
