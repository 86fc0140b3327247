package correlation

import (
	"errors"
	"time"

	"elicit-hook/internal/audit"
	"elicit-hook/internal/claudecode"
	"elicit-hook/internal/fsutil"
	"elicit-hook/internal/mcp"
)

// CloseTurn ends the calls that got no event of their own, and that the transcripts show to be over.
// Claude Code has written them by the end of a turn.
func (t Tracker) CloseTurn(p *claudecode.Payload, now time.Time) {
	t.deleteOldDenials(now)
	s := t.takeSnapshot(p, func(*openCall) bool { return true })
	for _, c := range s.open {
		stoppedAt := c.StoppedAt
		isFinished := t.applyTranscript(c, s.transcript, now, true)
		if !isFinished && c.StoppedAt == stoppedAt { // a change may not have been stored, and must then be found again
			c.saveCheckpoints(p, s.transcript)
		}
	}
}

// CloseSession abandons the session's calls that are still open, as no later event would, and
// deletes their sensitive arguments. A background call stays open, because it outlives a /clear.
func (t Tracker) CloseSession(p *claudecode.Payload, now time.Time) (err error) {
	s := t.takeSnapshot(p, func(c *openCall) bool { return c.SessionID == t.sessionID })
	for _, c := range s.open {
		isFinished := t.applyTranscript(c, s.transcript, now, true)
		if isFinished || c.StoppedAt != 0 {
			continue
		}
		t.reportOutcome(c, audit.CallUnknown, unreportedReason)
		if c.TaskID == "" {
			c.StopWaiting(now)
		}
		err = errors.Join(err, c.storeRedacted())
	}
	_ = fsutil.RemoveIfExists(t.fallbackDir) // it stays unless it is empty
	return err
}

// CloseBatch ends the calls of a step that got no event of their own, which means that they were denied.
func (t Tracker) CloseBatch(callIDs []string) (err error) {
	for _, id := range callIDs {
		c, loadErr := t.findCall(&mcp.Call{ID: id})
		if !fsutil.IsNotExist(loadErr) && c.StoppedAt == 0 && c.TaskID == "" {
			if !c.action.IsRefusal() {
				t.reportOutcome(c, audit.CallFailed, deniedReason)
			}
			err = errors.Join(err, fsutil.RemoveIfExists(c.path))
		}
	}
	return err
}

// applyTranscript applies status to c, and reports whether the call has finished. With persist, it stores and logs
// that too. Whatever cannot be stored is found again next time.
func (t Tracker) applyTranscript(c *openCall, status claudecode.TranscriptStatus, now time.Time, persist bool) (isFinished bool) {
	wasDenied := status.Denied[c.Call.ID]
	if failedAt, failed := status.Failed[c.Call.ID]; failed && c.StoppedAt == 0 {
		c.StopWaitingAt(failedAt)
		if persist && !wasDenied {
			t.reportOutcome(c, audit.CallUnknown, abandonedReason)
			_ = c.storeRedacted()
		}
	}
	isTaskDone := c.TaskID != "" && status.TasksDone[c.TaskID]
	isFinished = wasDenied || isTaskDone || c.IsExpired(now)
	if isFinished && persist {
		if wasDenied {
			t.reportOutcome(c, audit.CallFailed, deniedReason)
		} else {
			t.reportOutcome(c, audit.CallUnknown, unreportedReason)
		}
		_ = fsutil.RemoveIfExists(c.path)
	}
	return isFinished
}
