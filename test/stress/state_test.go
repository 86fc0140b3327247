//go:build linux && integration

package stress

import (
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"
)

// expectOnlyRefusals requires what holds while nothing can be recorded.
func (fx fixture) expectOnlyRefusals() {
	fx.t.Helper()
	fx.run(buildRequest("unrecorded")).expectAction(cancel).expectOutput("the log cannot be written")
	fx.run(buildRequest(refusedMessage)).expectAction(decline)
	fx.run(acceptResult).expectAction(cancel)
	fx.run(buildToolEvent("PreToolUse", "call", "{}")).expectAction(noAction)
	fx.run(postToolUse).expectAction(noAction).expectOutput("the log cannot be written")
}

// withUnprivilegedUser runs programs as a user to whom file permissions apply.
func (fx fixture) withUnprivilegedUser() fixture {
	const nobody = 65534
	if os.Geteuid() != 0 {
		return fx
	}
	fx.user = &syscall.Credential{Uid: nobody, Gid: nobody}
	if err := os.Chown(fx.root, nobody, nobody); err != nil {
		fx.t.Fatalf("there is no other user to run as: %v", err)
	}
	return fx
}

func (fx fixture) chmodState(dirMode, fileMode fs.FileMode) {
	requireNoError(fx.t, filepath.WalkDir(fx.statePath(""), func(path string, entry fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		if entry.IsDir() {
			return os.Chmod(path, dirMode)
		}
		return os.Chmod(path, fileMode)
	}))
}

func TestReadOnlyStateDir(t *testing.T) {
	t.Parallel()
	fx := newFixture(t, deskRules).withUnprivilegedUser()
	fx.run(buildRequest("first")).expectAction(accept)
	fx.chmodState(0o500, 0o400)
	fx.expectOnlyRefusals()
	fx.run(sessionStart).expectOutput("the log cannot be written")
	fx.run("", "verify").expectExitCode(0)
	fx.chmodState(0o700, 0o600)
	fx.expectConsistentLog("first")
}

func TestDeletedStateDir(t *testing.T) {
	t.Parallel()
	fx := newFixture(t, deskRules)
	fx.run(buildToolEvent("PreToolUse", "call", "{}")).expectAction(noAction)
	fx.run(buildRequest("first")).expectAction(accept)
	requireNoError(t, os.RemoveAll(fx.statePath("")))
	fx.run(acceptResult).expectAction(noAction)
	fx.run(postToolUse).expectAction(noAction)
	fx.expectConsistentLog()
}

func TestDeletedLogIsDetectedButDoesNotStopTheHook(t *testing.T) {
	t.Parallel()
	for _, part := range []string{"audit", "head"} {
		fx := newFixture(t, deskRules)
		fx.run(buildRequest("first")).expectAction(accept)
		requireNoError(t, os.RemoveAll(fx.statePath(part)))
		fx.run(buildRequest("second")).expectAction(accept)
		fx.run("", "verify").expectExitCode(1).expectOutput("removed")
	}
}

// acquireLock takes the state directory's lock until the returned file is closed.
func (fx fixture) acquireLock() *os.File {
	requireNoError(fx.t, os.MkdirAll(fx.statePath(""), 0o700))
	lock, err := os.OpenFile(fx.statePath("lock"), os.O_CREATE|os.O_RDWR, 0o600)
	requireNoError(fx.t, err)
	fx.t.Cleanup(func() { lock.Close() })
	requireNoError(fx.t, syscall.Flock(int(lock.Fd()), syscall.LOCK_EX))
	return lock
}

func TestLockThatIsNeverReleased(t *testing.T) {
	t.Parallel()
	fx := newFixture(t, deskRules)
	lock := fx.acquireLock()
	const lockTimeoutText = "another process has held"
	runConcurrently(
		func() {
			fx.run(buildRequest("locked out")).logResourceUsage().expectAction(cancel).expectOutput(lockTimeoutText)
		},
		func() { fx.run(buildRequest(refusedMessage)).expectAction(decline) },
		func() { fx.run(acceptResult).expectAction(cancel) },
		func() { fx.run(sessionStart).expectAction(noAction).expectOutput(lockTimeoutText) },
	)
	fx.run(postToolUse).expectAction(noAction).expectOutput(lockTimeoutText)
	requireNoError(t, lock.Close())
	fx.expectConsistentLog()
}

func TestLockThatIsReleasedInTime(t *testing.T) {
	t.Parallel()
	fx := newFixture(t, deskRules)
	lock := fx.acquireLock()
	fx.runCommand(fx.newCommand(buildRequest("patient")), func() {
		time.Sleep(time.Second)
		requireNoError(t, lock.Close())
	}).expectAction(accept)
}

func TestNoHome(t *testing.T) {
	t.Parallel()
	fx := newFixture(t, deskRules)
	fx.writeFile(fx.projectRulesPath(), deskRules)
	fx.env = map[string]string{"CLAUDE_PROJECT_DIR": fx.env["CLAUDE_PROJECT_DIR"]}
	fx.run(buildRequest("homeless"), "--rules", fx.userRulesPath()).expectAction(cancel).expectOutput("set HOME")
	fx.expectOnlyRefusals()
	fx.run(sessionStart).expectAction(noAction).expectOutput("set HOME")
	for _, command := range []string{"log", "verify", "install"} {
		fx.run("", command).expectExitCode(1).expectOutput("set HOME")
	}
	if entries, _ := filepath.Glob(filepath.Join(fx.root, "*")); len(entries) != 2 {
		t.Errorf("expected only the home and the project in the working directory, got %s", strings.Join(entries, " "))
	}
	fx.withEnv("ELICIT_HOOK_STATE", filepath.Join(fx.root, "state")).run(buildRequest("housed"), "--rules", fx.userRulesPath()).expectAction(accept)
}

func TestCachedAcceptThatCannotBeDeletedIsReported(t *testing.T) {
	t.Parallel()
	fx := newFixture(t, "[[rule]]\naction = 'ask'\nremember = '1h'").withUnprivilegedUser()
	fx.run(buildToolEvent("PreToolUse", "call", "{}")).expectAction(noAction)
	fx.run(buildRequest("Again?")).expectAction(noAction)
	fx.run(buildRequest("Again?")).expectAction(noAction)
	fx.run(acceptResult).expectAction(noAction)
	requireNoError(t, os.Chmod(fx.statePath("memory"), 0o500))
	fx.run(buildPayload("ElicitationResult", `,"mcp_server_name":"desk","action":"decline"`)).expectAction(noAction)
	requireNoError(t, os.Chmod(fx.statePath("memory"), 0o700))
	fx.run(postToolUse).expectOutput("still remembered")
}
