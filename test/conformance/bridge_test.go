//go:build integration

package conformance

import (
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os/exec"
	"sync"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"
)

const sessionHeader = "Mcp-Session-Id"

// statelessErrorStatuses maps JSON-RPC error codes to the HTTP statuses that 2026-07-28 requires.
var statelessErrorStatuses = map[int64]int{
	jsonrpc.CodeMethodNotFound:                http.StatusNotFound,
	jsonrpc.CodeInvalidParams:                 http.StatusBadRequest,
	mcp.CodeMissingRequiredClientCapabilities: http.StatusBadRequest,
	mcp.CodeUnsupportedProtocolVersion:        http.StatusBadRequest,
}

// A bridge serves a stdio server over Streamable HTTP, because the suite takes only a URL.
// It validates no header, so the checks of HTTP itself fail with and without the proxy.
type bridge struct {
	t           *testing.T
	newCommand  func() *exec.Cmd
	isStateless bool

	mu sync.Mutex
	// sessions is keyed by session ID. A stateless bridge has one session, with an empty ID.
	sessions map[string]*session
}

// startBridge returns the URL of a bridge on loopback.
func startBridge(t *testing.T, revision string, newCommand func() *exec.Cmd) string {
	b := &bridge{t: t, newCommand: newCommand, isStateless: revision == statelessRevision, sessions: map[string]*session{}}
	mux := http.NewServeMux()
	mux.HandleFunc("POST /mcp", b.handlePost)
	mux.HandleFunc("DELETE /mcp", b.handleDelete)
	server := httptest.NewServer(mux)
	t.Cleanup(server.Close)
	return server.URL + "/mcp"
}

func (b *bridge) handlePost(w http.ResponseWriter, r *http.Request) {
	body, readErr := io.ReadAll(r.Body)
	message, decodeErr := jsonrpc.DecodeMessage(body)
	if err := errors.Join(readErr, decodeErr); err != nil {
		http.Error(w, err.Error(), http.StatusBadRequest)
		return
	}
	request, isRequest := message.(*jsonrpc.Request)
	sessionID := r.Header.Get(sessionHeader)
	startsSession := !b.isStateless && isRequest && request.Method == "initialize"
	if startsSession {
		sessionID = rand.Text()
		w.Header().Set(sessionHeader, sessionID)
	}
	s, err := b.getSession(sessionID, startsSession || b.isStateless)
	if err != nil {
		http.Error(w, err.Error(), http.StatusNotFound)
		return
	}
	if !isRequest || !request.IsCall() {
		s.sendMessage(message)
		w.WriteHeader(http.StatusAccepted)
		return
	}
	hasStarted := false
	for message := range s.sendRequest(r.Context(), request) {
		response, isResponse := message.(*jsonrpc.Response)
		if isResponse && !hasStarted {
			b.writeResponse(w, response)
		} else {
			b.writeEvent(w, message)
		}
		hasStarted = true
	}
}

func (b *bridge) handleDelete(_ http.ResponseWriter, r *http.Request) {
	b.mu.Lock()
	defer b.mu.Unlock()
	delete(b.sessions, r.Header.Get(sessionHeader))
}

func (b *bridge) getSession(id string, canCreate bool) (*session, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if s := b.sessions[id]; s != nil {
		return s, nil
	}
	if !canCreate {
		return nil, fmt.Errorf("unknown session ID %q", id)
	}
	s, err := startSession(b.t, b.newCommand())
	b.sessions[id] = s
	return s, err
}

func (b *bridge) writeResponse(w http.ResponseWriter, response *jsonrpc.Response) {
	w.Header().Set("Content-Type", "application/json")
	if rpcError, isError := errors.AsType[*jsonrpc.Error](response.Error); isError && b.isStateless {
		if status, hasStatus := statelessErrorStatuses[rpcError.Code]; hasStatus {
			w.WriteHeader(status)
		}
	}
	fmt.Fprintf(w, "%s", b.encodeMessage(response))
}

func (b *bridge) writeEvent(w http.ResponseWriter, message jsonrpc.Message) {
	w.Header().Set("Content-Type", "text/event-stream")
	fmt.Fprintf(w, "event: message\ndata: %s\n\n", b.encodeMessage(message))
	w.(http.Flusher).Flush()
}

func (b *bridge) encodeMessage(message jsonrpc.Message) json.RawMessage {
	encoded, err := jsonrpc.EncodeMessage(message)
	if err != nil {
		b.t.Errorf("encode message %+v: %v", message, err)
	}
	return encoded
}
