package proxy

import (
	"maps"
	"slices"
	"sync"
	"time"

	"elicit-hook/internal/mcp"
	"elicit-hook/internal/store"
)

// maxStoppedCount bounds the cancelled and completed calls that are kept.
const maxStoppedCount = 100

// A callTracker knows the calls that may have raised a server's request, which on the 2025 revisions names none.
type callTracker struct {
	mutex sync.Mutex
	// open has the exchanges that the server is working on, oldest first, and tasks those of them that have become a task.
	open  []*exchange
	tasks map[string]*exchange
	// stopped has the calls that may still raise a form although nobody waits for them, by the id that the server got.
	stopped map[string]stoppedCall
	// sendsUnsolicited is set for a server that has sent a request with no call open.
	sendsUnsolicited bool
}

type stoppedCall struct {
	call     *mcp.Call // nil if it is not known
	lifetime store.CallLifetime
}

func newCallTracker(dir store.Dir, server string) *callTracker {
	return &callTracker{tasks: map[string]*exchange{}, stopped: map[string]stoppedCall{}, sendsUnsolicited: dir.SendsUnsolicitedRequests(server)}
}

func (t *callTracker) openCall(x *exchange) {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	t.open = append(t.open, x)
}

// closeCall keeps the call as a candidate if it was cancelled, or if its server's forms may follow the result.
func (t *callTracker) closeCall(x *exchange, id string, isCompleted bool) {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	t.open = slices.DeleteFunc(t.open, func(other *exchange) bool { return other == x })
	if isCompleted && !t.sendsUnsolicited {
		return
	}
	now := time.Now()
	t.deleteExpired(now)
	stopped := stoppedCall{call: x.call, lifetime: store.NewCallLifetime(now)}
	stopped.lifetime.StopWaiting(now)
	stopped.lifetime.Completed = isCompleted
	key := normalizeID(id)
	if len(t.stopped) >= maxStoppedCount { // one unknown call stands for all further ones of its kind
		stopped.call = nil
		key = "cancelled"
		if isCompleted {
			key = "completed"
		}
	}
	t.stopped[key] = stopped
}

// deleteCancelled handles the server's late response to id.
func (t *callTracker) deleteCancelled(id string) {
	takeEntry(&t.mutex, t.stopped, normalizeID(id))
}

func (t *callTracker) deleteExpired(now time.Time) {
	maps.DeleteFunc(t.stopped, func(_ string, stopped stoppedCall) bool { return stopped.lifetime.IsExpired(now) })
}

// listCandidates returns the open exchanges, and the calls that may have raised a request. A nil call is one that is not known.
// taskID is the task that the request says it belongs to, or "".
func (t *callTracker) listCandidates(taskID string) (exchanges []*exchange, calls []*mcp.Call) {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	t.deleteExpired(time.Now())
	hasOpenCall := len(t.open) > 0
	for _, x := range t.open {
		calls = append(calls, x.call)
	}
	for _, id := range slices.Sorted(maps.Keys(t.stopped)) {
		calls = append(calls, t.stopped[id].call)
		hasOpenCall = hasOpenCall || !t.stopped[id].lifetime.Completed
	}
	isForeignTask := taskID != "" && t.tasks[taskID] == nil // it was started through another connection
	hasUncancelledCall := slices.ContainsFunc(t.open, func(x *exchange) bool { return x.ctx.Err() == nil })
	if isForeignTask || hasOpenCall && !hasUncancelledCall { // the unknown call keeps cancelled calls alone from approving a form
		return slices.Clone(t.open), append(calls, nil)
	}
	if !hasOpenCall {
		t.sendsUnsolicited = true
		return nil, nil
	}
	return slices.Clone(t.open), calls
}
