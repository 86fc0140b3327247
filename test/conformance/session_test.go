//go:build integration

package conformance

import (
	"context"
	"fmt"
	"iter"
	"os/exec"
	"slices"
	"sync"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/tidwall/gjson"
)

const (
	listenMethod       = "subscriptions/listen"
	subscriptionIDPath = `_meta.io\.modelcontextprotocol/subscriptionId`
)

// A session is one stdio process. It routes the messages of that process to its open requests.
type session struct {
	t          *testing.T
	connection mcp.Connection

	mu sync.Mutex
	// streams are in the order of their requests.
	streams []*stream
}

// A stream carries the messages that belong to one open request.
type stream struct {
	request  *jsonrpc.Request
	messages chan jsonrpc.Message
	closed   <-chan struct{}
}

func startSession(t *testing.T, cmd *exec.Cmd) (*session, error) {
	connection, err := (&mcp.CommandTransport{Command: cmd}).Connect(t.Context())
	if err != nil {
		return nil, err
	}
	t.Cleanup(func() {
		if err := connection.Close(); err != nil {
			t.Errorf("%s did not exit cleanly: %v", cmd, err)
		}
	})
	s := &session{t: t, connection: connection}
	go s.routeMessages(t.Context())
	return s, nil
}

func (s *session) sendMessage(message jsonrpc.Message) {
	if err := s.connection.Write(context.Background(), message); err != nil {
		s.t.Errorf("write message %+v: %v", message, err)
	}
}

// sendRequest yields the messages for request, of which the last is its response.
// If ctx ends first, it cancels the request.
func (s *session) sendRequest(ctx context.Context, request *jsonrpc.Request) iter.Seq[jsonrpc.Message] {
	return func(yield func(jsonrpc.Message) bool) {
		opened := &stream{request: request, messages: make(chan jsonrpc.Message), closed: ctx.Done()}
		s.addStream(opened)
		defer s.removeStream(opened)
		s.sendMessage(request)
		for {
			select {
			case message := <-opened.messages:
				_, isResponse := message.(*jsonrpc.Response)
				if !yield(message) || isResponse {
					return
				}
			case <-ctx.Done():
				params := fmt.Appendf(nil, `{"requestId":%#v}`, request.ID.Raw())
				s.sendMessage(&jsonrpc.Request{Method: "notifications/cancelled", Params: params})
				return
			}
		}
	}
}

func (s *session) addStream(added *stream) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.streams = append(s.streams, added)
}

func (s *session) removeStream(removed *stream) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.streams = slices.DeleteFunc(s.streams, func(open *stream) bool { return open == removed })
}

// routeMessages drops a message that belongs to no open request.
func (s *session) routeMessages(ctx context.Context) {
	for {
		message, err := s.connection.Read(ctx)
		if err != nil {
			return
		}
		if target := s.findStream(message); target != nil {
			select {
			case target.messages <- message:
			case <-target.closed:
			}
		}
	}
}

// findStream returns the newest stream that accepts message, or nil.
func (s *session) findStream(message jsonrpc.Message) *stream {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, open := range slices.Backward(s.streams) {
		if open.acceptsMessage(message) {
			return open
		}
	}
	return nil
}

func (s *stream) acceptsMessage(message jsonrpc.Message) bool {
	if response, isResponse := message.(*jsonrpc.Response); isResponse {
		return response.ID == s.request.ID
	}
	subscriptionID := gjson.GetBytes(message.(*jsonrpc.Request).Params, subscriptionIDPath)
	if subscriptionID.Exists() {
		return subscriptionID.String() == fmt.Sprint(s.request.ID.Raw())
	}
	// On stdio, no other message names the request that caused it.
	return s.request.Method != listenMethod
}
