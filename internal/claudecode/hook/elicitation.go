package hook

import (
	"os"

	"elicit-hook/internal/engine"
	"elicit-hook/internal/names"
	"elicit-hook/policy"
	"elicit-hook/rules"
)

func (e *event) handleRequest() error {
	calls := e.calls.ListCandidateCalls(e.payload, e.hook.Now(), true)
	e.saveVersions()
	eventEngine := e.newEngine()
	eventEngine.Send = func(d policy.Decision, seq int64) error {
		e.calls.AttachRecord(calls, seq) // first, as the call may end as soon as the answer is out
		return e.sendDecision(d, seq)
	}
	request := setServerSource(e.readRequest(), calls...)
	err := eventEngine.DecideRequest(e.ctx, request, e.payload.ID, calls, e.dialogs.BeginRequest(request, e.hook.Now()))
	e.learnNames(names.ListRequestNames(request, calls))
	return err
}

func (e *event) readRequest() *rules.Request {
	request := *e.buildOrigin()
	request.IsUnknown = false
	request.Message = e.payload.Message
	request.Schema = e.payload.Schema
	request.URL = e.payload.URL
	return rules.NewRequest(request)
}

func (e *event) readResult() engine.Result {
	origin := setServerSource(e.buildOrigin())
	return engine.Result{
		Origin:     origin,
		Correlator: e.dialogs.NewCorrelator(origin, e.payload.ID, e.payload.Content),
		Answer:     policy.Answer{Action: e.payload.Action, Content: e.payload.Content, By: detectResponder()},
	}
}

// detectResponder labels a result. The variables are not documented, so nothing is decided by them.
// An editor or a desktop front end counts as attended too, but may answer with nobody seeing the form.
func detectResponder() policy.Responder {
	attended := os.Getenv("CLAUDE_CODE_SESSION_ATTENDED")
	switch {
	case attended == "0":
		return policy.ByClient
	case attended == "1" && os.Getenv("CLAUDE_CODE_ENTRYPOINT") == "cli":
		return policy.ByPerson
	}
	return policy.ByUnknown
}
