package engine

import (
	"context"

	"elicit-hook/internal/mcp"
	"elicit-hook/internal/store"
	"elicit-hook/policy"
	"elicit-hook/rules"
)

// maxLastCallBytes bounds the arguments that each call searches for credentials and writes out.
const maxLastCallBytes = 16 << 10

// buildLastCall describes the call of state for `why`, without its sensitive arguments. It returns nil for an unknown call.
func (e *Engine) buildLastCall(state decisionState) *store.LastExchange {
	subject, answer := state.subjects[0], state.decision.Answer
	if subject.Call == nil {
		return nil
	}
	kind := store.DecidedCall
	if answer.Action == mcp.None && (state.record == nil || state.decision.NoRuleMatched && state.decision.DryRunResults == nil) {
		kind = store.UndecidedCall
	}
	last := &store.LastExchange{Kind: kind, Time: e.Now(), Request: *subject.Request, Action: answer.Action, By: answer.By}
	if answer.RuleRef.Rule != nil {
		last.Rule = answer.RuleRef.String()
	}
	e.setCall(last, subject.Call, maxLastCallBytes)
	return last
}

// SaveIgnoredCall is DecideCall for a call that the policy ignores. It evaluates no rule.
func (e *Engine) SaveIgnoredCall(subject *rules.Subject) {
	state := decisionState{decision: policy.Decision{Answer: policy.Answer{Action: mcp.None}}, subjects: []*rules.Subject{subject}}
	e.saveLastExchange(e.buildLastCall(state))
}

// SaveAllowedCall stores, for `allow`, a call that met the permission prompt and then ran.
func (e *Engine) SaveAllowedCall(ctx context.Context, origin *rules.Request, call *mcp.Call) error {
	last := &store.LastExchange{Kind: store.AllowedCall, Time: e.Now(), Request: *origin, Action: mcp.Accept, By: policy.ByPerson}
	last.HasExplicitRules = !e.Policy.ReadsUserFiles
	e.setCall(last, call, maxExchangeBytes)
	isLeftToPerson := e.Preview(ctx, []*rules.Subject{rules.NewCallSubject(origin, call)}, false).Answer.RuleRef.RuleFile == nil
	unlock, err := e.Store.Lock(store.LockTimeout)
	if err != nil {
		return err
	}
	defer unlock()
	if err := e.Session.SaveLastExchange(last); err != nil || !isLeftToPerson {
		return err
	}
	return e.queueOffer(last)
}

// setCall makes call that of last, without its sensitive arguments, and without any if they exceed maxBytes.
func (e *Engine) setCall(last *store.LastExchange, call *mcp.Call, maxBytes int) {
	last.Calls = []*mcp.Call{{Tool: call.Tool}}
	last.IsTooLarge = len(call.Input) > maxBytes
	if !last.IsTooLarge {
		last.Calls[0] = e.redactCall(call)
		last.IsSensitive = last.Calls[0].Input != call.CanonicalInput()
	}
}

// redactCall returns a copy of call whose input has no sensitive argument, credential or secret of the session.
func (e *Engine) redactCall(call *mcp.Call) *mcp.Call {
	redacted, _ := call.WithoutSensitive()
	input := redacted.CanonicalInput()
	secrets, err := e.Session.LoadSecrets()
	e.warnOnError(err)
	return redacted.WithInput(secrets.Mask(input))
}
