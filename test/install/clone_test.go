//go:build unix && integration

package install

import (
	"net/url"
	"strings"
	"testing"
)

func TestClone(t *testing.T) {
	f := newFixture(t)
	f.linkPrograms("git")
	f.linkGo()
	f.env = append(f.env, "GIT_CONFIG_NOSYSTEM=1")
	git := f.resolveTool("git")
	f.copySource("origin")
	f.runCommand(git, "-C", "origin", "init")
	f.runCommand(git, "-C", "origin", "add", ".")
	f.runCommand(git, "-C", "origin", "-c", "user.name=test", "-c", "user.email=", "commit", "-m", "Add the source")
	commit := strings.TrimSpace(f.runCommand(git, "-C", "origin", "rev-parse", "--short=12", "HEAD"))
	f.runCommand(git, "clone", (&url.URL{Scheme: "file", Path: f.resolvePath("origin")}).String(), "clone")

	// Neither a workspace around the clone nor a setting for cross-compiling reaches the build.
	f.writeFile("workspace/go.work", "go 1.27\n")
	install := f.newCommand("./clone/install.sh")
	install.Env = append(install.Environ(), "GOOS=windows", "GOWORK="+f.resolvePath("workspace/go.work"))
	f.expectExitCode(0, install)
	f.expectRecordCount(defaultStateDir, 0)
	f.addRule(rulesFile)
	f.expectAnswer()
	f.expectRecordCount(defaultStateDir, 1)
	f.expectContains(f.runCommand(f.resolvePath(installedBinary), "--version"), "+"+commit+"\n")
	f.expectEqual("the clone's status", f.runCommand(git, "-C", "clone", "status", "--porcelain", "--ignored"), "")
}

func TestSourceWithoutGoNamesTheFix(t *testing.T) {
	f := newFixture(t)
	f.copySource("source")
	f.expectContains(f.expectExitCode(1, f.newCommand("./source/install.sh")), "or use a release archive")
	f.expectFiles(".local/bin/*")
}
