package audit

import (
	"slices"
	"strings"

	"elicit-hook/internal/mcp"
)

// Role is the function of a record in an exchange.
type Role int

const (
	// RoleStandalone refers to no other record and decides nothing, such as a trust or a prune.
	RoleStandalone Role = iota
	// RoleRequest is a request or a call. A call has no result.
	RoleRequest
	// RoleResponse is a result or a withdrawal whose request is certain, or for which none was known.
	RoleResponse
	// RoleAmbiguousResponse is a result or a withdrawal with several candidates. It belongs to the exchange of each.
	RoleAmbiguousResponse
	// RoleAnnotation is any other record that refers to an earlier one, such as an error or an outcome.
	RoleAnnotation
)

// StartsExchange reports whether a record of this kind starts an exchange.
func (e Event) StartsExchange() bool { return e == EventRequest || e == EventCall }

// classifyRecord returns the role of line, whose kind is event, and the seq of each record that it refers to.
func classifyRecord(line Line, event Event) (role Role, references []int64) {
	if event.StartsExchange() {
		return RoleRequest, nil
	}
	isResponse := event == EventResult || event == EventWithdrawal
	request := line.Get("request").Int()
	switch {
	case request > 0 && isResponse:
		return RoleResponse, []int64{request}
	case request > 0:
		return RoleAnnotation, []int64{request}
	case !isResponse:
		return RoleStandalone, nil
	}
	for _, candidate := range line.Get("candidates").ForEach {
		references = append(references, candidate.Int())
	}
	if references == nil {
		return RoleResponse, nil
	}
	return RoleAmbiguousResponse, references
}

// Entry is a line from one of several logs.
type Entry struct {
	Line     Line
	LogIndex int
	// A search sets these fields. MatchCount is how many of the filter's conditions held before one failed.
	// PrintedState is empty until the entry is printed.
	MatchCount   int
	PrintedState string

	// A Joiner sets these fields. Index counts the entries that it received earlier.
	Seq, Index int64
	Event      Event
	Role       Role
	Exchange   *Exchange // nil if the entry was joined as an ambiguous response

	record *Record
}

// Record returns the record, which it decodes once. A field of the wrong type is left empty, and so are
// Form and Policy, which are the slowest to decode and which no list shows.
func (e *Entry) Record() *Record {
	if e.record == nil {
		e.record, _ = e.Line.Decode("form", "policy")
	}
	return e.record
}

// IsOutcome reports whether the record says how a call ended.
func (e *Entry) IsOutcome() bool { return e.Role == RoleAnnotation && e.Event == EventOutcome }

// Exchange is a record with the later ones that refer to it. The first is usually a request or a call.
// A result comes first if its request is unknown, was pruned, or is outside the join window.
type Exchange struct {
	First *Entry
	Later []*Entry // in log order
	// IsLate is set if First is a result whose request is in the log, but outside the join window.
	IsLate bool
}

// IsDecision reports whether the exchange is a call, a request or a response, and not maintenance or an error.
func (x *Exchange) IsDecision() bool {
	return x.First.Role != RoleStandalone && x.First.Role != RoleAnnotation
}

// FindByRole returns the later entries that have a role.
func (x *Exchange) FindByRole(role Role) []*Entry {
	return slices.DeleteFunc(slices.Clone(x.Later), func(e *Entry) bool { return e.Role != role })
}

// FindResponse returns the result or withdrawal if that is certain, or else First.
func (x *Exchange) FindResponse() *Entry {
	for _, entry := range x.Later {
		if entry.Role == RoleResponse {
			return entry
		}
	}
	return x.First
}

// IsAmbiguous reports whether the request has only ambiguous responses.
func (x *Exchange) IsAmbiguous() bool {
	return x.FindResponse() == x.First && len(x.FindByRole(RoleAmbiguousResponse)) > 0
}

// FindCallOutcome returns how the exchange's call ended, or "" if the log does not say.
func (x *Exchange) FindCallOutcome() (outcome CallOutcome) {
	for _, entry := range x.Later {
		if entry.IsOutcome() {
			outcome = CallOutcome(entry.Line.Field("outcome"))
		}
	}
	if outcome != "" && strings.Contains(x.First.Line.Text, `tools"`) && x.First.Record().Tools != nil { // few records need decoding
		return CallAmbiguous
	}
	return outcome
}

// awaitsResponse reports whether the request was left to the dialog, and has no certain response yet.
func (x *Exchange) awaitsResponse() bool {
	return x.First.Event == EventRequest && x.First.Line.Field("action") == string(mcp.Ask) && x.FindResponse() == x.First
}

// FindApproval returns what let the exchange's call run, or "" if the log does not say or several calls were open.
func (x *Exchange) FindApproval() (approval Approval) {
	for _, entry := range x.Later {
		if entry.IsOutcome() {
			approval = Approval(entry.Line.Field("approved_by"))
		}
	}
	if approval != "" && x.FindCallOutcome() == CallAmbiguous {
		return ""
	}
	return approval
}

// FindSupersedingApproval returns what let a call run, if the exchange is a call and that was not its rule.
// Otherwise it returns "": how the call behind a form was approved says nothing about who answered the form.
func (x *Exchange) FindSupersedingApproval() Approval {
	if x.First.Event != EventCall {
		return ""
	}
	if approval := x.FindApproval(); approval != ApprovedByRule {
		return approval
	}
	return ""
}

// IsSettled reports whether no later record is expected: it was refused, or its answer and its call's outcome are known.
func (x *Exchange) IsSettled() bool {
	response := x.FindResponse().Record()
	switch {
	case x.First.Role != RoleRequest, response.Action.IsRefusal(), response.Event == EventWithdrawal, x.FindCallOutcome() != "":
		return true
	case x.awaitsResponse():
		return x.IsAmbiguous()
	}
	return x.First.Record().Calls() == nil
}

// Entries iterates over First and Later.
func (x *Exchange) Entries(yield func(*Entry) bool) {
	if yield(x.First) {
		slices.Values(x.Later)(yield)
	}
}
