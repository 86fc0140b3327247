package main

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"os/exec"
	"time"
)

// The latest revision of each generation of MCP.
const (
	handshakeRevision = "2025-11-25"
	statelessRevision = "2026-07-28"
)

const (
	clientInfo         = `{"name":"bench","version":"1.0.0"}`
	clientCapabilities = `{"elicitation":{"form":{}}}`
	responseTimeout    = time.Minute
)

// A connection is an MCP client on the pipes of one process. It times only a write and a read,
// because the work of an SDK's client would be added to both sides of a ratio, and lower it.
type connection struct {
	home
	process *os.Process
	stdin   io.Writer
	stdout  *bufio.Reader
	// meta is the _meta member of each request's params.
	meta   string
	lastID int
}

// A toolCall is a call, with the text that its result must have.
type toolCall struct{ tool, text, expectedText string }

type toolResult struct {
	Content []struct{ Text string }
	IsError bool
}

// openConnection starts command, and lists its tools as a client would.
func (h home) openConnection(revision string, command ...string) *connection {
	cmd := exec.CommandContext(h.ctx, command[0], command[1:]...)
	cmd.Dir = h.resolvePath(projectDir)
	cmd.Env = h.buildEnv()
	cmd.Stderr = os.Stderr
	stdin, err := cmd.StdinPipe()
	h.requireNoError(err)
	stdout, err := cmd.StdoutPipe()
	h.requireNoError(err)
	h.requireNoError(cmd.Start())
	h.Cleanup(func() {
		h.requireNoError(stdin.Close())
		h.requireNoError(cmd.Wait())
	})

	c := &connection{home: h, process: cmd.Process, stdin: stdin, stdout: bufio.NewReaderSize(stdout, 64<<10), meta: `"_meta":{}`}
	if revision == statelessRevision {
		c.meta = fmt.Sprintf(`"_meta":{"io.modelcontextprotocol/protocolVersion":%q,"io.modelcontextprotocol/clientInfo":%s,`+
			`"io.modelcontextprotocol/clientCapabilities":%s}`, revision, clientInfo, clientCapabilities)
	} else {
		c.sendRequest("initialize", fmt.Sprintf(`"protocolVersion":%q,"clientInfo":%s,"capabilities":%s`, revision, clientInfo, clientCapabilities))
		_, err = fmt.Fprintln(stdin, `{"jsonrpc":"2.0","method":"notifications/initialized"}`)
		h.requireNoError(err)
	}
	c.sendRequest("tools/list", c.meta)
	return c
}

// sendRequest requires that the next line is the request's result. params holds the members of an object.
func (c *connection) sendRequest(method, params string) (toolResult, time.Duration) {
	c.lastID++
	request := fmt.Appendf(nil, `{"jsonrpc":"2.0","id":%d,"method":%q,"params":{%s}}`+"\n", c.lastID, method, params)
	timeout := time.AfterFunc(responseTimeout, func() { _ = c.process.Kill() }) // the read then fails
	defer timeout.Stop()

	start := time.Now()
	_, err := c.stdin.Write(request)
	c.requireNoError(err)
	line, err := c.stdout.ReadBytes('\n')
	elapsed := time.Since(start)

	var response struct {
		ID     int
		Result *toolResult
	}
	if err != nil || json.Unmarshal(line, &response) != nil || response.ID != c.lastID || response.Result == nil {
		c.Fatalf("request %.300q got %.300q after %v, not its result (read error: %v)", request, line, elapsed, err)
	}
	return *response.Result, elapsed
}

func (c *connection) callTool(call toolCall) (toolResult, time.Duration) {
	return c.sendRequest("tools/call", fmt.Sprintf(`%s,"name":%q,"arguments":{"text":%q}`, c.meta, call.tool, call.text))
}

// measureCall times a call, and checks its result.
func (c *connection) measureCall(call toolCall) sample {
	result, elapsed := c.callTool(call)
	if result.IsError || len(result.Content) == 0 || result.Content[0].Text != call.expectedText {
		c.Fatalf("tool %s returned %.300v, not %.300q", call.tool, result, call.expectedText)
	}
	return sample{elapsed: elapsed}
}

// newCallJob returns a job whose every run is callCount calls in sequence.
func (c *connection) newCallJob(name string, call toolCall, callCount int) *job {
	return &job{name: name, run: func() (samples []sample) {
		for range callCount {
			samples = append(samples, c.measureCall(call))
		}
		return samples
	}}
}
