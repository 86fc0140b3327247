//go:build integration

package examples_test

import (
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"sync"
	"testing"

	"elicit-hook/test/claudetest"
)

// An httpRequest is one request that a service received.
type httpRequest struct {
	method, path string
	header       http.Header
	body         []byte
}

// A mockService is a loopback server that gives every request the same response.
type mockService struct {
	mu       sync.Mutex
	requests []httpRequest
}

// newHTTPFixture has the programs that approve.sh and chat.sh need, and a mock touch that detects an injection.
func newHTTPFixture(t *testing.T) *fixture {
	t.Helper()
	f := newFixture(t, "curl", "jq", "dirname")
	f.addProgram("touch", "")
	return f
}

// addService starts a mock service, and sets the environment variable to its URL.
func (f *fixture) addService(variable string, status int, response string) *mockService {
	s := &mockService{}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, err := io.ReadAll(r.Body)
		if err != nil {
			f.t.Errorf("the service cannot read a request: %v", err)
		}
		s.mu.Lock()
		defer s.mu.Unlock()
		s.requests = append(s.requests, httpRequest{r.Method, r.URL.Path, r.Header, body})
		w.WriteHeader(status)
		_, _ = io.WriteString(w, response) // the test checks the effect
	}))
	f.t.Cleanup(server.Close)
	f.env[variable] = server.URL + "/" + marker
	return s
}

func (s *mockService) listRequests() []httpRequest {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.requests)
}

// waitForSinglePost waits for a request, which must be the only one and a POST of JSON to the address given.
func (s *mockService) waitForSinglePost(t *testing.T) httpRequest {
	t.Helper()
	claudetest.WaitUntil(func() bool { return len(s.listRequests()) > 0 })
	requests := s.listRequests()
	if len(requests) != 1 {
		t.Fatalf("the service received %d requests, expected one", len(requests))
	}
	received := requests[0]
	if received.method != http.MethodPost || received.path != "/"+marker || received.header.Get("Content-Type") != "application/json" {
		t.Errorf("the service received %s %s with %v", received.method, received.path, received.header)
	}
	return received
}
