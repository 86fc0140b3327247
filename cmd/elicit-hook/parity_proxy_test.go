//go:build unix

package main

import (
	"bufio"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"sync"
	"testing"
	"time"

	"github.com/tidwall/gjson"
)

// On sessionRevision a server sends elicitation/create. On statelessRevision it returns input_required, and the client retries.
const (
	sessionRevision   = "2025-11-25"
	statelessRevision = "2026-07-28"
)

// A proxyDriver is both the client and the server of one proxy.
type proxyDriver struct {
	*parityFixture
	revision                   string
	toClientSide, toServerSide io.Writer
	received                   chan proxyMessage
	lastID                     int
	// method and params are those of the client's last request.
	method string
	params map[string]any
	// openIDs has the ids of the requests that the server has not answered.
	openIDs            []json.RawMessage
	hasSentUnsolicited bool
}

// A proxyMessage is a message that the proxy sent.
type proxyMessage struct {
	gjson.Result
	isForServer bool
}

// A proxyPool has the idle proxies. Cases share them, as starting one costs more than deciding a case.
type proxyPool struct {
	t     *testing.T
	mutex sync.Mutex
	idle  map[string][]*proxyDriver
}

// acquireProxy returns a proxy that suits c, and that returns to the pool when t has passed.
func (pool *proxyPool) acquireProxy(t *testing.T, c parityCase, revision string) (p *proxyDriver) {
	// After a form with no open call, a proxy keeps completed calls as candidates. So it gets no further case that has a call.
	hasCall := c.Call != "" || c.Calls != nil || c.CachedAnswer != nil && c.CachedAnswer.Calls != nil
	key := fmt.Sprint([]any{revision, c.Server, c.Env, c.ReadOnly, c.AuditFailure, hasCall})
	pool.mutex.Lock()
	if idle := pool.idle[key]; len(idle) > 0 {
		p, pool.idle[key] = idle[0], idle[1:]
	}
	pool.mutex.Unlock()
	if p == nil {
		p = startProxyDriver(newParityFixture(pool.t, c.Env), c, revision)
	}
	p.t = t
	t.Cleanup(func() {
		if t.Failed() || hasCall && p.hasSentUnsolicited {
			return
		}
		p.finishCalls()
		pool.mutex.Lock()
		defer pool.mutex.Unlock()
		pool.idle[key] = append(pool.idle[key], p)
	})
	return p
}

// startProxyDriver starts the proxy, with a server that relays its streams to the test. It lists the tools of c.ReadOnly.
func startProxyDriver(f *parityFixture, c parityCase, revision string) *proxyDriver {
	p := &proxyDriver{parityFixture: f, revision: revision, received: make(chan proxyMessage, 16)}
	cmd := f.newCommand("proxy", "--name", c.Server, "--", "sh", "-c", "cat <&3 & exec cat >&4")
	clientInput, toClientSide := f.openPipe()
	fromClientSide, clientOutput := f.openPipe()
	serverOutput, toServerSide := f.openPipe()
	fromServerSide, serverInput := f.openPipe()
	cmd.Stdin, cmd.Stdout = clientInput, clientOutput
	cmd.ExtraFiles = []*os.File{serverOutput, serverInput}
	cmd.Cancel = func() error { return errors.Join(toClientSide.Close(), toServerSide.Close()) }
	cmd.WaitDelay = time.Minute
	requireNoTestError(f.t, cmd.Start())
	f.t.Cleanup(func() { _ = cmd.Wait() }) // the error is the cancelled context
	p.toClientSide, p.toServerSide = toClientSide, toServerSide
	go p.readMessages(fromClientSide, false)
	go p.readMessages(fromServerSide, true)

	if revision == sessionRevision {
		p.exchange("initialize", map[string]any{"protocolVersion": revision, "capabilities": clientCapabilities, "clientInfo": clientInfo},
			map[string]any{"protocolVersion": revision, "capabilities": map[string]any{"tools": struct{}{}}, "serverInfo": clientInfo})
	}
	if c.ReadOnly != nil {
		var tools []any
		for name, isReadOnly := range c.ReadOnly {
			tools = append(tools, map[string]any{"name": name, "annotations": map[string]bool{"readOnlyHint": isReadOnly}})
		}
		p.exchange("tools/list", map[string]any{}, map[string]any{"tools": tools})
	}
	return p
}

var (
	clientCapabilities = json.RawMessage(`{"elicitation":{"form":{},"url":{}}}`)
	clientInfo         = json.RawMessage(`{"name":"parity","version":"1"}`)
)

func (f *parityFixture) openPipe() (reader, writer *os.File) {
	reader, writer, err := os.Pipe()
	requireNoTestError(f.t, err)
	f.t.Cleanup(func() { _, _ = reader.Close(), writer.Close() })
	return reader, writer
}

func (p *proxyDriver) readMessages(reader io.Reader, isForServer bool) {
	for lines := bufio.NewScanner(reader); lines.Scan(); {
		if message := gjson.Parse(lines.Text()); message.Get("id").Exists() {
			p.received <- proxyMessage{message, isForServer}
		}
	}
}

// receiveMessage returns the next message for either side, and records a request to the server as open.
func (p *proxyDriver) receiveMessage() proxyMessage {
	select {
	case message := <-p.received:
		if message.isForServer && message.Get("method").Exists() {
			p.openIDs = append(p.openIDs, json.RawMessage(message.Get("id").Raw))
		}
		return message
	case <-time.After(time.Minute):
		p.t.Fatalf("the proxy sent no message after %s", p.method)
		return proxyMessage{}
	}
}

func (p *proxyDriver) writeMessage(side io.Writer, message map[string]any) {
	message["jsonrpc"] = "2.0"
	_, err := fmt.Fprintln(side, encodeTestJSON(p.t, message))
	requireNoTestError(p.t, err)
}

// sendAsClient sends a request, and returns the proxy's next message.
func (p *proxyDriver) sendAsClient(method string, params map[string]any) proxyMessage {
	if p.revision == statelessRevision {
		params["_meta"] = map[string]any{
			"io.modelcontextprotocol/protocolVersion":    p.revision,
			"io.modelcontextprotocol/clientCapabilities": clientCapabilities,
			"io.modelcontextprotocol/clientInfo":         clientInfo,
		}
	}
	p.lastID++
	p.method, p.params = method, params
	p.writeMessage(p.toClientSide, map[string]any{"id": p.lastID, "method": method, "params": params})
	return p.receiveMessage()
}

// respondAsServer answers the newest open request, and returns the proxy's next message.
func (p *proxyDriver) respondAsServer(result map[string]any) proxyMessage {
	last := len(p.openIDs) - 1
	p.writeMessage(p.toServerSide, map[string]any{"id": p.openIDs[last], "result": result})
	p.openIDs = p.openIDs[:last]
	return p.receiveMessage()
}

func (p *proxyDriver) exchange(method string, params, result map[string]any) {
	p.sendAsClient(method, params)
	p.respondAsServer(result)
}

// findForm returns the elicitation/create that message shows to the client, and on statelessRevision its key.
func (message proxyMessage) findForm() (key string, form gjson.Result) {
	if message.Get("method").Str == "elicitation/create" {
		return "", message.Result
	}
	for key, form := range message.Get("result.inputRequests").ForEach {
		return key.Str, form
	}
	return "", gjson.Result{}
}

// answerAsClient answers the form in message, and returns the proxy's next message.
func (p *proxyDriver) answerAsClient(message proxyMessage, answer *parityAnswer) proxyMessage {
	if p.revision == sessionRevision {
		p.writeMessage(p.toClientSide, map[string]any{"id": json.RawMessage(message.Get("id").Raw), "result": answer})
		return p.receiveMessage()
	}
	key, _ := message.findForm()
	p.params["inputResponses"] = map[string]any{key: answer}
	delete(p.params, "requestState")
	if state := message.Get("result.requestState"); state.Exists() {
		p.params["requestState"] = state.Str
	}
	return p.sendAsClient(p.method, p.params)
}

func (p *proxyDriver) startCall(call string) callOutcome {
	tool, input := splitCall(call)
	message := p.sendAsClient("tools/call", map[string]any{"name": tool, "arguments": input})
	if message.isForServer {
		return callForwarded
	}
	if message.Get("result.isError").Bool() {
		return callDenied
	}
	_, form := message.findForm()
	confirmation := &parityAnswer{"accept", map[string]any{form.Get("params.requestedSchema.required.0").Str: true}}
	if next := p.answerAsClient(message, confirmation); !next.isForServer {
		p.t.Fatalf("expected the call to reach the server after the confirmation of %s, got %s", message.Raw, next.Raw)
	}
	return callPrompted
}

func (p *proxyDriver) sendRequest(r parityRequest, personAnswer *parityAnswer) (delivered gjson.Result, isShown bool) {
	request := map[string]any{"method": "elicitation/create", "params": r.buildParams("requestedSchema")}
	var message proxyMessage
	answerPath := "result"
	if p.revision == sessionRevision {
		p.lastID++
		request["id"] = p.lastID
		p.hasSentUnsolicited = p.hasSentUnsolicited || len(p.openIDs) == 0
		p.writeMessage(p.toServerSide, request)
		message = p.receiveMessage()
	} else {
		if len(p.openIDs) == 0 { // a form with no tool call
			p.sendAsClient("resources/read", map[string]any{"uri": "test://resource"})
		}
		message = p.respondAsServer(map[string]any{"resultType": "input_required", "inputRequests": map[string]any{"form": request}})
		answerPath = "params.inputResponses.form"
	}
	_, form := message.findForm()
	isShown = form.Exists()
	if isShown && personAnswer != nil {
		message = p.answerAsClient(message, personAnswer)
	}
	return message.Get(answerPath), isShown
}

func (p *proxyDriver) finishCalls() {
	for len(p.openIDs) > 0 {
		p.respondAsServer(map[string]any{"resultType": "complete", "content": []any{}})
	}
}
