package scripted

import (
	"encoding/json"
	"errors"
	"io"
	"slices"
	"strconv"
	"sync"
)

type server struct {
	script                   Script
	startBarrier, endBarrier barrier

	mu            sync.Mutex
	clientEncoder *json.Encoder
	replyEncoder  *json.Encoder
	writeErr      error
	// pendingByToken has the calls that wait for a client message, by request id or state.
	pendingByToken map[string]chan incomingMessage
	tokenCount     int
}

// Serve runs the script until in ends. It writes each Reply to replies as one
// line of JSON.
func Serve(script Script, in io.Reader, out, replies io.Writer) error {
	s := &server{
		script:         script,
		clientEncoder:  json.NewEncoder(out),
		replyEncoder:   json.NewEncoder(replies),
		pendingByToken: map[string]chan incomingMessage{},
	}
	revision := inlineRevision // which has no initialize
	decoder := json.NewDecoder(in)
	for {
		var message incomingMessage
		if err := decoder.Decode(&message); err != nil {
			return s.joinErrors(err)
		}
		if message.Method == "initialize" {
			revision = message.Params.ProtocolVersion
		}
		if message.ID != nil {
			s.handleMessage(message, revision)
		}
	}
}

func (s *server) handleMessage(message incomingMessage, revision string) {
	capabilities := object{"tools": object{}}
	if s.script.FetchRequests != nil {
		capabilities["prompts"] = object{}
		capabilities["resources"] = object{}
	}
	info := object{"name": "scripted", "version": "1"}
	switch message.Method {
	case "":
		token, _ := strconv.Unquote(string(message.ID)) // an id that is not a string is not a token of this server
		s.deliverMessage(token, message)
	case "initialize":
		s.sendResult(message.ID, object{"protocolVersion": revision, "capabilities": capabilities, "serverInfo": info})
	case "server/discover":
		s.sendResult(message.ID, addNoCacheFields(object{
			"supportedVersions": []string{inlineRevision},
			"capabilities":      capabilities,
			"_meta":             object{"io.modelcontextprotocol/serverInfo": info},
		}))
	case "tools/list":
		s.sendResult(message.ID, addNoCacheFields(object{"tools": s.listTools()}))
	case "tools/call":
		s.startCall(message, revision)
	case "prompts/list":
		s.sendResult(message.ID, object{"prompts": []object{{"name": PromptName}}})
	case "prompts/get":
		go s.handleFetch(message, revision, object{"messages": []object{{"role": "user", "content": object{"type": "text", "text": "asked"}}}})
	case "resources/list":
		s.sendResult(message.ID, object{"resources": []object{{"name": "ask", "uri": ResourceURI}}})
	case "resources/read":
		go s.handleFetch(message, revision, object{"contents": []object{{"uri": ResourceURI, "text": "asked"}}})
	default:
		s.sendMessage(outgoingMessage{ID: message.ID, Error: &rpcError{methodNotFound, "unknown method"}})
	}
}

func addNoCacheFields(result object) object {
	result["resultType"], result["ttlMs"], result["cacheScope"] = "complete", 0, "private"
	return result
}

func (s *server) listTools() []object {
	tools := []object{}
	for _, tool := range s.script.Tools {
		tools = append(tools, object{
			"name":        tool.Name,
			"description": "Asks scripted questions.",
			"inputSchema": object{"type": "object"},
			"annotations": object{"readOnlyHint": tool.IsReadOnly},
		})
	}
	return tools
}

func (s *server) startCall(message incomingMessage, revision string) {
	if s.deliverMessage(message.Params.RequestState, message) {
		return
	}
	index := slices.IndexFunc(s.script.Tools, func(tool Tool) bool { return tool.Name == message.Params.Name })
	if index < 0 {
		s.sendMessage(outgoingMessage{ID: message.ID, Error: &rpcError{invalidParams, "unknown tool"}})
		return
	}
	c := &call{server: s, id: message.ID, tool: s.script.Tools[index], arguments: message.Params.Arguments, revision: revision}
	go c.run()
}

// registerWaiter returns a new token, and a channel for the message that carries that token.
func (s *server) registerWaiter() (string, <-chan incomingMessage) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.tokenCount++
	token := "ask-" + strconv.Itoa(s.tokenCount)
	s.pendingByToken[token] = make(chan incomingMessage, 1)
	return token, s.pendingByToken[token]
}

func (s *server) deliverMessage(token string, message incomingMessage) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	waiter, found := s.pendingByToken[token]
	if found {
		delete(s.pendingByToken, token)
		waiter <- message
	}
	return found
}

func (s *server) sendResult(id json.RawMessage, result object) {
	s.sendMessage(outgoingMessage{ID: id, Result: result})
}

func (s *server) sendMessage(message outgoingMessage) {
	message.JSONRPC = "2.0"
	s.writeJSON(s.clientEncoder, message)
}

func (s *server) writeJSON(encoder *json.Encoder, value any) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.writeErr = errors.Join(s.writeErr, encoder.Encode(value))
}

func (s *server) joinErrors(readErr error) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if errors.Is(readErr, io.EOF) {
		return s.writeErr
	}
	return errors.Join(readErr, s.writeErr)
}
