//go:build linux && integration

package managed_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

const rateLimitedApproverRule = `
[[rule]]
server  = "desk"
action  = "delegate"
command = ["sh", "-c", "echo run >> runs; echo '{\"action\":\"accept\",\"content\":{\"channel\":\"beta\"}}'"]
limit   = { count = 4, per = "1h" }
`

func TestUserAndManagedInstallsDecideOnce(t *testing.T) {
	f := newFixture(t)
	f.installManaged()
	for name, getProgram := range map[string]func(*user) string{
		"the same program": func(*user) string { return f.hookPath },
		"another copy":     func(u *user) string { return u.BuildProgram("elicit-hook/cmd/elicit-hook") },
	} {
		t.Run(name, func(t *testing.T) {
			u := newUser(t)
			u.RunCommand(getProgram(u), "install")
			u.writeConfigFile("elicit-hook.toml", rateLimitedApproverRule)
			u.expectOutcomes("refused:accept denied:accept reviewed:accept delegated:accept free:cancel")

			runs, err := os.ReadFile(filepath.Join(u.HomeDir, ".claude", "runs"))
			if runCount := strings.Count(string(runs), "run"); runCount != len(toolNames) {
				t.Errorf("expected %d runs of the approver, got %d: %v", len(toolNames), runCount, err)
			}
		})
	}
}
