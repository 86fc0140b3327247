package main

import (
	"bytes"
	"fmt"
	"hash/crc32"
	"os"
	"os/exec"
	"strings"
	"time"

	"elicit-hook/internal/audit"
	"elicit-hook/internal/mcp"
)

// A step is one process, with what it must do. It must also exit 0.
type step struct {
	args  []string
	stdin string
	// expectedOutput is a substring of stdout. If it is empty and check is nil, stdout must be empty.
	expectedOutput string
	check          func(*output)
	// record is what the log gains. If it is zero, the log stays as it is.
	record    entry
	isUntimed bool
	// endsCall allows outcome records, which follow only if the log has a record about the call.
	endsCall bool
}

// An entry holds the fields of a record that a step checks.
type entry struct {
	event  audit.Event
	action mcp.Action
	rule   string
}

func newCommandStep(expectedOutput string, args ...string) step {
	return step{args: args, expectedOutput: expectedOutput}
}

func markUntimed(s step) step {
	s.isUntimed = true
	return s
}

// newJob returns a job that runs steps, of which all but one are untimed.
func (h home) newJob(name, program string, steps ...step) *job {
	return &job{name: name, run: func() (samples []sample) {
		for _, s := range steps {
			measured := h.runStep(program, s)
			if !s.isUntimed {
				samples = append(samples, measured)
			}
		}
		return samples
	}}
}

// runStep runs a step, and checks its output and its record.
func (h home) runStep(program string, s step) sample {
	before := h.readLastRecord()
	measured, out := h.runProcess(program, s)
	if s.check != nil {
		s.check(out)
	}
	if !strings.Contains(out.head.String(), s.expectedOutput) || s.expectedOutput == "" && s.check == nil && out.digest.size > 0 {
		h.Fatalf("%s printed %.400q, not %q", s.formatInvocation(program), out.head.String(), s.expectedOutput)
	}
	after := h.readLastRecord()
	if s.endsCall && after.Event == audit.EventOutcome {
		return measured
	}
	var appended entry
	if after.Seq != before.Seq {
		appended = entry{after.Event, after.Action, after.Rule}
	}
	if appended != s.record || after.Seq > before.Seq+1 || appended != (entry{}) && after.IsProblem {
		h.Fatalf("%s took the log from record %d to %+v, and was to add %+v", s.formatInvocation(program), before.Seq, after, s.record)
	}
	return measured
}

func (s step) formatInvocation(program string) string {
	return fmt.Sprintf("%s %.200q with input %.300q", program, s.args, s.stdin)
}

// runProcess runs a step with pipes for streams, as Claude Code does.
func (h home) runProcess(program string, s step) (measured sample, out *output) {
	metricsReader, metricsWriter, err := os.Pipe()
	h.requireNoError(err)
	defer metricsReader.Close()
	var stderr strings.Builder
	out = &output{}
	cmd := exec.CommandContext(h.ctx, h.peak, append([]string{program}, s.args...)...)
	cmd.Dir = h.resolvePath(projectDir)
	cmd.Env = h.buildEnv()
	cmd.ExtraFiles = []*os.File{metricsWriter}
	cmd.WaitDelay = 10 * time.Second
	cmd.Stdin = strings.NewReader(s.stdin)
	cmd.Stdout = out
	cmd.Stderr = &stderr
	err = cmd.Run()
	h.requireNoError(metricsWriter.Close())
	h.requireNoError(h.ctx.Err())
	if err != nil {
		h.Fatalf("%s failed: %v\n%.2000s%.2000s", s.formatInvocation(program), err, out.head.String(), stderr.String())
	}
	_, err = fmt.Fscan(metricsReader, &measured.elapsed, &measured.peakBytes)
	h.requireNoError(err)
	return measured, out
}

// An output keeps the start of a stream, and a digest of all of it.
type output struct {
	head   bytes.Buffer
	digest digest
}

type digest struct {
	size, lines int
	sum         uint32
}

func (o *output) Write(p []byte) (int, error) {
	o.head.Write(p[:min(len(p), 4*mebibyte-o.head.Len())])
	o.digest.size += len(p)
	o.digest.lines += bytes.Count(p, []byte("\n"))
	o.digest.sum = crc32.Update(o.digest.sum, crc32.IEEETable, p)
	return len(p), nil
}
