package report

import (
	"slices"

	"elicit-hook/internal/audit"
	"elicit-hook/internal/mcp"
)

// Outcome is how an exchange ended.
type Outcome int

// An exchange is Ambiguous if each of its results may belong to another request. It is Unanswered
// if it was left to the dialog and the log has no result for it. A call that is not known to have run
// is Prompted if it went to the permission prompt, and Deferred if it was left to the client's permissions.
const (
	Accepted Outcome = iota
	Declined
	Cancelled
	Withdrawn
	Ambiguous
	Unanswered
	Prompted
	Deferred
	outcomeCount
)

var outcomeByAction = map[mcp.Action]Outcome{mcp.Accept: Accepted, mcp.Decline: Declined, mcp.Cancel: Cancelled, mcp.None: Deferred}

func classifyOutcome(event audit.Event, action mcp.Action) Outcome {
	outcome, isFinal := outcomeByAction[action]
	switch {
	case event == audit.EventWithdrawal:
		return Withdrawn
	case isFinal:
		return outcome
	case event == audit.EventCall:
		return Prompted
	}
	return Unanswered
}

// outcomeNames are also the classes in the style sheet.
var outcomeNames = []string{"accepted", "declined", "cancelled", "withdrawn", "doubtful", "unanswered", "prompted", "deferred"}

func (o Outcome) String() string { return outcomeNames[o] }

// Responder is who gave an answer.
type Responder int

// The first three need no dialog. NoResponder is that of a Withdrawn or Unanswered exchange.
const (
	ByRule Responder = iota
	ByCache
	ByApprover
	ByPerson
	ByClient
	ByPrompt
	ByPermissions
	ByOverride
	ByUnknown
	NoResponder
	responderCount
)

// responderNames are the values of a record's by or approved_by, and the classes in the style sheet.
var responderNames = []string{"rule", "memory", "delegate", "person", "client", "prompt", "permissions", "override", "unknown", "nobody"}

func parseResponder(by string) Responder {
	if i := slices.Index(responderNames[:ByUnknown], by); i >= 0 {
		return Responder(i)
	}
	return ByUnknown
}

func (r Responder) String() string { return responderNames[r] }

// Counts counts exchanges, by outcome and by who answered.
type Counts struct {
	Total      int64
	Outcomes   [outcomeCount]int64
	Responders [responderCount]int64
}

func (c *Counts) add(o Outcome, by Responder) {
	c.Total++
	c.Outcomes[o]++
	c.Responders[by]++
}

// AutomaticCount counts the answers from rules, the cache and approvers.
func (c Counts) AutomaticCount() int64 {
	return c.Responders[ByRule] + c.Responders[ByCache] + c.Responders[ByApprover]
}

// ManualCount counts the answers of people.
func (c Counts) ManualCount() int64 { return c.Responders[ByPerson] }
