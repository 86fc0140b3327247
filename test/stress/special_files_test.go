//go:build linux && integration

package stress

import (
	"os"
	"path/filepath"
	"syscall"
	"testing"
)

// specialFiles make something that is not a regular file at a path.
var specialFiles = map[string]func(path string) error{
	"pipe":            func(path string) error { return syscall.Mkfifo(path, 0o600) },
	"directory":       func(path string) error { return os.Mkdir(path, 0o700) },
	"link to zeros":   func(path string) error { return os.Symlink("/dev/zero", path) },
	"link to null":    func(path string) error { return os.Symlink("/dev/null", path) },
	"link to stdin":   func(path string) error { return os.Symlink("/dev/stdin", path) },
	"link to itself":  func(path string) error { return os.Symlink(path, path) },
	"link to no file": func(path string) error { return os.Symlink(path+".gone", path) },
}

func TestRuleFileThatIsNotAFile(t *testing.T) {
	t.Parallel()
	for name, create := range specialFiles {
		t.Run(name, func(t *testing.T) {
			fx := newFixture(t, deskRules).withMemoryLimit()
			requireNoError(t, create(fx.projectRulesPath()))
			fx.run(buildRequest("Ship it?")).expectAction(noAction).expectOutput("cannot be read")
			fx.run(buildRequest(refusedMessage)).expectAction(decline)
			fx.run(sessionStart).expectAction(noAction).expectOutput("cannot be read")
			fx.run("", "check").expectExitCode(1).expectOutput("cannot be read")
			fx.run("", "trust", "--yes").expectExitCode(1)
			fx.writeFile(fx.managedRulesPath(), managedRefusal)
			fx.withFaultInjection(0).run(buildRequest("Ship it?")).expectAction(decline)

			requireNoError(t, os.Remove(fx.projectRulesPath()))
			requireNoError(t, os.Remove(fx.managedRulesPath()))
			requireNoError(t, create(fx.managedRulesPath()))
			fx.withFaultInjection(0).run(buildRequest("Ship it?")).expectAction(decline) // by its last good version
			requireNoError(t, os.RemoveAll(fx.statePath("last-good")))
			fx.withFaultInjection(0).run(buildRequest("Ship it?")).expectAction(cancel)
		})
	}
}

func TestStateFileThatIsAPipe(t *testing.T) {
	t.Parallel()
	for _, name := range []string{"head", "key", "audit", "audit/000000000001.jsonl"} {
		t.Run(name, func(t *testing.T) {
			fx := newFixture(t, deskRules)
			requireNoError(t, os.MkdirAll(filepath.Dir(fx.statePath(name)), 0o700))
			requireNoError(t, specialFiles["pipe"](fx.statePath(name)))
			fx.run(buildRequest("Ship it?")).expectAction(cancel).expectOutput("the log cannot be written")
			fx.run(buildRequest(refusedMessage)).expectAction(decline)
		})
	}
}
