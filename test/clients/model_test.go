//go:build integration

package clients_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync"
)

type object = map[string]any

// A mockModel calls the tool toolName once for each target, in order, and then ends the turn.
// It serves the OpenAI Responses, OpenAI Chat Completions and Gemini APIs.
type mockModel struct {
	mu      sync.Mutex
	targets []string
	// toolResults has the JSON of each result that the client has reported.
	toolResults []string
}

// A modelReply is a call of tool, or finalText if tool is empty.
type modelReply struct {
	tool, callID, arguments string
	finalText               string
}

// addCalls appends a call for each of targets, and returns the text that ends the turn after them.
func (m *mockModel) addCalls(targets ...string) (finalText string) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.targets = append(m.targets, targets...)
	return formatFinalText(len(m.targets))
}

func formatFinalText(callCount int) string { return fmt.Sprintf("Finished after call %d.", callCount) }

func (m *mockModel) listToolResults() []string {
	m.mu.Lock()
	defer m.mu.Unlock()
	return slices.Clone(m.toolResults)
}

// buildReply returns the next message of a conversation that has toolResults so far.
func (m *mockModel) buildReply(offeredTools, toolResults []string) modelReply {
	m.mu.Lock()
	defer m.mu.Unlock()
	// Each client adds a prefix of its own to the name.
	toolIndex := slices.IndexFunc(offeredTools, func(name string) bool { return strings.HasSuffix(name, toolName) })
	if toolIndex < 0 {
		return modelReply{finalText: "The tool is not offered."} // as in a request for the session's title
	}
	m.toolResults = toolResults
	callIndex := len(toolResults)
	if callIndex >= len(m.targets) {
		return modelReply{finalText: formatFinalText(callIndex)}
	}
	return modelReply{
		tool:      offeredTools[toolIndex],
		callID:    fmt.Sprintf("call_%d", callIndex),
		arguments: fmt.Sprintf(`{"target":%q}`, m.targets[callIndex]),
	}
}

func (m *mockModel) newHandler() http.Handler {
	mux := http.NewServeMux()
	mux.Handle("POST /v1/responses", newEventStreamHandler(m.buildResponsesEvents))
	mux.Handle("POST /v1/chat/completions", newEventStreamHandler(m.buildChatEvents))
	mux.Handle("POST /v1beta/models/"+modelName+":streamGenerateContent", newEventStreamHandler(m.buildGeminiEvents))
	return mux
}

// newEventStreamHandler decodes each request, and sends the result of buildEvents as server-sent events.
func newEventStreamHandler[Request any](buildEvents func(Request) []object) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		var request Request
		if err := json.NewDecoder(r.Body).Decode(&request); err != nil {
			http.Error(w, err.Error(), http.StatusBadRequest)
			return
		}
		w.Header().Set("Content-Type", "text/event-stream")
		for _, event := range buildEvents(request) {
			encoded, err := json.Marshal(event)
			if err != nil {
				panic(err)
			}
			fmt.Fprintf(w, "data: %s\n\n", encoded)
		}
	}
}

type toolDeclaration struct{ Name string }

type responsesRequest struct {
	// Tools has one namespace for each MCP server.
	Tools []struct {
		Name  string
		Tools []toolDeclaration
	}
	Input []struct {
		Type   string
		Output json.RawMessage
	}
}

func (m *mockModel) buildResponsesEvents(request responsesRequest) []object {
	var offeredTools, toolResults []string
	namespaceByTool := map[string]string{}
	for _, namespace := range request.Tools {
		for _, tool := range namespace.Tools {
			offeredTools = append(offeredTools, tool.Name)
			namespaceByTool[tool.Name] = namespace.Name
		}
	}
	for _, item := range request.Input {
		if item.Type == "function_call_output" {
			toolResults = append(toolResults, string(item.Output))
		}
	}
	reply := m.buildReply(offeredTools, toolResults)
	item := object{"type": "message", "role": "assistant", "content": []object{{"type": "output_text", "text": reply.finalText}}}
	if reply.tool != "" {
		item = object{"type": "function_call", "call_id": reply.callID, "namespace": namespaceByTool[reply.tool], "name": reply.tool, "arguments": reply.arguments}
	}
	return []object{
		{"type": "response.created", "response": object{"id": "response"}},
		{"type": "response.output_item.done", "item": item},
		{"type": "response.completed", "response": object{"id": "response"}},
	}
}

type chatRequest struct {
	Tools    []struct{ Function toolDeclaration }
	Messages []struct {
		Role    string
		Content json.RawMessage
	}
}

func (m *mockModel) buildChatEvents(request chatRequest) []object {
	var offeredTools, toolResults []string
	for _, tool := range request.Tools {
		offeredTools = append(offeredTools, tool.Function.Name)
	}
	for _, message := range request.Messages {
		if message.Role == "tool" {
			toolResults = append(toolResults, string(message.Content))
		}
	}
	reply := m.buildReply(offeredTools, toolResults)
	delta, finishReason := object{"role": "assistant", "content": reply.finalText}, "stop"
	if reply.tool != "" {
		function := object{"name": reply.tool, "arguments": reply.arguments}
		delta["tool_calls"] = []object{{"index": 0, "id": reply.callID, "type": "function", "function": function}}
		finishReason = "tool_calls"
	}
	choice := object{"index": 0, "delta": delta, "finish_reason": finishReason}
	return []object{{"id": "chat", "object": "chat.completion.chunk", "created": 0, "model": modelName, "choices": []object{choice}}}
}

type geminiRequest struct {
	Tools    []struct{ FunctionDeclarations []toolDeclaration }
	Contents []struct {
		Parts []struct{ FunctionResponse json.RawMessage }
	}
}

func (m *mockModel) buildGeminiEvents(request geminiRequest) []object {
	var offeredTools, toolResults []string
	for _, group := range request.Tools {
		for _, tool := range group.FunctionDeclarations {
			offeredTools = append(offeredTools, tool.Name)
		}
	}
	for _, content := range request.Contents {
		for _, part := range content.Parts {
			if part.FunctionResponse != nil {
				toolResults = append(toolResults, string(part.FunctionResponse))
			}
		}
	}
	reply := m.buildReply(offeredTools, toolResults)
	part := object{"text": reply.finalText}
	if reply.tool != "" {
		part = object{"functionCall": object{"name": reply.tool, "args": json.RawMessage(reply.arguments)}}
	}
	return []object{{"candidates": []object{{"content": object{"role": "model", "parts": []object{part}}, "finishReason": "STOP"}}}}
}
