//go:build linux && integration

package stress

import (
	"slices"
	"testing"
	"time"
)

const day = 24 * time.Hour

func TestClockJumpingBackResetsNoLimit(t *testing.T) {
	t.Parallel()
	fx := newFixture(t, acceptRule+`limit = { count = 2, per = "1h" }`)
	fx.withFaultInjection(0).run(buildRequest("first")).expectAction(accept)
	fx.withFaultInjection(-3 * day).run(buildRequest("second")).expectAction(accept)
	fx.withFaultInjection(-3 * day).run(buildRequest("third")).expectAction(noAction).expectOutput("reached its limit")
	fx.withFaultInjection(-9 * day).run(sessionStart).expectAction(noAction)
	fx.withFaultInjection(-9 * day).run(buildRequest("fourth")).expectAction(noAction).expectOutput("reached its limit")
	fx.withFaultInjection(2 * time.Hour).run(buildRequest("fifth")).expectAction(accept)
	fx.expectConsistentLog("first", "second", "fifth")
}

func TestClockJumpingBackExtendsNoCachedAnswer(t *testing.T) {
	t.Parallel()
	for name, offset := range map[string]time.Duration{"back before the answer": -day, "past its end, then back": 2 * time.Hour} {
		t.Run(name, func(t *testing.T) {
			fx := newFixture(t, "[[rule]]\naction = 'ask'\nremember = '1h'\nfields = ['ok', 'note']")
			fx.run(buildToolEvent("PreToolUse", "call", "{}")).expectAction(noAction)
			fx.run(buildRequest("Again?")).expectAction(noAction)
			fx.run(acceptResult).expectAction(noAction)
			fx.withFaultInjection(30 * time.Minute).run(buildRequest("Again?")).expectAction(accept)
			fx.withFaultInjection(offset).run(buildRequest("Again?")).expectAction(noAction)
			fx.withFaultInjection(30 * time.Minute).run(buildRequest("Again?")).expectAction(noAction)
			fx.run("", "verify").expectExitCode(0)
		})
	}
}

func TestClockJumpingBackHidesNoRecord(t *testing.T) {
	t.Parallel()
	fx := newFixture(t, deskRules)
	for _, offset := range []time.Duration{-5 * day, 0, -3 * day, -time.Hour, -9 * day} {
		fx.withFaultInjection(offset).run(buildRequest("Ship it?")).expectAction(accept)
	}
	for filter, expected := range map[string][]int64{"--since=1d": {2, 4}, "--since=4d": {2, 3, 4}, "--until=4d": {1, 5}} {
		var actual []int64
		for _, r := range fx.readLog(filter) {
			actual = append(actual, r.Seq)
		}
		if !slices.Equal(actual, expected) {
			t.Errorf("log %s gave the records %v, expected %v", filter, actual, expected)
		}
	}
	fx.expectConsistentLog()
}
