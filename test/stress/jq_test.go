//go:build linux && integration

package stress

import (
	"strings"
	"testing"
)

const (
	// sharedValue is small in memory, and has 2^60 leaves for whatever walks it.
	sharedValue = `reduce range(60) as $i (0; [., .])`
	// deepValue is nested about as deeply as the jq timeout allows.
	deepValue = `reduce range(30000) as $i (0; [[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[.]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]])`
)

// unboundedExpressions never return true: each exceeds a resource limit or fails.
var unboundedExpressions = map[string]string{
	"endless":          `last(repeat(1))`,
	"deep recursion":   `def f: 1 + f; f`,
	"growing list":     `[range(1e12)]`,
	"doubling text":    `reduce range(60) as $i ("x"; . + .)`,
	"long comparison":  `(` + sharedValue + `) == (` + sharedValue + `)`,
	"shared value":     sharedValue,
	"shared as text":   sharedValue + ` | tojson`,
	"shared flattened": sharedValue + ` | flatten`,
	"shared as error":  sharedValue + ` | error`,
	"deep value":       deepValue,
	"deep as text":     deepValue + ` | tojson`,
	"deep as error":    deepValue + ` | error`,
	"deep comparison":  deepValue + ` | . < .`,
	"deep source":      buildNested("[", "", "]", maxExpressionBytes/2),
	"halting with 2":   `halt_error(2)`,
}

// A jqPosition is a rule key that takes jq, with the hook's action if that jq fails.
type jqPosition struct{ name, rule, event, action string }

var jqPositions = []jqPosition{
	{"accept", acceptRule + "when = 'JQ'", buildRequest("Ship it?"), noAction},
	{"decline", "[[rule]]\naction = 'decline'\nwhen = 'JQ'" + acceptRule, buildRequest("Ship it?"), decline},
	{"result", "[[rule]]\non = 'result'\naction = 'cancel'\nwhen = 'JQ'", acceptResult, cancel},
	{"compute", acceptRule + "compute = { note = 'JQ | [.]' }", buildRequest("Ship it?"), noAction},
	{"remember_by", "[[rule]]\naction = 'ask'\nremember = '1h'\nremember_by = 'JQ'", buildRequest("Ship it?"), noAction},
}

func (position jqPosition) checkExpression(t *testing.T, jq string) {
	fx := newFixture(t, strings.Replace(position.rule, "JQ", jq, 1))
	fx.withMemoryLimit().run(position.event).logResourceUsage().expectAction(position.action)
	if records := fx.readLog(); len(records) != 1 {
		t.Errorf("expected one record, got %+v", records)
	}
}

func TestUnboundedJQNeverAcceptsOrOverridesARefusal(t *testing.T) {
	t.Parallel()
	for name, jq := range unboundedExpressions {
		for _, position := range jqPositions {
			if *isFullSize || position.name == "decline" || name == "shared value" {
				t.Run(name+" in "+position.name, func(t *testing.T) {
					t.Parallel()
					position.checkExpression(t, jq)
				})
			}
		}
	}
}

// With a timeout of one second per rule, this would exceed processTimeout.
func TestAllRulesShareOneTimeout(t *testing.T) {
	t.Parallel()
	fx := newFixture(t, repeatToSize("[[rule]]\naction = 'decline'\nwhen = 'last(range(2e5)) < 0'\n", mib)+acceptRule)
	fx.withMemoryLimit().run(buildRequest("Ship it?")).logResourceUsage().expectAction(decline).expectOutput("exceeded the 1 s timeout")
}

// jq that timed out is still running while the hook waits for the lock.
func TestUnboundedJQStaysWithinMemoryLimitDuringLockWait(t *testing.T) {
	t.Parallel()
	fx := newFixture(t, strings.Replace(jqPositions[1].rule, "JQ", unboundedExpressions["shared as text"], 1))
	fx.acquireLock()
	fx.withMemoryLimit().run(buildRequest("Ship it?")).logResourceUsage().expectAction(decline)
}

// A single allocation above the memory limit cannot be interrupted. The crash must not read as an answer.
func TestRunningOutOfMemoryIsNoAnswer(t *testing.T) {
	t.Parallel()
	for _, jq := range []string{`"x" * 2e9 | length > 0`, `[] | .[5e8] = 1 | length > 0`} {
		result := newFixture(t, strings.Replace(jqPositions[0].rule, "JQ", jq, 1)).withMemoryLimit().run(jqPositions[0].event)
		if result.stdout != "" || result.exitCode == 2 || !strings.Contains(result.stderr, "memory") {
			t.Errorf("%s: %v", jq, result)
		}
	}
}
