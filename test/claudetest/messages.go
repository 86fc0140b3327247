package claudetest

import (
	"bytes"
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
)

// A message is one entry of a conversation in the Messages API.
type message struct {
	Role    string `json:"role"`
	Content blocks `json:"content"`
}

// A block is text, a tool_use or a tool_result.
type block struct {
	Type string `json:"type"`
	Text string `json:"text"`

	ID    string    `json:"id"`
	Name  string    `json:"name"`
	Input Arguments `json:"input"`

	ToolUseID string `json:"tool_use_id"`
	Content   blocks `json:"content"`
	IsError   bool   `json:"is_error"`
}

type blocks []block

func newTextBlocks(text string) blocks {
	return blocks{{Type: "text", Text: text}}
}

// UnmarshalJSON also takes a string, which the API allows for one text block.
func (b *blocks) UnmarshalJSON(encoded []byte) error {
	var text string
	if json.Unmarshal(encoded, &text) == nil {
		*b = newTextBlocks(text)
		return nil
	}
	return json.Unmarshal(encoded, (*[]block)(b))
}

func (b blocks) joinText() string {
	var parts []string
	for _, part := range b {
		parts = append(parts, part.Text)
	}
	return strings.Join(parts, "\n")
}

// ServeHTTP answers streaming requests to the Messages API.
func (m *mockModel) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if r.URL.Path != "/v1/messages" {
		http.NotFound(w, r)
		return
	}
	var request struct {
		Model    string     `json:"model"`
		Messages []message  `json:"messages"`
		Tools    []struct{} `json:"tools"`
	}
	if err := json.NewDecoder(r.Body).Decode(&request); err != nil {
		http.Error(w, err.Error(), http.StatusBadRequest)
		return
	}
	// A request without tools is internal to the client, such as one that names the session, and can arrive at any time.
	if len(request.Tools) > 0 {
		m.recordRequest(request.Messages)
	}
	id, content := m.buildReply(request.Messages)
	stream, err := encodeStream(id, request.Model, content)
	if err != nil {
		http.Error(w, err.Error(), http.StatusBadRequest) // the client would retry a 500
		return
	}
	w.Header().Set("Content-Type", "text/event-stream")
	_, _ = w.Write(stream) // the client disconnects when it is interrupted
}

func encodeStream(id, modelName string, content blocks) ([]byte, error) {
	usage := object{"input_tokens": 1, "output_tokens": 1}
	events := []object{{"type": "message_start", "message": object{
		"id": id, "type": "message", "role": "assistant", "model": modelName, "content": blocks{}, "usage": usage,
	}}}
	stopReason := "end_turn"
	for index, b := range content {
		if b.Type == "tool_use" {
			stopReason = "tool_use"
		}
		start, delta, err := b.splitForStream()
		if err != nil {
			return nil, err
		}
		events = append(events,
			object{"type": "content_block_start", "index": index, "content_block": start},
			object{"type": "content_block_delta", "index": index, "delta": delta},
			object{"type": "content_block_stop", "index": index})
	}
	events = append(events,
		object{"type": "message_delta", "delta": object{"stop_reason": stopReason}, "usage": usage},
		object{"type": "message_stop"})

	var stream bytes.Buffer
	for _, event := range events {
		data, err := json.Marshal(event)
		if err != nil {
			return nil, err
		}
		fmt.Fprintf(&stream, "event: %s\ndata: %s\n\n", event["type"], data)
	}
	return stream.Bytes(), nil
}

// splitForStream splits a block into its empty start and the delta that fills it.
func (b block) splitForStream() (start, delta object, err error) {
	if b.Type == "text" {
		return object{"type": "text", "text": ""}, object{"type": "text_delta", "text": b.Text}, nil
	}
	input := []byte("{}")
	if b.Input != nil {
		input, err = json.Marshal(b.Input)
	}
	return object{"type": "tool_use", "id": b.ID, "name": b.Name, "input": object{}},
		object{"type": "input_json_delta", "partial_json": string(input)}, err
}
