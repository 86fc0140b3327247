package scripted

import (
	"cmp"
	"encoding/json"
	"os"
	"slices"
	"strconv"
	"sync"
	"time"
)

// A call is one tool call, from its first request to its result.
type call struct {
	server *server
	// id is the tools/call to respond to. Each retry of the call replaces it.
	id        json.RawMessage
	tool      Tool
	arguments map[string]any
	revision  string
}

func (c *call) run() {
	c.server.startBarrier.wait(c.server.script.CallGroupSize)
	batchSize := 1
	if c.tool.SendsConcurrently {
		batchSize = max(1, len(c.tool.Requests))
	}
	for batch := range slices.Chunk(c.tool.Requests, batchSize) {
		if c.revision >= inlineRevision {
			c.sendInlineRequests(batch)
		} else {
			c.sendRequests(batch)
		}
	}
	c.server.endBarrier.wait(c.server.script.CallGroupSize)
	if c.tool.Crashes {
		os.Exit(1)
	}
	if c.tool.ProtocolError != "" {
		c.server.sendMessage(outgoingMessage{ID: c.id, Error: &rpcError{invalidParams, c.tool.ProtocolError}})
		return
	}
	content := []object{{"type": "text", "text": cmp.Or(c.tool.ToolError, "asked")}}
	c.server.sendResult(c.id, object{"resultType": "complete", "content": content, "isError": c.tool.ToolError != ""})
}

func (c *call) sendRequests(batch []Request) {
	var pending sync.WaitGroup
	for _, request := range batch {
		token, responses := c.server.registerWaiter()
		sendTime := time.Now()
		c.server.sendMessage(outgoingMessage{ID: json.RawMessage(strconv.Quote(token)), Method: "elicitation/create", Params: &request})
		pending.Go(func() {
			select {
			case response := <-responses:
				c.recordReply(request, Reply{Answer: response.Result, Error: response.Error.Message, RoundTripTime: time.Since(sendTime)})
			case <-startOptionalTimer(c.tool.WithdrawAfter):
				c.server.sendMessage(outgoingMessage{Method: "notifications/cancelled", Params: object{"requestId": token}})
				c.recordReply(request, Reply{Error: WithdrawnError})
			}
		})
	}
	allReplied := make(chan struct{})
	go func() {
		pending.Wait()
		close(allReplied)
	}()
	select {
	case <-allReplied:
	case <-startOptionalTimer(c.tool.ReturnAfter):
	}
}

// startOptionalTimer is like time.After, but never fires if delay is zero.
func startOptionalTimer(delay time.Duration) <-chan time.Time {
	if delay == 0 {
		return nil
	}
	return time.After(delay)
}

func (c *call) sendInlineRequests(batch []Request) {
	requests := object{}
	for i, request := range batch {
		request.ElicitationID = "" // this revision has none
		requests[strconv.Itoa(i)] = object{"method": "elicitation/create", "params": request}
	}
	token, retries := c.server.registerWaiter()
	sendTime := time.Now()
	c.server.sendResult(c.id, object{"resultType": "input_required", "inputRequests": requests, "requestState": token})
	retry := <-retries
	roundTrip := time.Since(sendTime)
	c.id = retry.ID
	for i, request := range batch {
		c.recordReply(request, Reply{Answer: retry.Params.InputResponses[strconv.Itoa(i)], RoundTripTime: roundTrip})
	}
}

func (c *call) recordReply(request Request, reply Reply) {
	reply.Message, reply.Tool, reply.Arguments, reply.Revision = request.Message, c.tool.Name, c.arguments, c.revision
	c.server.writeJSON(c.server.replyEncoder, reply)
}
