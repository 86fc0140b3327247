package policy

import (
	"context"
	"errors"
	"time"

	"elicit-hook/internal/form"
	"elicit-hook/internal/mcp"
	"elicit-hook/rules"
)

// Environment is everything outside the rules and the request that a decision depends on.
type Environment struct {
	Backend   Backend
	Now       time.Time
	LookupEnv func(name string) (string, bool)
	// PausedUntil is set while nothing may be approved.
	PausedUntil time.Time
	// CommandPrefix is what a person types before a command such as "resume".
	CommandPrefix string
	// Verbose traces every rule, those for other servers too.
	Verbose bool
	// aliases are those of the server that the decision is about.
	aliases rules.Aliases
}

// Backend does the I/O that a decision needs.
type Backend interface {
	// GetUsageCount counts a rule's answers within its limit's period.
	GetUsageCount(RuleRef) (int64, error)
	// LookupAnswer returns a cached answer, or nil.
	LookupAnswer(CacheKey) *CachedAnswer
	// RunApprover runs a rule's approver.
	RunApprover(context.Context, RuleRef, *rules.Subject) (ApproverReply, error)
}

// CacheKey identifies a question whose answer is remembered.
type CacheKey struct {
	Key string `json:"key"`
	// WorktreeKey is where format version 1 stored the answer. It differs from Key only in a worktree.
	WorktreeKey string        `json:"local_key,omitempty"`
	Rule        string        `json:"rule"`
	Source      string        `json:"source"`
	Digest      string        `json:"digest"` // of the rule
	TTL         time.Duration `json:"for"`    // zero: the session
}

// CachedAnswer is an answer that a person gave earlier.
type CachedAnswer struct {
	Content     form.Content
	LabelDigest string // of its options, in the form that it was given to
	// AttributeDigest is that of the form that it was given to, or "" if it was stored without one.
	AttributeDigest string
	Seq             int64 // its record
}

// ApproverReply is an approver's answer, as it printed it.
type ApproverReply struct {
	Action           mcp.Action
	Content          form.Content
	Reason, Approver string
}

// ErrNotRun is what a Backend returns from RunApprover if it only previews decisions.
var ErrNotRun = errors.New("the command is not run in a preview")

// NoopBackend is a Backend that has no stored state and runs no command.
type NoopBackend struct{}

// GetUsageCount is always zero.
func (NoopBackend) GetUsageCount(RuleRef) (int64, error) { return 0, nil }

// LookupAnswer finds nothing.
func (NoopBackend) LookupAnswer(CacheKey) *CachedAnswer { return nil }

// RunApprover returns ErrNotRun.
func (NoopBackend) RunApprover(context.Context, RuleRef, *rules.Subject) (ApproverReply, error) {
	return ApproverReply{}, ErrNotRun
}
