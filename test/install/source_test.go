//go:build unix && integration

// Package install tests install.sh, beside a binary and in a clone. See test/packages for the real archives.
package install

import (
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"elicit-hook/test/claudetest"
)

// excludedPaths lists the entries of a working tree that are not source files.
var excludedPaths = []string{".git", ".ci", "build", "dist", "elicit-hook", "node_modules"}

// copySource copies the working tree, which need not be a git checkout, to dir in the home directory.
func (f *fixture) copySource(dir string) {
	f.Helper()
	fileSystem := os.DirFS("../..")
	requireNoError(f.T, fs.WalkDir(fileSystem, ".", func(name string, entry fs.DirEntry, err error) error {
		switch isExcluded := slices.Contains(excludedPaths, name); {
		case err != nil:
			return err
		case isExcluded && entry.IsDir():
			return fs.SkipDir
		case isExcluded || !entry.Type().IsRegular():
			return nil
		}
		data, err := fs.ReadFile(fileSystem, name)
		requireNoError(f.T, err)
		info, err := entry.Info()
		requireNoError(f.T, err)
		f.writeFile(filepath.Join(dir, name), string(data))
		return os.Chmod(f.resolvePath(filepath.Join(dir, name)), info.Mode())
	}))
}

// linkGo adds Go with this machine's caches, so that it needs no network.
func (f *fixture) linkGo() {
	f.Helper()
	output, err := exec.Command("go", "env", "GOCACHE", "GOMODCACHE").Output()
	requireNoError(f.T, err)
	buildCache, moduleCache, _ := strings.Cut(strings.TrimSpace(string(output)), "\n")
	f.linkPrograms("go")
	f.env = append(f.env, "GOCACHE="+buildCache, "GOMODCACHE="+moduleCache, "GOPROXY=off", "GOTOOLCHAIN=local", "GOFLAGS=-buildvcs=false", "CGO_ENABLED=0")
	f.runCommand(f.resolveTool("go"), "telemetry", "off") // or a child of go outlives the test, writing to the home
}

// An archiveFixture is a fixture without Go, and a directory with the script and a binary, as an unpacked archive has.
type archiveFixture struct {
	*fixture
	archiveDir string
}

func newArchiveFixture(t *testing.T) archiveFixture {
	t.Helper()
	f := archiveFixture{newFixture(t), "download"}
	requireNoError(t, os.Mkdir(f.resolvePath(f.archiveDir), 0o700))
	claudetest.BuildProgram(t, f.resolvePath(f.archiveDir), "elicit-hook/cmd/elicit-hook")
	script, err := os.ReadFile("../../install.sh")
	requireNoError(t, err)
	claudetest.WriteProgram(t, f.resolvePath(f.archiveDir+"/install.sh"), script)
	return f
}

func (f archiveFixture) runInstallScript(exitCode int, args ...string) string {
	f.Helper()
	return f.expectExitCode(exitCode, f.newCommand(f.resolvePath(f.archiveDir+"/install.sh"), args...))
}
