//go:build linux

package proxy

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime/debug"
	"slices"
	"sync"
	"testing"
	"time"

	"elicit-hook/test/claudetest"
)

// hangTimeout only turns a hang into a failure. No test depends on how long a step takes.
const hangTimeout = 30 * time.Second

// programPath is the elicit-hook executable under test.
var programPath string

var registerSources = sync.OnceValue(func() error { return claudetest.RegisterSourceDependencies("elicit-hook/cmd/elicit-hook") })

func TestMain(m *testing.M) {
	exitCode, err := buildAndRun(m)
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
	}
	os.Exit(exitCode)
}

func buildAndRun(m *testing.M) (exitCode int, err error) {
	binDir, err := os.MkdirTemp("", "elicit-hook-proxy")
	if err != nil {
		return 1, err
	}
	defer os.RemoveAll(binDir)
	programPath = filepath.Join(binDir, "elicit-hook")
	build := exec.Command("go", "build", "-buildvcs=false", fmt.Sprintf("-race=%t", isRaceBuild()), "-o", programPath, "../../cmd/elicit-hook")
	if output, err := build.CombinedOutput(); err != nil {
		return 1, fmt.Errorf("go build: %w\n%s", err, output)
	}
	return m.Run(), nil
}

func isRaceBuild() bool {
	info, _ := debug.ReadBuildInfo()
	return slices.Contains(info.Settings, debug.BuildSetting{Key: "-race", Value: "true"})
}

func requireNoError(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func waitUntil(t *testing.T, description string, condition func() bool) {
	t.Helper()
	deadline := time.Now().Add(hangTimeout)
	for !condition() {
		if time.Now().After(deadline) {
			t.Fatalf("timed out waiting until %s", description)
		}
		time.Sleep(5 * time.Millisecond)
	}
}
