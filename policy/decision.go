package policy

import (
	"cmp"
	"strings"

	"elicit-hook/internal/form"
	"elicit-hook/internal/mcp"
	"elicit-hook/internal/text"
	"elicit-hook/rules"
)

// Responder is who gave an answer.
type Responder string

// ByClient is the program that shows the forms, with no person attending.
const (
	ByRule     Responder = "rule"
	ByMemory   Responder = "memory"
	ByApprover Responder = "delegate"
	ByPerson   Responder = "person"
	ByClient   Responder = "client"
	ByUnknown  Responder = "unknown"
)

// Answer is an action and who gave it.
type Answer struct {
	Action  mcp.Action
	Content form.Content // with an accept of a form
	By      Responder
	RuleRef RuleRef // zero if no rule had an effect
	// LiteralFields lists the fields whose values are literals in a rule file.
	LiteralFields []string
}

// Decision is what to do about a request or a result, and why. It is a value: nothing changes it,
// and its methods return a new one.
type Decision struct {
	Stage  rules.Stage
	Answer Answer
	// Original is the accept that a result rule changed.
	Original *Answer
	// NoRuleMatched says that no rule had an effect.
	NoRuleMatched bool
	// HasAbsentRead says that an approval was withheld because its jq read an absent value.
	HasAbsentRead bool
	// RanApprovers says that an approver rule applied.
	RanApprovers bool
	// Replies are what the approvers said, in the order in which they were run.
	Replies []ApproverReply
	// ApproverReason is the reason of the approver that refused or asked. The engine sets it, with its values masked.
	ApproverReason string
	// PinnedFields is the fields that the approvers set.
	PinnedFields PinnedFields
	// CacheKey is set if a person's accept of this request is to be remembered.
	CacheKey *CacheKey
	// LimitedRules are the rules whose limit this answer counts against.
	LimitedRules []RuleRef
	// RecordPaths lists the values that matching rules log as plaintext.
	RecordPaths []string

	// Files are all that were in force, dry-run files included.
	Files []*RuleFile
	// DryRunResults is what the dry-run files would have done.
	DryRunResults []DryRunResult

	Explanation
	Trace []Trace
	// LimitExceeded says that jq or a regex was abandoned, and may still be using memory.
	LimitExceeded bool
}

// HasResponse reports whether the decision has an answer of its own to send. If not, the dialog
// opens, or the answer from the dialog stands.
func (decision Decision) HasResponse() bool {
	if decision.Stage == rules.OnResult {
		return decision.Original != nil
	}
	return decision.Answer.Action == mcp.Accept || decision.Answer.Action.IsRefusal()
}

// FormatStatedReason returns what the rule that refused or asked, and its approver, say to the model and the
// person, or "". A file that is not trusted says nothing, as its text could instruct the model.
func (decision Decision) FormatStatedReason() string {
	answer := decision.Answer
	rule := answer.RuleRef.Rule
	isRestricted := answer.Action.IsRefusal() || answer.Action == mcp.Ask
	if !isRestricted || rule == nil || !rule.IsRestrictive() || !answer.RuleRef.RuleFile.Trusted {
		return ""
	}
	const maxBytes = 1000
	words := strings.Fields(rule.Reason + " " + decision.ApproverReason)
	return text.Truncate(strings.Join(words, " "), maxBytes)
}

// DescribeCallAnswer says who allowed, refused or asks about a tool call, and why. It is "" for a call that is left to the client.
func (decision Decision) DescribeCallAnswer() string {
	answer := decision.Answer
	actor := "the policy"
	if answer.RuleRef.Rule != nil {
		actor = answer.RuleRef.String()
		if answer.By == ByApprover {
			actor = "the approver of " + actor
		}
	}
	verb := answer.Action.PastTense()
	switch answer.Action {
	case mcp.None:
		return ""
	case mcp.Accept:
		verb = "allowed"
	case mcp.Ask:
		verb = "wants a person to approve"
	}
	description := actor + " " + verb + " this call"
	if reason := decision.FormatStatedReason(); reason != "" {
		description += ": " + reason
	}
	return strings.Join(append([]string{description}, decision.Problems...), "; ")
}

// WithReason returns the decision with one more reason.
func (decision Decision) WithReason(code Code, format string, args ...any) Decision {
	decision.addReason(code, format, args...)
	return decision
}

// WithProblem returns the decision with one more reason, which is shown to the person.
func (decision Decision) WithProblem(code Code, format string, args ...any) Decision {
	decision.addProblem(code, format, args...)
	return decision
}

// WithAuditFailure returns the decision that applies when its record cannot be written. A refusal stands.
// Anything else is cancelled, as it is an approval or may lead to one.
func (decision Decision) WithAuditFailure(cause error) Decision {
	original := decision.Answer
	// A call that only a dry-run file matched is not approved, and goes on as it would without that file.
	isLeftToClient := original.Action == mcp.None && !decision.RanApprovers
	if original.Action.IsRefusal() || isLeftToClient {
		return decision.WithProblem(CodeStateError, "%v", cause)
	}
	if decision.Stage == rules.OnResult {
		decision.Original = cmp.Or(decision.Original, &original)
	}
	decision.Answer = Answer{Action: mcp.Cancel}
	decision.LimitedRules = nil
	decision.CacheKey = nil
	if original.Action == mcp.Accept {
		return decision.WithProblem(CodeStateError, "%s was cancelled, as %v", describeAccept(original), cause)
	}
	if decision.Stage == rules.OnCall {
		return decision.WithProblem(CodeStateError, "the call was cancelled, as %v", cause)
	}
	return decision.WithProblem(CodeStateError, "it was not shown, as %v", cause)
}

// WithAcceptBlocked returns the decision that applies when its own accept may not be sent. On a result,
// where silence would let the person's own answer through, that is a cancel.
func (decision Decision) WithAcceptBlocked(cause error) Decision {
	if decision.Answer.Action != mcp.Accept || !decision.HasResponse() {
		return decision.WithProblem(CodeStateError, "%v", cause)
	}
	replacement := mcp.Ask
	if decision.Stage == rules.OnResult {
		replacement = mcp.Cancel
	}
	decision.Answer = Answer{Action: replacement, By: decision.Answer.By, RuleRef: decision.Answer.RuleRef}
	decision.LimitedRules = nil
	return decision.WithProblem(CodeStateError, "the accept of %s was withheld: %v", decision.Answer.RuleRef, cause)
}
