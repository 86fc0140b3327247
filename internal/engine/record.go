package engine

import (
	"fmt"

	"elicit-hook/internal/audit"
	"elicit-hook/internal/audit/redact"
	"elicit-hook/internal/mcp"
	"elicit-hook/internal/secret"
	"elicit-hook/internal/store"
	"elicit-hook/internal/text"
	"elicit-hook/policy"
	"elicit-hook/rules"
)

// countAndRecord increments the rate counters and writes the record. If an accept is not sent,
// they are rolled back. The caller holds the lock.
func (e *Engine) countAndRecord(state decisionState) (_ decisionState, err error) {
	undo, countErr := e.incrementCounters(state.decision.LimitedRules, getUsageKey(state.subjects))
	if countErr != nil {
		state.decision = state.decision.WithAcceptBlocked(fmt.Errorf("its limit cannot be counted: %w", countErr))
		state = e.checkDialogStorable(state)
		state.record, state.lastExchange = nil, nil
	}
	if state.record == nil {
		state.record, err = redact.BuildRecord(state.subjects, state.decision, state.secrets, e.Store.LoadFingerprintKey)
	}
	if err == nil {
		state.correlation.Annotate(state.record)
		state.line, err = e.Store.AppendLocked(state.record, e.Now)
	}
	if err != nil && state.decision.Answer.Action == mcp.Accept {
		undo()
	}
	return state, err
}

// checkDialogStorable cancels a form that is left to the dialog, if the session's directory is not writable.
func (e *Engine) checkDialogStorable(state decisionState) decisionState {
	if state.decision.Stage == rules.OnRequest && state.decision.Answer.Action == mcp.Ask {
		if err := e.Session.CheckWritable(); err != nil {
			state.decision = applyDialogFailure(state.decision, err)
		}
	}
	return state
}

// incrementCounters adds an answer to every limit, or to none. undoAll rolls that back.
func (e *Engine) incrementCounters(limits []policy.RuleRef, usageKey store.UsageKey) (undoAll func(), err error) {
	var undos []func()
	undoAll = func() {
		for _, undo := range undos {
			undo()
		}
	}
	for _, ruleRef := range limits {
		undo, err := e.Store.IncrementCounter(ruleRef.Key(), ruleRef.Rule.Limit.Window, e.Now(), usageKey)
		if err != nil {
			undoAll()
			return func() {}, err
		}
		undos = append(undos, undo)
	}
	return undoAll, nil
}

// LogProblem adds a record of something that went wrong around a request, and is not its decision.
func LogProblem(dir store.Dir, origin *rules.Request, record *audit.Record) error {
	SetOrigin(record, origin)
	record.IsProblem = true
	return dir.Append(record)
}

// SetOrigin says in a record which server, session and project it is about.
func SetOrigin(record *audit.Record, origin *rules.Request) {
	record.Server = text.Truncate(origin.Server, 256)
	record.Client = text.Truncate(origin.Client, 256)
	record.Session = text.Truncate(origin.Session, 256)
	record.ProjectDir = text.Truncate(origin.ProjectDir, 2048)
}

// WriteProbeRecord records a decision in a state directory that nothing else uses, to show that recording works.
func WriteProbeRecord(tempDir store.Dir, subjects []*rules.Subject, d policy.Decision) error {
	record, err := redact.BuildRecord(subjects, d, &secret.ValueSet{}, tempDir.LoadFingerprintKey)
	if err != nil {
		return err
	}
	return tempDir.Append(record)
}
