// Package mcp defines the protocol types that all packages share: actions, modes and tool calls.
package mcp

// Action is what happens to a request.
type Action string

// The protocol has the first three. The rest exist in rules, and never reach a server.
const (
	Accept   Action = "accept"
	Decline  Action = "decline"
	Cancel   Action = "cancel"
	Ask      Action = "ask"
	Delegate Action = "delegate"
	Pass     Action = "pass"
)

// None is no decision, which leaves a tool call to the client's own permissions.
const None Action = "none"

// IsRefusal reports whether a is a decline or a cancel.
func (a Action) IsRefusal() bool { return a == Decline || a == Cancel }

// PastTense returns "accepted", "declined" or "cancelled", or else "asked".
func (a Action) PastTense() string {
	switch a {
	case Accept:
		return "accepted"
	case Decline:
		return "declined"
	case Cancel:
		return "cancelled"
	}
	return "asked"
}

// Mode is how a server asks.
type Mode string

// A request is a form to fill in, or an address to open.
const (
	FormMode Mode = "form"
	URLMode  Mode = "url"
)

// The sources that the hook distinguishes. A source is where a server is configured.
const (
	SourceUser    = "user"
	SourceProject = "project"
	SourceLocal   = "local"
)

// Sources lists the values of a rule's source key.
var Sources = []string{SourceUser, SourceProject, SourceLocal, "dynamic", "plugin", "managed", "enterprise", "claudeai", "agent", "sdk"}
