package main

import (
	"fmt"
	"strings"

	"elicit-hook/internal/audit"
)

const (
	callsPerRun = 10
	formsPerRun = 3
	// maxLargeCallRoundCount limits the rounds of the jobs with a 1 MiB argument.
	maxLargeCallRoundCount = 10
)

var (
	plainCall = toolCall{"echo", releaseNote, releaseNote}
	// guardedCall is allowed only after the evaluation of a rule's jq expression.
	guardedCall = toolCall{"run_query", "select 1", "select 1"}
	deniedCall  = toolCall{tool: "run_query", text: "drop table releases"}
	formCall    = toolCall{"publish_release", releaseNote, "accept " + content}
)

// callRuleBodies are the bodies of the call rules for the proxy's server.
var callRuleBodies = []string{`on      = "call"
tool    = "delete_*"
action  = "decline"
`, `on      = "call"
tool    = "rotate_key"
action  = "ask"
`, `on      = "call"
tool    = "run_query"
when    = '.tool.input.text | startswith("drop ")'
action  = "decline"
`}

// A proxyTarget is a number of rules, with the level of the proxy's limits for it.
type proxyTarget struct {
	ruleCount int
	level     goalLevel
}

var proxyTargets = []proxyTarget{{10, required}, {1000, optional}}

func runProxySuite(b *bench) {
	serverCommand := []string{b.compileProgram("./tools/bench/sdkserver"), message, schema}
	for _, revision := range []string{statelessRevision, handshakeRevision} {
		b.measureProxyCalls(revision, serverCommand)
	}
	b.measureProxyMemory(serverCommand)
}

func buildProxyRules(count int) string {
	var file strings.Builder
	for i, body := range callRuleBodies {
		file.WriteString(formatRule(fmt.Sprint("guard-", i), server, body))
	}
	return file.String() + buildTypicalRules(count-len(callRuleBodies))
}

// openProxy starts a proxy in a new home, and checks that its call rules apply.
func (b *bench) openProxy(program string, ruleCount int, revision string, serverCommand []string) *connection {
	command := append([]string{program, "proxy", "--name", server, "--"}, serverCommand...)
	c := b.newHomeWithRules(buildProxyRules(ruleCount)).openConnection(revision, command...)
	if result, _ := c.callTool(deniedCall); !result.IsError || c.readLastRecord().Event != audit.EventCall {
		b.Fatalf("call %+v returned %+v, not a logged denial", deniedCall, result)
	}
	return c
}

func (b *bench) measureProxyCalls(revision string, serverCommand []string) {
	direct := b.newHome().openConnection(revision, serverCommand...)
	directPlain := direct.newCallJob("direct: a plain call", plainCall, callsPerRun)
	directLarge := direct.newLargeCallJob("direct: a 1 MiB argument and result")

	t := table{title: "The proxy on MCP " + revision, runCount: b.runCount, others: []*job{directPlain, directLarge}}
	t.newJobs = func(program string) (jobs []*job) {
		for _, target := range proxyTargets {
			formatName := func(description string) string { return fmt.Sprintf("%d rules: %s", target.ruleCount, description) }
			proxy := b.openProxy(program, target.ruleCount, revision, serverCommand)
			hookRun := b.newHomeWithRules(buildProxyRules(target.ruleCount)).newDecisionJob(formatName("one hook run"), program, message)
			callGoal := target.level.maxRatio(3, directPlain, "direct")
			jobs = append(jobs,
				proxy.newCallJob(formatName("a plain call"), plainCall, callsPerRun).addGoals(callGoal, optional.maxRatio(2.2, directPlain, "direct")),
				proxy.newCallJob(formatName("a call that a rule's `when` tests"), guardedCall, callsPerRun).addGoals(optional.maxRatio(3, directPlain, "direct")),
				proxy.newLargeCallJob(formatName("a 1 MiB argument and result")).addGoals(optional.maxRatio(3, directLarge, "direct")),
				proxy.newFormJob(formatName("a call with an answered form")).addGoals(target.level.maxRatio(0.333, hookRun, "a hook run")),
				hookRun,
			)
		}
		return jobs
	}
	b.measureTable(t)
}

func (c *connection) newLargeCallJob(name string) *job {
	text := strings.Repeat(releaseNote, mebibyte/len(releaseNote))
	j := c.newCallJob(name, toolCall{plainCall.tool, text, text}, 1)
	j.maxRoundCount = maxLargeCallRoundCount
	return j
}

// newFormJob also checks that the log has grown by at least a record for each form.
func (c *connection) newFormJob(name string) *job {
	calls := c.newCallJob(name, formCall, formsPerRun)
	return &job{name: name, run: func() []sample {
		before := c.readLastRecord().Seq
		samples := calls.run()
		if after := c.readLastRecord(); after.Seq < before+formsPerRun || after.IsProblem {
			c.Fatalf("%d forms took the log from record %d to %+v", formsPerRun, before, after)
		}
		return samples
	}}
}
