//go:build linux && integration

// Package packages tests what GoReleaser built: what each file contains, and that it installs and answers a form
// under a real Claude Code.
//
// ELICIT_HOOK_TEST_DIST names the directory that holds the release. Without it, the tests fail.
package packages

import (
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
)

const (
	distVariable   = "ELICIT_HOOK_TEST_DIST"
	nativePlatform = "linux-" + runtime.GOARCH
)

var platforms = []string{"darwin-amd64", "darwin-arm64", "linux-amd64", "linux-arm64", "windows-amd64", "windows-arm64"}

func requireNoError(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func getDistDir(t *testing.T) string {
	t.Helper()
	dir := os.Getenv(distVariable)
	if dir == "" {
		t.Fatalf("%s is not set; run `goreleaser release --snapshot --clean` and set it to the absolute path of dist", distVariable)
	}
	return dir
}

// findArtifact returns the one file of the release that matches a pattern.
func findArtifact(t *testing.T, pattern string) string {
	t.Helper()
	paths, err := filepath.Glob(filepath.Join(getDistDir(t), pattern))
	requireNoError(t, err)
	if len(paths) != 1 {
		t.Fatalf("expected one %s in %s, got %q", pattern, getDistDir(t), paths)
	}
	_, err = os.Stat(paths[0]) // so that a new release invalidates a cached test result
	requireNoError(t, err)
	return paths[0]
}

func findProgramArchive(t *testing.T, platform string) string {
	t.Helper()
	return findArtifact(t, "elicit-hook-[0-9]*-"+platform+".*")
}

func findPluginArchive(t *testing.T, platform string) string {
	t.Helper()
	return findArtifact(t, "elicit-hook-plugin-*-"+platform+".*")
}

// extractArchive extracts archive into parentDir, and returns the path of its top-level directory.
func extractArchive(t *testing.T, archive, parentDir string) string {
	t.Helper()
	requireNoError(t, os.MkdirAll(parentDir, 0o700))
	if name, isZip := strings.CutSuffix(filepath.Base(archive), ".zip"); isZip {
		runCommand(t, parentDir, "unzip", "-q", archive)
		return filepath.Join(parentDir, name)
	}
	runCommand(t, parentDir, "tar", "-xzf", archive)
	return filepath.Join(parentDir, strings.TrimSuffix(filepath.Base(archive), ".tar.gz"))
}

// runCommand runs program with dir as its working directory and HOME, and returns its standard output.
func runCommand(t *testing.T, dir, program string, args ...string) string {
	t.Helper()
	var stderr strings.Builder
	cmd := exec.Command(program, args...)
	cmd.Dir = dir
	cmd.Env = []string{"PATH=" + os.Getenv("PATH"), "HOME=" + dir}
	cmd.Stderr = &stderr
	output, err := cmd.Output()
	if err != nil {
		t.Fatalf("%s: %v\n%s%s", cmd, err, output, &stderr)
	}
	return string(output)
}

func readFile(t *testing.T, path ...string) string {
	t.Helper()
	content, err := os.ReadFile(filepath.Join(path...))
	requireNoError(t, err)
	return string(content)
}

func expectContains(t *testing.T, output, expected string) {
	t.Helper()
	if !strings.Contains(output, expected) {
		t.Errorf("expected %q in:\n%s", expected, output)
	}
}
