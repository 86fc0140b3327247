package main

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"elicit-hook/internal/claudecode"
	"elicit-hook/internal/store"
)

const callsPerSession = 10

func runToolsSuite(b *bench) {
	b.measureTable(table{title: "Other events, with 10 rules", runCount: b.runCount, newJobs: b.newToolEventJobs})
	b.measureTable(table{title: "A 10 MiB tool response", runCount: b.slowRunCount, newJobs: b.newLargeResponseJobs})
	title := fmt.Sprintf("A decision after %d calls in %d abandoned sessions", b.sessionCount*callsPerSession, b.sessionCount)
	b.measureTable(table{title: title, runCount: b.runCount, newJobs: b.newAbandonedSessionJobs})
}

func newBatchStep(calls string) step {
	return liveSession.newEventStep(claudecode.PostToolBatch, `"tool_calls":[{`+calls+`}]`)
}

func (b *bench) newToolEventJobs(program string) []*job {
	eventGoal := required.maxEmptyRatio(2.3)
	decisionGoal := required.maxEmptyRatio(3.0) // for an event that reads the rules or syncs a record
	newEventJob := func(name string, steps ...step) *job {
		return b.newHomeWithRules(buildTypicalRules(10)).newJob(name, program, steps...)
	}
	open, end := liveSession.newPreToolUseStep(0), liveSession.newPostToolUseStep("Published.")
	return []*job{
		newEventJob("PreToolUse, no call rule matches", open, markUntimed(end)).addGoals(decisionGoal),
		b.newHomeWithRules(buildRuleFile(10, getOtherServer, callAccept)).newJob("PreToolUse, a call rule accepts", program, liveSession.newApprovedCallStep(), markUntimed(liveSession.newNoticeStep())).addGoals(decisionGoal),
		newEventJob("PermissionRequest", markUntimed(open), liveSession.newPermissionRequestStep(), markUntimed(newBatchStep(formatCall(0)))).addGoals(optional.maxEmptyRatio(2.3)),
		newEventJob("PostToolUse", markUntimed(open), end).addGoals(eventGoal),
		newEventJob("PostToolUse with a notice and an outcome", markUntimed(open), markUntimed(liveSession.newAcceptStep(message)), liveSession.newNoticeStep()).addGoals(decisionGoal),
		newEventJob("PostToolBatch", markUntimed(open), markUntimed(end), newBatchStep(formatCall(0)+","+formatResponse("Published."))).addGoals(eventGoal),
		newEventJob("Notification of a withdrawn dialog", markUntimed(liveSession.newAskStep("Confirm the rollback", "")), liveSession.newWithdrawalStep()).addGoals(decisionGoal),
		newEventJob("Stop", liveSession.newEventStep(claudecode.Stop, `"stop_hook_active":false`)).addGoals(eventGoal),
		b.newStaleCallJob(program).addGoals(optional.maxEmptyRatio(2.3)),
		newEventJob("SessionStart", liveSession.newEventStep(claudecode.SessionStart, `"source":"startup"`)),
	}
}

// newStaleCallJob times a Stop event with one open call, after which the transcript has grown by 50 MiB.
func (b *bench) newStaleCallJob(program string) *job {
	const line = `{"type":"user","message":{"role":"user","content":[{"type":"tool_result","content":"` + releaseNote + `"}]}}` + "\n"
	h := b.newHomeWithRules(buildTypicalRules(10))
	setTranscript := func(s step) step {
		s.stdin = strings.Replace(s.stdin, "/home/user/.claude/projects/app", h.root, 1)
		return s
	}
	h.runStep(program, setTranscript(liveSession.newPreToolUseStep(0)))
	h.writeFile(fmt.Sprintf("%d.jsonl", liveSession), strings.Repeat(line, 50*mebibyte/len(line)))
	return h.newJob("Stop, with a stale call and a 50 MiB transcript", program, setTranscript(liveSession.newEventStep(claudecode.Stop, `"stop_hook_active":false`)))
}

func (b *bench) newLargeResponseJobs(program string) []*job {
	const row = "id 4711, status \"shipped\", total 19.99\n"
	text, h := strings.Repeat(row, 10*mebibyte/len(row)), b.newHome()
	return []*job{
		h.newJob("PostToolUse", program, markUntimed(liveSession.newPreToolUseStep(0)), liveSession.newPostToolUseStep(text)).addGoals(required.maxMebibytes(100)),
		h.newJob("PostToolBatch", program, newBatchStep(formatCall(0)+","+formatResponse(text))).addGoals(required.maxMebibytes(100)),
	}
}

func (b *bench) newAbandonedSessionJobs(program string) []*job {
	unexpiredHome, expiredHome := b.newHomeWithRules(buildTypicalRules(10)), b.newHome()
	for s := range session(b.sessionCount) {
		for id := range callsPerSession {
			unexpiredHome.runStep(program, (liveSession + 1 + s).newPreToolUseStep(id))
		}
	}
	if n := unexpiredHome.countAbandonedSessions(); n != b.sessionCount {
		b.Fatalf("%d sessions left state, not %d", n, b.sessionCount)
	}
	b.requireNoError(os.CopyFS(expiredHome.root, os.DirFS(unexpiredHome.root)))
	expiredHome.backdateState(49 * time.Hour)
	afterExpiry := expiredHome.newDecisionJob("once they have expired and been deleted", program, message)
	decisionCount := 0
	for remainingCount := b.sessionCount; remainingCount > 0; decisionCount++ {
		afterExpiry.run()
		before := remainingCount
		remainingCount = expiredHome.countAbandonedSessions()
		if remainingCount == before {
			b.Fatalf("%d sessions are older than 48 hours, and a decision deleted none of them", remainingCount)
		}
	}
	afterExpiry.name += fmt.Sprintf(" (all gone after decision %d)", decisionCount)
	clean := b.newHomeWithRules(buildTypicalRules(10)).newDecisionJob("with none", program, message)
	noRegression := required.maxRatio(maxNoiseRatio, clean, "with none")
	return []*job{clean, unexpiredHome.newDecisionJob("while they are kept", program, message).addGoals(noRegression), afterExpiry.addGoals(noRegression)}
}

// countAbandonedSessions counts the sessions that have open calls. liveSession has none between its decisions.
func (h home) countAbandonedSessions() (count int) {
	sessions := os.DirFS(h.resolvePath(stateDir + "/sessions"))
	dirs, err := fs.ReadDir(sessions, ".")
	h.requireNoError(err)
	for _, dir := range dirs {
		files, err := fs.Glob(sessions, dir.Name()+"/call-*")
		h.requireNoError(err)
		count += min(1, len(files))
	}
	return count
}

// backdateState moves every stored time and modification time back by age.
func (h home) backdateState(age time.Duration) {
	modTime := time.Now().Add(-age)
	h.requireNoError(filepath.WalkDir(h.resolvePath(stateDir), func(path string, _ fs.DirEntry, err error) error {
		h.requireNoError(err)
		if strings.HasPrefix(filepath.Base(path), store.CallPrefix) {
			h.backdateCall(path, age)
		}
		return os.Chtimes(path, modTime, modTime)
	}))
}

// backdateCall moves a call file's opening time back by age on both clocks, because
// a call expires only when the wall clock and the uptime agree.
func (h home) backdateCall(path string, age time.Duration) {
	data, err := os.ReadFile(path)
	h.requireNoError(err)
	decoder := json.NewDecoder(bytes.NewReader(data))
	var header json.RawMessage
	h.requireNoError(decoder.Decode(&header))

	var lifetime store.CallLifetime
	h.requireNoError(json.Unmarshal(header, &lifetime))
	lifetime.OpenedAt -= age.Seconds()
	lifetime.OpenedUptime -= age
	backdated, err := json.Marshal(lifetime)
	h.requireNoError(err)

	var members map[string]json.RawMessage
	h.requireNoError(json.Unmarshal(header, &members))
	h.requireNoError(json.Unmarshal(backdated, &members))
	header, err = json.Marshal(members)
	h.requireNoError(err)
	h.requireNoError(os.WriteFile(path, append(header, data[decoder.InputOffset():]...), 0o600))
}
