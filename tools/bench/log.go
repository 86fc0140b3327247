package main

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"elicit-hook/internal/audit"
	"elicit-hook/test/samplelog"
)

// Given the first release as --binary old=PATH, whatever reads on all processors must be so many times as fast.
const (
	firstRelease = "old"
	minSpeedup   = 1.6
)

var streamingMemoryGoal = required.maxMebibytes(100)

// A logFixture is a home with a log.
type logFixture struct {
	home
	recordCount int
}

func (b *bench) newLogFixture(recordCount int) logFixture {
	h := logFixture{b.newHomeWithRules(buildTypicalRules(10)), recordCount}
	b.requireNoError(samplelog.Write(h.resolvePath(stateDir), recordCount, 1, time.Now()))
	return h
}

func runLogSuite(b *bench) {
	smallLog, largeLog := b.newLogFixture(b.recordCount/10), b.newLogFixture(b.recordCount)
	description := fmt.Sprintf("%d records (%d MiB)", b.recordCount, audit.NewLog(largeLog.resolvePath(stateDir)).ComputeSize()/mebibyte)
	// This tree's jobs are made first, so those of the old build can give them a goal.
	var current []*job
	b.measureTable(table{title: "Reading " + description + ", and a tenth", runCount: b.slowRunCount, newJobs: func(program string) (jobs []*job) {
		small := smallLog.listLogCommands()
		for i, r := range largeLog.listLogCommands() {
			base := smallLog.newJob(r.name+", a tenth", program, small[i].step).addGoals(streamingMemoryGoal)
			full := largeLog.newJob(r.name, program, r.step).addGoals(required.maxRatio(r.maxGrowth, base, "a tenth"), streamingMemoryGoal)
			jobs = append(jobs, base, full)
			switch {
			case program == b.builds[0].path:
				current = append(current, full)
			case r.isParallel && slices.Contains(b.others, build{firstRelease, program}):
				current[i].addGoals(required.maxRatio(1/minSpeedup, full, firstRelease))
			}
		}
		return jobs
	}})
	largeLog.compareWithJQ("One server's records among " + description)
	b.measureTable(table{title: "A decision on a log of " + description, runCount: b.runCount, newJobs: func(program string) []*job {
		fresh := b.newHomeWithRules(buildTypicalRules(10)).newDecisionJob("on a new log", program, message)
		return []*job{fresh, largeLog.newDecisionJob("on the large log", program, message).addGoals(required.maxRatio(maxNoiseRatio, fresh, "a new log"), decisionMemoryGoal)}
	}})
}

// A logCommand reads the log. maxGrowth limits its time ratio for ten times the records.
type logCommand struct {
	name       string
	maxGrowth  float64
	step       step
	isParallel bool
}

func (h logFixture) listLogCommands() []logCommand {
	const (
		maxFullScanGrowth    = 12
		maxPartialScanGrowth = 5 // one that read everything would grow about tenfold
	)
	last, middle := strconv.Itoa(h.recordCount), strconv.Itoa(h.findMiddleSegmentEnd())
	newLineCountStep := func(minLineCount int, args ...string) step {
		return step{args: args, check: func(out *output) {
			if out.digest.lines < minLineCount {
				h.Fatalf("%q printed %d lines, not at least %d", args, out.digest.lines, minLineCount)
			}
		}}
	}
	return []logCommand{
		{"`log`", maxPartialScanGrowth, newLineCountStep(20, "log"), false},
		{"`log --since 1h`", maxPartialScanGrowth, newLineCountStep(1, "log", "--since", "1h"), false},
		{"`log --show N`", maxPartialScanGrowth, newCommandStep(middle, "log", "--show", middle), false},
		{"`log --limit 0`", maxFullScanGrowth, newLineCountStep(h.recordCount/4, "log", "--limit", "0"), true},
		{"`log --format csv`", maxFullScanGrowth, newLineCountStep(h.recordCount/2, "log", "--format", "csv"), true},
		{"`log --count`", maxFullScanGrowth, h.newCountStep(), true},
		{"`log --count --action accept`", maxFullScanGrowth, newLineCountStep(1, "log", "--count", "--action", "accept"), false},
		{"`log --outcome failed`", maxFullScanGrowth, newCommandStep("failed", "log", "--outcome", "failed"), false},
		{"`test --replay`", maxFullScanGrowth, newLineCountStep(1, "test", "--replay", "--rules", h.resolvePath(userRules)), false},
		{"`rules`", maxFullScanGrowth, newCommandStep(lastRule, "rules"), false},
		{"`log --format json`", maxFullScanGrowth, newLineCountStep(h.recordCount, "log", "--format", "json"), true},
		{"`log --grep`", maxFullScanGrowth, newLineCountStep(1, "log", "--grep", "scan"), true},
		{"`log --jq`", maxFullScanGrowth, newCommandStep(`"channel":"beta"`, "log", "--format", "json", "--jq", `.content.channel == "beta"`), true},
		{"`verify`", maxFullScanGrowth, newCommandStep(last+":", "verify"), true},
		{"`report`", maxFullScanGrowth, h.newReportStep(), true},
		{"`suggest`", maxFullScanGrowth, newCommandStep("[[rule]]", "suggest"), false},
	}
}

// newCountStep allows for the outcomes, which are under half of the records and are not counted.
func (h logFixture) newCountStep() step {
	return step{args: []string{"log", "--count"}, check: func(out *output) {
		n, _ := strconv.Atoi(strings.TrimSpace(out.head.String()))
		if n < h.recordCount/2 || n > h.recordCount {
			h.Fatalf("log --count printed %q for %d records", out.head.String(), h.recordCount)
		}
	}}
}

// findMiddleSegmentEnd returns a record that is as hard to find as any, whatever the log's size.
func (h logFixture) findMiddleSegmentEnd() int {
	segments := h.listSegments()
	if len(segments) == 1 {
		return h.recordCount
	}
	next, err := strconv.Atoi(strings.TrimSuffix(filepath.Base(segments[len(segments)/2]), ".jsonl"))
	h.requireNoError(err)
	return next - 1
}

func (h logFixture) newReportStep() step {
	path := h.resolvePath("report.html")
	return step{args: []string{"report", "--output", path}, check: func(*output) {
		page, err := os.ReadFile(path)
		if err != nil || !strings.Contains(string(page), server) {
			h.Fatalf("report wrote no page about %s: %v", server, err)
		}
		h.requireNoError(os.Remove(path))
	}}
}

func (h logFixture) compareWithJQ(title string) {
	jq := findProgram("jq")
	if jq == "" {
		return
	}
	var first digest
	newSelectStep := func(args ...string) step {
		return step{args: args, expectedOutput: `"server":"` + server + `"`, check: func(out *output) {
			if first == (digest{}) {
				first = out.digest
			}
			if out.digest != first {
				h.Fatalf("log and jq print different records: %+v and %+v", first, out.digest)
			}
		}}
	}
	jqJob := h.newJob("`jq -c 'select(.server == \""+server+"\")'`", jq,
		newSelectStep(append([]string{"-c", `select(.server == "` + server + `")`}, h.listSegments()...)...))
	h.measureTable(table{title: title + ", with the same output", runCount: h.slowRunCount, others: []*job{jqJob}, newJobs: func(program string) []*job {
		hookJob := h.newJob("`log --server "+server+" --format json`", program, newSelectStep("log", "--server", server, "--format", "json"))
		return []*job{hookJob.addGoals(required.maxRatio(0.2, jqJob, "jq"), streamingMemoryGoal)}
	}})
}
