package query

import (
	"fmt"
	"time"

	"elicit-hook/internal/audit"
)

// settleTimeout is how long a followed exchange is held back for its answer and its call's outcome.
const settleTimeout = 5 * time.Second

// A rowJoiner joins entries into exchanges. While it follows a log, exchanges stay open across flushes.
// It then emits one when it is settled or has waited for settleTimeout, and again after each later record.
type rowJoiner struct {
	*audit.Joiner
	emit   func(*audit.Exchange) error
	follow bool
	// isLive is set once the records that were already in the log have been emitted.
	isLive bool
	states map[*audit.Exchange]*followState
}

type followState struct {
	deadline     time.Time
	emittedCount int // of the exchange's entries
}

func newRowJoiner(follow bool, emit func(*audit.Exchange) error) *rowJoiner {
	j := &rowJoiner{emit: emit, follow: follow, states: map[*audit.Exchange]*followState{}}
	j.Joiner = audit.NewJoiner(func(x *audit.Exchange) error {
		state := j.states[x]
		delete(j.states, x)
		if state != nil && state.emittedCount > len(x.Later) {
			return nil
		}
		return emit(x)
	})
	return j
}

// flushAt emits the exchanges that are due at now.
func (j *rowJoiner) flushAt(now time.Time) error {
	if !j.follow {
		return j.Flush()
	}
	for _, x := range j.OpenExchanges() {
		if j.states[x] == nil {
			j.states[x] = &followState{deadline: now.Add(settleTimeout)}
		}
		state := j.states[x]
		if state.emittedCount > len(x.Later) {
			continue
		}
		isTimedOut := state.emittedCount == 0 && !now.Before(state.deadline)
		if j.isLive && !isTimedOut && !x.IsSettled() {
			continue
		}
		state.emittedCount = 1 + len(x.Later)
		if err := j.emit(x); err != nil {
			return err
		}
	}
	j.isLive = true
	return nil
}

// updatePrintedState reports whether the row has changed since it was last printed. The outcome of a call
// whose form was refused or withdrawn is no change.
func updatePrintedState(x *audit.Exchange) bool {
	response := x.FindResponse()
	state := fmt.Sprint(response.Seq, x.IsAmbiguous(), x.FindSupersedingApproval())
	if !response.Record().Action.IsRefusal() && response.Event != audit.EventWithdrawal {
		state += string(x.FindCallOutcome())
	}
	isChanged := state != x.First.PrintedState
	x.First.PrintedState = state
	return isChanged
}
