package correlation

import (
	"cmp"
	"os"
	"slices"
	"time"

	"elicit-hook/internal/claudecode"
	"elicit-hook/internal/digest"
	"elicit-hook/internal/fsutil"
	"elicit-hook/internal/mcp"
	"elicit-hook/internal/uptime"
)

// Claude Code writes its transcript about ten times a second. While a line is expected, the hook polls
// every transcriptPollInterval, for at most transcriptSyncTimeout.
const (
	transcriptPollInterval = 10 * time.Millisecond
	transcriptSyncTimeout  = time.Second
)

// ListCandidateCalls returns the calls that may have raised a request. A nil call is one that is not known:
// it keeps a rule from accepting because the others match. With persist, ended calls are deleted,
// and a request with no call open is recorded as unsolicited.
func (t Tracker) ListCandidateCalls(request *claudecode.Payload, now time.Time, persist bool) []*mcp.Call {
	s := t.takeSyncedSnapshot(request)
	activeCalls := slices.DeleteFunc(s.open, func(c *openCall) bool { return t.applyTranscript(c, s.transcript, now, persist) })
	hasOpenCall := slices.ContainsFunc(activeCalls, func(c *openCall) bool { return !c.Completed })
	if !hasOpenCall && !s.hasUnreadableCalls {
		if persist {
			_ = t.stateDir.RecordUnsolicitedRequest(request.Server, now) // an unwritable directory fails the request's record too
		}
		return nil
	}
	var calls []*mcp.Call
	hasUnknownCall := s.hasUnreadableCalls || t.mayBeUnsolicited(request, activeCalls)
	for _, c := range activeCalls {
		if c.Call.Input != "" {
			calls = append(calls, &c.Call)
		}
		hasUnknownCall = hasUnknownCall || c.Call.Input == "" || c.IsRedacted
	}
	if hasUnknownCall {
		calls = append(calls, nil)
	}
	return calls
}

// mayBeUnsolicited reports whether request may come from none of activeCalls. An MCP prompt and an
// @server:resource mention can raise a form too. Both are fetched at the start of a new prompt, so
// only a call that opened under the request's prompt_id rules them out.
func (t Tracker) mayBeUnsolicited(request *claudecode.Payload, activeCalls []*openCall) bool {
	var latestUptime time.Duration
	hasCurrentCall := false
	for _, c := range activeCalls {
		if c.StoppedAt == 0 && c.SessionID == t.sessionID && c.PromptID == request.PromptID {
			hasCurrentCall = true
			latestUptime = max(latestUptime, c.OpenedUptime)
		}
	}
	return !hasCurrentCall || t.wasResourceReadSince(request.Server, latestUptime)
}

// takeSyncedSnapshot takes a snapshot of the calls to request.Server, and retries while the transcript lags.
func (t Tracker) takeSyncedSnapshot(request *claudecode.Payload) callSnapshot {
	isToServer := func(c *openCall) bool { return c.Call.Server == request.Server }
	start := time.Now()
	for {
		s := t.takeSnapshot(request, isToServer)
		if time.Since(start) >= transcriptSyncTimeout || !s.mayHideDenial() {
			return s
		}
		if _, err := os.Stat(request.TranscriptPath); err != nil { // Claude Code keeps none
			return s
		}
		time.Sleep(transcriptPollInterval)
	}
}

// mayHideDenial reports whether one of several calls may have been denied too recently for the
// transcript to say so. Once it has the latest call, it has the denials of earlier steps too.
func (s callSnapshot) mayHideDenial() bool {
	pending := slices.DeleteFunc(slices.Clone(s.open), func(c *openCall) bool {
		_, failed := s.transcript.Failed[c.Call.ID]
		return failed || c.StoppedAt != 0 || c.TaskID != ""
	})
	if len(pending) < 2 {
		return false
	}
	latest := slices.MaxFunc(pending, func(a, b *openCall) int { return cmp.Compare(a.OpenedUptime, b.OpenedUptime) })
	return !s.transcript.Started[latest.Call.ID] && uptime.Now()-latest.OpenedUptime < transcriptSyncTimeout
}

// A callSnapshot is the open calls, with what the transcripts say about them.
type callSnapshot struct {
	open []*openCall
	// hasUnreadableCalls says that there may be further calls, which could not be read.
	hasUnreadableCalls bool
	transcript         claudecode.TranscriptStatus
}

// takeSnapshot loads the open calls that include selects, and scans their transcripts.
func (t Tracker) takeSnapshot(p *claudecode.Payload, include func(*openCall) bool) callSnapshot {
	open, hasUnreadableCalls := t.loadCalls(include)
	starts := map[string][]claudecode.TranscriptPosition{}
	for _, c := range open {
		for path, start := range c.listScanStarts(p) {
			starts[path] = append(starts[path], start)
		}
	}
	return callSnapshot{open, hasUnreadableCalls, claudecode.ScanTranscripts(starts)}
}

func (t Tracker) getResourcePath(server string) string {
	return t.session.Path("resource-" + digest.HashKey(server))
}

// RecordResourceRead records that the model reads a resource of server, which can raise a form too. It does
// so only while a call is open, to which the form would otherwise be attributed.
func (t Tracker) RecordResourceRead(server string) error {
	open, _ := t.loadCalls(func(c *openCall) bool { return c.Call.Server == server })
	if open == nil {
		return nil
	}
	return fsutil.WriteJSONOrMarker(t.getResourcePath(server), uptime.Now())
}

// wasResourceReadSince reports whether a resource of a server may have been read since some uptime.
func (t Tracker) wasResourceReadSince(server string, since time.Duration) bool {
	readUptime, err := fsutil.ReadJSON[time.Duration](t.getResourcePath(server))
	if err != nil {
		return !fsutil.IsNotExist(err)
	}
	return readUptime >= since && readUptime <= uptime.Now() // a later uptime is from before a reboot
}
