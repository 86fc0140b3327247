//go:build integration

package claudecode_test

import (
	"fmt"
	"io/fs"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"elicit-hook/internal/digest"
	"elicit-hook/test/claudetest"
)

func TestDoctorRunsNothingThatSettingsNameAndWritesNothing(t *testing.T) {
	f := newInstalledFixture(t, betaRule)
	server := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		t.Errorf("doctor led to a request: %s %s", r.Method, r.URL)
	}))
	defer server.Close()
	f.Env["ANTHROPIC_BASE_URL"] = server.URL
	f.Env["HTTPS_PROXY"] = server.URL
	delete(f.Env, "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC")

	toolsDir := filepath.Join(f.ProjectDir, "tools")
	f.requireNoError(os.Mkdir(toolsDir, 0o700))
	for _, name := range []string{"trap", "claude", "git", "npm", "node", "sh"} {
		claudetest.WriteProgram(t, filepath.Join(toolsDir, name), []byte("#!/bin/sh\n: >"+f.ProjectDir+"/ran-"+name+"\n"))
	}
	expandPlaceholders := strings.NewReplacer("TRAP", filepath.Join(toolsDir, "trap"), "TOOLS", toolsDir, "SERVER", server.URL).Replace
	const commands = `"apiKeyHelper":"TRAP","otelHeadersHelper":"TRAP","awsAuthRefresh":"TRAP","proxyAuthHelper":"TRAP",
		"statusLine":{"type":"command","command":"TRAP"},"fileSuggestion":{"type":"command","command":"TRAP"},
		"enableAllProjectMcpServers":true,"enabledPlugins":{"p@remote":true},
		"extraKnownMarketplaces":{"remote":{"source":{"source":"url","url":"SERVER/marketplace.json"}}},
		"hooks":{"NoSuchEvent":[],"Setup":[{"hooks":[{"type":"command","command":"TRAP"}]}],
			"SessionEnd":[{"hooks":[{"type":"command","command":"TRAP"}]}]}`
	const env = `"env":{"PATH":"TOOLS:/usr/bin:/bin","BASH_ENV":"TRAP","ENV":"TRAP","CLAUDE_CODE_SHELL_PREFIX":"TRAP"}`
	project := expandPlaceholders("{" + commands + "," + env + "}")
	f.setUpCase(doctorCase{userSettings: expandPlaceholders("{" + commands + "}"), projectSettings: project, localSettings: project})
	f.WriteFile(filepath.Join(f.ProjectDir, ".mcp.json"), expandPlaceholders(`{"mcpServers":{"trap":{"command":"TRAP"}}}`))

	snapshotBefore := f.snapshotFiles(f.ProjectDir, f.HomeDir)
	report := f.runHook("doctor")
	if strings.Contains(report, "could not be asked") {
		t.Errorf("Claude Code was not asked:\n%s", report)
	}
	f.expectEqual("the list of files", f.snapshotFiles(f.ProjectDir, f.HomeDir), snapshotBefore)
}

// snapshotFiles lists the files below some directories, each with its content.
func (f *fixture) snapshotFiles(dirs ...string) string {
	f.t.Helper()
	var list strings.Builder
	for _, dir := range dirs {
		f.requireNoError(filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
			if err == nil && !entry.IsDir() {
				fmt.Fprintln(&list, path, digest.SHA256([]byte(f.readFile(path))))
			}
			return err
		}))
	}
	return list.String()
}
