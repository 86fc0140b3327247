//go:build linux && wine

package windows_test

import (
	"fmt"
	"strings"
	"sync"
	"testing"
)

const projectRules = `
[[rule]]
server  = "desk"
message = "Go?"
action  = "accept"
content = { channel = "beta" }

[[rule]]
on     = "call"
tool   = "drop"
action = "decline"

[[rule]]
server  = "gated"
action  = "delegate"
command = ["cmd", "/c", "type", "reply.json"]

[[rule]]
server  = "busy"
tool    = "publish"
action  = "accept"
content = { channel = "beta" }
limit   = { count = 10, per = "1h" }
`

const (
	acceptOutput = `"action":"accept"`
	schema       = `{"type":"object","properties":{"channel":{"type":"string","enum":["beta","stable"]}},"required":["channel"]}`
)

func (f *fixture) sendRequest(server string) string {
	f.t.Helper()
	return f.sendEvent("Elicitation", fmt.Sprintf(`"mcp_server_name":%q,"mode":"form","message":"Go?","requested_schema":%s`, server, schema))
}

func formatCallFields(server, tool string, id int) string {
	return fmt.Sprintf(`"tool_name":"mcp__%s__%s","tool_use_id":"t%d","tool_input":{},"mcp_server":{"name":%[1]q}`, server, tool, id)
}

// The steps share one prefix, as making it takes most of the time.
func TestTheWindowsBuild(t *testing.T) {
	f := newFixture(t)
	f.runGoForWindows("test", "-c", "-o", f.resolvePath("files.exe"), "elicit-hook/internal/fsutil")
	f.expectContains(f.runProgram("files.exe", ""), "PASS")

	f.expectContains(f.runHook("install"), "settings.json")
	f.writeFile("my project/.claude/elicit-hook.toml", projectRules)
	f.writeFile("my project/.claude/reply.json", `{"action":"accept","content":{"channel":"stable"}}`)
	if output := f.sendRequest("desk"); strings.Contains(output, acceptOutput) {
		t.Errorf("a file that is not trusted gave %s", output)
	}
	f.expectContains(f.runHook("trust", "--yes"), "Trusted.")
	f.expectContains(f.sendRequest("desk"), acceptOutput)
	f.expectContains(f.sendEvent("PreToolUse", formatCallFields("desk", "drop", 0)), `"deny"`)
	f.expectContains(f.sendRequest("gated"), `"channel":"stable"`)

	f.sendRequest("picker")
	f.sendEvent("ElicitationResult", `"mcp_server_name":"picker","mode":"form","action":"accept","content":{"channel":"beta"}`)
	f.expectContains(f.sendEvent("UserPromptExpansion", `"command_name":"elicit","command_args":"always","command_source":"userSettings"`), "Saved: accept")
	f.expectContains(f.sendRequest("picker"), acceptOutput)

	f.checkConcurrentRateLimit()
	f.expectContains(f.runHook("log", "--server", "gated"), "delegate")
	f.expectRecordCount(0, "--event", "error")
	f.expectContains(f.runHook("verify"), "intact")
}

// checkConcurrentRateLimit runs 30 concurrent calls, each of which sends a form request.
func (f *fixture) checkConcurrentRateLimit() {
	outputs := make([]string, 30)
	var group sync.WaitGroup
	for i := range outputs {
		group.Go(func() {
			outputs[i] = f.sendEvent("PreToolUse", formatCallFields("busy", "publish", i+1))
			outputs[i] += f.sendRequest("busy")
			f.sendEvent("PostToolUse", formatCallFields("busy", "publish", i+1))
		})
	}
	group.Wait()
	combinedOutput := strings.Join(outputs, "")
	if strings.Count(combinedOutput, acceptOutput) != 10 || strings.Contains(combinedOutput, `"cancel"`) {
		f.t.Errorf("expected 10 accepts and no cancel in:\n%s", combinedOutput)
	}
	f.expectRecordCount(30, "--server", "busy", "--event", "request")
	f.expectRecordCount(20, "--server", "busy", "--grep", "reached its limit")
}

func (f *fixture) expectRecordCount(expectedCount int, filter ...string) {
	f.t.Helper()
	output := f.runHook(append([]string{"log", "--count"}, filter...)...)
	if !strings.HasSuffix("\n"+output, fmt.Sprintf("\n%d\n", expectedCount)) { // Wine may print a hint first
		f.t.Errorf("expected %d records with %v, got %s", expectedCount, filter, output)
	}
}
