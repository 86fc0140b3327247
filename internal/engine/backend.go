package engine

import (
	"context"
	"slices"

	"elicit-hook/internal/digest"
	"elicit-hook/internal/store"
	"elicit-hook/policy"
	"elicit-hook/rules"
)

// storeBackend implements policy.Backend with the state directory.
type storeBackend struct {
	engine   *Engine
	subjects []*rules.Subject
	// beforeApprover, if it is set, is called before an approver is run.
	beforeApprover func()
	// isPreview changes nothing and runs nothing.
	isPreview bool
	// replies caches the approvers' results, so that none is asked twice if the request is decided again.
	replies map[approverKey]approverResult
}

func newStoreBackend(e *Engine, subjects []*rules.Subject) *storeBackend {
	return &storeBackend{engine: e, subjects: subjects, replies: map[approverKey]approverResult{}}
}

// newHandler returns the handler of a call or a request. It decides again if another hook has exhausted a limit meanwhile.
func (backend *storeBackend) newHandler(ctx context.Context, buildLastExchange func(decisionState) *store.LastExchange, persist func(decisionState) []error) eventHandler {
	return eventHandler{
		decide: func() decisionState {
			decision := backend.engine.Policy.Decide(ctx, backend.engine.newEnvironment(backend, false), backend.subjects)
			return decisionState{decision: decision, subjects: backend.subjects}
		},
		revalidate: func(state *decisionState) bool {
			return !slices.ContainsFunc(state.decision.LimitedRules, backend.isLimitReached)
		},
		buildLastExchange: buildLastExchange,
		persist:           persist,
	}
}

// getUsageKey says how an answer about some subjects counts against a limit.
func getUsageKey(subjects []*rules.Subject) (usageKey store.UsageKey) {
	for _, subject := range subjects {
		if subject.Call == nil || subject.Call.ID == "" {
			continue
		}
		call := digest.HashKey(subject.Request.Session, subject.Call.ID)
		if subject.Stage() == rules.OnCall {
			usageKey.CallID = call
		} else {
			usageKey.CandidateCallIDs = append(usageKey.CandidateCallIDs, call)
		}
	}
	return usageKey
}

type approverKey struct {
	ruleRef policy.RuleRef
	subject *rules.Subject
}

type approverResult struct {
	reply policy.ApproverReply
	err   error
}

func (backend *storeBackend) GetUsageCount(ruleRef policy.RuleRef) (int64, error) {
	var total int64
	for _, key := range slices.Compact([]string{ruleRef.Key(), ruleRef.WorktreeKey()}) {
		usageCount, err := backend.engine.Store.GetUsageCount(key, ruleRef.Rule.Limit.Window, backend.engine.Now(), getUsageKey(backend.subjects))
		if err != nil {
			return 0, err
		}
		total += usageCount
	}
	return total, nil
}

// isLimitReached is false for a count that cannot be read, since counting the answer then fails too.
func (backend *storeBackend) isLimitReached(ruleRef policy.RuleRef) bool {
	usageCount, err := backend.GetUsageCount(ruleRef)
	return err == nil && usageCount >= ruleRef.Rule.Limit.Count
}

func (backend *storeBackend) LookupAnswer(cacheKey policy.CacheKey) *policy.CachedAnswer {
	cached := backend.engine.Session.LookupAnswer(cacheKey)
	if cached == nil {
		return nil
	}
	if cached := cached.ToPolicyAnswer(cacheKey, backend.engine.Now()); cached != nil {
		return cached
	}
	if !backend.isPreview {
		backend.engine.warnOnError(cached.Delete())
	}
	return nil
}

func (backend *storeBackend) RunApprover(ctx context.Context, ruleRef policy.RuleRef, subject *rules.Subject) (policy.ApproverReply, error) {
	if backend.isPreview {
		return policy.ApproverReply{}, policy.ErrNotRun
	}
	if previous, found := backend.replies[approverKey{ruleRef, subject}]; found {
		return previous.reply, previous.err
	}
	if backend.beforeApprover != nil {
		backend.beforeApprover()
	}
	reply, err := backend.engine.runApprover(ctx, ruleRef, subject)
	backend.replies[approverKey{ruleRef, subject}] = approverResult{reply, err}
	return reply, err
}
