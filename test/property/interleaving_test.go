package property

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"elicit-hook/internal/audit"
	"elicit-hook/internal/claudecode"
	"elicit-hook/internal/claudecode/hook"
	"elicit-hook/internal/store"
)

// A question is what a simulated server asks during a call. Only the simulation knows which
// call raised which request, and which request a result answers.
type question struct{ server, target, message, field string }

type call struct{ id, session, server, target string }

type dialog struct {
	question
	session string
	seq     int64
}

// A notification was sent by Claude Code, and has not been delivered to the hook yet.
type notification struct{ session, server, action string }

type simulationCounts struct{ correlatedCount, ambiguousCount, cacheHitCount, withdrawalCount, correlatedAfterWithdrawalCount int }

type simulation struct {
	*rapid.T
	hook         *hook.Hook
	calls        []call
	dialogs      []dialog
	dialogsBySeq map[int64]dialog
	// userAnswers holds the values that the user accepted for each question. Every value is new.
	userAnswers map[question][]string
	lastID      int
	counts      *simulationCounts
	// isLossy allows notifications to be dropped. hasLostNotification is set if one was since the client started.
	isLossy, hasLostNotification bool
	pending                      []notification
	// soleRequestSeq is the request that opened when nothing else was open or pending, for as long as that holds.
	soleRequestSeq int64
	withdrawn      map[int64]bool
}

func (s *simulation) sendEvent(event claudecode.Event, session, members string) (output string) {
	var stdout bytes.Buffer
	s.hook.Stdout = &stdout
	if err := s.hook.Run(s.Context(), strings.NewReader(fmt.Sprintf(`{"hook_event_name":%q,"session_id":%q,%s}`, event, session, members))); err != nil {
		s.Fatal(err)
	}
	return stdout.String()
}

// readLastRecord returns the latest request or result.
func (s *simulation) readLastRecord() *audit.Record {
	for line, err := range store.Dir(s.hook.StateFlag).Log().ReadBackward() {
		r, decodeErr := line.Decode()
		if err != nil || decodeErr != nil {
			break
		}
		if r.Event != audit.EventWithdrawal {
			return r
		}
	}
	s.Fatal("the event left no record")
	return nil
}

func (s *simulation) sendToolEvent(event claudecode.Event, c call, extraMembers string) {
	s.sendEvent(event, c.session, fmt.Sprintf(`"tool_name":"mcp__%s__run","tool_use_id":%q,"tool_input":{"target":%q},"mcp_server":{"name":%[1]q}`, c.server, c.id, c.target)+extraMembers)
}

func (s *simulation) openCall() {
	s.lastID++
	c := call{fmt.Sprint("t", s.lastID), drawOneOf(s.T, "session", "s1", "s1", "s2"), drawOneOf(s.T, "server", "a", "a", "a", "b"), drawOneOf(s.T, "target", "dev", "prod")}
	s.sendToolEvent(claudecode.PreToolUse, c, "")
	s.calls = append(s.calls, c)
}

func (s *simulation) closeCall() {
	i := rapid.IntRange(0, len(s.calls)-1).Draw(s.T, "call")
	if drawOneOf(s.T, "abandoned", false, false, true) { // the server is not told, and can still ask
		s.sendToolEvent(claudecode.PostToolUseFailure, s.calls[i], `,"error":"MCP server \"a\" tool \"run\" timed out after 30s"`)
		return
	}
	s.sendToolEvent(drawOneOf(s.T, "end", claudecode.PostToolUse, claudecode.PostToolUseFailure), s.calls[i], "") // its dialogs stay open
	s.calls = slices.Delete(s.calls, i, i+1)
}

func (s *simulation) sendRequest() {
	c := drawOneOf(s.T, "call", s.calls...)
	q := question{c.server, c.target, drawOneOf(s.T, "message", "A", "B"), drawOneOf(s.T, "field", "x", "x", "y")}
	output := s.sendEvent(claudecode.Elicitation, c.session, fmt.Sprintf(
		`"mcp_server_name":%q,"message":%q,"requested_schema":{"required":[%q],"properties":{%[3]q:{"type":"string"}}}`, q.server, q.message, q.field))
	if output == "" {
		d := dialog{q, c.session, s.readLastRecord().Seq}
		s.soleRequestSeq = 0
		if len(s.dialogs) == 0 && len(s.pending) == 0 && !s.hasLostNotification {
			s.soleRequestSeq = d.seq
		}
		s.dialogs = append(s.dialogs, d)
		s.dialogsBySeq[d.seq] = d
		return
	}
	var answer struct {
		HookSpecificOutput struct{ Content map[string]string }
	}
	if err := json.Unmarshal([]byte(output), &answer); err != nil || !slices.Contains(s.userAnswers[q], answer.HookSpecificOutput.Content[q.field]) {
		s.Fatalf("%v was answered with %s, which the person never gave to it", q, output)
	}
	s.counts.cacheHitCount++
}

func (s *simulation) sendResult() {
	i := rapid.IntRange(0, len(s.dialogs)-1).Draw(s.T, "dialog")
	d := s.dialogs[i]
	s.dialogs = slices.Delete(s.dialogs, i, i+1)
	action := drawOneOf(s.T, "action", "accept", "accept", "accept", "decline", "cancel", "withdraw", "withdraw")
	if action == "withdraw" {
		s.withdrawn[d.seq] = true
		s.scheduleNotification(notification{d.session, d.server, "cancel"})
		return
	}
	defer s.scheduleNotification(notification{d.session, d.server, action})
	s.lastID++
	members := fmt.Sprintf(`"mcp_server_name":%q,"action":%q`, d.server, action)
	if value := fmt.Sprint("v", s.lastID); action == "accept" {
		s.userAnswers[d.question] = append(s.userAnswers[d.question], value)
		members += fmt.Sprintf(`,"content":{%q:%q}`, d.field, value)
	}
	s.sendEvent(claudecode.ElicitationResult, d.session, members)
	r := s.readLastRecord()
	if s.soleRequestSeq == d.seq && r.RequestSeq != d.seq {
		s.Fatalf("nothing else was open, yet the answer to %v was not correlated with it: %+v", d, r)
	}
	if s.soleRequestSeq == d.seq && len(s.withdrawn) > 0 {
		s.counts.correlatedAfterWithdrawalCount++
	}
	if r.IsAmbiguous {
		s.counts.ambiguousCount++
		return
	}
	// Requests that are identical to the hook are interchangeable. That includes requests that differ
	// only in target while several calls are open, in which case the record names no call.
	correlated := s.dialogsBySeq[r.RequestSeq]
	if r.Tool == nil {
		correlated.target = d.target
	}
	if correlated.question != d.question || correlated.session != d.session {
		s.Fatalf("the answer to %v was attributed to %v", d, correlated)
	}
	s.counts.correlatedCount++
}

func TestNoAnswerIsCorrelatedWithOrCachedForTheWrongRequest(t *testing.T) {
	setCheckCount(t, 150) // each step syncs a record
	dir := t.TempDir()
	rulesPath := filepath.Join(dir, "rules.toml")
	if err := os.WriteFile(rulesPath, []byte(`rule = [{ action = "ask", remember = "1h" }]`), 0o600); err != nil {
		t.Fatal(err)
	}
	setScratchHome(t, dir)
	t.Setenv(processVariable, "") // so that it is restored
	var counts simulationCounts
	rapid.Check(t, func(t *rapid.T) {
		stateDir := filepath.Join(dir, "state")
		defer os.RemoveAll(stateDir)
		s := &simulation{
			T: t, dialogsBySeq: map[int64]dialog{}, userAnswers: map[question][]string{}, counts: &counts,
			withdrawn: map[int64]bool{}, isLossy: drawOneOf(t, "lossy", false, false, true),
			hook: &hook.Hook{ExplicitRulePaths: []string{rulesPath}, StateFlag: stateDir, Stderr: io.Discard, Now: time.Now},
		}
		s.restartClient()
		for range 50 {
			step := drawOneOf(t, "step", "result", "request", "result", "request", "close", "open", "notify", "result")
			switch {
			case s.hasLostNotification && len(s.dialogs) == 0 && step == "close":
				s.restartClient()
			case step == "notify" && len(s.pending) > 0:
				s.deliverPendingNotification()
			case step == "result" && len(s.dialogs) > 0:
				s.sendResult()
			case step == "open" || len(s.calls) == 0:
				s.openCall()
			case step == "close":
				s.closeCall()
			default:
				s.sendRequest()
			}
		}
		s.checkWithdrawals()
	})
	requireCoverage(t, "an unambiguous correlation", counts.correlatedCount)
	requireCoverage(t, "an ambiguous correlation", counts.ambiguousCount)
	requireCoverage(t, "a logged withdrawal", counts.withdrawalCount)
	requireCoverage(t, "a correlation after a withdrawal", counts.correlatedAfterWithdrawalCount)
	requireCoverage(t, "a repeated answer", counts.cacheHitCount)
}
