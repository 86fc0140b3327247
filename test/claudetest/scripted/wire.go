package scripted

import "encoding/json"

// inlineRevision is the first revision in which requests travel inside a tool
// result, and their answers in a retry of the call.
const inlineRevision = "2026-07-28"

const (
	methodNotFound = -32601
	invalidParams  = -32602
)

type object = map[string]any

type rpcError struct {
	Code    int    `json:"code"`
	Message string `json:"message"`
}

// An incomingMessage is a request, a notification or a response. It has only
// the members that the server reads.
type incomingMessage struct {
	ID     json.RawMessage `json:"id"`
	Method string          `json:"method"`
	Params struct {
		ProtocolVersion string            `json:"protocolVersion"`
		Name            string            `json:"name"`
		Arguments       map[string]any    `json:"arguments"`
		RequestState    string            `json:"requestState"`
		InputResponses  map[string]Answer `json:"inputResponses"`
	} `json:"params"`
	Result Answer   `json:"result"`
	Error  rpcError `json:"error"`
}

type outgoingMessage struct {
	JSONRPC string          `json:"jsonrpc"`
	ID      json.RawMessage `json:"id,omitempty"`
	Method  string          `json:"method,omitempty"`
	Params  any             `json:"params,omitempty"`
	Result  object          `json:"result,omitempty"`
	Error   *rpcError       `json:"error,omitempty"`
}
