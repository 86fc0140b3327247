//go:build linux && integration

package stress

import (
	"math/rand/v2"
	"sync/atomic"
	"testing"
	"time"
)

func TestEveryAcceptOfAKilledHookIsLogged(t *testing.T) {
	const workerCount = 4
	fx, targetKillCount := newFixture(t, deskRules+`limit = { count = 1000000, per = "1d" }`), int64(selectSize(100, 2000))
	var killCount, maxKillDelay atomic.Int64
	maxKillDelay.Store(int64(fx.run(buildRequest("first")).expectAction(accept).elapsed))
	var accepted []string
	for round := 0; killCount.Load() < targetKillCount && !t.Failed(); round++ {
		prefix := formatMessage(round) + " "
		for _, message := range collectParallelAccepts(50, workerCount, func(message string) processResult {
			cmd := fx.newCommand(buildRequest(prefix + message))
			result := fx.runCommand(cmd, func() {
				time.Sleep(rand.N(time.Duration(maxKillDelay.Load())))
				_ = cmd.Process.Kill() // it may have finished
			})
			// maxKillDelay adapts so that a third of the hooks finish first, which spreads the kills over a whole run.
			if result.exitCode == killedExitCode {
				killCount.Add(1)
				maxKillDelay.Add(maxKillDelay.Load() / 20)
			} else {
				result.expectAction(accept)
				maxKillDelay.Add(-maxKillDelay.Load() / 10)
			}
			return result
		}) {
			accepted = append(accepted, prefix+message)
		}
	}
	t.Logf("%d kills, %d accepts printed, %d recorded", killCount.Load(), len(accepted), len(fx.readLog("--action", accept))-1)
	fx.expectConsistentLog(accepted...)
}
