// Package correlation finds the tool calls that may have raised a form, and the form that a result answers.
// Claude Code says neither, and this package never guesses.
package correlation

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"time"

	"elicit-hook/internal/audit"
	"elicit-hook/internal/claudecode"
	"elicit-hook/internal/digest"
	"elicit-hook/internal/engine"
	"elicit-hook/internal/fsutil"
	"elicit-hook/internal/mcp"
	"elicit-hook/internal/store"
)

// Tracker stores a file for each open call of one session.
type Tracker struct {
	// ReportsPrompts, if it is set, reports whether the hook is known to be registered for PermissionRequest.
	ReportsPrompts func() bool

	sessionID string
	stateDir  store.Dir
	session   store.Session
	// background holds the calls that run in the background, which outlive a /clear.
	background store.Session
	// fallbackDir holds the calls that could not be stored in stateDir, without their arguments.
	// The session ID makes its name unpredictable for other users.
	fallbackDir string
	// onOutcome receives the outcome of each call that has a record.
	onOutcome func(engine.CallOutcome)
}

// NewTracker returns the tracker of a session. processID identifies the Claude Code that runs it, if known.
func NewTracker(dir store.Dir, sessionID, processID string, onOutcome func(engine.CallOutcome)) Tracker {
	t := Tracker{
		sessionID:   sessionID,
		stateDir:    dir,
		session:     dir.Session(sessionID),
		background:  dir.Session(sessionID),
		fallbackDir: filepath.Join(os.TempDir(), "elicit-hook-"+digest.HashKey(string(dir), sessionID)),
		onOutcome:   onOutcome,
	}
	if processID != "" {
		t.background = dir.ProcessSession(processID)
	}
	return t
}

// OpenCall stores the call of p. After an error the call must not run, because its form
// would be attributed to another call.
func (t Tracker) OpenCall(p *claudecode.Payload, now time.Time) error {
	c := openCall{Call: *p.Call, SessionID: t.sessionID, PromptID: p.PromptID, TranscriptPath: p.GetTranscriptPath(p.AgentID), CallLifetime: store.NewCallLifetime(now)}
	if info, err := os.Stat(c.TranscriptPath); err == nil {
		c.Offset = info.Size()
	}
	err := fsutil.WriteJSON(t.session.Path(getCallFileName(p.Call)), c)
	if err == nil {
		return nil
	}
	c.Call.Input = ""
	if fallbackErr := fsutil.WriteJSON(t.getFallbackPath(p.Call), c); fallbackErr != nil {
		return fmt.Errorf("%w; %w", err, fallbackErr)
	}
	return nil
}

// AttachRecord appends seq to the file of each call that the decision of that record depends on.
func (t Tracker) AttachRecord(calls []*mcp.Call, seq int64) {
	for _, call := range calls {
		if call != nil && seq != 0 { // one that has ended meanwhile has no file
			_ = fsutil.AppendFile(t.session.Path(getCallFileName(call)), 0, "\n"+strconv.FormatInt(seq, 10))
		}
	}
}

// ClosedCall is what CloseCall knows of a call.
type ClosedCall struct {
	// StaleSeqs are the records that were decided on other arguments than the call really had.
	StaleSeqs []int64
	// WasAllowed is set if the call met the permission prompt, and ran with the arguments that the rules saw.
	WasAllowed bool
}

// CloseCall ends a call, unless it may still be running. It fails for a call that is not in the state directory.
func (t Tracker) CloseCall(p *claudecode.Payload, now time.Time) (closed ClosedCall, err error) {
	c, err := t.findCall(p.Call)
	switch {
	case err != nil && p.Continuation != claudecode.Continuation{}: // an unreadable file stays, and stands for an unknown call
		return closed, err
	case err != nil:
		return closed, errors.Join(err, fsutil.RemoveIfExists(c.path))
	case c.StoppedAt != 0: // managed hooks get PostToolUse after PostToolUseFailure
		return closed, nil
	}
	if isInputRewritten(&c.Call, p.Call) {
		closed.StaleSeqs = c.recordSeqs
	} else {
		closed.WasAllowed = c.Call.WasPrompted && p.Call.Input != ""
	}
	if c.path == t.getFallbackPath(p.Call) {
		err = errors.New("the call was not stored in the state directory")
	} else {
		c.Call.Input = p.Call.Input
	}
	return closed, errors.Join(err, t.finishCall(c, p, now))
}

// finishCall reports the outcome that p gives for c. It deletes the call's file, or updates it if the call may still raise a form.
func (t Tracker) finishCall(c *openCall, p *claudecode.Payload, now time.Time) error {
	outcome, reason := audit.CallSucceeded, ""
	switch {
	case p.Continuation.Abandoned:
		outcome, reason = audit.CallUnknown, abandonedReason
	case p.Continuation.TaskID != "":
		outcome, reason = audit.CallUnknown, "it went on in the background"
	case p.Event == claudecode.PostToolUseFailure:
		outcome = audit.CallFailed
	}
	var overrideReason string
	c.approval, overrideReason = t.findApproval(c)
	t.reportOutcome(c, outcome, cmp.Or(overrideReason, reason))

	switch {
	case filepath.Base(filepath.Dir(c.path)) == deniedDir:
	case p.Continuation.Abandoned:
		c.StopWaiting(now)
		return c.storeRedacted()
	case p.Continuation.TaskID != "":
		c.TaskID = p.Continuation.TaskID
		return t.moveToBackground(c)
	case t.stateDir.SendsUnsolicitedRequests(c.Call.Server):
		c.StopWaiting(now)
		c.Completed = true
		return c.storeRedacted()
	}
	return fsutil.RemoveIfExists(c.path)
}

func (t Tracker) moveToBackground(c *openCall) error {
	destination := t.background.Path(getCallFileName(&c.Call))
	if err := fsutil.WriteJSON(destination, c); err != nil {
		return errors.Join(err, fsutil.WriteJSON(c.path, c))
	}
	if destination == c.path {
		return nil
	}
	return fsutil.RemoveIfExists(c.path)
}

// isInputRewritten reports whether a call ran with other arguments than it was opened with.
func isInputRewritten(opened, executed *mcp.Call) bool {
	if opened.Input == "" || executed.Input == "" || executed.Input == opened.Input {
		return false
	}
	return opened.Identity() != executed.Identity()
}

// The reasons that the log gives for a call that was denied, that Claude Code abandoned, or that no event closed.
const (
	deniedReason     = "it was denied, and never ran"
	abandonedReason  = "Claude Code stopped waiting for it, and its server may have gone on"
	unreportedReason = "its end was not seen"
)

// reportOutcome calls onOutcome for the records attached to c since the last report.
func (t Tracker) reportOutcome(c *openCall, outcome audit.CallOutcome, reason string) {
	if len(c.recordSeqs) > 0 {
		t.onOutcome(engine.CallOutcome{Call: &c.Call, Server: c.Call.Server, Session: c.SessionID, RecordSeqs: c.recordSeqs, Outcome: outcome, ApprovedBy: c.approval, Reason: reason})
		c.recordSeqs = nil
	}
}
