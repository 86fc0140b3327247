package main

import (
	"fmt"
	"os"
	"strings"

	"elicit-hook/test/claudetest"
)

// maxNoiseRatio is the largest ratio allowed between two medians of the same work.
const maxNoiseRatio = 1.1

var decisionMemoryGoal = required.maxMebibytes(12)

// A ruleCountTarget is a number of rules, with its targets as multiples of the empty program.
type ruleCountTarget struct {
	ruleCount          int
	required, optional float64
	memory             goal
}

var ruleCountTargets = []ruleCountTarget{{10, 3.0, 2.3, decisionMemoryGoal}, {100, 3.1, 2.4, decisionMemoryGoal}, {1000, 4.0, 2.9, optional.maxMebibytes(12)}}

func runDecisionSuite(b *bench) {
	t := table{title: "Decisions, each with its synced record", runCount: b.runCount}
	t.newJobs = func(program string) (jobs []*job) {
		for _, s := range ruleCountTargets {
			jobs = append(jobs, b.newTypicalDecisionJobs(program, s)...)
		}
		return append(jobs, b.newEdgeCaseDecisionJobs(program, jobs[0])...)
	}
	for _, s := range ruleCountTargets {
		script := b.writeBashHook(s.ruleCount)
		if script == "" {
			break
		}
		name := fmt.Sprintf("%d rules: bash with two jq calls, no log, %d rounds", s.ruleCount, min(b.runCount, b.slowRunCount))
		baseline := b.newHome().newJob(name, script, step{stdin: liveSession.newRequestStep(message).stdin, expectedOutput: answer})
		baseline.maxRoundCount = b.slowRunCount
		t.others = append(t.others, baseline)
	}
	b.measureTable(t)
	b.printSizes()
}

func (b *bench) newTypicalDecisionJobs(program string, s ruleCountTarget) []*job {
	formatName := func(description string) string { return fmt.Sprintf("%d rules: %s", s.ruleCount, description) }
	newHomeEndingIn := func(last string) home { return b.newHomeWithRules(buildRuleFile(s.ruleCount, getOtherServer, last)) }
	askStep := liveSession.newAskStep("Confirm the rollback", "")
	jobs := []*job{
		newHomeEndingIn(literalAccept).newDecisionJob(formatName("literal accept"), program, message).addGoals(required.maxEmptyRatio(s.required), optional.maxEmptyRatio(s.optional), s.memory),
		newHomeEndingIn(computedAccept).newDecisionJob(formatName("accept with regex, when and compute"), program, message),
		newHomeEndingIn(toolAccept).newJob(formatName("accept with an open tool call"), program, markUntimed(liveSession.newPreToolUseStep(0)), liveSession.newAcceptStep(message), markUntimed(liveSession.newNoticeStep())),
		newHomeEndingIn(literalAccept).newJob(formatName("left to the dialog"), program, askStep, markUntimed(liveSession.newAcceptResultStep())),
		newHomeEndingIn(literalAccept).newJob(formatName("the dialog's result"), program, markUntimed(askStep), liveSession.newAcceptResultStep()),
	}
	for _, j := range jobs[1:] {
		j.addGoals(optional.maxEmptyRatio(s.required), s.memory)
	}
	return jobs
}

// newEdgeCaseDecisionJobs compares its jobs with baseline, a literal accept among the fewest rules.
func (b *bench) newEdgeCaseDecisionJobs(program string, baseline *job) []*job {
	smallest, largest := ruleCountTargets[0], ruleCountTargets[len(ruleCountTargets)-1]
	delegate := formatRule("approver", "payments", "action  = \"delegate\"\ncommand = [\"false\"]\n")
	anyMessage := strings.Replace(literalAccept, `message = "`+message+`"`, `fields  = ["version", "channel", "notify"]`, 1)
	return []*job{
		b.newHomeWithRules(buildRuleFile(largest.ruleCount, getSameServer, literalAccept)).
			newDecisionJob(fmt.Sprintf("%d rules, all for this server", largest.ruleCount), program, message).addGoals(optional.maxEmptyRatio(largest.required), largest.memory),
		b.newHomeWithRules(delegate+buildTypicalRules(smallest.ruleCount-1)).
			newDecisionJob(fmt.Sprintf("%d rules, one an unrelated approver", smallest.ruleCount), program, message).addGoals(required.maxRatio(maxNoiseRatio, baseline, "without"), decisionMemoryGoal),
		b.newHomeWithRules(buildTypicalRules(smallest.ruleCount)).withNestedStartDir(10).
			newDecisionJob(fmt.Sprintf("%d rules, ten directories deep", smallest.ruleCount), program, message).addGoals(required.maxAddedEmptyRatio(0.1, baseline), decisionMemoryGoal),
		b.newNotifyJob(program, smallest.ruleCount).addGoals(decisionMemoryGoal),
		b.newHomeWithRules(buildRuleFile(smallest.ruleCount, getOtherServer, anyMessage)).
			newDecisionJob(fmt.Sprintf("%d rules, a 1 MiB message", smallest.ruleCount), program, strings.Repeat(releaseNote, mebibyte/len(releaseNote))),
	}
}

// newNotifyJob waits for each delivery, which would otherwise slow the next job down.
func (b *bench) newNotifyJob(program string, ruleCount int) *job {
	h := b.newHome()
	delivered := h.resolvePath("delivered")
	h.writeFile(userRules, buildTypicalRules(ruleCount)+fmt.Sprintf("[[notify]]\ncommand = [\"tee\", %q]\n", delivered))
	accept := liveSession.newAcceptStep(message)
	accept.check = func(*output) {
		if !claudetest.WaitUntil(func() bool {
			record, _ := os.ReadFile(delivered) // not there yet
			return strings.Contains(string(record), lastRule)
		}) {
			b.Fatalf("a notification was not delivered")
		}
		b.requireNoError(os.Remove(delivered))
	}
	return h.newJob(fmt.Sprintf("%d rules and a notification", ruleCount), program, accept, markUntimed(liveSession.newNoticeStep()))
}

func (b *bench) printSizes() {
	fmt.Println("\n| File | MiB |\n|---|--:|")
	for _, build := range b.builds {
		info, err := os.Stat(build.path)
		b.requireNoError(err)
		row := &job{name: "the binary", build: build.name}
		fmt.Printf("| %s | %.2f |\n", row.formatLabel(), float64(info.Size())/mebibyte)
	}
}
