//go:build integration

package recipetest

import (
	"bufio"
	"cmp"
	_ "embed"
	"encoding/json"
	"io"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"elicit-hook/test/claudetest"
)

//go:embed relay.cjs
var relayScript string

// A StdioServer is a real MCP server on stdio. It starts before any client does,
// because a client that has to wait falls back to the old revision. Clients connect to it
// one after another through a socket.
type StdioServer struct {
	socketPath, logPath string

	mu         sync.Mutex
	clientConn net.Conn
	// negotiatedRevision is the revision that the server last agreed to in an initialize.
	negotiatedRevision claudetest.Revision
	// revisions has the revision of each tool call that reached the server.
	revisions []claudetest.Revision
}

// StartStdioServer runs cmd until the test ends.
func StartStdioServer(t *testing.T, cmd *exec.Cmd) *StdioServer {
	t.Helper()
	requireNoError := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	dir, err := os.MkdirTemp("", "stdio") // t.TempDir is too long for a socket
	requireNoError(err)
	t.Cleanup(func() { _ = os.RemoveAll(dir) })
	s := &StdioServer{socketPath: filepath.Join(dir, "socket"), logPath: filepath.Join(dir, "stderr")}
	log, err := os.Create(s.logPath)
	requireNoError(err)
	defer log.Close()

	cmd.Stderr = log
	stdin, err := cmd.StdinPipe()
	requireNoError(err)
	stdout, err := cmd.StdoutPipe()
	requireNoError(err)
	requireNoError(cmd.Start())
	t.Cleanup(func() {
		_ = cmd.Process.Kill()
		_ = cmd.Wait() // it reports the kill
	})

	listener, err := net.Listen("unix", s.socketPath)
	requireNoError(err)
	t.Cleanup(func() { _ = listener.Close() })
	go s.relayFromClients(listener, stdin)
	go s.relayToClient(stdout)
	return s
}

// RelayArguments returns the arguments with which Node.js connects a client to the server.
func (s *StdioServer) RelayArguments() []string { return []string{"--eval", relayScript, s.socketPath} }

// WaitForStderr waits for text that the server logs once its code is loaded. A
// ping would pin it to the old revision.
func (s *StdioServer) WaitForStderr(t *testing.T, text string) {
	t.Helper()
	var log []byte
	hasStarted := func() bool {
		log, _ = os.ReadFile(s.logPath)
		return strings.Contains(string(log), text)
	}
	if !claudetest.WaitUntil(hasStarted) {
		t.Fatalf("the server did not log %q:\n%s", text, log)
	}
}

func (s *StdioServer) relayFromClients(listener net.Listener, stdin io.Writer) {
	for {
		conn, err := listener.Accept()
		if err != nil {
			return
		}
		s.mu.Lock()
		s.clientConn = conn
		s.mu.Unlock()
		s.relayLines(conn, func(line []byte) { _, _ = stdin.Write(line) })
		_ = conn.Close()
	}
}

func (s *StdioServer) relayToClient(stdout io.Reader) {
	s.relayLines(stdout, func(line []byte) {
		s.mu.Lock()
		conn := s.clientConn
		s.mu.Unlock()
		if conn != nil {
			_, _ = conn.Write(line)
		}
	})
}

func (s *StdioServer) relayLines(reader io.Reader, send func(line []byte)) {
	lines := bufio.NewReader(reader)
	for {
		line, err := lines.ReadBytes('\n')
		if err != nil {
			return
		}
		s.recordRevision(line)
		send(line)
	}
}

// recordRevision tracks the protocol revision. 2025-11-25 is negotiated once, and
// 2026-07-28 is named in every request.
func (s *StdioServer) recordRevision(line []byte) {
	var message struct {
		Method string
		Params struct {
			Meta struct {
				Revision claudetest.Revision `json:"io.modelcontextprotocol/protocolVersion"`
			} `json:"_meta"`
		}
		Result struct{ ProtocolVersion claudetest.Revision }
	}
	if json.Unmarshal(line, &message) != nil {
		return
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.negotiatedRevision = cmp.Or(message.Result.ProtocolVersion, s.negotiatedRevision)
	if message.Method == "tools/call" {
		s.revisions = append(s.revisions, cmp.Or(s.negotiatedRevision, message.Params.Meta.Revision))
	}
}

// ExpectRevision checks that calls came, and that all used this revision.
func (s *StdioServer) ExpectRevision(t *testing.T, expected claudetest.Revision) {
	t.Helper()
	s.mu.Lock()
	defer s.mu.Unlock()
	if actual := slices.Compact(slices.Clone(s.revisions)); !slices.Equal(actual, []claudetest.Revision{expected}) {
		t.Errorf("the calls used the revisions %q, expected %s", actual, expected)
	}
}
