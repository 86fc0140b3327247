//go:build linux && integration

package stress

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"
	"time"
)

// The actions that Claude Code reads from the hook's output.
const (
	accept   = "accept"
	decline  = "decline"
	cancel   = "cancel"
	noAction = ""
)

// killedExitCode is the exit code of a process that a signal ended.
const killedExitCode = -1

// A processResult is how one process ended.
type processResult struct {
	t                      *testing.T
	exitCode               int
	status, stdout, stderr string
	elapsed, cpuTime       time.Duration
	peakBytes              int64 // Linux counts the test's own peak too, so it is an upper bound
}

func (result processResult) String() string {
	return fmt.Sprintf("%s after %v\nstdout: %.500s\nstderr: %.1000s", result.status, result.elapsed.Round(time.Millisecond), result.stdout, result.stderr)
}

func (result processResult) parseAction() string {
	var output struct{ HookSpecificOutput struct{ Action string } }
	if err := json.Unmarshal([]byte(result.stdout), &output); err != nil && result.stdout != "" {
		result.t.Errorf("the output is not JSON: %v", result)
	}
	return output.HookSpecificOutput.Action
}

func (result processResult) expectExitCode(exitCode int) processResult {
	result.t.Helper()
	if result.exitCode != exitCode {
		result.t.Errorf("expected exit %d, got %v", exitCode, result)
	}
	return result
}

// expectAction requires exit 0 and an action.
func (result processResult) expectAction(action string) processResult {
	result.t.Helper()
	if result.exitCode != 0 || result.parseAction() != action {
		result.t.Errorf("expected exit 0 and the action %q, got %v", action, result)
	}
	return result
}

// expectOutput requires substring on stdout or stderr.
func (result processResult) expectOutput(substring string) {
	result.t.Helper()
	if !strings.Contains(result.stdout+result.stderr, substring) {
		result.t.Errorf("expected the words %q, got %v", substring, result)
	}
}

// logResourceUsage notes the cost of a run, for go test -v.
func (result processResult) logResourceUsage() processResult {
	result.t.Helper()
	result.t.Logf("took %v, %v of CPU and at most %d MiB", result.elapsed.Round(time.Millisecond), result.cpuTime.Round(time.Millisecond), result.peakBytes/mib)
	return result
}
