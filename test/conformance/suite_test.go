//go:build integration

package conformance

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"elicit-hook/internal/audit"
	"elicit-hook/internal/mcp"
	"elicit-hook/test/claudetest"
)

const (
	serverPackage = "github.com/modelcontextprotocol/go-sdk/conformance/everything-server"
	successStatus = "SUCCESS"
)

// nonMatchingRules make the proxy evaluate every call and form, and add the form capability. Neither matches.
const nonMatchingRules = `
[[rule]]
on      = "call"
server  = "conformance"
tool    = "*"
when    = '.tool.input | has("unused_argument")'
action  = "decline"

[[rule]]
server  = "conformance"
message = "A message that the server never sends"
action  = "accept"
`

// A check is one entry of the suite's checks.json.
type check struct {
	ID           string `json:"id"`
	Status       string `json:"status"`
	ErrorMessage string `json:"errorMessage"`
}

// checkResults is keyed by "SCENARIO/CHECK ID". A scenario can report one ID several times.
type checkResults map[string][]check

func TestSuiteGivesSameResultsThroughProxy(t *testing.T) {
	for _, testCase := range []struct {
		revision string
		// formScenario is a substring of the names of the scenarios that send forms.
		formScenario string
		// The direct run must pass this many checks: of all scenarios, and of those that send forms.
		minSuccessCount, minFormSuccessCount int
	}{
		{handshakeRevision, "elicitation", 79, 14},
		{statelessRevision, "input-required-result", 141, 37},
	} {
		t.Run(testCase.revision, func(t *testing.T) {
			t.Parallel()
			f := newFixture(t, nonMatchingRules)
			server := claudetest.BuildProgram(t, t.TempDir(), serverPackage)

			direct := f.runSuite(testCase.revision, func() *exec.Cmd { return f.newCommand(server) })
			if count := direct.countSuccesses(""); count < testCase.minSuccessCount {
				t.Errorf("the direct run passed %d checks, expected at least %d", count, testCase.minSuccessCount)
			}
			if count := direct.countSuccesses(testCase.formScenario); count < testCase.minFormSuccessCount {
				t.Errorf("the direct run passed %d %s checks, expected at least %d", count, testCase.formScenario, testCase.minFormSuccessCount)
			}

			proxied := f.runSuite(testCase.revision, func() *exec.Cmd { return f.newProxyCommand("conformance", server) })
			assertSameResults(t, direct, proxied)
			// The client's answers are in the log only if the proxy has evaluated the forms.
			f.assertLogContains(audit.EventResult, mcp.Accept, "")
		})
	}
}

func assertSameResults(t *testing.T, direct, proxied checkResults) {
	t.Helper()
	union := maps.Clone(direct)
	maps.Copy(union, proxied)
	for _, key := range slices.Sorted(maps.Keys(union)) {
		if !slices.Equal(direct[key], proxied[key]) {
			t.Errorf("check %s differs\n direct: %+v\nproxied: %+v", key, direct[key], proxied[key])
		}
	}
}

func (r checkResults) countSuccesses(keySubstring string) (count int) {
	for key, checks := range r {
		for _, c := range checks {
			if strings.Contains(key, keySubstring) && c.Status == successStatus {
				count++
			}
		}
	}
	return count
}

// resultDirPattern captures the scenario in the name of a directory of results.
var resultDirPattern = regexp.MustCompile(`^server-(.+)-\d{4}-\d\d-\d\dT`)

// runSuite runs the scenarios of revision against the stdio server that newCommand starts.
func (f fixture) runSuite(revision string, newCommand func() *exec.Cmd) checkResults {
	t := f.t
	t.Helper()
	outputDir := t.TempDir()
	cmd := f.newCommand(claudetest.FindNode(t), claudetest.FindConformanceSuite(t), "server",
		"--url", startBridge(t, revision, newCommand), "--requirements", revision, "--output-dir", outputDir)
	output, err := cmd.Output()
	if _, hasExited := errors.AsType[*exec.ExitError](err); !hasExited { // it exits 1 if any check fails
		requireNoError(t, err)
	}
	dirs, err := os.ReadDir(outputDir)
	requireNoError(t, err)
	if len(dirs) == 0 {
		t.Fatalf("the suite wrote no results:\n%s", output)
	}
	results := checkResults{}
	for _, dir := range dirs {
		encoded, err := os.ReadFile(filepath.Join(outputDir, dir.Name(), "checks.json"))
		requireNoError(t, err)
		var checks []check
		requireNoError(t, json.Unmarshal(encoded, &checks))
		scenario := resultDirPattern.FindStringSubmatch(dir.Name())[1]
		for _, c := range checks {
			key := fmt.Sprint(scenario, "/", c.ID)
			results[key] = append(results[key], c)
		}
	}
	return results
}
