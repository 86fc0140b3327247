package hook

import (
	"fmt"

	"elicit-hook/internal/audit"
	"elicit-hook/internal/claudecode"
	"elicit-hook/internal/engine"
	"elicit-hook/internal/mcp"
	"elicit-hook/policy"
)

// handleInvalidPayload logs cause, as Claude Code shows no error. The call or dialog still proceeds, so it
// is stored as open: otherwise its events would be attributed to another one.
func (e *event) handleInvalidPayload(cause error) error {
	p := e.payload
	switch {
	case p.Event == claudecode.Elicitation && p.Server != "":
		return e.handleInvalidRequest(cause)
	case p.Event == claudecode.ElicitationResult && p.Action == mcp.Accept:
		return e.handleInvalidAccept(cause)
	case p.Event == claudecode.PreToolUse && p.Call != nil && p.Server == "":
		return e.sendRefusal(policy.CodeInvalidPayload, 0, "the call was denied, as no rule can be matched without its server: "+cause.Error())
	case p.Call != nil && p.Event != claudecode.PermissionRequest:
		return e.handleInvalidCall(cause)
	}
	e.hook.warn(e.logInvalidPayload(cause))
	return cause
}

// handleInvalidCall lets the call rules restrict a call whose arguments are not known.
func (e *event) handleInvalidCall(cause error) error {
	e.payload.Call.ID = ""
	e.payload.Call.Input = ""
	e.hook.warn(e.logInvalidPayload(cause))
	if e.payload.Event != claudecode.PreToolUse {
		e.closeCall()
		return cause
	}
	e.hook.warn(cause) // and no error, as Claude Code reads an answer only after exit 0
	return e.openCall(nil)
}

func (e *event) logInvalidPayload(cause error) error {
	return e.logProblem(&audit.Record{Event: audit.EventError, Code: string(policy.CodeInvalidPayload), Reason: cause.Error()})
}

// handleInvalidRequest leaves a request to the dialog, if that can be logged.
func (e *event) handleInvalidRequest(cause error) error {
	err := e.logInvalidPayload(cause)
	if err == nil {
		request := e.buildOrigin()
		err = e.dialogs.BeginRequest(request, e.hook.Now()).OpenDialog(&engine.Dialog{Request: *request})
	}
	if err != nil {
		return e.sendRefusal(policy.CodeInvalidPayload, 0, fmt.Sprintf("a request was cancelled, as it could be neither read (%v) nor recorded (%v)", cause, err))
	}
	e.addProblemNotice(e.payload.Server, "a request was left to the dialog: "+cause.Error())
	return cause
}

// handleInvalidAccept passes an accept through, if no result rule might have stopped it and it can be logged.
func (e *event) handleInvalidAccept(cause error) error {
	if e.policy().HasResultGuard(e.payload.Server) {
		return e.sendRefusal(policy.CodeInvalidPayload, 0, "an accept was cancelled, as the result rules could not see it: "+cause.Error())
	}
	if err := e.logInvalidPayload(cause); err != nil {
		return e.sendRefusal(policy.CodeInvalidPayload, 0, fmt.Sprintf("an accept was cancelled, as it could be neither read (%v) nor recorded (%v)", cause, err))
	}
	return cause
}

// sendRefusal cancels the request or denies the call, and logs reason. seq is the record of the decision that this
// replaces, or 0. It returns no error for the payload, as Claude Code reads an answer only after exit 0.
func (e *event) sendRefusal(code policy.Code, seq int64, reason string) error {
	e.addProblemNotice(e.payload.Server, reason)
	e.hook.warn(e.logProblem(&audit.Record{Event: audit.EventError, Code: string(code), RequestSeq: seq, Action: mcp.Cancel, Reason: reason}))
	if e.payload.Event == claudecode.PreToolUse {
		return e.hook.print(claudecode.FormatDenial(reason))
	}
	answer, _ := claudecode.FormatAnswer(e.payload.Event, mcp.Cancel, nil) // only content can fail to encode
	return e.hook.print(answer)
}
