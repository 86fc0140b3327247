// Package audit keeps the log: append-only segments of hash-chained JSON lines.
package audit

import (
	"maps"
	"reflect"
	"slices"
	"time"

	"elicit-hook/internal/mcp"
)

// FormatVersion is the record format.
const FormatVersion = 1

// TimeLayout has a fixed width, so that times sort as text.
const TimeLayout = "2006-01-02T15:04:05.000Z"

// Event is the kind of a record.
type Event string

// The kinds of record.
const (
	EventCall       Event = "call"
	EventRequest    Event = "request"
	EventResult     Event = "result"
	EventWithdrawal Event = "withdrawal"
	EventSave       Event = "save"
	EventForget     Event = "forget"
	EventPause      Event = "pause"
	EventResume     Event = "resume"
	EventOutcome    Event = "outcome"
	EventTrust      Event = "trust"
	EventError      Event = "error"
	EventRewrite    Event = "rewrite"
	EventPrune      Event = "prune"
	EventRecovery   Event = "recovery"
)

// CallOutcome is how a tool call ended.
type CallOutcome string

// CallSucceeded means only that the tool returned without an error.
const (
	CallSucceeded CallOutcome = "succeeded"
	CallFailed    CallOutcome = "failed"
	CallUnknown   CallOutcome = "unknown"
	// CallAmbiguous is never logged. It is an exchange's outcome if several calls were open, and some have one.
	CallAmbiguous CallOutcome = "doubtful"
)

// Describe describes how the call ended, or is empty if the log does not say.
func (o CallOutcome) Describe() string {
	switch o {
	case "":
		return ""
	case CallUnknown, CallAmbiguous:
		return "outcome " + string(o)
	}
	return "call " + string(o)
}

// Approval is what let a tool call run.
type Approval string

// The values of a record's approved_by.
const (
	ApprovedByRule        Approval = "rule"        // a call rule accepted it, and no prompt was raised
	ApprovedByPrompt      Approval = "prompt"      // the permission prompt was raised
	ApprovedByPermissions Approval = "permissions" // the client's own permissions let it run
	ApprovedByOverride    Approval = "override"    // it ran although a rule denied it
)

// Record is one line of the log. docs/log.md describes each field.
type Record struct {
	FormatVersion int    `json:"v"`
	Seq           int64  `json:"seq"`
	Time          string `json:"time"`
	Event         Event  `json:"event"`

	Server     string      `json:"server,omitempty"`
	Action     mcp.Action  `json:"action,omitempty"`
	Responder  string      `json:"by,omitempty"`
	Rule       string      `json:"rule,omitempty"`
	RequestSeq int64       `json:"request,omitempty"`
	Outcome    CallOutcome `json:"outcome,omitempty"`
	// ApprovedBy is set on the outcome of a call that ran.
	ApprovedBy Approval `json:"approved_by,omitempty"`
	// IsAmbiguous is set on a result or a withdrawal that may belong to any of CandidateSeqs.
	IsAmbiguous   bool    `json:"doubtful,omitempty"`
	CandidateSeqs []int64 `json:"candidates,omitempty"`

	Mode    mcp.Mode   `json:"mode,omitempty"`
	Message string     `json:"message,omitempty"`
	Form    []Field    `json:"form,omitzero"`
	URL     string     `json:"url,omitempty"`
	Tool    *ToolCall  `json:"tool,omitempty"`
	Tools   []ToolCall `json:"tools,omitempty"` // instead of Tool, when several calls were open
	// Agent and AgentType name the subagent that made the call.
	Agent     string `json:"agent,omitempty"`
	AgentType string `json:"agent_type,omitempty"`
	// IsPartial says that something was cut or masked, so the request cannot be rebuilt exactly.
	IsPartial bool `json:"partial,omitempty"`

	Content       Values          `json:"content,omitzero"`
	Original      *OriginalAnswer `json:"overrode,omitempty"`
	Approver      string          `json:"approver,omitempty"`
	Reason        string          `json:"reason,omitempty"`
	Code          string          `json:"code,omitempty"`    // a policy.Code, or one of those below
	IsProblem     bool            `json:"problem,omitempty"` // the reason is one that the person was told of
	Skipped       []SkippedRule   `json:"skipped,omitempty"`
	DryRunResults []DryRunResult  `json:"observed,omitempty"`
	Source        string          `json:"source,omitempty"`
	SourceHash    string          `json:"source_hash,omitempty"`
	Policy        []PolicyFile    `json:"policy,omitempty"`

	Pruned    *PrunedRange  `json:"pruned,omitempty"`
	Recovered *RecoveryInfo `json:"recovered,omitempty"`

	Version    string `json:"version,omitempty"` // of the program
	Client     string `json:"client,omitempty"`
	User       string `json:"user"`
	Hostname   string `json:"hostname"`
	ProjectDir string `json:"project_dir,omitempty"`
	Repository string `json:"repository,omitempty"` // the root of the main checkout
	Session    string `json:"session,omitempty"`
	PrevHash   string `json:"prev"`
}

// The codes of records that are not decisions.
const (
	CodeRetracted    = "retracted"
	CodeNotifyFailed = "notify_failed"
	CodeOverride     = "override"
	CodeWorkerFailed = "worker_failed"
	CodeTaskInput    = "task_input"
	CodeTrusted      = "trusted"
	CodeRevoked      = "revoked"
)

// ListRecordKeys returns the names of a record's fields.
func ListRecordKeys() []string {
	return slices.Sorted(maps.Keys(getFieldIndexes()[reflect.TypeFor[Record]()]))
}

// ParseTime returns the record's time, or the zero time if it is invalid.
func (r *Record) ParseTime() time.Time {
	t, _ := time.Parse(time.RFC3339, r.Time)
	return t
}

// Calls returns the tool calls that were open.
func (r *Record) Calls() []ToolCall {
	if r.Tool != nil {
		return []ToolCall{*r.Tool}
	}
	return r.Tools
}

// ToolCall is a tool call.
type ToolCall struct {
	Name   string `json:"name"`
	ID     string `json:"id,omitempty"`
	Source string `json:"source,omitempty"` // where its server was configured
	Input  Values `json:"input,omitempty"`
	// IsReadOnly is the tool's readOnlyHint, or nil if it was not known.
	IsReadOnly *bool `json:"read_only,omitempty"`
}

// PlaintextInput returns the arguments that are in plaintext.
func (t *ToolCall) PlaintextInput() Values {
	plaintext := maps.Clone(t.Input)
	maps.DeleteFunc(plaintext, func(_ string, value any) bool {
		_, isRedacted := FormatRedacted(value)
		return isRedacted
	})
	return plaintext
}

// PolicyFile is one rule file that was loaded.
type PolicyFile struct {
	Source string `json:"source"`
	Hash   string `json:"hash"` // empty if it could not be read
	// Status is "broken", "untrusted", "last good" or "observing", and empty for an enforced file.
	Status string `json:"standing,omitempty"`
}

// String names the file, and its Status if it has one.
func (f PolicyFile) String() string {
	if f.Status == "" {
		return f.Source
	}
	return f.Source + " (" + f.Status + ")"
}

// OriginalAnswer is the answer that a result rule changed.
type OriginalAnswer struct {
	Action    mcp.Action `json:"action"`
	Responder string     `json:"by"`
	Rule      string     `json:"rule,omitempty"`
	Source    string     `json:"source,omitempty"`
	Content   Values     `json:"content,omitzero"`
}

// SkippedRule is a rule that was for the server but did not apply.
type SkippedRule struct {
	Rule   string `json:"rule"`
	Source string `json:"source"`
	Reason string `json:"why"`
	Code   string `json:"code,omitempty"`
}

// PrunedRange names the last record that a prune removed.
type PrunedRange struct {
	LastSeq      int64  `json:"through"`
	Hash         string `json:"hash"`
	SegmentCount int    `json:"segments"`
}

// RecoveryInfo describes the corrupt lines between the last valid record and this one.
type RecoveryInfo struct {
	LastValidHash    string `json:"after"`
	CorruptLineCount int    `json:"lines"`
	IsHeadMissing    bool   `json:"head_lost,omitempty"`
}

// DescribeAsk says what became of a call that a rule asked about. Behind the proxy, a client may have no way to ask.
func DescribeAsk(client string) string {
	if DescribeClient(client) == DescribeClient("") {
		return "went to the permission prompt"
	}
	return "needed a person's approval"
}

// DescribeClient returns a record's client for a sentence. Records from before 0.3.0 name none, and are all from Claude Code.
func DescribeClient(client string) string {
	if client == "" || client == "claude-code" {
		return "Claude Code"
	}
	return client
}
