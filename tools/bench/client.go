package main

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"elicit-hook/test/claudetest"
	"elicit-hook/test/claudetest/scripted"
)

// formsPerStart spreads the seconds that Claude Code takes to start over many samples.
const formsPerStart = 20

func runClientSuite(b *bench) {
	b.requireNoError(os.Setenv("TMPDIR", b.scratch)) // where the harness makes its homes
	b.measurePlainSteps()
	b.measureWholeCalls()
	b.measureRoundTrips()
}

// newClientWithHook returns a Claude Code that has the hook and ten rules.
func (b *bench) newClientWithHook(program string) *claudetest.Client {
	h := claudetest.New(b)
	h.WriteFile(filepath.Join(h.HomeDir, userRules), buildTypicalRules(10))
	h.RunCommand(program, "install")
	return h
}

// newClientWithScript returns a Claude Code whose only hook is a script that answers forms.
func (b *bench) newClientWithScript(script string) *claudetest.Client {
	h := claudetest.New(b)
	h.WriteFile(filepath.Join(h.HomeDir, ".claude", "settings.json"),
		fmt.Sprintf(`{"hooks":{"Elicitation":[{"hooks":[{"type":"command","command":%q,"args":[]}]}]}}`, script))
	return h
}

func addReleaseDesk(h *claudetest.Client) *claudetest.ScriptedServer {
	return h.AddScriptedServer(server, scripted.Script{Tools: []scripted.Tool{{Name: "publish", Requests: []scripted.Request{scripted.NewFormRequest(message, schema)}}}})
}

func (b *bench) measureRoundTrips() {
	others := []*job{b.newRoundTripJob("no hook, so Claude Code cancels", claudetest.New(b), "cancel", "null")}
	if script := b.writeBashHook(10); script != "" {
		others = append(others, b.newRoundTripJob("bash with two jq calls", b.newClientWithScript(script), "accept", content))
	}
	title := fmt.Sprintf("The round trip that a server sees through Claude Code %s, %d forms a run", claudetest.Version, formsPerStart)
	b.measureTable(table{title: title, runCount: b.slowRunCount, others: others, newJobs: func(program string) []*job {
		h := b.newClientWithHook(program)
		j := b.newRoundTripJob("elicit-hook, 10 rules", h, "accept", content)
		logHome := home{b, h.HomeDir, projectDir}
		runRoundTrip := j.run
		j.run = func() []sample {
			before := logHome.readLastRecord().Seq
			samples := runRoundTrip()
			if after := logHome.readLastRecord(); after.Seq < before+formsPerStart || after.IsProblem {
				b.Fatalf("%d forms took the log from record %d to %+v", formsPerStart, before, after)
			}
			return samples
		}
		return []*job{j}
	}})
}

func (b *bench) newRoundTripJob(name string, h *claudetest.Client, action, content string) *job {
	desk := addReleaseDesk(h)
	return &job{name: name, run: func() (samples []sample) {
		previousCount := len(desk.ReadReplies())
		h.RunTurn(slices.Repeat([]claudetest.Step{desk.NewCall("publish", nil)}, formsPerStart)...)
		for _, reply := range desk.ReadReplies()[previousCount:] {
			actual, err := json.Marshal(reply.Content)
			if err != nil || reply.Action != action || string(actual) != content {
				b.Fatalf("%s: the server got %+v, not %s %s", name, reply, action, content)
			}
			samples = append(samples, sample{elapsed: reply.RoundTripTime})
		}
		if len(samples) != formsPerStart {
			b.Fatalf("%s: the server got %d replies, not %d", name, len(samples), formsPerStart)
		}
		return samples
	}}
}
