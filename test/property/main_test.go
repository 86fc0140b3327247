package property

import (
	"flag"
	"os"
	"strconv"
	"testing"
	"time"

	"pgregory.net/rapid"

	"elicit-hook/internal/claudecode"
	"elicit-hook/policy"
	"elicit-hook/rules"
)

func TestMain(m *testing.M) {
	for name, value := range map[string]string{"rapid.seed": "1", "rapid.checks": strconv.Itoa(3000 / checkDivisor), "rapid.nofailfile": "true"} {
		if err := flag.Set(name, value); err != nil {
			panic(err)
		}
	}
	os.Exit(m.Run())
}

func drawOneOf[T any](t *rapid.T, label string, choices ...T) T {
	return rapid.SampledFrom(choices).Draw(t, label)
}

func parseRuleFile(scope policy.Scope, source string) *policy.RuleFile {
	ruleFile := &policy.RuleFile{Scope: scope, Path: string(scope), Trusted: scope != policy.ScopeProject}
	ruleFile.File, ruleFile.ParseError = rules.Parse(ruleFile.Path, []byte(source))
	return ruleFile
}

func newEnvironment() policy.Environment {
	return policy.Environment{Backend: policy.NoopBackend{}, Now: time.Now(), LookupEnv: func(string) (string, bool) { return "", false }}
}

// requireCoverage fails the test if too few cases reached branch.
func requireCoverage(t *testing.T, branch string, count int) {
	t.Helper()
	t.Logf("%s: %d", branch, count)
	if count < 50/checkDivisor {
		t.Errorf("only %d cases reached the branch %q", count, branch)
	}
}

// setCheckCount sets the number of cases for one test to count, divided by checkDivisor.
func setCheckCount(t *testing.T, count int) {
	t.Helper()
	checks := flag.Lookup("rapid.checks").Value
	before := checks.String()
	t.Cleanup(func() { _ = checks.Set(before) })
	if err := checks.Set(strconv.Itoa(count / checkDivisor)); err != nil {
		t.Fatal(err)
	}
}

// setScratchHome makes dir the home and project directory of an in-process hook.
func setScratchHome(t *testing.T, dir string) {
	t.Helper()
	for _, name := range []string{"HOME", "USERPROFILE", "CLAUDE_CONFIG_DIR", "XDG_STATE_HOME", claudecode.ProjectVariable} {
		t.Setenv(name, dir)
	}
}
