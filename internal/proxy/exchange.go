package proxy

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/tidwall/gjson"

	"elicit-hook/internal/audit"
	"elicit-hook/internal/engine"
	"elicit-hook/internal/mcp"
	"elicit-hook/rules"
)

// orderTimeout is how long later messages wait for the decision on a call, so that only a slow one is overtaken.
const orderTimeout = 50 * time.Millisecond

// An exchange is a client's request that may raise a form, from its arrival to its final result.
type exchange struct {
	proxy  *proxy
	ctx    context.Context
	cancel context.CancelCauseFunc
	// request is the client's latest: the first, or a retry.
	request *message
	// call is nil for a prompt or a resource.
	call *mcp.Call
	// approval is what let the call run.
	approval audit.Approval
	// releaseReader lets the client's next message be read.
	releaseReader func()
	// taskOutcome is set if the call has become a task.
	taskOutcome chan audit.CallOutcome
	// withheldAccepts has the accepts that came with the first request, by key, until the first response.
	withheldAccepts map[string]gjson.Result

	mutex sync.Mutex
	// recordSeqs are the records whose decisions depend on the call, and notes are for the model.
	recordSeqs []int64
	notes      []string
}

// startExchange handles request, or passes it to the exchange that it is a retry of.
func (p *proxy) startExchange(request *message) {
	if p.dispatchRetry(request) {
		return
	}
	x := &exchange{proxy: p, request: request}
	if request.method == callMethod {
		call, err := p.readCall(request)
		if err != nil {
			p.rejectMessage(request, err, p.client, p.server)
			return
		}
		x.call = call
		current := p.session.loadPolicy()
		subject := rules.NewCallSubject(p.session.buildOrigin(p.clientInfo.Load().name), new(*call))
		if current.IgnoresCall(subject, time.Now()) { // most calls, for which a worker would double the round trip
			x.approval = audit.ApprovedByPermissions
			defer p.session.recordIgnoredCall(current, subject)
		}
	}
	released := make(chan struct{})
	x.releaseReader = sync.OnceFunc(func() { close(released) })
	x.ctx, x.cancel = context.WithCancelCause(p.ctx)
	p.client.openRequest(request.id, x.cancel)
	p.startHandler(x.run)
	select {
	case <-released:
	case <-time.After(orderTimeout):
	}
}

func (p *proxy) readCall(request *message) (*mcp.Call, error) {
	tool, arguments := request.get("params.name"), request.get("params.arguments")
	if tool.Type != gjson.String {
		return nil, errors.New("its params.name is not a string")
	}
	input := "{}"
	if arguments.IsObject() {
		input = arguments.Raw
	} else if arguments.Type != gjson.Null {
		return nil, errors.New("its params.arguments is not an object")
	}
	call := p.NewCall(p.Server, tool.Str, input)
	call.ID = p.newID()
	call.IsReadOnly = p.getReadOnlyHint(tool.Str)
	return call, nil
}

func (x *exchange) run() {
	defer x.cancel(nil)
	defer x.releaseReader()
	if x.call != nil && x.approval == "" && !x.authorizeCall() {
		return
	}
	outcome, reason := x.forward()
	x.logOutcome(outcome, reason)
}

// authorizeCall applies the call rules. If the call may not run, it answers the client.
func (x *exchange) authorizeCall() bool {
	result := x.proxy.decide(x.ctx, job{Stage: rules.OnCall, Calls: []*mcp.Call{x.call}})
	if result.Action.IsRefusal() {
		x.sendFailure(result.Note)
		return false
	}
	x.attachRecord(result.Seq, "")
	if result.Action == mcp.Ask {
		x.releaseReader()
		if err := x.confirmCall(result.Note); err != nil {
			x.sendFailure(fmt.Sprintf("%s; it was denied, as %v", result.Note, err))
			x.logOutcome(audit.CallFailed, fmt.Sprintf("it was denied, as %v", err))
			return false
		}
	}
	if x.ctx.Err() != nil {
		x.logOutcome(audit.CallFailed, "it was cancelled, and never ran")
		return false
	}
	switch result.Action {
	case mcp.Accept:
		x.approval = audit.ApprovedByRule
	case mcp.Ask:
		x.approval = audit.ApprovedByPrompt
	default:
		x.approval = audit.ApprovedByPermissions
	}
	return true
}

// forward sends the request, and retries it until the server needs no more input.
func (x *exchange) forward() (outcome audit.CallOutcome, reason string) {
	const maxRoundCount = 32
	id, line := x.request.id, x.withholdAccepts()
	for roundCount := 1; ; roundCount++ {
		response := x.sendToServer(id, line)
		switch {
		case response == nil:
			return audit.CallUnknown, "it was cancelled or its connection closed, and its server may have gone on"
		case x.taskOutcome != nil:
			return x.waitForTask()
		case isURLRequired(response):
			x.decideRequiredURLs(response)
			return audit.CallFailed, ""
		case !isInputRequired(response):
			return getOutcome(response), ""
		case roundCount == maxRoundCount:
			reason = fmt.Sprintf("the server still asked for input after %d rounds", maxRoundCount)
			x.sendFailure(reason)
			return audit.CallFailed, reason
		}
		previous := x.request
		var err error
		if line, err = x.buildRetry(response); err != nil {
			return audit.CallFailed, fmt.Sprintf("it needed input, and %v", err)
		}
		id = encodeJSON(x.proxy.newID())
		if x.request != previous { // the client has retried, and has a limit of its own
			id = x.request.id
			roundCount = 0
		}
		line = setMember(line, "id", id)
	}
}

// sendToServer returns the response, or nil if the exchange ends first. A final response has already gone to the client.
func (x *exchange) sendToServer(id, line string) *message {
	calls := x.proxy.calls
	calls.openCall(x)
	wait := x.proxy.server.sendRequest(x.ctx, id, line, func(response *message) {
		if taskID := getCreatedTaskID(response); taskID != "" {
			calls.startTask(x, taskID)
		} else {
			calls.closeCall(x, id, true)
		}
		if !isInputRequired(response) && !isURLRequired(response) {
			x.sendResponse(response)
		}
	})
	x.releaseReader()
	response := wait()
	if response == nil {
		calls.closeCall(x, id, false)
	}
	return response
}

func (x *exchange) waitForTask() (outcome audit.CallOutcome, reason string) {
	select {
	case outcome = <-x.taskOutcome:
		return outcome, ""
	case <-x.ctx.Done():
		return audit.CallUnknown, "it went on as a task"
	}
}

func getOutcome(response *message) audit.CallOutcome {
	if !response.get("result").Exists() || response.get("result.isError").Bool() {
		return audit.CallFailed
	}
	return audit.CallSucceeded
}

// sendResponse passes the server's final response to the client, with the notes about the call's forms.
func (x *exchange) sendResponse(response *message) {
	if errors.Is(response.err, errLineTooLong) {
		x.sendFailure(fmt.Sprintf("the server's response was not passed on, as %v", response.err))
		return
	}
	line := response.raw
	if x.proxy.isOwnID(response.id) {
		line = setMember(line, "id", x.request.id)
	}
	if _, notes := x.listRecords(); notes != nil && response.get("result.content").IsArray() {
		for _, note := range notes {
			line = setMember(line, "result.content.-1", formatTextContent(note))
		}
	}
	x.proxy.client.respond(x.request.id, line)
}

// sendFailure answers a call with a tool error, which the model reads, and any other request with a protocol error.
func (x *exchange) sendFailure(reason string) {
	x.proxy.warn(reason)
	line := formatError(x.request.id, internalErrorCode, reason)
	if x.call != nil && !x.request.get("params.task").Exists() { // a request for a task has no tool result
		line = formatResult(x.request.id, `{"content":[`+formatTextContent(reason)+`],"isError":true}`)
		if x.proxy.clientInfo.Load().isStateless {
			line = setMember(line, "result.resultType", `"complete"`)
		}
	}
	x.proxy.client.respond(x.request.id, line)
}

// attachRecord adds a record that is to get the call's outcome, unless seq is 0, and a note, unless it is "".
func (x *exchange) attachRecord(seq int64, note string) {
	x.mutex.Lock()
	defer x.mutex.Unlock()
	if seq != 0 {
		x.recordSeqs = append(x.recordSeqs, seq)
	}
	if note != "" && !slices.Contains(x.notes, note) {
		x.notes = append(x.notes, note)
	}
}

func (x *exchange) listRecords() (recordSeqs []int64, notes []string) {
	x.mutex.Lock()
	defer x.mutex.Unlock()
	return slices.Clone(x.recordSeqs), slices.Clone(x.notes)
}

func (x *exchange) logOutcome(outcome audit.CallOutcome, reason string) {
	recordSeqs, _ := x.listRecords()
	if x.call == nil || recordSeqs == nil {
		return
	}
	p := x.proxy
	p.queueOutcome(engine.CallOutcome{
		Call: &mcp.Call{ID: x.call.ID, Tool: x.call.Tool}, Server: p.Server, Session: p.sessionID, Client: p.clientInfo.Load().name,
		RecordSeqs: recordSeqs, Outcome: outcome, ApprovedBy: x.approval, Reason: reason,
	})
}

// queueOutcome logs the outcomes of a short period with one sync, which would otherwise delay the next decision.
func (p *proxy) queueOutcome(outcome engine.CallOutcome) {
	const batchPeriod = 20 * time.Millisecond
	p.mutex.Lock()
	p.outcomes = append(p.outcomes, outcome)
	isFirst := len(p.outcomes) == 1
	p.mutex.Unlock()
	if !isFirst {
		return
	}
	time.Sleep(batchPeriod)
	p.mutex.Lock()
	outcomes := p.outcomes
	p.outcomes = nil
	p.mutex.Unlock()
	if err := engine.LogOutcomes(p.State, outcomes...); err != nil {
		p.warn(fmt.Sprintf("the end of a call was not logged (%v); run `elicit-hook doctor`", err))
	}
}

func isURLRequired(response *message) bool {
	return response.get("error.code").Int() == urlRequiredCode
}

// decideRequiredURLs handles error -32042. The client gets its URLs only if no rule refuses any of them.
func (x *exchange) decideRequiredURLs(response *message) {
	for _, params := range response.get("error.data.elicitations").ForEach {
		e := x.newElicitation(gjson.Parse(setMember(params.Raw, "mode", `"url"`)))
		if e.decideRequest(x.ctx) != "" {
			x.sendFailure(cmp.Or(e.note, "the server needs a URL to be opened, and the rules refused that"))
			return
		}
	}
	x.sendResponse(response)
}
