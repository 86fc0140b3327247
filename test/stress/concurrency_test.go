//go:build linux && integration

package stress

import (
	"fmt"
	"slices"
	"sync"
	"testing"
)

func formatMessage(i int) string { return fmt.Sprintf("Ship %d?", i) }

// collectParallelAccepts runs jobCount jobs on workerCount workers, and returns the messages of those that accepted.
func collectParallelAccepts(jobCount, workerCount int, job func(message string) processResult) (accepted []string) {
	accepted = make([]string, jobCount)
	var workers sync.WaitGroup
	for first := range workerCount {
		workers.Go(func() {
			for i := first; i < jobCount; i += workerCount {
				if job(formatMessage(i)).parseAction() == accept {
					accepted[i] = formatMessage(i)
				}
			}
		})
	}
	workers.Wait()
	return slices.DeleteFunc(accepted, func(message string) bool { return message == "" })
}

func TestParallelHooksAreAllAnsweredAndRecordedOnce(t *testing.T) {
	fx, decisionCount := newFixture(t, deskRules), selectSize(200, 10_000)
	accepted := collectParallelAccepts(decisionCount, selectSize(20, 100), func(message string) processResult { return fx.run(buildRequest(message)).expectAction(accept) })
	if recordCount := len(fx.readLog()); recordCount != decisionCount {
		t.Errorf("%d decisions left %d records", decisionCount, recordCount)
	}
	fx.expectConsistentLog(accepted...)
}

func TestLimitIsExactAcrossParallelHooks(t *testing.T) {
	const limit = 7
	for range selectSize(2, 10) {
		fx, hookCount := newFixture(t, acceptRule+fmt.Sprintf(`limit = { count = %d, per = "1d" }`, limit)), selectSize(20, 100)
		accepted := collectParallelAccepts(hookCount, hookCount, func(message string) processResult { return fx.run(buildRequest(message)).expectExitCode(0) })
		acceptCount, askCount := len(fx.readLog("--action", accept)), len(fx.readLog("--action", "ask"))
		if len(accepted) != limit || acceptCount != limit || askCount != hookCount-limit {
			t.Errorf("of %d hooks with a limit of %d, %d accepted; the log has %d accepts and %d asks", hookCount, limit, len(accepted), acceptCount, askCount)
		}
		fx.run("", "verify").expectExitCode(0)
	}
}

// runConcurrently runs each function in a goroutine, and waits for all of them.
func runConcurrently(functions ...func()) {
	var running sync.WaitGroup
	for _, f := range functions {
		running.Go(f)
	}
	running.Wait()
}
