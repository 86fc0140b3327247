//go:build linux

package proxy

import (
	"fmt"
	"syscall"
	"testing"
)

const notification = `{"jsonrpc":"2.0","method":"notifications/message"}`

// startScript starts a proxy around a server that runs script. The script must print notification first.
func startScript(t *testing.T, script string) *session {
	t.Helper()
	t.Parallel()
	s := newFixture(t, callApproverRule).startProxy(config{revision: revision2026, serverScript: "notify() { echo '" + notification + "'; }\n" + script})
	s.client.expectLine(notification)
	return s
}

// blockWorker leaves a worker waiting for an approver that never answers.
func (s *session) blockWorker() {
	s.t.Helper()
	s.installBlockingApprover()
	s.sendCall("deploy", staging)
	s.waitForApprover()
}

func (s *session) expectExitCode(expected int) {
	s.t.Helper()
	if actual := s.waitForExit(); actual != expected {
		s.t.Errorf("expected exit code %d, got %d", expected, actual)
	}
}

func TestServerExitCodeStderrAndLastLineComeThrough(t *testing.T) {
	s := startScript(t, `notify; read -r line; echo "disk is full" >&2; notify; exit 7`)
	s.blockWorker()
	s.client.sendLine(notification)
	s.client.expectLine(notification)
	s.expectExitCode(7)
	expectSubstrings(t, s.readStderr(), "disk is full\n")
	s.expectSentAcceptCount(0)
}

func TestServerKilledByASignalGivesTheShellsExitCode(t *testing.T) {
	startScript(t, `notify; kill -KILL $$`).expectExitCode(128 + int(syscall.SIGKILL))
}

func TestServerExitEndsAChildThatHoldsItsOutput(t *testing.T) {
	startScript(t, `sleep 600 & notify; exit 3`).expectExitCode(3)
}

func TestServerThatClosesItsOutputIsEnded(t *testing.T) {
	startScript(t, `notify; exec sleep 600 >&-`).waitForExit()
}

func TestClientEOFLetsTheServerFinish(t *testing.T) {
	s := startScript(t, `notify; cat > ~/requests; notify; exit 5`)
	s.blockWorker()
	s.client.output.Close()
	s.client.expectLine(notification)
	s.expectExitCode(5)
	expectNoSubstring(t, s.readFile("requests"), "deploy")
}

// A shell pipeline closes the proxy's input right after its last request.
func TestRequestBeforeClientEOFIsStillAnswered(t *testing.T) {
	s := startScript(t, `notify; read -r line && echo '{"jsonrpc":"2.0","id":1,"result":`+toolResult+`}'`)
	s.sendCall("status", "{}")
	s.client.output.Close()
	s.client.expect(`"id":1,"result":%s`, toolResult)
	s.expectExitCode(0)
}

func TestClientEOFEndsAServerThatIgnoresIt(t *testing.T) {
	s := startScript(t, `trap '' TERM; notify; sleep 600; sleep 600`)
	s.client.output.Close()
	s.waitForExit()
}

func TestClientThatStopsReadingEndsTheServer(t *testing.T) {
	s := startScript(t, `notify; read -r line; notify; sleep 600`)
	s.client.input.Close()
	s.client.sendLine(notification)
	s.waitForExit()
}

func TestSignalEndsEveryProcess(t *testing.T) {
	t.Parallel()
	for _, signal := range []syscall.Signal{syscall.SIGTERM, syscall.SIGINT, syscall.SIGHUP, syscall.SIGKILL} {
		t.Run(signal.String(), func(t *testing.T) {
			s := startScript(t, `notify; cat > ~/requests`)
			s.blockWorker()
			requireNoError(t, s.command.Process.Signal(signal))
			s.waitForExit()
			s.expectSentAcceptCount(0)
		})
	}
}

func TestSignalEndsAServerThatReadsNothing(t *testing.T) {
	s := startScript(t, `notify; sleep 600; sleep 600`)
	s.client.sendLine(formatPaddedLine(`{"jsonrpc":"2.0","method":"notifications/message","params":{"text":"%s"}}`, 1<<20))
	requireNoError(t, s.command.Process.Signal(syscall.SIGTERM))
	s.waitForExit()
}

func TestSignalRetractsAHeldAccept(t *testing.T) {
	c := startPartlyAnsweredCall(t)
	requireNoError(t, c.command.Process.Signal(syscall.SIGTERM))
	c.waitForExit()
	c.expectSentAcceptCount(0)
}

func TestUsageErrorsNameTheCause(t *testing.T) {
	t.Parallel()
	f := newFixture(t, "")
	for expected, args := range map[string][]string{
		"--name":         {"proxy", "--", "cat"},
		"COMMAND":        {"proxy", "--name", "desk"},
		"missing-server": {"proxy", "--name", "desk", "--", "./missing-server"},
	} {
		output, err := f.newCommand(args...).CombinedOutput()
		if err == nil {
			t.Errorf("%q: expected a failure", args)
		}
		expectSubstrings(t, string(output), expected)
	}
	f.expectNoProcesses()
}

func TestLastResponseBeforeTheServerExitsComesThrough(t *testing.T) {
	t.Parallel()
	const notificationCount = 1800 // they keep the response in the pipe until the server has exited
	serverScript := fmt.Sprintf(`read -r line
		echo '{"jsonrpc":"2.0","id":1,"result":{"resultType":"input_required","inputRequests":{"confirm":%s}}}'
		read -r line; id=${line#*'"id":'}
		yes '%s' | head -n %d
		echo '{"jsonrpc":"2.0","id":'"${id%%%%,*}"',"result":%s}'`, formatElicitation(confirmForm), notification, notificationCount, toolResult)
	s := newFixture(t, confirmRule).startProxy(config{revision: revision2026, serverScript: serverScript})
	s.sendCall("deploy", staging)
	s.waitForRecords(1)
	waitUntil(t, "the server has exited", func() bool { return len(s.listProcessesIn(".")) <= 1+len(s.listWorkers()) })
	expectSubstrings(t, s.client.readAll(), `"id":1,"result":`+toolResult)
	s.expectExitCode(0)
	s.expectSummaries("request accept rule", "outcome succeeded permissions #1")
}
