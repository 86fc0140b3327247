package proxy

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"elicit-hook/internal/audit"
	"elicit-hook/internal/engine"
	"elicit-hook/internal/mcp"
	"elicit-hook/policy"
	"elicit-hook/rules"
)

const cancelResult = `{"action":"cancel"}`

// An elicitation is a server's request for a form or a URL, on any revision of the protocol.
type elicitation struct {
	proxy  *proxy
	params gjson.Result
	// calls are those that may have raised it, and exchanges those of them that are open.
	calls     []*mcp.Call
	exchanges []*exchange
	// dialog is set while the client has the request.
	dialog *engine.Dialog
	// acceptSeq is the record of an accept, or 0.
	acceptSeq int64
	// note says why it was refused, or is "".
	note string
}

// newElicitation returns a request that came in the response to x, so that its call is known exactly.
func (x *exchange) newElicitation(params gjson.Result) *elicitation {
	e := &elicitation{proxy: x.proxy, params: params, exchanges: []*exchange{x}}
	if x.call != nil {
		e.calls = []*mcp.Call{x.call}
	}
	return e
}

// startElicitation handles a server's own request, as the 2025 revisions have it.
func (p *proxy) startElicitation(request *message) {
	if p.server.isRequestOpen(request.id) {
		p.rejectMessage(request, errors.New("another open request has its id"), p.server, p.client)
		return
	}
	e := &elicitation{proxy: p, params: request.get("params")}
	e.exchanges, e.calls = p.calls.listCandidates(e.params.Get(relatedTaskPath).Str)
	ctx, cancel := context.WithCancelCause(p.ctx)
	p.server.openRequest(request.id, cancel)
	p.startHandler(func() {
		defer cancel(nil)
		if e.calls == nil {
			p.warnOnError(p.State.RecordUnsolicitedRequest(p.Server, time.Now()))
		}
		response := e.buildResponse(ctx, request)
		if response == "" || !p.server.respond(request.id, response) {
			e.logAbandoned(errors.New("the server withdrew the request, or the connection closed"))
		}
	})
}

// buildResponse returns the response to request, or "" if ctx ends first.
func (e *elicitation) buildResponse(ctx context.Context, request *message) string {
	if answer := e.answerWithoutClient(ctx); answer != "" {
		return formatResult(request.id, answer)
	}
	if ctx.Err() != nil {
		return ""
	}
	response := e.proxy.client.sendRequest(ctx, request.id, e.addApprovalField(request.raw), func(*message) {})()
	if response == nil {
		return ""
	}
	result := response.get("result")
	if response.err != nil {
		result = gjson.Result{}
	} else if !result.Exists() {
		e.logAbandoned(errors.New("the client answered with an error"))
		return response.raw
	}
	if answer := e.decideResult(ctx, result); answer != result.Raw {
		return formatResult(request.id, answer)
	}
	return response.raw
}

func (e *elicitation) getMode() mcp.Mode {
	if e.params.Get("url").Exists() {
		return mcp.URLMode
	}
	return mcp.Mode(cmp.Or(e.params.Get("mode").String(), string(mcp.FormMode)))
}

// answerWithoutClient returns the rules' answer, a cancel if the client cannot show the request, or else "".
func (e *elicitation) answerWithoutClient(ctx context.Context) string {
	answer := e.decideRequest(ctx)
	if answer != "" || e.proxy.clientInfo.Load().supportsMode(e.getMode()) {
		return answer
	}
	const note = "a request from this server was cancelled, as no rule answered it and the client cannot show it; see `elicit-hook explain --last`"
	e.proxy.warn(note)
	e.attachRecord(0, note)
	e.decideAnswer(ctx, job{Action: mcp.Cancel, By: policy.ByClient})
	return cancelResult
}

// decideRequest returns the rules' answer, or "" if they leave the request to the client.
func (e *elicitation) decideRequest(ctx context.Context) string {
	request := &rules.Request{
		Mode:    e.getMode(),
		Message: e.params.Get("message").String(),
		Schema:  e.params.Get("requestedSchema").Raw,
		URL:     e.params.Get("url").String(),
	}
	result := e.proxy.decide(ctx, job{Stage: rules.OnRequest, Request: request, RequestID: e.params.Get("elicitationId").Str, Calls: e.calls})
	e.attachRecord(result.Seq, result.Note)
	e.dialog = result.Dialog
	if e.dialog != nil {
		e.dialog.Seq = result.Seq
	}
	return e.formatAnswer(result)
}

// decideResult returns the client's answer, or what the result rules replace it with.
func (e *elicitation) decideResult(ctx context.Context, answer gjson.Result) string {
	answer = e.removeApprovalField(answer)
	j := job{Action: mcp.Action(answer.Get("action").Str), By: policy.ByUnknown} // a client may answer with nobody attending
	content := answer.Get("content")
	isAccept := j.Action == mcp.Accept && (content.IsObject() || content.Type == gjson.Null)
	if !isAccept && !j.Action.IsRefusal() || checkLetterCase(answer, "action", "content") != nil {
		e.logAbandoned(errors.New("the client's answer is malformed, so it was cancelled"))
		return cancelResult
	}
	if isAccept && content.IsObject() {
		j.Content = content.Raw
	}
	return cmp.Or(e.decideAnswer(ctx, j), answer.Raw)
}

// decideAnswer logs the answer in j, and returns the one that replaces it, or "".
func (e *elicitation) decideAnswer(ctx context.Context, j job) string {
	j.Stage = rules.OnResult
	j.Dialog = e.dialog
	j.DialogSeq = e.dialog.Seq
	e.dialog = nil
	result := e.proxy.decide(ctx, j)
	e.attachRecord(0, result.Note)
	return e.formatAnswer(result)
}

// formatAnswer returns the answer in result, or "" if it has none. It keeps an accept's record, for logAbandoned.
func (e *elicitation) formatAnswer(result jobResult) string {
	if result.Action == mcp.Accept {
		e.acceptSeq = result.Seq
	}
	switch {
	case !result.HasResponse:
		return ""
	case result.Action == mcp.Accept:
		return `{"action":"accept","content":` + result.Content + "}"
	}
	return `{"action":"` + string(result.Action) + `"}`
}

func (e *elicitation) attachRecord(seq int64, note string) {
	e.note = note
	for _, x := range e.exchanges {
		x.attachRecord(seq, note)
	}
}

// logAbandoned logs that an open dialog gets no answer, or that an accept is not sent.
func (e *elicitation) logAbandoned(cause error) {
	p := e.proxy
	if e.dialog != nil {
		record := &audit.Record{Event: audit.EventWithdrawal, RequestSeq: e.dialog.Seq, Reason: cause.Error()}
		engine.SetOrigin(record, p.buildOrigin())
		p.warnOnError(p.State.Append(record))
	}
	if e.acceptSeq != 0 {
		reason := fmt.Sprintf("that accept was never sent, as %v", cause)
		p.logProblem(&audit.Record{Event: audit.EventError, Code: audit.CodeRetracted, RequestSeq: e.acceptSeq, Reason: reason})
	}
	e.dialog = nil
	e.acceptSeq = 0
}

// mayAccept reports whether any parser could read result as an accept.
func mayAccept(result gjson.Result) bool {
	for key, value := range result.ForEach {
		if strings.EqualFold(key.Str, "action") && !mcp.Action(value.Str).IsRefusal() {
			return true
		}
	}
	return false
}
