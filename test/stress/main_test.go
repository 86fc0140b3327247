//go:build linux && integration

package stress

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	_ "elicit-hook/internal/claudecode/hook" // so that go test's cache sees a change to the hook
)

var isFullSize = flag.Bool("full", false, "run at full size, which takes minutes")

// binDir is the directory with elicit-hook and faultinject.
var binDir string

func TestMain(m *testing.M) {
	exitCode, err := buildAndRun(m)
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
	}
	os.Exit(exitCode)
}

func buildAndRun(m *testing.M) (exitCode int, err error) {
	binDir, err = createSharedTempDir()
	if err != nil {
		return 1, err
	}
	defer os.RemoveAll(binDir)
	build := exec.Command("go", "build", "-o", binDir, "../../cmd/elicit-hook", "./faultinject")
	build.Env = append(os.Environ(), "CGO_ENABLED=0")
	if output, err := build.CombinedOutput(); err != nil {
		return 1, fmt.Errorf("go build: %w\n%s", err, output)
	}
	return m.Run(), nil
}

// createSharedTempDir makes a directory that an unprivileged child can enter. Its name always has the same
// length, and so have the records that quote it.
func createSharedTempDir() (string, error) {
	dir := filepath.Join(os.TempDir(), fmt.Sprintf("elicit-hook-stress-%016x", rand.Uint64()))
	if err := os.Mkdir(dir, 0o700); err != nil {
		return "", err
	}
	return dir, os.Chmod(dir, 0o755)
}

func selectSize(defaultSize, fullSize int) int {
	if *isFullSize {
		return fullSize
	}
	return defaultSize
}

// requireProgram returns the path of a program. It fails the test if the program is missing.
func requireProgram(t *testing.T, program string) string {
	t.Helper()
	path, err := exec.LookPath(program)
	if err != nil {
		t.Fatalf("%s is not on PATH; install it", program)
	}
	return path
}

func requireNoError(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
