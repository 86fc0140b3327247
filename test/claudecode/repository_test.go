//go:build integration

package claudecode_test

import (
	"os"
	"path/filepath"
	"testing"
)

// runGit runs git in the project.
func (f *fixture) runGit(args ...string) {
	f.t.Helper()
	f.RunCommand("git", append([]string{"-c", "user.name=test", "-c", "user.email=test@example.com"}, args...)...)
}

func (f *fixture) trustProjectRules(rules string) {
	f.t.Helper()
	f.WriteFile(filepath.Join(f.ProjectDir, ".claude", "elicit-hook.toml"), rules)
	f.runHook("trust", "--yes")
}

func TestTheRepositoryRootsGuardAppliesInASubdirectory(t *testing.T) {
	f := newInstalledFixture(t, betaRule)
	f.runGit("init", "-q")
	f.trustProjectRules(`rule = [{ name = "freeze", when = '.repository != .project_dir', action = "decline" }]`)
	f.ProjectDir = filepath.Join(f.ProjectDir, "packages", "api")
	f.requireNoError(os.MkdirAll(f.ProjectDir, 0o700))
	releaseServer := f.addReleaseServer()
	f.RunTurn(releaseServer.NewCall("publish", nil))

	f.expectReplies(releaseServer, "decline")
	f.expectLog("trust", "request decline by rule freeze")
}

func TestAWorktreeSharesTheRulesAndTrustOfItsMainCheckout(t *testing.T) {
	t.Parallel()
	for name, gitignore := range map[string]string{"a committed rule file": "", "one that git ignores": ".claude\n"} {
		t.Run(name, func(t *testing.T) {
			f := newInstalledFixture(t, "")
			f.runGit("init", "-q")
			f.WriteFile(filepath.Join(f.ProjectDir, ".gitignore"), gitignore)
			f.trustProjectRules(betaRule)
			f.runGit("add", ".")
			f.runGit("commit", "-q", "-m", "first")
			wrapperPath := filepath.Join(f.HomeDir, "in-worktree")
			f.WriteFile(wrapperPath, "#!/bin/sh\nexec claude --worktree feature \"$@\"\n")
			f.requireNoError(os.Chmod(wrapperPath, 0o700))
			releaseServer := f.addReleaseServer()
			_, err := f.RunWithWrapper(wrapperPath, releaseServer.NewCall("publish", nil))
			f.requireNoError(err)

			f.expectEqual("the answer", releaseServer.ReadReplies()[0].Action, "accept")
			f.expectContains("the start directory", f.readRecords("--event", "request")[0].ProjectDir, "feature")
		})
	}
}
