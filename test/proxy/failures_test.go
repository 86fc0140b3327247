//go:build linux

package proxy

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
)

func (s *session) killWorkers() {
	s.t.Helper()
	workers := s.listWorkers()
	if len(workers) == 0 {
		s.t.Fatal("the proxy has no worker")
	}
	for _, pid := range workers {
		requireNoError(s.t, syscall.Kill(pid, syscall.SIGKILL))
	}
	s.waitForWorkerExit(workers)
}

func (s *session) waitForWorkerExit(workers []int) {
	s.t.Helper()
	waitUntil(s.t, "the workers have exited", func() bool {
		return !slices.ContainsFunc(s.listWorkers(), func(pid int) bool { return slices.Contains(workers, pid) })
	})
}

func TestWorkerKilledDuringACallDeniesIt(t *testing.T) {
	forEachGeneration(t, func(t *testing.T, revision string) {
		s := startSession(t, revision, callApproverRule)
		s.installBlockingApprover()
		c := s.sendCall("deploy", staging)
		s.waitForApprover()
		s.killWorkers()
		c.expectDenial()
		waitUntil(t, "the approver has exited", func() bool { return len(s.listProcessesIn(filepath.Dir(approverPath))) == 0 })
		s.releaseApprover()
		s.startCall(staging).finish()
		s.expectLog("error cancel worker_failed", "call accept delegate", "outcome succeeded rule #2")
	})
}

func TestWorkerKilledDuringAFormCancelsIt(t *testing.T) {
	forEachGeneration(t, func(t *testing.T, revision string) {
		s := startSession(t, revision, approverRule)
		s.installBlockingApprover()
		c := s.startCall(staging)
		c.elicit(confirmForm)
		s.waitForApprover()
		s.killWorkers()
		c.expectAnswer(cancelled)
		s.releaseApprover()
		c.expectAutomaticAnswer(confirmForm, confirmed)
		expectSubstrings(t, c.finish(), "elicit-hook: ")
		s.close()
		s.expectSentAcceptCount(1)
	})
}

func TestIdleWorkerKilledFailsNoMessage(t *testing.T) {
	forEachGeneration(t, func(t *testing.T, revision string) {
		s := startSession(t, revision, refuseUSRule)
		c := s.startCall(staging)
		c.elicit(regionForm)
		c.expectDialog(regionForm)
		s.killWorkers()
		c.answerDialog(regionUS)
		c.expectAnswer(declined)
	})
}

func TestRunawayJQApprovesNothingAndIsKilled(t *testing.T) {
	forEachGeneration(t, func(t *testing.T, revision string) {
		// The comparison is one step of jq that cannot be interrupted.
		s := startSession(t, revision, confirmRule+`when = '.tool.input.target == "staging" or ((reduce range(60) as $i (0; [., .])) == (reduce range(60) as $i (0; [., .])))'`)
		runaway := s.startCall(production)
		runaway.elicit(confirmForm)
		runaway.expectDialog(confirmForm)
		waitUntil(t, "no worker uses the CPU", s.areWorkersIdle)
		runaway.answerDialog(declined)
		runaway.expectAnswer(declined)
		expectSubstrings(t, runaway.finish(), "timeout")
		s.startCall(staging).expectAutomaticAnswer(confirmForm, confirmed)
	})
}

// areWorkersIdle reports whether no thread of any worker is running or runnable.
func (s *session) areWorkersIdle() bool {
	for _, pid := range s.listWorkers() {
		paths, _ := filepath.Glob(fmt.Sprintf("/proc/%d/task/*/stat", pid))
		for _, path := range paths {
			if stat, _ := os.ReadFile(path); strings.Contains(string(stat), ") R ") {
				return false
			}
		}
	}
	return true
}

func TestUnwritableLogApprovesNothing(t *testing.T) {
	forEachGeneration(t, func(t *testing.T, revision string) {
		s := startSession(t, revision, acceptCallRule+confirmRule)
		c := s.sendCall("status", "{}")
		c.expectForwarded()
		c.elicit(regionForm)
		c.expectDialog(regionForm)
		auditDir := s.resolvePath(statePath + "/audit")
		requireNoError(t, os.Rename(auditDir, auditDir+".moved"))
		s.writeFile(statePath+"/audit", "a file instead of the directory")

		c.answerDialog(regionEU)
		c.expectAnswer(cancelled)
		c.expectAutomaticAnswer(confirmForm, cancelled)
		s.sendCall("deploy", staging).expectDenial("the log cannot be written")

		requireNoError(t, os.Remove(auditDir))
		requireNoError(t, os.Rename(auditDir+".moved", auditDir))
		c.expectAutomaticAnswer(confirmForm, confirmed)
		expectSubstrings(t, c.finish(), "the log cannot be written")
		s.close()
		s.expectSentAcceptCount(1)
		expectSubstrings(t, s.readStderr(), "the log cannot be written")
	})
}
