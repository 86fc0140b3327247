package proxy

import (
	"cmp"
	"slices"

	"github.com/tidwall/gjson"

	"elicit-hook/internal/audit"
	"elicit-hook/internal/digest"
	"elicit-hook/internal/text"
)

const relatedTaskPath = `_meta.io\.modelcontextprotocol/related-task.taskId`

// getCreatedTaskID returns the task that the response to a call has started, or "".
func getCreatedTaskID(response *message) string {
	if response.get("result.resultType").Str == "task" {
		return response.get("result.taskId").Str
	}
	return response.get("result.task.taskId").Str
}

// startTask keeps x open until observeTask sees the end of the task.
func (t *callTracker) startTask(x *exchange, taskID string) {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	x.taskOutcome = make(chan audit.CallOutcome, 1)
	t.tasks[taskID] = x
}

// observeTask reads a task's state from a server's response or notification, which passes unchanged.
func (p *proxy) observeTask(m *message) {
	state := m.get("result")
	if m.method != "" {
		state = m.get("params")
	}
	taskID, resultTaskID := state.Get("taskId").Str, state.Get(relatedTaskPath).Str
	status := state.Get("status").Str
	switch {
	case taskID != "" && status == "input_required":
		p.logTaskInput(taskID, state.Get("inputRequests"))
	case taskID != "" && slices.Contains([]string{"completed", "failed", "cancelled"}, status), resultTaskID != "" && state.Get("content").Exists():
		x, isOpen := takeEntry(&p.calls.mutex, p.calls.tasks, cmp.Or(taskID, resultTaskID))
		if !isOpen {
			return
		}
		p.calls.closeCall(x, encodeJSON(p.newID()), status != "cancelled")
		if status == "failed" || status == "cancelled" || state.Get("isError").Bool() || state.Get("result.isError").Bool() {
			x.taskOutcome <- audit.CallFailed
		} else {
			x.taskOutcome <- audit.CallSucceeded
		}
	}
}

// logTaskInput logs each elicitation of a task once, although every poll repeats it.
func (p *proxy) logTaskInput(taskID string, inputRequests gjson.Result) {
	for key, request := range inputRequests.ForEach {
		if request.Get("method").Str != elicitMethod || !p.State.Session(p.sessionID).ClaimOnce(digest.HashKey(taskID, key.Str)) {
			continue
		}
		reason := "the input request " + text.Quote(text.Truncate(key.Str, 60)) + " of a task went to the client, and no rule applies to it or to its answer"
		p.startHandler(func() {
			p.logProblem(&audit.Record{Event: audit.EventError, Code: audit.CodeTaskInput, Reason: reason})
		})
	}
}
