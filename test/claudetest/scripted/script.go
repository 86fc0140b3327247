// Package scripted is a stdio MCP server whose tools send given elicitation
// requests and record the replies. It implements JSON-RPC itself, because an SDK
// would validate and modify a reply before a test could see it.
package scripted

import (
	"encoding/json"
	"time"
)

// A Script describes a server.
type Script struct {
	Tools []Tool
	// CallGroupSize makes calls run in groups of this size: none asks before all have
	// started, and none ends before all have their replies. Zero means no groups.
	CallGroupSize int
	// FetchRequests, if set, gives the server a prompt and a resource, and is sent when either is fetched.
	// It needs revision 2025-11-25.
	FetchRequests []Request
}

// A Tool takes any arguments and sends its requests on every call.
type Tool struct {
	Name string
	// IsReadOnly lets the client run calls to the tool in parallel.
	IsReadOnly bool
	Requests   []Request
	// SendsConcurrently sends the requests at once, not each after the previous reply.
	SendsConcurrently bool
	// ToolError or ProtocolError, if set, is the text of the isError result or the JSON-RPC error that ends the call.
	ToolError, ProtocolError string
	// Crashes makes the server exit after the replies, in place of a result.
	Crashes bool
	// WithdrawAfter, if set, is how long the tool waits for a reply before it withdraws the request.
	WithdrawAfter time.Duration
	// ReturnAfter, if set, is how long the tool waits for its replies before it returns and leaves
	// its requests open. Neither this nor WithdrawAfter applies to requests inside a tool result.
	ReturnAfter time.Duration
}

// A Request is the params of elicitation/create.
type Request struct {
	Mode          string          `json:"mode,omitempty"`
	Message       string          `json:"message"`
	Schema        json.RawMessage `json:"requestedSchema,omitempty"`
	URL           string          `json:"url,omitempty"`
	ElicitationID string          `json:"elicitationId,omitempty"`
}

// NewFormRequest returns a form request with the given JSON Schema.
func NewFormRequest(message, schema string) Request {
	return Request{Mode: "form", Message: message, Schema: json.RawMessage(schema)}
}

// NewConfirmRequest returns a form request with no fields.
func NewConfirmRequest(message string) Request {
	return NewFormRequest(message, `{"type":"object","properties":{}}`)
}

// NewURLRequest returns a request to open an address.
func NewURLRequest(message, address string) Request {
	return Request{Mode: "url", Message: message, URL: address, ElicitationID: "scripted"}
}

// An Answer is the result of elicitation/create.
type Answer struct {
	Action string `json:"action"`
	// Content is nil if the client sent none, and empty if it sent {}.
	Content map[string]any `json:"content"`
}

// WithdrawnError is the Error of a request that the tool cancelled.
const WithdrawnError = "withdrawn"

// A Reply is what came back for one request, with the call that sent it.
type Reply struct {
	Answer
	// Error is the message of a JSON-RPC error sent in place of an answer, or WithdrawnError.
	Error     string
	Message   string
	Tool      string
	Arguments map[string]any
	// Revision is the MCP revision that the exchange used.
	Revision      string
	RoundTripTime time.Duration
}
