// Package engine decides, logs and answers a tool call, a request or a result. It is independent of any client's payloads.
package engine

import (
	"errors"
	"fmt"
	"time"

	"elicit-hook/internal/audit"
	"elicit-hook/internal/audit/redact"
	"elicit-hook/internal/mcp"
	"elicit-hook/internal/secret"
	"elicit-hook/internal/store"
	"elicit-hook/internal/subprocess"
	"elicit-hook/internal/text"
	"elicit-hook/policy"
	"elicit-hook/rules"
)

// cleanupTimeout is about the most that cleanup adds to a decision.
const cleanupTimeout = 20 * time.Millisecond

// Engine holds the dependencies of a decision.
type Engine struct {
	Policy  *policy.Policy
	Store   store.Dir
	Session store.Session
	Now     func() time.Time
	// Env is the environment of jq and of the rules' commands, as os.Environ returns it.
	Env []string
	// Program is the path of this executable, which delivers notifications.
	Program string
	// CommandPrefix is what a person types before a command such as "resume".
	CommandPrefix string
	// TranscriptPath is the path of the conversation, for approvers.
	TranscriptPath string
	// ShowsOnlyProblems is set for a client that has no place for the notice of an answer.
	ShowsOnlyProblems bool
	// Send gives the answer to the client. seq is its record, or 0 if there is none.
	Send func(d policy.Decision, seq int64) error
	// Warn takes a diagnostic that only someone who debugs will read.
	Warn func(message string)
}

// An eventHandler holds the steps that differ between a call, a request and a result.
type eventHandler struct {
	// decide may run jq and approvers, so it is never called under the lock.
	decide func() decisionState
	// buildLastExchange describes the event for `always` and `why`, or returns nil.
	buildLastExchange func(state decisionState) *store.LastExchange
	// revalidate reports, under the lock, whether the inputs of the decision are unchanged.
	revalidate func(state *decisionState) bool
	// persist stores what later events need, and returns the errors that the person must be shown.
	persist func(state decisionState) []error
}

// A decisionState is a decision that is being processed, with its audit record.
type decisionState struct {
	decision policy.Decision
	subjects []*rules.Subject
	// correlation is set for a result.
	correlation Correlation
	isLocked    bool
	// secrets recognises the sensitive values that the session has seen.
	secrets *secret.ValueSet
	// record and lastExchange are built before the lock is taken. They are reset to nil if a failure then changes the decision.
	record       *audit.Record
	lastExchange *store.LastExchange
	// line is set once the record is on disk.
	line string
	// retractedSeq is a record that logs an answer which was then cancelled, and retractionReason says why.
	retractedSeq     int64
	retractionReason string
}

// maskSecrets masks the secrets in problem, which may quote the form.
func (state decisionState) maskSecrets(problem string) string {
	return state.secrets.MaskWithTyped(problem, secret.DetectTokens)
}

func (state decisionState) seq() int64 {
	if state.record == nil {
		return 0
	}
	return state.record.Seq
}

// run is the one path of every decision: decide, lock, count, record, remember, answer and notify.
func (e *Engine) run(handler eventHandler) error {
	state := handler.decide()
	isLeftToClient := state.decision.Answer.Action == mcp.None && !state.decision.RanApprovers
	if isLeftToClient && state.decision.DryRunResults == nil && !state.decision.HasAbsentRead && !e.Policy.LogsCalls() {
		err := e.Send(state.decision, 0)
		if len(state.decision.Problems) > 0 {
			state.secrets = e.recordSecrets(state)
		}
		e.saveLastExchange(handler.buildLastExchange(state))
		e.queueNotice(state) // a call that is left to the client's permissions needs no lock and no record
		return err
	}
	state, unlock, err := e.lockAndRevalidate(handler, state)
	if err == nil {
		state, err = e.countAndRecord(state)
	}
	if err != nil {
		state = applyAuditFailure(state, err)
	}
	state.decision.ApproverReason = e.maskApproverReason(state)
	e.recordTypedText(state)
	state = e.persistState(handler, state)
	e.queueNotice(state) // without the lock, a hook that drains the notices could delete this one unread
	unlock()
	e.queueReason(state)
	return e.sendAnswer(state)
}

// lockAndRevalidate returns a decision that is still current under the lock. It decides again only when
// another hook has finished meanwhile, so the loop terminates.
func (e *Engine) lockAndRevalidate(handler eventHandler, state decisionState) (_ decisionState, unlock func(), err error) {
	for {
		state = e.prepareState(handler, state)
		if state.decision.LimitExceeded {
			unlock, err = e.Store.LockWithin(time.Second) // a refusal must be out before the abandoned work can exhaust the memory
		} else {
			unlock, err = e.Store.Lock(store.LockTimeout)
		}
		if err != nil {
			return state, func() {}, err
		}
		if handler.revalidate(&state) {
			state.isLocked = true
			return state, unlock, nil
		}
		unlock()
		state = handler.decide()
	}
}

// prepareState does the work that needs no lock, which includes all masking. Every secret that the event
// can repeat is stored by now, as each hook stores its secrets before it answers.
func (e *Engine) prepareState(handler eventHandler, state decisionState) decisionState {
	state.secrets = e.recordSecrets(state)
	state = e.checkDialogStorable(state)
	record, err := redact.BuildRecord(state.subjects, state.decision, state.secrets, e.Store.ReadFingerprintKey)
	if err == nil { // otherwise countAndRecord builds it, and creates the key
		state.record = record
		state.lastExchange = handler.buildLastExchange(state)
	}
	return state
}

// applyAuditFailure applies "no record, no approval".
func applyAuditFailure(state decisionState, cause error) decisionState {
	state.record, state.lastExchange = nil, nil
	before := state.decision.Answer.Action
	state.decision = state.decision.WithAuditFailure(fmt.Errorf("the log cannot be written (%w); run `elicit-hook doctor`", cause))
	if unsynced, ok := errors.AsType[*audit.UnsyncedError](cause); ok && state.decision.Answer.Action != before {
		state.retractedSeq = unsynced.Seq
		state.retractionReason = "that record could not be synced, so its answer was a cancel"
	}
	return state
}

// applyDialogFailure cancels a form whose dialog cannot be stored, since its answer could be neither
// logged against its request nor checked against the pinned fields.
func applyDialogFailure(d policy.Decision, cause error) policy.Decision {
	return d.WithAuditFailure(fmt.Errorf("its dialog cannot be stored (%w); run `elicit-hook doctor`", cause))
}

// persistState stores what later events need. For a form that was to be shown, that is its dialog.
func (e *Engine) persistState(handler eventHandler, state decisionState) decisionState {
	if state.lastExchange == nil {
		state.lastExchange = handler.buildLastExchange(state)
	}
	if state.lastExchange != nil && (state.isLocked || state.decision.Stage == rules.OnCall) {
		state.lastExchange.Seq = state.seq()
		state.lastExchange.Time = e.Now()
		e.saveLastExchange(state.lastExchange)
	}
	for _, problem := range handler.persist(state) {
		if state.decision.Answer.Action != mcp.Ask {
			state.decision = state.decision.WithProblem(policy.CodeStateError, "%v", problem)
			continue
		}
		state.decision = applyDialogFailure(state.decision, problem)
		state.retractedSeq = state.seq()
		state.retractionReason = "its dialog could not be stored, so the form was cancelled"
	}
	return state
}

// sendAnswer sends the answer, and then does what must not delay it.
func (e *Engine) sendAnswer(state decisionState) error {
	masked := state.decision // a client may show the problems to the model
	masked.Problems = nil
	for _, problem := range state.decision.Problems {
		masked.Problems = append(masked.Problems, state.maskSecrets(problem))
	}
	err := e.Send(masked, state.seq())
	for _, problem := range masked.Problems {
		e.Warn(text.Truncate(problem, 2000))
	}
	if state.retractedSeq != 0 {
		e.logRetraction(state, state.retractedSeq, state.retractionReason)
	}
	if state.record == nil {
		return err
	}
	if err != nil {
		err = fmt.Errorf("the answer could not be printed: %w", err)
		e.logRetraction(state, state.seq(), err.Error())
		return err
	}
	e.startNotifications(state.seq(), state.line)
	e.Store.DeleteExpiredIfDue(e.Now(), cleanupTimeout)
	return nil
}

// logRetraction logs that the answer in a record never went out.
func (e *Engine) logRetraction(state decisionState, seq int64, reason string) {
	record := &audit.Record{Event: audit.EventError, Code: audit.CodeRetracted, RequestSeq: seq, Reason: reason}
	e.warnOnError(LogProblem(e.Store, state.subjects[0].Request, record))
}

func (e *Engine) newEnvironment(backend policy.Backend, verbose bool) policy.Environment {
	return policy.Environment{
		Backend:       backend,
		Now:           e.Now(),
		PausedUntil:   e.Store.PausedUntil(e.Now()),
		LookupEnv:     func(name string) (string, bool) { return subprocess.LookupEnv(e.Env, name) },
		CommandPrefix: e.CommandPrefix,
		Verbose:       verbose,
	}
}

func (e *Engine) warnOnError(err error) {
	if err != nil {
		e.Warn(err.Error())
	}
}
