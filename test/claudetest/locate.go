package claudetest

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"

	"elicit-hook/internal/claudecode"
)

const (
	// Version is the release of Claude Code that the harness drives.
	Version = "2.1.361"
	// ReferenceServerVersion is the release of the reference MCP server.
	ReferenceServerVersion = "2026.8.31"

	mainInstallCommand = "npm install --prefix DIR @anthropic-ai/claude-code@" + Version +
		" @modelcontextprotocol/server-everything@" + ReferenceServerVersion

	npmVariable        = "ELICIT_HOOK_TEST_NPM"
	managedSettingsDir = "/etc/claude-code"
)

func findClaude(t TB) string {
	t.Helper()
	return filepath.Join(findPackage(t, getClaudePackageName(), Version), "claude")
}

// findOldestClaude looks in an npm prefix of its own, inside the main one.
func findOldestClaude(t TB) string {
	t.Helper()
	prefix := filepath.Join(getNPMPrefix(t), "oldest")
	version := string(claudecode.MinVersion)
	installCommand := fmt.Sprintf("npm install --prefix %s @anthropic-ai/claude-code@%s", prefix, version)
	if _, err := os.Stat(prefix); err != nil {
		t.Fatalf("%v; run `%s`", err, installCommand)
	}
	return filepath.Join(findPackageInPrefix(t, prefix, getClaudePackageName(), version, installCommand), "claude")
}

func getClaudePackageName() string {
	arch := runtime.GOARCH
	if arch == "amd64" {
		arch = "x64"
	}
	return "@anthropic-ai/claude-code-" + runtime.GOOS + "-" + arch
}

// findPackage returns the directory of an npm package at exactly this version.
func findPackage(t TB, name, version string) string {
	t.Helper()
	return findPackageInPrefix(t, getNPMPrefix(t), name, version, mainInstallCommand)
}

func getNPMPrefix(t TB) string {
	t.Helper()
	prefix := os.Getenv(npmVariable)
	if prefix == "" {
		t.Fatalf("%s is not set; run `%s` and set it to DIR", npmVariable, mainInstallCommand)
	}
	return prefix
}

// findPackageInPrefix is findPackage for the npm prefix. The error message suggests installCommand.
func findPackageInPrefix(t TB, prefix, name, version, installCommand string) string {
	t.Helper()
	dir, err := filepath.Abs(filepath.Join(prefix, "node_modules", name))
	requireNoError(t, err)
	encoded, err := os.ReadFile(filepath.Join(dir, "package.json"))
	if err != nil {
		t.Fatalf("%v; run `%s` and set %s to DIR's absolute path", err, installCommand, npmVariable)
	}
	var manifest struct{ Version string }
	requireNoError(t, json.Unmarshal(encoded, &manifest))
	if manifest.Version != version {
		t.Fatalf("%s is at %s, not %s; run `%s`", name, manifest.Version, version, installCommand)
	}
	return dir
}

func findProgram(t TB, name string) string {
	t.Helper()
	path, err := exec.LookPath(name)
	if err != nil {
		t.Fatalf("%v; .ci/run installs it", err)
	}
	return path
}

// requireNoManagedSettings fails if this machine has managed settings, which Claude Code
// reads even with a temporary home.
func requireNoManagedSettings(t TB) {
	t.Helper()
	if entries, _ := os.ReadDir(managedSettingsDir); len(entries) > 0 {
		t.Fatalf("the settings in %s would apply; run the command under test/claudetest/isolated", managedSettingsDir)
	}
}
