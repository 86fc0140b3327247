package hook

import (
	"fmt"
	"sync"

	"elicit-hook/internal/audit"
	"elicit-hook/internal/mcp"
	"elicit-hook/internal/names"
	"elicit-hook/internal/store"
	"elicit-hook/internal/text"
	"elicit-hook/policy"
)

// openCall stores the payload's call and evaluates the call rules on parsedCall, which is nil if the payload is invalid.
func (e *event) openCall(parsedCall *mcp.Call) error {
	p := e.payload
	if secrets := p.Call.ListSecrets(); secrets != nil { // a later form may repeat them, even if no rule is about this call
		_, err := e.session.LoadSecrets(secrets...)
		e.hook.warn(err)
	}
	waitUntilStored := e.storeCall()
	e.saveVersions()
	var decisionSeq int64
	isRefused := false
	eventEngine := e.newEngine()
	eventEngine.Send = func(d policy.Decision, seq int64) error {
		decisionSeq = seq
		isRefused = d.Answer.Action.IsRefusal()
		storeErr := waitUntilStored()
		if storeErr != nil && !isRefused {
			return nil // the call is denied below
		}
		e.hook.warn(e.calls.RecordDecision(p.Call, d.Answer.Action, seq))
		return e.sendDecision(d, seq)
	}
	err := eventEngine.DecideCall(e.ctx, setServerSource(e.buildOrigin(), p.Call), parsedCall)
	if parsedCall != nil {
		defer e.learnNames(names.ListCallNames(parsedCall))
	}
	if storeErr := waitUntilStored(); storeErr != nil && !isRefused {
		return e.sendRefusal(policy.CodeStateError, decisionSeq, fmt.Sprintf("the call was denied, as it cannot be stored (%v); run `elicit-hook doctor`", storeErr))
	}
	return err
}

// storeCall stores the call in a goroutine, as that takes about as long as the decision.
func (e *event) storeCall() (wait func() error) {
	payload := *e.payload
	payload.Call = new(*payload.Call) // deciding fills in the original
	now := e.hook.Now()
	stored := make(chan error, 1)
	go func() {
		stored <- e.calls.OpenCall(&payload, now)
	}()
	return sync.OnceValue(func() error { return <-stored })
}

// recordPrompt marks the call for which the permission prompt opens, and corrects the notice that a rule has accepted it.
func (e *event) recordPrompt() {
	call := e.payload.Call
	acceptedID, err := e.calls.RecordPrompt(call)
	e.hook.warn(err)
	if acceptedID != "" {
		line := fmt.Sprintf("the call of %s on %s was left to the permission prompt, which no rule can skip in plan mode, for a tool in "+
			"permissions.ask, or for one that requires interaction", text.Truncate(call.Tool, 60), text.Truncate(call.Server, 60))
		e.hook.warn(e.session.SetCallNotice(call.Server, acceptedID, text.EscapeControls(line)))
	}
}

// closeCall ends a call and shows its notices. Claude Code does not show what a hook says in a
// subagent, so there they are left for the main conversation.
func (e *event) closeCall() {
	p := e.payload
	closed, closeErr := e.calls.CloseCall(p, e.hook.Now())
	if len(closed.StaleSeqs) > 0 {
		e.hook.warn(e.session.AddProblemNotice(p.Server, e.logRewrite(closed.StaleSeqs)))
	}
	if closed.WasAllowed {
		e.hook.warn(e.newEngine().SaveAllowedCall(e.ctx, setServerSource(e.buildOrigin(), p.Call), p.Call))
	}
	var notices store.Notices
	if p.AgentID == "" {
		notices = e.session.DrainNotices(p.Server)
		notices.IsIncomplete = notices.IsIncomplete || closeErr != nil // where a call could not be stored, nor could a notice
	}
	e.printNotices(notices, e.session.DrainReasons(p.Call.ID))
}

// logRewrite records that the requests of requestSeqs were decided on arguments which the call did not run with.
// It returns the line for the person.
func (e *event) logRewrite(requestSeqs []int64) string {
	call := e.payload.Call
	tool := &audit.ToolCall{Name: text.Truncate(call.Tool, 256), ID: text.Truncate(call.ID, 256)}
	warning := fmt.Sprintf("another hook rewrote the input of %s, so the rules decided on arguments that it did not run with", text.Quote(tool.Name))
	for _, seq := range requestSeqs {
		e.hook.warn(e.logProblem(&audit.Record{Event: audit.EventRewrite, RequestSeq: seq, Tool: tool, Reason: warning}))
	}
	return warning + "; run `elicit-hook doctor`"
}
