//go:build integration

package recipetest

import (
	"bytes"
	"encoding/json"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"sync"
)

// A Mock replaces a service's JSON API, and records its requests.
type Mock struct {
	URL string

	mu       sync.Mutex
	requests []string
}

// NewMock starts a mock. repliesByPath has the replies to the server's metadata
// lookups. Every other request is recorded and gets defaultReply.
func (c *Client) NewMock(repliesByPath map[string]string, defaultReply string) *Mock {
	mock := new(Mock)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		reply, found := repliesByPath[r.URL.Path]
		if !found {
			mock.recordRequest(r)
			reply = defaultReply
		}
		w.Header().Set("Content-Type", "application/json")
		_, _ = io.WriteString(w, reply) // the test checks the request, not the reply
	}))
	c.T.Cleanup(server.Close)
	mock.URL = server.URL
	return mock
}

func (m *Mock) recordRequest(r *http.Request) {
	request := r.Method + " " + r.URL.Path
	body, _ := io.ReadAll(r.Body) // a body that is truncated fails the comparison
	var compact bytes.Buffer
	if json.Compact(&compact, body) == nil {
		request += " " + compact.String()
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	m.requests = append(m.requests, request)
}

// Requests returns "METHOD PATH BODY" for each recorded request, oldest first.
func (m *Mock) Requests() []string {
	m.mu.Lock()
	defer m.mu.Unlock()
	return slices.Clone(m.requests)
}
