package property

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"elicit-hook/test/claudetest"
)

// drawEveryFieldKind returns a form with one field of each kind, and an answer to it.
func drawEveryFieldKind(t *rapid.T) (properties, content map[string]any) {
	options := []string{"a", "b"}
	properties = map[string]any{
		"text":    map[string]any{"type": "string"},
		"day":     map[string]any{"type": "string", "format": "date"},
		"count":   map[string]any{"type": "integer"},
		"ratio":   map[string]any{"type": "number"},
		"flag":    map[string]any{"type": "boolean"},
		"choice":  map[string]any{"type": "string", "enum": options, "enumNames": []string{specialText.Draw(t, "label"), "B"}},
		"choices": map[string]any{"type": "array", "items": map[string]any{"enum": options}},
		"omitted": map[string]any{"type": "number", "default": drawOneOf(t, "default", 0, 7, 0.5, 1e21)},
	}
	content = map[string]any{
		"text":    specialText.Draw(t, "text"),
		"day":     "2027-03-31",
		"count":   drawOneOf(t, "count", 0.0, 3, -1, 9007199254740991),
		"ratio":   drawOneOf(t, "ratio", 2, 2.5, 1e-7, 1e21),
		"flag":    rapid.Bool().Draw(t, "flag"),
		"choice":  "a",
		"choices": drawOneOf(t, "choices", []any{}, []any{"b", "a"}),
	}
	return properties, content
}

// A commandRunner runs the program in a scratch home directory.
type commandRunner struct {
	t             *rapid.T
	program, home string
}

// runCommand requires the exit status 0, and returns the standard output.
func (r commandRunner) runCommand(stdin string, args ...string) string {
	var stderr strings.Builder
	cmd := exec.Command(r.program, args...)
	cmd.Dir = r.home
	cmd.Env = []string{"HOME=" + r.home, "USERPROFILE=" + r.home, "CLAUDE_PROJECT_DIR=" + r.home}
	cmd.Stdin = strings.NewReader(stdin)
	cmd.Stderr = &stderr
	output, err := cmd.Output()
	if err != nil || strings.Contains(string(output)+stderr.String(), "panic") {
		r.t.Fatalf("%v %s: %v\n%s%s", args, stdin, err, output, &stderr)
	}
	return string(output)
}

func (r commandRunner) sendEvent(event string, payload map[string]any, args ...string) string {
	payload["hook_event_name"] = event
	payload["session_id"] = "s1"
	encoded, _ := json.Marshal(payload)
	return r.runCommand(string(encoded), args...)
}

func (r commandRunner) runSlash(commandArgs, expected string) {
	reply := r.sendEvent("UserPromptExpansion", map[string]any{"command_name": "elicit", "command_source": "userSettings", "command_args": commandArgs})
	if !strings.Contains(reply, expected) {
		r.t.Fatalf("/elicit %s replied %s, expected %q", commandArgs, reply, expected)
	}
}

func checkEveryCommand(r commandRunner) {
	properties, content := drawEveryFieldKind(r.t)
	request := map[string]any{"mcp_server_name": "desk", "message": "Go?", "requested_schema": map[string]any{"properties": properties}}
	r.runCommand("", "install")
	for range 3 {
		r.sendEvent("Elicitation", request)
		r.sendEvent("ElicitationResult", map[string]any{"mcp_server_name": "desk", "action": "accept", "content": content})
		r.sendEvent("Notification", map[string]any{"notification_type": "elicitation_response", "message": `Elicitation response for server "desk": accept`})
	}
	r.runCommand("", "suggest")
	r.runCommand("", "suggest", "--last")
	r.runSlash("why", "count=")
	r.runSlash("always", "Saved: accept")

	var reply struct {
		HookSpecificOutput struct{ Content map[string]any }
	}
	output := r.sendEvent("Elicitation", request)
	if json.Unmarshal([]byte(output), &reply) != nil || !reflect.DeepEqual(reply.HookSpecificOutput.Content, content) {
		r.t.Fatalf("the hook printed %s, expected the content %v", output, content)
	}
	r.sendEvent("Elicitation", request, "explain")
	r.sendEvent("Stop", map[string]any{})
	r.sendEvent("SessionStart", map[string]any{})
	r.runSlash("", "count=")
	r.runSlash("forget", "count=")
	r.runSlash("why", "would accept it")
	r.runSlash("log", "desk")
	for _, command := range []string{
		"forget", "check", "explain --last", "verify", "report", "log", "log --format csv", "log --format json", "log --show 2", "log --policy 8",
	} {
		r.runCommand("", strings.Fields(command)...)
	}

	// The rule is an ordinary one in another file.
	otherFile := filepath.Join(r.home, "other.toml")
	source, err := os.ReadFile(filepath.Join(r.home, ".claude", "elicit-hook.d", "always.toml"))
	if err != nil || os.WriteFile(otherFile, source, 0o600) != nil {
		r.t.Fatalf("cannot copy the saved answers to %s: %v", otherFile, err)
	}
	r.sendEvent("Elicitation", request, "explain", "--rules", otherFile)
	r.runSlash("undo", "Forgot 1 answer")
}

func TestEveryCommandHandlesEveryKindOfFieldValue(t *testing.T) {
	setCheckCount(t, 6)
	program := claudetest.BuildProgram(t, t.TempDir(), "elicit-hook/cmd/elicit-hook")
	rapid.Check(t, func(rt *rapid.T) { checkEveryCommand(commandRunner{rt, program, t.TempDir()}) })
}
