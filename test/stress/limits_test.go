//go:build linux && integration

package stress

import (
	"os"
	"strings"
	"testing"
)

const (
	maxPayloadBytes    = 32 * mib
	maxFileBytes       = 4 * mib
	maxDepth           = 64
	maxExpressionBytes = 16 * kib
)

func TestPayloadSizeLimit(t *testing.T) {
	buildRequestOfSize := func(size int) string { return buildRequest(repeatToSize("x", size-len(buildRequest("")))) }
	const sizeErrorText = "larger than the limit of 32 MiB"
	fx := newFixture(t, deskRules).withMemoryLimit()
	fx.run(buildRequestOfSize(maxPayloadBytes)).logResourceUsage().expectAction(accept)
	fx.run(buildRequestOfSize(maxPayloadBytes + 1)).expectExitCode(1).expectOutput(sizeErrorText)
	fx.run(postToolUse).expectOutput(sizeErrorText)

	zeroDevice, err := os.Open("/dev/zero")
	requireNoError(t, err)
	cmd := fx.newCommand("")
	cmd.Stdin = zeroDevice
	fx.runCommand(cmd, func() { zeroDevice.Close() }).logResourceUsage().expectExitCode(1).expectOutput(sizeErrorText)
	fx.expectConsistentLog()
}

// These payloads are within the limit, in the shapes that cost the most to read.
func TestCostlyPayloads(t *testing.T) {
	size := selectSize(mib, maxPayloadBytes-kib)
	buildForm := func(fields string) string {
		return buildFormRequest("Ship it?", `{"type":"object","properties":{`+fields+`"ok":{"type":"boolean"}}}`)
	}
	for name, events := range map[string]func() []string{
		"many fields": func() []string { return []string{buildForm(repeatNumbered(`"f%d":{"type":"string"},`, size))} },
		"many options": func() []string {
			return []string{buildForm(`"f":{"type":"string","enum":[` + repeatNumbered(`"%d",`, size) + `""]},`)}
		},
		"deep schema": func() []string { return []string{buildForm(`"f":` + buildNested(`{"items":`, "{}", "}", 9000) + ",")} },
		"many arguments": func() []string {
			return []string{buildToolEvent("PreToolUse", "call", `{`+repeatNumbered(`"a%d":0,`, size)+`"z":0}`), buildForm("")}
		},
		"long list as an argument": func() []string {
			return []string{buildToolEvent("PreToolUse", "call", `{"a":[`+repeatToSize("0,", size)+`0]}`), buildForm("")}
		},
	} {
		t.Run(name, func(t *testing.T) {
			fx := newFixture(t, deskRules)
			var last processResult
			for _, event := range events() {
				last = fx.withMemoryLimit().run(event).expectExitCode(0)
			}
			last.logResourceUsage().expectAction(accept)
			fx.expectConsistentLog("Ship it?")
		})
	}
}

func TestPayloadDepthLimit(t *testing.T) {
	fx := newFixture(t, deskRules).withMemoryLimit()
	fx.run(buildFormRequest("Ship it?", buildNested("[", "", "]", selectSize(mib, maxPayloadBytes/2-kib)))).logResourceUsage().expectExitCode(1).expectOutput("depth")
}

func TestRuleFileSizeLimit(t *testing.T) {
	const sizeErrorText = "larger than the limit of 4 MiB"
	otherRules := repeatNumbered("[[rule]]\nserver = 'other%d'\naction = 'accept'\ncontent = { ok = true }\n", maxFileBytes-kib) + acceptRule
	fx := newFixture(t, otherRules+repeatToSize("#", maxFileBytes-len(otherRules))).withMemoryLimit()
	fx.run(buildRequest("Ship it?")).logResourceUsage().expectAction(accept)
	for _, size := range []int64{maxFileBytes + 1, 64 << 30} {
		requireNoError(t, os.Truncate(fx.userRulesPath(), size))
		fx.run(buildRequest("Ship it?")).expectAction(noAction).expectOutput(sizeErrorText)
	}
}

// No valid rule is nested deeply, so a file just under the limit is one that gets as far as its unknown key.
func TestNestingLimit(t *testing.T) {
	for name, buildSource := range map[string]func(depth int) string{
		"lists":         func(depth int) string { return "a = " + buildNested("[", "", "]", depth-1) },
		"inline tables": func(depth int) string { return "a = " + buildNested("{a=", "1", "}", depth-1) },
		"dotted key":    func(depth int) string { return strings.Repeat("a.", depth-1) + "a = 1" },
		"table header":  func(depth int) string { return "[" + strings.Repeat("a.", depth-1) + "a]" },
	} {
		t.Run(name, func(t *testing.T) {
			const depthErrorText = "deeper than the limit of 64"
			for depth, expectedText := range map[int]string{maxDepth - 1: "unknown key", maxDepth + 2: depthErrorText, 1_000_000: depthErrorText} {
				newFixture(t, buildSource(depth)).withMemoryLimit().run(buildRequest("Ship it?")).expectAction(noAction).expectOutput(expectedText)
			}
		})
	}
}

func TestExpressionLimit(t *testing.T) {
	for key, expression := range map[string]func(size int) string{
		"when":          func(size int) string { return "true #" + repeatToSize("x", size-len("true #")) },
		"message_regex": func(size int) string { return ".*|" + repeatToSize("x", size-len(".*|")) },
	} {
		t.Run(key, func(t *testing.T) {
			runWithSize := func(size int) processResult {
				return newFixture(t, acceptRule+key+" = '"+expression(size)+"'").withMemoryLimit().run(buildRequest("Ship it?"))
			}
			runWithSize(maxExpressionBytes).expectAction(accept)
			for _, size := range []int{maxExpressionBytes + 1, maxFileBytes - kib} {
				runWithSize(size).expectAction(noAction).expectOutput("longer than the limit of 16 KiB")
			}
		})
	}
}

// Empty output passes a result through, so the user must be told that no rule evaluated it.
func TestOversizedResultIsReported(t *testing.T) {
	fx := newFixture(t, "[[rule]]\non = 'result'\naction = 'decline'").withMemoryLimit()
	fx.run(strings.Replace(acceptResult, "true", `"`+repeatToSize("x", maxPayloadBytes)+`"`, 1))
	fx.run(postToolUse).expectOutput("larger than the limit of 32 MiB")
}

// A record truncates long text, and what is left of a withheld value must stay withheld.
func TestLongArgumentQuotedByAnApproverIsNotLogged(t *testing.T) {
	const sensitiveText = "private words "
	argument := repeatToSize(sensitiveText, 4*kib)
	reply := `{"action":"decline","reason":"not ` + argument + `"}`
	fx := newFixture(t, "[[rule]]\nserver = 'desk'\naction = 'delegate'\ncommand = ['"+requireProgram(t, "echo")+"', '"+reply+"']")
	fx.run(buildToolEvent("PreToolUse", "call", `{"query":"`+argument+`"}`)).expectAction(noAction)
	fx.run(buildRequest("Ship it?")).expectAction(decline)
	if reason := fx.readLog()[0].Reason; strings.Contains(reason, sensitiveText) {
		t.Errorf("the argument is in the log: %.80s", reason)
	}
}
