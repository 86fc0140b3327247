package engine

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"elicit-hook/internal/audit"
	"elicit-hook/internal/mcp"
	"elicit-hook/internal/store"
	"elicit-hook/policy"
	"elicit-hook/rules"
)

// Result is an answer that came from the dialog.
type Result struct {
	// Origin is all that a result says of its request: the server, the mode and the directories.
	Origin     *rules.Request
	Answer     policy.Answer
	Correlator Correlator
}

// DecideResult applies the result rules to an answer from the dialog, records it, and caches it if a rule asked for that.
func (e *Engine) DecideResult(ctx context.Context, result Result) error {
	return e.run(eventHandler{
		decide:            func() decisionState { return e.evaluateResult(ctx, result, false) },
		buildLastExchange: func(state decisionState) *store.LastExchange { return e.buildLastResult(state, result) },
		revalidate: func(state *decisionState) bool { // another result may have changed the open requests
			previous := state.correlation
			state.correlation = result.Correlator.Correlate()
			return state.correlation.isEquivalent(previous)
		},
		persist: func(state decisionState) []error { return e.persistResult(state, result) },
	})
}

// PreviewResult decides as DecideResult would, with every rule traced. It writes nothing.
func (e *Engine) PreviewResult(ctx context.Context, result Result) policy.Decision {
	return e.evaluateResult(ctx, result, true).decision
}

// evaluateResult decides on result as the answer to each request that it may belong to.
func (e *Engine) evaluateResult(ctx context.Context, result Result, verbose bool) decisionState {
	correlation := result.Correlator.Correlate()
	var candidates []policy.Candidate
	for _, dialog := range correlation.Dialogs {
		request := &dialog.Request
		if request.IsUnknown {
			request = result.Origin
		}
		candidates = append(candidates, policy.Candidate{Subjects: rules.NewSubjects(request, dialog.Calls), RecordPaths: dialog.RecordPaths, PinnedFields: dialog.PinnedFields})
	}
	if candidates == nil {
		candidates = []policy.Candidate{{Subjects: rules.NewSubjects(result.Origin, nil)}}
	}
	d := e.Policy.DecideResult(ctx, e.newEnvironment(policy.NoopBackend{}, verbose), candidates, result.Answer)
	switch {
	case correlation.IsAmbiguous:
		d = d.WithReason(policy.CodeUnknownRequest, "ambiguous correlation: different requests were open at once, and the result does not say which it answers")
	case len(correlation.Dialogs) == 0:
		d = d.WithReason(policy.CodeUnknownRequest, "no open request is known for this result")
	}
	return decisionState{decision: d, subjects: policy.ListSubjects(candidates), correlation: correlation}
}

func (e *Engine) persistResult(state decisionState, result Result) []error {
	if state.isLocked {
		e.warnOnError(result.Correlator.Commit())
		if dialog := state.correlation.getCertainDialog(); dialog != nil && !dialog.RequiredByRule {
			e.warnOnError(e.queueOffer(state.lastExchange))
		}
	}
	if result.Answer.Action == mcp.Decline {
		return e.evictAnswers(state.correlation.Dialogs)
	}
	if err := e.cacheAnswer(state, result); err != nil {
		return []error{err}
	}
	return nil
}

// buildLastResult is buildLastExchange for a result, whose request may be uncertain.
func (e *Engine) buildLastResult(state decisionState, result Result) *store.LastExchange {
	if dialog := state.correlation.getCertainDialog(); dialog != nil {
		return e.buildLastExchange(state, state.subjects[0].Request, dialog.Calls, result.Answer)
	}
	last := e.buildLastExchange(state, result.Origin, nil, result.Answer)
	last.IsAmbiguous = state.correlation.IsAmbiguous
	return last
}

func describeCall(tool *audit.ToolCall) string {
	if tool == nil {
		return ""
	}
	return strings.TrimSpace(tool.Name + " " + tool.Input.FormatPairs().Truncate(200))
}

// cacheAnswer stores the person's own accept, if its request has a cache key and its record was written.
func (e *Engine) cacheAnswer(state decisionState, result Result) error {
	hasCacheKey := slices.ContainsFunc(state.correlation.Dialogs, func(d *Dialog) bool { return d.CacheKey != nil })
	if !hasCacheKey || state.record == nil || state.decision.Answer.Action != mcp.Accept {
		return nil
	}
	if state.correlation.IsAmbiguous {
		return errors.New("the answer was not remembered, as it is not certain which request it belongs to")
	}
	request := state.subjects[0].Request
	if dropSensitiveContent(maps.Clone(result.Answer.Content), request.Form(), state.secrets) {
		return errors.New("the answer was not remembered, as it is sensitive: it holds a credential")
	}
	content, err := request.Form().Revalidate(result.Answer.Content)
	if err == nil {
		err = e.Session.CacheAnswer(*state.correlation.Dialogs[0].CacheKey, store.CachedAnswer{
			Server:          request.Server,
			ProjectDir:      request.ProjectDir,
			Message:         state.record.Message,
			Call:            describeCall(state.record.Tool),
			Content:         content,
			LabelDigest:     request.Form().HashLabels(content),
			CreatedAt:       e.Now(),
			Seq:             state.seq(),
			AttributeDigest: request.Form().HashAttributes(content),
		})
	}
	if err != nil {
		return fmt.Errorf("the answer was not remembered: %w", err)
	}
	return nil
}

// evictAnswers deletes the cached accept of each of dialogs, as the person may have declined it.
func (e *Engine) evictAnswers(dialogs []*Dialog) (problems []error) {
	for _, dialog := range dialogs {
		if dialog.CacheKey == nil {
			continue
		}
		cached := e.Session.LookupAnswer(*dialog.CacheKey)
		if cached == nil {
			continue
		}
		if err := cached.Delete(); err != nil {
			problems = append(problems, fmt.Errorf("your earlier accept is still remembered: %w; run `elicit-hook forget`", err))
		}
	}
	return problems
}
