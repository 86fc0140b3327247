//go:build linux

package proxy

import (
	"fmt"
	"strings"

	"github.com/tidwall/gjson"
)

// The params of elicitation requests.
const (
	confirmForm = `{"message":"Deploy?","requestedSchema":{"type":"object","properties":{"confirm":{"type":"boolean"}},"required":["confirm"]}}`
	regionForm  = `{"message":"Which region?","requestedSchema":{"type":"object","properties":{"region":{"type":"string","enum":["eu","us"]},"notify":{"type":"boolean"}},"required":["region"]}}`
	urlRequest  = `{"mode":"url","elicitationId":"e1","message":"Sign in","url":"https://login.example.com/start"}`
)

// Answers to them, and to the proxy's own form.
const (
	confirmed = `{"action":"accept","content":{"confirm":true}}`
	regionEU  = `{"action":"accept","content":{"region":"eu"}}`
	regionUS  = `{"action":"accept","content":{"region":"us"}}`
	approved  = `{"action":"accept","content":{"approve":true}}`
	accepted  = `{"action":"accept"}`
	declined  = `{"action":"decline"}`
	cancelled = `{"action":"cancel"}`
)

// The arguments of the tool "deploy".
const (
	staging    = `{"target":"staging"}`
	production = `{"target":"production"}`
)

const (
	toolResult  = `{"content":[{"type":"text","text":"done"}]}`
	serverState = "state-of-the-server"
)

// A call is one client request through all its rounds. Its methods hide how each generation carries a form and its answer.
type call struct {
	*session
	method string
	// params holds the members that every round repeats.
	params string
	// clientID and serverID are the current request's JSON id on each side.
	clientID, serverID string
	// sentFormID and shownFormID identify the form on each side: a JSON-RPC id, or a quoted key of inputRequests.
	sentFormID, shownFormID string
	// requestState is the JSON value that the client must echo.
	requestState string
}

// sendCall sends a tools/call request from the client.
func (s *session) sendCall(tool, arguments string) *call {
	s.t.Helper()
	return s.sendRequest("tools/call", fmt.Sprintf(`"name":%q,"arguments":%s`, tool, arguments))
}

func (s *session) sendRequest(method, params string) *call {
	s.t.Helper()
	c := &call{session: s, method: method, params: params}
	c.sendRound("")
	return c
}

// startCall sends a call of "deploy", which must reach the server.
func (s *session) startCall(arguments string) *call {
	s.t.Helper()
	c := s.sendCall("deploy", arguments)
	c.expectForwarded()
	return c
}

// sendRound sends the request under a new id. extraParams is empty, or starts with a comma.
func (c *call) sendRound(extraParams string) {
	c.t.Helper()
	c.clientID = c.allocateID()
	c.client.send(`"id":%s,"method":%q,"params":%s`, c.clientID, c.method, c.formatParams(c.params+extraParams))
}

// expectForwarded returns the params with which the request reaches the server.
func (c *call) expectForwarded() gjson.Result {
	c.t.Helper()
	request := c.server.expect(`"method":%q,"params":%s`, c.method, c.formatParams(c.params))
	c.serverID = request.Get("id").Raw
	return request.Get("params")
}

// requireInput answers the request with input_required. inputRequests maps each key to a request.
func (c *call) requireInput(inputRequests string) {
	c.t.Helper()
	c.server.send(`"id":%s,"result":{"resultType":"input_required","inputRequests":%s,"requestState":%q}`, c.serverID, inputRequests, serverState)
}

// expectInputRequired returns the inputRequests that reach the client.
func (c *call) expectInputRequired() gjson.Result {
	c.t.Helper()
	result := c.client.expect(`"id":%s,"result":{"resultType":"input_required"}`, c.clientID).Get("result")
	if state := result.Get("requestState").String(); state == "" || state == serverState {
		c.t.Fatalf("expected the proxy's own requestState, got %q", state)
	}
	c.requestState = result.Get("requestState").Raw
	return result.Get("inputRequests")
}

func (c *call) sendRetry(inputResponses string) {
	c.t.Helper()
	c.sendRound(fmt.Sprintf(`,"inputResponses":%s,"requestState":%s`, inputResponses, c.requestState))
}

// expectRetry checks that the server gets its own requestState and exactly inputResponses, under a new id.
func (c *call) expectRetry(inputResponses string) {
	c.t.Helper()
	previousID := c.serverID
	params := c.expectForwarded()
	if c.serverID == previousID {
		c.t.Fatalf("the retry reuses the id %s", previousID)
	}
	expectMatch(c.t, params.Raw, fmt.Sprintf(`{"requestState":%q}`, serverState))
	expectEqualJSON(c.t, params.Get("inputResponses").Raw, inputResponses)
}

func formatElicitation(params string) string {
	return `{"method":"elicitation/create","params":` + params + `}`
}

// elicit sends an elicitation request from the server.
func (c *call) elicit(params string) {
	c.t.Helper()
	c.sentFormID = `"form-` + c.allocateID() + `"`
	if c.revision == revision2026 {
		c.requireInput(fmt.Sprintf(`{%s:%s}`, c.sentFormID, formatElicitation(params)))
		return
	}
	c.server.send(`"id":%s,"method":"elicitation/create","params":%s`, c.sentFormID, params)
}

// expectDialog returns the params of the one elicitation request that reaches the client.
func (c *call) expectDialog(paramsPattern string) gjson.Result {
	c.t.Helper()
	if c.revision != revision2026 {
		request := c.client.expect(`"method":"elicitation/create","params":%s`, paramsPattern)
		c.shownFormID = request.Get("id").Raw
		return request.Get("params")
	}
	inputRequests := c.expectInputRequired()
	expectMatch(c.t, inputRequests.Get("@values").Raw, "["+formatElicitation(paramsPattern)+"]")
	c.shownFormID = inputRequests.Get("@keys|0").Raw
	return inputRequests.Get("@values|0.params")
}

// expectApprovalDialog returns the message of the proxy's own form.
func (c *call) expectApprovalDialog() string {
	c.t.Helper()
	const pattern = `{"requestedSchema":{"properties":{"approve":{"type":"boolean"}},"required":["approve"]}}`
	return c.expectDialog(pattern).Get("message").String()
}

// expectAsk declines the proxy's own form, whose message must have each of substrings.
func (c *call) expectAsk(substrings ...string) {
	c.t.Helper()
	expectSubstrings(c.t, c.expectApprovalDialog(), substrings...)
	c.answerDialog(declined)
	c.expectDenial()
}

// answerDialog sends the client's answer.
func (c *call) answerDialog(answer string) {
	c.t.Helper()
	if c.revision == revision2026 {
		c.sendRetry(fmt.Sprintf(`{%s:%s}`, c.shownFormID, answer))
		return
	}
	c.client.send(`"id":%s,"result":%s`, c.shownFormID, answer)
}

// expectAnswer checks the whole answer that reaches the server.
func (c *call) expectAnswer(answer string) {
	c.t.Helper()
	if c.revision == revision2026 {
		c.expectRetry(fmt.Sprintf(`{%s:%s}`, c.sentFormID, answer))
		return
	}
	expectEqualJSON(c.t, c.server.expect(`"id":%s`, c.sentFormID).Get("result").Raw, answer)
}

// expectAutomaticAnswer raises a form that the proxy must answer without the client.
func (c *call) expectAutomaticAnswer(form, answer string) {
	c.t.Helper()
	c.elicit(form)
	c.expectAnswer(answer)
}

// expectManualAnswer raises a form that must reach the client, whose answer must reach the server.
func (c *call) expectManualAnswer(form, answer string) {
	c.t.Helper()
	c.elicit(form)
	c.expectDialog(form)
	c.answerDialog(answer)
	c.expectAnswer(answer)
}

// finish sends the tool's result, and returns the text that the proxy appended to it.
func (c *call) finish() string {
	c.t.Helper()
	c.server.send(`"id":%s,"result":%s`, c.serverID, toolResult)
	content := c.client.expect(`"id":%s,"result":{"isError":null}`, c.clientID).Get("result.content")
	expectMatch(c.t, content.Get("0").Raw, `{"type":"text","text":"done"}`)
	return content.Get("1.text").String()
}

// expectDenial checks that the client gets a tool error whose text has each of substrings.
func (c *call) expectDenial(substrings ...string) string {
	c.t.Helper()
	response := c.client.expect(`"id":%s,"result":{"isError":true,"content":[{"type":"text"}]}`, c.clientID)
	text := response.Get("result.content.0.text").String()
	if !strings.HasPrefix(text, "elicit-hook: ") {
		c.t.Fatalf(`expected the prefix "elicit-hook: " in %q`, text)
	}
	expectSubstrings(c.t, text, substrings...)
	return text
}

// expectError returns the JSON-RPC error that the client gets.
func (c *call) expectError() gjson.Result {
	c.t.Helper()
	return c.client.expect(`"id":%s,"result":null,"error":{}`, c.clientID).Get("error")
}

// sendCancellation cancels the client's current request.
func (c *call) sendCancellation() {
	c.t.Helper()
	c.client.send(`"method":"notifications/cancelled","params":{"requestId":%s}`, c.clientID)
}

// cancel cancels the request, and checks that the server is told under the id that it knows.
func (c *call) cancel() {
	c.t.Helper()
	c.sendCancellation()
	c.server.expect(`"method":"notifications/cancelled","params":{"requestId":%s}`, c.serverID)
}
