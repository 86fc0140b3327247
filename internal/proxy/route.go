package proxy

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/tidwall/gjson"

	"elicit-hook/internal/audit"
	"elicit-hook/policy"
)

// interceptClientMessage reports whether it has taken m, which otherwise goes to the server as it is.
func (p *proxy) interceptClientMessage(m *message) bool {
	switch {
	case m.method == "" && m.id != "" && p.client.dispatchResponse(m):
		return true
	case m.err != nil:
		p.rejectMessage(m, m.err, p.client, p.server)
		return true
	case m.method == "":
		return p.interceptUnexpectedResponse(m)
	case m.method == cancelMethod:
		return p.client.cancelRequest(m)
	case m.id == "" && m.method == callMethod:
		p.rejectMessage(m, errors.New("it calls a tool, and has no id"), p.client, p.server)
		return true
	case m.id == "":
		return false
	case p.client.isRequestOpen(m.id):
		p.rejectMessage(m, errors.New("another open request has its id"), p.client, p.server)
		return true
	}
	original := m.raw
	p.negotiateCapabilities(m)
	switch m.method {
	case callMethod, "prompts/get", "resources/read": // each may raise a form
		p.startExchange(m)
		return true
	case "tools/list":
		p.server.expectResponse(m.id, p.recordReadOnlyHints)
	}
	if m.raw != original {
		p.server.send(m.raw)
	}
	return m.raw != original
}

// interceptUnexpectedResponse replaces an accept that no rule has seen the request of.
func (p *proxy) interceptUnexpectedResponse(m *message) bool {
	if p.isOwnID(m.id) { // it answers a confirmation that was cancelled
		return true
	}
	if m.id == "" || !mayAccept(m.get("result")) {
		return false
	}
	p.warn("an accept was cancelled, as no open request has its id")
	p.server.send(formatResult(m.id, cancelResult))
	return true
}

// interceptServerMessage reports whether it has taken m, which otherwise goes to the client as it is.
// A malformed message can pass, as the client's accept of a form that it hides is cancelled.
func (p *proxy) interceptServerMessage(m *message) bool {
	if m.method == "" || strings.HasPrefix(m.method, "notifications/tasks") {
		p.observeTask(m)
	}
	switch {
	case m.method == "" && m.id != "" && p.server.dispatchResponse(m):
		return true
	case errors.Is(m.err, errLineTooLong), m.err != nil && m.method == elicitMethod:
		p.rejectMessage(m, m.err, p.server, p.client)
		return true
	case m.method == "":
		p.calls.deleteCancelled(m.id)
		return p.isOwnID(m.id) || p.interceptURLRequired(m)
	case m.method == elicitMethod && m.id != "":
		p.startElicitation(m)
		return true
	case m.method == cancelMethod:
		return p.server.cancelRequest(m)
	case m.method == "notifications/tools/list_changed":
		p.mutex.Lock()
		clear(p.readOnlyHints)
		p.mutex.Unlock()
	}
	return false
}

// interceptURLRequired decides error -32042 in the response to a request that has no exchange, such as tools/list or tasks/result.
func (p *proxy) interceptURLRequired(response *message) bool {
	if response.id == "" || !isURLRequired(response) {
		return false
	}
	x := &exchange{proxy: p, request: &message{id: response.id}}
	x.ctx, x.cancel = context.WithCancelCause(p.ctx)
	p.client.openRequest(response.id, x.cancel)
	p.startHandler(func() {
		defer x.cancel(nil)
		x.decideRequiredURLs(response)
	})
	return true
}

func (p *proxy) isOwnID(id string) bool { return strings.HasPrefix(id, `"`+p.sessionID) }

// rejectMessage logs that m is not passed on, and sends an error to the side that waits for a response.
func (p *proxy) rejectMessage(m *message, cause error, sender, receiver *peer) {
	reason := fmt.Sprintf("a message was not passed on, as %v", cause)
	p.startHandler(func() {
		p.logProblem(&audit.Record{Event: audit.EventError, Code: string(policy.CodeInvalidPayload), Reason: reason})
		if m.method == "" && m.id != "" {
			receiver.send(formatError(m.id, internalErrorCode, reason))
		} else {
			sender.send(formatError(cmp.Or(m.id, "null"), invalidRequestCode, reason))
		}
	})
}

// recordReadOnlyHints handles the response to tools/list.
func (p *proxy) recordReadOnlyHints(response *message) {
	if errors.Is(response.err, errLineTooLong) {
		p.rejectMessage(response, response.err, p.server, p.client)
		return
	}
	p.mutex.Lock()
	for _, tool := range response.get("result.tools").ForEach {
		p.readOnlyHints[strings.Clone(tool.Get("name").Str)] = response.err == nil && tool.Get("annotations.readOnlyHint").Type == gjson.True
	}
	p.mutex.Unlock()
	if !p.interceptURLRequired(response) {
		p.client.send(response.raw)
	}
}

// getReadOnlyHint returns nil for a tool that has not been listed.
func (p *proxy) getReadOnlyHint(tool string) *bool {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	if isReadOnly, isListed := p.readOnlyHints[tool]; isListed {
		return &isReadOnly
	}
	return nil
}
