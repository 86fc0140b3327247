package mcp

import (
	"cmp"
	"encoding/json"
	"strings"

	"elicit-hook/internal/digest"
	"elicit-hook/internal/secret"
	"elicit-hook/internal/text"
)

// Call is a call of an MCP tool.
type Call struct {
	ID   string `json:"id"`
	Tool string `json:"name"`
	// QualifiedName is the client's own name for the tool, if it has one.
	QualifiedName string `json:"tool"`
	Server        string `json:"server"` // as configured
	Source        string `json:"source"`
	// AgentID and AgentType name the subagent that made the call, if one did.
	AgentID   string `json:"agent,omitempty"`
	AgentType string `json:"agent_type,omitempty"`
	// PermissionMode is the client's, such as "plan", or "" if it has none.
	PermissionMode string `json:"permission_mode,omitempty"`
	Input          string `json:"input"` // JSON
	// IsReadOnly is the tool's readOnlyHint, or nil if its annotations have not been seen.
	IsReadOnly *bool `json:"read_only,omitempty"`
	// WasPrompted is set once the client has opened its permission prompt for the call.
	WasPrompted bool `json:"prompted,omitempty"`

	// These are computed on first use.
	arguments map[string]any
	canonical string
}

// NewCall returns the call that a client would make to a server's tool.
func NewCall(server, name, input string) *Call {
	return &Call{Tool: NormalizeToolName(name), Server: server, Input: input}
}

// NormalizeToolName replaces the characters that model APIs reject in a tool's name by underscores. It keeps a glob's stars.
func NormalizeToolName(name string) string {
	return strings.Map(func(r rune) rune {
		if r == '-' || r == '*' || r >= '0' && r <= '9' || r >= 'a' && r <= 'z' || r >= 'A' && r <= 'Z' {
			return r
		}
		return '_'
	}, name)
}

// Arguments returns the input, which the caller must not change. Numbers keep every digit.
func (c *Call) Arguments() map[string]any {
	if c.arguments == nil {
		decoder := json.NewDecoder(strings.NewReader(c.Input))
		decoder.UseNumber()
		if decoder.Decode(&c.arguments) != nil || c.arguments == nil {
			c.arguments = map[string]any{}
		}
	}
	return c.arguments
}

// CanonicalInput returns the arguments as JSON that is the same whatever their order and spacing.
func (c *Call) CanonicalInput() string {
	if c.canonical == "" {
		c.canonical, _ = text.EncodeJSON(c.Arguments()) // decoded JSON always encodes
	}
	return c.canonical
}

// Identity is the same for two calls of one tool with the same arguments, in any order.
// Remembered answers are stored under it, so it must stay the same in later releases.
func (c *Call) Identity() string {
	canonical, _ := json.Marshal(c.Arguments()) // decoded JSON always encodes
	return digest.HashKey(cmp.Or(c.QualifiedName, c.Tool), string(canonical))
}

// NewClassifier returns the classifier for the sensitive arguments of c.
func (c *Call) NewClassifier() secret.ToolClassifier {
	return secret.NewToolClassifier(c.Server, c.Tool, c.Arguments())
}

// ListSecrets returns the values of the sensitive arguments, and the credentials inside those.
func (c *Call) ListSecrets() []any {
	values := c.NewClassifier().ListSensitiveValues(c.Arguments())
	return append(values, secret.ExtractCredentials(values)...)
}

// WithInput returns a copy of the call with other arguments.
func (c *Call) WithInput(input string) *Call {
	other := *c
	other.Input = input
	other.arguments = nil
	other.canonical = ""
	return &other
}

// WithoutSensitive returns the call with its sensitive arguments masked, and their values.
func (c *Call) WithoutSensitive() (redacted *Call, dropped []any) {
	redacted = c.WithInput(c.Input)
	dropped = redacted.NewClassifier().MaskSensitiveValues(redacted.Arguments())
	if dropped != nil {
		redacted.Input = redacted.CanonicalInput()
	}
	return redacted, dropped
}

// GetSingleCall returns the call behind a form, or nil if there is none. isKnown is false if one of the
// open calls is not known, or if they differ.
func GetSingleCall(calls []*Call) (call *Call, isKnown bool) {
	for _, other := range calls {
		if other == nil || call != nil && other.Identity() != call.Identity() {
			return nil, false
		}
		call = other
	}
	return call, true
}
