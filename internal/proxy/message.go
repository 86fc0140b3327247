package proxy

import (
	"bytes"
	"encoding/json/jsontext"
	"errors"
	"fmt"
	"strings"

	"github.com/tidwall/gjson"
	"github.com/tidwall/sjson"

	"elicit-hook/internal/text"
)

// The methods and paths that several files use.
const (
	callMethod   = "tools/call"
	elicitMethod = "elicitation/create"
	cancelMethod = "notifications/cancelled"
	metaPrefix   = `params._meta.io\.modelcontextprotocol/`
)

// JSON-RPC error codes.
const (
	invalidRequestCode = -32600
	invalidParamsCode  = -32602
	internalErrorCode  = -32603
	urlRequiredCode    = -32042
)

// A message is one JSON-RPC request, notification or response.
type message struct {
	raw string
	// id is JSON, or "" for a notification. method is "" for a response.
	id, method string
	// err is set if two parsers could read the message differently. The other fields are then unreliable.
	err error
}

// parseLine returns the message on line, or those of a batch.
func parseLine(line string) []*message {
	line = strings.TrimSpace(strings.TrimPrefix(line, "\ufeff"))
	isBatch := strings.HasPrefix(line, "[") && isValidJSON(line, jsontext.AllowDuplicateNames(true))
	if !isBatch {
		return []*message{parseMessage(line)}
	}
	var messages []*message
	for _, element := range gjson.Parse(line).ForEach {
		messages = append(messages, parseMessage(element.Raw))
	}
	return messages
}

func parseMessage(raw string) *message {
	m := &message{raw: raw}
	root := gjson.Parse(raw)
	if !root.IsObject() {
		m.err = errors.New("it is not a JSON object")
		return m
	}
	var method, body, result gjson.Result
	for name, value := range root.ForEach {
		switch {
		case name.Str == "id" && (value.Type == gjson.String || value.Type == gjson.Number) && gjson.Valid(value.Raw):
			m.id = value.Raw
		case strings.EqualFold(name.Str, "method"): // so that the error for a misspelt request goes to its sender
			method = value
		case name.Str == "params":
			body = value
		case name.Str == "result":
			result = value
		}
	}
	m.method = method.String()
	switch {
	case !isValidJSON(raw):
		m.err = errors.New("it is not valid JSON, or has a duplicate key")
	case strings.Contains(raw, "\r"): // some servers end a line there
		m.err = errors.New("it has a carriage return inside its line")
	case method.Type != gjson.String && method.Type != gjson.Null: // JavaScript converts ["tools/call"] to a string
		m.err = errors.New("its method is not a string")
	case m.method != "" && result.Exists():
		m.err = errors.New("it has both a method and a result")
	default:
		m.err = errors.Join(
			checkLetterCase(root, "id", "method", "params", "result", "error"),
			checkLetterCase(body, "name", "arguments", "inputResponses", "requestState"),
		)
	}
	return m
}

// isValidJSON allows an unpaired surrogate, which JavaScript writes when it truncates text.
func isValidJSON(raw string, options ...jsontext.Options) bool {
	return jsontext.Value(raw).IsValid(append(options, jsontext.AllowInvalidUTF8(true))...)
}

// checkLetterCase fails if object has one of names in another letter case, as some parsers ignore the case.
func checkLetterCase(object gjson.Result, names ...string) error {
	for key := range object.ForEach {
		for _, name := range names {
			if key.Str != name && strings.EqualFold(key.Str, name) {
				return fmt.Errorf("its key %s must be spelt %s", text.Quote(key.Str), text.Quote(name))
			}
		}
	}
	return nil
}

func (m *message) get(path string) gjson.Result { return gjson.Get(m.raw, path) }

// normalizeID returns the same text for every spelling of a JSON id. The ids of requests that are open are stored under it.
func normalizeID(id string) string {
	canonical := jsontext.Value(id)
	isInteger := !bytes.ContainsAny(canonical, `".eE`) // a large one would lose digits
	if isInteger || canonical.Canonicalize() != nil {
		return id
	}
	return string(canonical)
}

// setMember returns document with the JSON value at path, or without that member if value is "".
func setMember(document, path, value string) string {
	var edited string
	if value == "" {
		edited, _ = sjson.Delete(document, path) // only an empty path fails
	} else {
		edited, _ = sjson.SetRaw(document, path, value)
	}
	return edited
}

// encodeJSON is for values that always encode: strings, and what was decoded from JSON.
func encodeJSON[Value any](value Value) string {
	encoded, _ := text.EncodeJSON(value)
	return encoded
}

func formatResult(id, result string) string {
	return `{"jsonrpc":"2.0","id":` + id + `,"result":` + result + "}"
}

func formatError(id string, code int, description string) string {
	return fmt.Sprintf(`{"jsonrpc":"2.0","id":%s,"error":{"code":%d,"message":%s}}`, id, code, encodeJSON(formatNotice(description)))
}

func formatTextContent(description string) string {
	return `{"type":"text","text":` + encodeJSON(formatNotice(description)) + "}"
}

func formatNotice(description string) string {
	return "elicit-hook: " + text.EscapeControls(text.Truncate(description, 2000))
}
