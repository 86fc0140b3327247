package engine

import (
	"context"

	"elicit-hook/internal/mcp"
	"elicit-hook/internal/store"
	"elicit-hook/policy"
	"elicit-hook/rules"
)

// DecideCall decides on a tool call. origin holds its server and directories. call is nil if its payload could not be read.
func (e *Engine) DecideCall(ctx context.Context, origin *rules.Request, call *mcp.Call) error {
	backend := newStoreBackend(e, []*rules.Subject{rules.NewCallSubject(origin, call)})
	return e.run(backend.newHandler(ctx, e.buildLastCall, func(decisionState) []error { return nil }))
}

// DecideRequest answers an elicitation request. id is the server's ID for it, or "". calls are those that may have raised it.
func (e *Engine) DecideRequest(ctx context.Context, request *rules.Request, id string, calls []*mcp.Call, pending PendingRequest) error {
	backend := newStoreBackend(e, rules.NewSubjects(request, calls))
	backend.beforeApprover = pending.Persist
	buildLastExchange := func(state decisionState) *store.LastExchange {
		return e.buildLastExchange(state, state.subjects[0].Request, calls, state.decision.Answer)
	}
	return e.run(backend.newHandler(ctx, buildLastExchange, func(state decisionState) []error {
		return e.persistRequest(state, id, calls, pending)
	}))
}

// Preview decides as DecideRequest or DecideCall would. It writes and runs nothing. With verbose, it traces every rule.
func (e *Engine) Preview(ctx context.Context, subjects []*rules.Subject, verbose bool) policy.Decision {
	backend := newStoreBackend(e, subjects)
	backend.isPreview = true
	return e.Policy.Decide(ctx, e.newEnvironment(backend, verbose), subjects)
}

// persistRequest saves the dialog that the result is correlated with, if the answer is ask.
func (e *Engine) persistRequest(state decisionState, id string, calls []*mcp.Call, pending PendingRequest) []error {
	if state.decision.Answer.Action != mcp.Ask {
		e.warnOnError(pending.Close())
		return nil
	}
	dialog := &Dialog{
		Seq:            state.seq(),
		ID:             id,
		Request:        *state.subjects[0].Request,
		Calls:          calls,
		RecordPaths:    state.decision.RecordPaths,
		PinnedFields:   state.decision.PinnedFields,
		RequiredByRule: state.decision.Answer.RuleRef.RuleFile != nil,
		CacheKey:       state.decision.CacheKey,
	}
	if !e.Policy.HasResultGuard(dialog.Request.Server) { // only a result rule needs the exact message
		dialog.Request.Message = maskPendingMessage(dialog.Request.Message, state.secrets)
	}
	if err := pending.OpenDialog(dialog); err != nil {
		return []error{err}
	}
	return nil
}
