package correlation

import (
	"cmp"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"time"

	"elicit-hook/internal/audit"
	"elicit-hook/internal/fsutil"
	"elicit-hook/internal/mcp"
	"elicit-hook/internal/text"
)

// This file tracks what lets a call run: a rule, the permission prompt, Claude Code's permissions, or an override.

const (
	// deniedDir has a file for each call that a rule denied, since a mod can still let it run.
	deniedDir = "denied"
	// overriddenFile exists once a denied call has run in the session.
	overriddenFile = "overridden"
)

func (t Tracker) getDeniedPath(call *mcp.Call) string {
	return filepath.Join(t.session.Path(deniedDir), getCallFileName(call))
}

// RecordDecision stores what the rules decided on an open call, in the record seq. A denied call is no longer open,
// unless the session has seen one run, whose form must not be attributed to another call.
func (t Tracker) RecordDecision(call *mcp.Call, action mcp.Action, seq int64) (err error) {
	path := t.session.Path(getCallFileName(call))
	decision := "\n" + string(action) + "\n" + strconv.FormatInt(seq, 10)
	if !action.IsRefusal() {
		if seq != 0 {
			_ = fsutil.AppendFile(path, 0, decision) // a call in the fallback directory gets no outcome
		}
		return nil
	}
	if fsutil.Exists(t.session.Path(overriddenFile)) {
		return fsutil.AppendFile(path, 0, decision)
	}
	header, _ := text.EncodeJSON(openCall{Call: *call.WithInput(""), SessionID: t.sessionID}) // it has only text and numbers
	return errors.Join(fsutil.WriteAtomic(t.getDeniedPath(call), []byte(header+decision)), fsutil.RemoveIfExists(path), fsutil.RemoveIfExists(t.getFallbackPath(call)))
}

// deleteOldDenials deletes the denied calls that are too old to be running.
func (t Tracker) deleteOldDenials(now time.Time) {
	const deniedCallTTL = time.Hour
	paths, _ := fsutil.ListDir(t.session.Path(deniedDir), "") // what stays is deleted with the session
	for _, path := range paths {
		if info, err := os.Lstat(path); err == nil && now.Sub(info.ModTime()) > deniedCallTTL {
			_ = fsutil.RemoveIfExists(path)
		}
	}
}

// RecordPrompt marks the open call for which the permission prompt opens. The event has no ID, so that is the newest unmarked
// call with the same arguments or, if another hook has rewritten those, of the same tool. It returns its ID if a rule had accepted it.
func (t Tracker) RecordPrompt(prompted *mcp.Call) (acceptedID string, err error) {
	open, _ := t.loadCalls(func(c *openCall) bool {
		return c.Call.QualifiedName == prompted.QualifiedName && c.Call.AgentID == prompted.AgentID && !c.Call.WasPrompted && c.StoppedAt == 0 && c.TaskID == ""
	})
	slices.SortFunc(open, func(a, b *openCall) int { return cmp.Compare(b.OpenedUptime, a.OpenedUptime) })
	if len(open) == 0 {
		return "", nil
	}
	index := slices.IndexFunc(open, func(c *openCall) bool { return c.Call.Identity() == prompted.Identity() })
	c := open[max(index, 0)]
	if c.action == mcp.Accept {
		acceptedID = c.Call.ID
	}
	return acceptedID, fsutil.AppendFile(c.path, 0, "\n"+promptMarker)
}

// findApproval returns what let c run, and for an override, the reason.
func (t Tracker) findApproval(c *openCall) (approval audit.Approval, reason string) {
	switch {
	case c.action.IsRefusal():
		_ = fsutil.AppendFile(t.session.Path(overriddenFile), os.O_CREATE, "") // the record still says it
		return audit.ApprovedByOverride, "it ran although a rule denied it"
	case c.Call.WasPrompted:
		return audit.ApprovedByPrompt, ""
	case c.action == mcp.Accept:
		return audit.ApprovedByRule, ""
	case c.action != mcp.Ask:
		return audit.ApprovedByPermissions, ""
	case t.ReportsPrompts != nil && t.ReportsPrompts():
		return audit.ApprovedByOverride, "it ran with no permission prompt, although a rule asked for one"
	}
	return audit.ApprovedByPrompt, ""
}
