//go:build linux && integration

package stress

import (
	"bufio"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"syscall"
	"testing"
)

func (fx fixture) readLogSize() int64 {
	info, err := os.Stat(fx.statePath("audit/000000000001.jsonl"))
	requireNoError(fx.t, err)
	return info.Size()
}

// withLogGrowthLimit sets RLIMIT_FSIZE so that a write is truncated once the log has grown by byteCount.
func (fx fixture) withLogGrowthLimit(byteCount int64) fixture {
	return fx.withWrapper("prlimit", "--fsize="+strconv.FormatInt(fx.readLogSize()+byteCount, 10))
}

func TestShortWrite(t *testing.T) {
	t.Parallel()
	requireProgram(t, "prlimit")
	sample := newFixture(t, deskRules)
	sample.run(buildRequest("Ship 0?")).expectAction(accept)
	size := sample.readLogSize()
	byteLimits := []int64{size - 2, size - 1}
	for byteLimit := int64(0); byteLimit < size-2; byteLimit += 1 + byteLimit*int64(selectSize(3, 0)) {
		byteLimits = append(byteLimits, byteLimit)
	}
	for _, byteLimit := range byteLimits {
		t.Run(fmt.Sprintf("%d bytes", byteLimit), func(t *testing.T) {
			fx := newFixture(t, deskRules)
			fx.run(buildRequest("Ship 1?")).expectAction(accept)
			fx.withLogGrowthLimit(byteLimit).run(buildRequest("Ship 2?")).expectAction(cancel).expectOutput("the log cannot be written")
			fx.run("", "verify").expectExitCode(0)
			// The next hook, which must record the first truncation, is truncated too.
			fx.withLogGrowthLimit(byteLimit).run(buildRequest("Ship 3?")).expectAction(cancel)
			fx.expectConsistentLog("Ship 1?")
		})
	}
}

// mountSmallTmpfs mounts a tmpfs in a child's private mount namespace, and returns its path through /proc.
func mountSmallTmpfs(t *testing.T) string {
	dir := t.TempDir()
	mountProcess := exec.Command(requireProgram(t, "unshare"), "--map-root-user", "--mount",
		"sh", "-c", `mount -t tmpfs -o size=256k tmpfs "$0" && echo mounted && read -r _`, dir)
	stdin, err := mountProcess.StdinPipe()
	requireNoError(t, err)
	stdout, err := mountProcess.StdoutPipe()
	requireNoError(t, err)
	mountProcess.Stderr = mountProcess.Stdout
	requireNoError(t, mountProcess.Start())
	t.Cleanup(func() { _, _ = stdin.Close(), mountProcess.Wait() })
	if line, _ := bufio.NewReader(stdout).ReadString('\n'); line != "mounted\n" {
		t.Fatalf("cannot mount in a private namespace: %s", line)
	}
	return fmt.Sprintf("/proc/%d/root%s", mountProcess.Process.Pid, dir)
}

func TestFullDisk(t *testing.T) {
	t.Parallel()
	for _, recordCount := range []int{0, 1} {
		t.Run(fmt.Sprintf("after %d records", recordCount), func(t *testing.T) {
			disk := mountSmallTmpfs(t)
			fx := newFixture(t, deskRules).withEnv("ELICIT_HOOK_STATE", filepath.Join(disk, "state"))
			sendRequest := func(message string) processResult { return fx.run(buildRequest(message)).expectExitCode(0) }
			if recordCount > 0 {
				sendRequest("first").expectAction(accept)
			}
			filler := filepath.Join(disk, "filler")
			if err := os.WriteFile(filler, make([]byte, mib), 0o600); !errors.Is(err, syscall.ENOSPC) {
				t.Fatalf("filling the disk gave %v", err)
			}
			accepted := collectParallelAccepts(20, 1, sendRequest) // the log's last page has free space for a few

			fx.run(sessionStart).expectOutput("the log cannot be written")
			fx.expectOnlyRefusals()
			fx.run("", "verify").expectExitCode(0)

			requireNoError(t, os.Remove(filler))
			fx.expectConsistentLog(accepted...)
		})
	}
}

// The log's last page still has free space, but the call cannot be stored, so the rule cannot see its tool.
func TestFullDiskDoesNotTurnARefusalIntoADialog(t *testing.T) {
	t.Parallel()
	disk := mountSmallTmpfs(t)
	fx := newFixture(t, deskRules).withEnv("ELICIT_HOOK_STATE", filepath.Join(disk, "state"))
	fx.run(buildRequest("first")).expectAction(accept)
	fx.writeFile(fx.managedRulesPath(), "[[rule]]\ntool = '*'\naction = 'decline'")
	if err := os.WriteFile(filepath.Join(disk, "filler"), make([]byte, mib), 0o600); !errors.Is(err, syscall.ENOSPC) {
		t.Fatalf("filling the disk gave %v", err)
	}
	fx.run(buildToolEvent("PreToolUse", "call", "{}")).expectAction(noAction)
	fx.withFaultInjection(0).run(buildRequest("Ship it?")).expectAction(cancel)
	fx.run(postToolUse).expectOutput("no space left")
}

func TestFailedSaveLeavesNoRecordThatClaimsIt(t *testing.T) {
	t.Parallel()
	disk := mountSmallTmpfs(t)
	fx := newFixture(t, "").withEnv("CLAUDE_CONFIG_DIR", disk)
	fx.run("", "install").expectExitCode(0)
	fx.run(buildToolEvent("PreToolUse", "call", "{}"))
	fx.run(buildRequest("Ship it?")).expectAction(noAction)
	fx.run(acceptResult)
	if err := os.WriteFile(filepath.Join(disk, "filler"), make([]byte, mib), 0o600); !errors.Is(err, syscall.ENOSPC) {
		t.Fatalf("filling the disk gave %v", err)
	}
	always := buildPayload("UserPromptExpansion", `,"command_name":"elicit","command_source":"userSettings","command_args":"always"`)
	fx.run(always).expectOutput("no space left")
	if records := fx.readLog("--event", "save"); len(records) != 0 {
		t.Errorf("expected no save record, got %+v", records)
	}
}
