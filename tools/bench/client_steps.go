package main

import (
	"fmt"
	"path/filepath"
	"slices"

	"elicit-hook/test/claudetest"
)

// stepsPerStart spreads the seconds that Claude Code takes to start over many samples.
const stepsPerStart = 40

func (b *bench) measurePlainSteps() {
	title := fmt.Sprintf("A step with no MCP tool in Claude Code %s, against an instant model", claudetest.Version)
	baseline := b.newReadJob("no hook", claudetest.New(b))
	b.measureTable(table{title: title, runCount: b.slowRunCount, others: []*job{baseline}, newJobs: func(program string) []*job {
		hookJob := b.newReadJob("elicit-hook", b.newClientWithHook(program))
		return []*job{hookJob.addGoals(required.maxRatio(1.10, baseline, "no hook"), optional.maxRatio(1.02, baseline, "no hook"))}
	}})
}

func (b *bench) measureWholeCalls() {
	title := fmt.Sprintf("A step that is a whole MCP call with its form, in Claude Code %s", claudetest.Version)
	others := []*job{b.newPublishJob("no hook, so Claude Code cancels", claudetest.New(b))}
	if script := b.writeBashHook(10); script != "" {
		others = append(others, b.newPublishJob("bash with two jq calls", b.newClientWithScript(script)))
	}
	b.measureTable(table{title: title, runCount: b.slowRunCount, others: others, newJobs: func(program string) []*job {
		return []*job{b.newPublishJob("elicit-hook, 10 rules", b.newClientWithHook(program))}
	}})
}

// newReadJob reads another file in each step, as Claude Code skips one that it has just read.
func (b *bench) newReadJob(name string, h *claudetest.Client) *job {
	var steps []claudetest.Step
	for i := range stepsPerStart {
		path := filepath.Join(h.ProjectDir, fmt.Sprintf("note-%d.txt", i))
		h.WriteFile(path, "A short note.\n")
		steps = append(steps, claudetest.Call{Tool: "Read", Arguments: claudetest.Arguments{"file_path": path}})
	}
	return b.newStepJob(name, h, steps)
}

func (b *bench) newPublishJob(name string, h *claudetest.Client) *job {
	return b.newStepJob(name, h, slices.Repeat([]claudetest.Step{addReleaseDesk(h).NewCall("publish", nil)}, stepsPerStart))
}

// newStepJob times each step from one request to the model until the next.
func (b *bench) newStepJob(name string, h *claudetest.Client, steps []claudetest.Step) *job {
	return &job{name: name, run: func() (samples []sample) {
		previousCount := len(h.ModelRequestTimes())
		for _, result := range h.RunTurn(steps...) {
			if result.IsError {
				b.Fatalf("%s: a step failed: %+v", name, result)
			}
		}
		times := h.ModelRequestTimes()[previousCount:]
		for i := 1; i < len(times); i++ {
			samples = append(samples, sample{elapsed: times[i].Sub(times[i-1])})
		}
		return samples
	}}
}
