//go:build linux

package proxy

import (
	"cmp"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"syscall"
	"testing"
	"time"
)

// The protocol revisions. Both of 2025 belong to one generation.
const (
	revisionJune2025 = "2025-06-18"
	revision2025     = "2025-11-25"
	revision2026     = "2026-07-28"
)

// A client's capabilities.
const (
	withForms    = `{"elicitation":{"form":{},"url":{}}}`
	withoutForms = `{}`
)

// relayScript is the default server. It connects its standard streams to the test's FIFOs, and exits when the test closes its side.
const relayScript = `exec 3<"$1" 4>"$2" 5<&0; echo ready >&4; cat <&5 >&4 & cat <&3`

// A config describes one run of the proxy. The zero value of each field is the common case.
type config struct {
	revision     string
	capabilities string
	flags        []string
	// serverScript replaces the relay, so the session has no server peer and no handshake.
	serverScript string
}

// A session is one proxy process between a client peer and a server peer.
type session struct {
	*fixture
	config
	client, server *peer
	command        *exec.Cmd
	exited         chan struct{}
	stderrPath     string
	lastID         int
	isClosed       bool
}

// forEachGeneration runs test in parallel on both protocol generations.
func forEachGeneration(t *testing.T, test func(t *testing.T, revision string)) {
	t.Parallel()
	for _, revision := range []string{revision2025, revision2026} {
		t.Run(revision, func(t *testing.T) {
			t.Parallel()
			test(t, revision)
		})
	}
}

// startSession starts a proxy for the server "desk" and a client that shows forms.
func startSession(t *testing.T, revision, userRules string) *session {
	t.Helper()
	return newFixture(t, userRules).connect(config{revision: revision})
}

// startFormlessSession is startSession for a client that shows no forms.
func startFormlessSession(t *testing.T, revision, userRules string) *session {
	t.Helper()
	return newFixture(t, userRules).connect(config{revision: revision, capabilities: withoutForms})
}

// connect starts a proxy and completes the handshake, if the revision has one.
func (f *fixture) connect(c config) *session {
	f.t.Helper()
	s := f.startProxy(c)
	if s.revision != revision2026 {
		s.sendInitialize()
		s.server.expect(`"id":0,"method":"initialize"`)
		s.client.expectLine(s.server.send(`"id":0,"result":{"protocolVersion":%q,"capabilities":{"tools":{}},"serverInfo":{"name":"desk"}}`, s.revision))
		s.server.expectLine(s.client.send(`"method":"notifications/initialized"`))
	}
	return s
}

func (f *fixture) startProxy(c config) *session {
	t := f.t
	t.Helper()
	c.capabilities = cmp.Or(c.capabilities, withForms)
	streamDir, err := os.MkdirTemp(f.homeDir, "streams")
	requireNoError(t, err)
	s := &session{fixture: f, config: c, exited: make(chan struct{}), stderrPath: filepath.Base(streamDir) + "/stderr"}
	serverOutput := createFIFO(t, streamDir+"/from-server")
	serverInput := createFIFO(t, streamDir+"/to-server")
	serverCommand := []string{"--", "sh", "-c", cmp.Or(c.serverScript, relayScript), "sh", serverOutput.Name(), serverInput.Name()}
	s.command = f.newCommand(slices.Concat([]string{"proxy", "--name", "desk"}, c.flags, serverCommand)...)
	s.startProcess()
	defer serverInput.Close()
	if c.serverScript != "" {
		serverOutput.Close()
		return s
	}
	// A read-only descriptor sees the end of the file, once the relay is the only writer.
	readOnlyInput, err := os.OpenFile(serverInput.Name(), os.O_RDONLY|syscall.O_NONBLOCK, 0)
	requireNoError(t, err)
	s.server = newPeer(t, "server", readOnlyInput, serverOutput)
	t.Cleanup(s.close)
	s.server.expectLine("ready")
	return s
}

func createFIFO(t *testing.T, path string) *os.File {
	requireNoError(t, syscall.Mkfifo(path, 0o600))
	file, err := os.OpenFile(path, os.O_RDWR, 0)
	requireNoError(t, err)
	return file
}

func (s *session) startProcess() {
	t := s.t
	stdin, clientOutput, err := os.Pipe()
	requireNoError(t, err)
	defer stdin.Close()
	clientInput, stdout, err := os.Pipe()
	requireNoError(t, err)
	defer stdout.Close()
	stderr, err := os.Create(s.resolvePath(s.stderrPath))
	requireNoError(t, err)
	defer stderr.Close()
	s.command.Stdin, s.command.Stdout, s.command.Stderr = stdin, stdout, stderr
	requireNoError(t, s.command.Start())
	go func() {
		_ = s.command.Wait() // waitForExit reads ProcessState
		close(s.exited)
	}()
	s.client = newPeer(t, "client", clientInput, clientOutput)
	t.Cleanup(func() {
		_ = s.command.Process.Kill() // it has exited, unless the test failed
		if t.Failed() {
			t.Logf("stderr:\n%s", s.readStderr())
		}
	})
}

func (s *session) readStderr() string { return s.readFile(s.stderrPath) }

func (s *session) sendInitialize() {
	s.t.Helper()
	s.client.send(`"id":0,"method":"initialize","params":{"protocolVersion":%q,"capabilities":%s,"clientInfo":{"name":"test-client","version":"1"}}`,
		s.revision, s.capabilities)
}

// formatParams returns a request's params with the given members and, on 2026-07-28, the required _meta.
func (s *session) formatParams(members string) string {
	if s.revision != revision2026 {
		return "{" + members + "}"
	}
	const prefix = "io.modelcontextprotocol/"
	meta := fmt.Sprintf(`"_meta":{"%[1]sprotocolVersion":%[2]q,"%[1]sclientInfo":{"name":"test-client","version":"1"},"%[1]sclientCapabilities":%[3]s}`,
		prefix, s.revision, s.capabilities)
	if members == "" {
		return "{" + meta + "}"
	}
	return "{" + members + "," + meta + "}"
}

func (s *session) allocateID() string {
	s.lastID++
	return fmt.Sprint(s.lastID)
}

// ping makes a round trip. It shows that the proxy still works, and that neither peer had an unread line.
func (s *session) ping() {
	s.t.Helper()
	id := s.allocateID()
	s.server.expectLine(s.client.send(`"id":%s,"method":"ping"`, id))
	s.client.expectLine(s.server.send(`"id":%s,"result":{}`, id))
}

// waitForExit returns the proxy's exit code, once no process is left and the log has been verified.
func (s *session) waitForExit() int {
	s.t.Helper()
	s.isClosed = true
	select {
	case <-s.exited:
	case <-time.After(hangTimeout):
		s.t.Fatal("the proxy did not exit")
	}
	s.expectNoProcesses()
	if report := s.readFiles("race.*"); report != "" {
		s.t.Error(report)
	}
	if s.readLog() != "" {
		s.runCommand("verify")
	}
	return s.command.ProcessState.ExitCode()
}

// close ends the server, and checks that neither peer got a line that the test did not expect.
func (s *session) close() {
	s.t.Helper()
	if s.isClosed || s.t.Failed() {
		return
	}
	s.ping()
	s.server.output.Close()
	if exitCode := s.waitForExit(); exitCode != 0 {
		s.t.Errorf("expected exit code 0, got %d", exitCode)
	}
	s.client.expectEOF()
	s.server.expectEOF()
}

// expectLog closes the session and checks the summary of every record. See summarizeLog.
func (s *session) expectLog(expected ...string) {
	s.t.Helper()
	s.close()
	s.expectSummaries(expected...)
}

// listWorkers returns the IDs of the proxy's child processes that run elicit-hook.
func (s *session) listWorkers() []int {
	return slices.DeleteFunc(s.listProcessesIn("."), func(pid int) bool {
		executable, _ := os.Readlink(fmt.Sprintf("/proc/%d/exe", pid))
		return executable != programPath || pid == s.command.Process.Pid
	})
}
