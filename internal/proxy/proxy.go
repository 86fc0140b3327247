// Package proxy relays messages between an MCP client and one stdio server, and passes calls, requests and results to the engine.
//
// One goroutine reads each side (route.go). A call has a goroutine for its whole life (exchange.go), and so has a
// server's request (elicitation.go). Decisions run in worker processes (pool.go and worker.go).
package proxy

import (
	"cmp"
	"context"
	"crypto/rand"
	"fmt"
	"io"
	"os"
	"os/signal"
	"strconv"
	"sync"
	"sync/atomic"
	"syscall"
	"time"

	"elicit-hook/internal/audit"
	"elicit-hook/internal/engine"
	"elicit-hook/internal/mcp"
	"elicit-hook/internal/ruleset"
	"elicit-hook/internal/store"
	"elicit-hook/internal/subprocess"
	"elicit-hook/rules"
)

// shutdownTimeout is how long each step of a shutdown waits before it escalates.
const shutdownTimeout = 2 * time.Second

// Config is what the proxy and its workers share.
type Config struct {
	// Server is the name that rules and the log know the server by.
	Server  string
	Sources ruleset.Sources
	State   store.Dir
	// NewCall names a call as the hook does, so that both share remembered answers.
	NewCall func(server, tool, input string) *mcp.Call
	// Program is the path of this executable.
	Program        string
	Stdin          io.Reader
	Stdout, Stderr io.Writer
}

// A proxy is one connection between a client and a server, which is one session in the log.
type proxy struct {
	Config
	// ctx ends when nothing more may be decided.
	ctx            context.Context
	sessionID      string
	client, server *peer
	clientInfo     atomic.Pointer[clientInfo]
	calls          *callTracker
	workers        *workerPool
	// session belongs to the reader of the client.
	session   *session
	idCounter atomic.Int64

	mutex sync.Mutex
	// handlers counts the goroutines of exchanges and elicitations.
	handlers sync.WaitGroup
	// retries has a handler for each exchange that waits for the client's retry, by its requestState.
	retries map[string]func(*message)
	// readOnlyHints has each tool that tools/list has returned.
	readOnlyHints map[string]bool
	// outcomes are not logged yet.
	outcomes []engine.CallOutcome
}

// Run starts serverCommand, and returns its exit code. workerCommand must call RunWorker with the session ID that is appended to it.
func Run(config Config, serverCommand, workerCommand []string) (exitCode int, err error) {
	signals := make(chan os.Signal, 1)
	signal.Notify(signals, os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE) // children would inherit signal.Ignore
	server, err := subprocess.StartChild(serverCommand, config.Stderr)
	if err != nil {
		return 0, err
	}
	ctx, stopDecisions := context.WithCancel(context.Background())
	connection, disconnect := context.WithCancel(ctx)
	p := &proxy{Config: config, ctx: ctx, sessionID: "proxy-" + rand.Text(), retries: map[string]func(*message){}, readOnlyHints: map[string]bool{}}
	p.client = newPeer(config.Stdout, disconnect)
	p.server = newPeer(server.Stdin, disconnect)
	p.clientInfo.Store(&clientInfo{name: unknownClientName})
	p.calls = newCallTracker(config.State, config.Server)
	p.session = newSession(config, p.sessionID)
	p.workers = newWorkerPool(append(workerCommand, p.sessionID), config.Stderr)
	var serverReader sync.WaitGroup
	serverReader.Go(func() {
		relayLines(server.Stdout, p.interceptServerMessage, p.client)
		disconnect()
	})
	go func() {
		relayLines(config.Stdin, p.interceptClientMessage, p.server)
		p.waitForOpenRequests()
		disconnect()
	}()

	select {
	case <-connection.Done():
	case <-server.Exited(): // its last responses may still be in the pipe
		server.Stop(shutdownTimeout)
		waitWithTimeout(serverReader.Wait, shutdownTimeout)
	case received := <-signals:
		server.Signal(received)
	}
	p.mutex.Lock()
	stopDecisions()
	p.mutex.Unlock()
	exitCode = server.Stop(shutdownTimeout)
	waitWithTimeout(serverReader.Wait, shutdownTimeout)
	waitWithTimeout(p.handlers.Wait, store.LockTimeout+shutdownTimeout)
	p.workers.stop()
	p.warnOnError(p.State.Session(p.sessionID).DeleteRecentAnswers())
	return exitCode, nil
}

// waitForOpenRequests lets the requests of a client that has closed its output reach the server and be answered.
func (p *proxy) waitForOpenRequests() {
	deadline := time.Now().Add(shutdownTimeout)
	for p.client.countOpenRequests() > 0 && time.Now().Before(deadline) {
		time.Sleep(5 * time.Millisecond)
	}
}

func waitWithTimeout(wait func(), timeout time.Duration) {
	done := make(chan struct{})
	go func() {
		wait()
		close(done)
	}()
	select {
	case <-done:
	case <-time.After(timeout):
	}
}

// startHandler runs handle in a goroutine that Run waits for. During a shutdown it does nothing.
func (p *proxy) startHandler(handle func()) {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	if p.ctx.Err() == nil {
		p.handlers.Go(handle)
	}
}

// newID returns an ID that neither side uses.
func (p *proxy) newID() string {
	return p.sessionID + "-" + strconv.FormatInt(p.idCounter.Add(1), 10)
}

// decide runs j in a worker. If that fails, it logs the failure and returns a cancel.
func (p *proxy) decide(ctx context.Context, j job) jobResult {
	j.Client = p.clientInfo.Load().name
	result, err := p.workers.run(ctx, j)
	if err == nil {
		return result
	}
	reason := fmt.Sprintf("the %s was cancelled, as its decision did not finish: %v", j.Stage, cmp.Or(context.Cause(ctx), err))
	p.logProblem(&audit.Record{Event: audit.EventError, Code: audit.CodeWorkerFailed, RequestSeq: j.DialogSeq, Action: mcp.Cancel, Reason: reason})
	return jobResult{Action: mcp.Cancel, HasResponse: true, Note: reason}
}

func (p *proxy) buildOrigin() *rules.Request {
	return &rules.Request{
		Server: p.Server, Session: p.sessionID, Client: p.clientInfo.Load().name,
		ProjectDir: p.Sources.ProjectDir, Repository: p.Sources.Repository(),
	}
}

// logProblem adds record to the log, and prints its reason.
func (p *proxy) logProblem(record *audit.Record) {
	p.warn(record.Reason)
	p.warnOnError(engine.LogProblem(p.State, p.buildOrigin(), record))
}

func (c Config) warn(description string) { fmt.Fprintln(c.Stderr, formatNotice(description)) }

func (c Config) warnOnError(err error) {
	if err != nil {
		c.warn(err.Error())
	}
}
