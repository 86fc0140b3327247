//go:build linux

package proxy

import (
	"fmt"
	"strings"
	"testing"

	"github.com/tidwall/gjson"
)

// startPartlyAnsweredCall returns a call whose confirmation a rule has accepted, and whose region form is with the client.
func startPartlyAnsweredCall(t *testing.T) *call {
	t.Helper()
	t.Parallel()
	c := startSession(t, revision2026, confirmRule+refuseUSRule).startCall(staging)
	c.requireInput(fmt.Sprintf(`{"confirm":%s,"region":%s}`, formatElicitation(confirmForm), formatElicitation(regionForm)))
	c.expectDialog(regionForm)
	return c
}

func TestHeldAnswerJoinsTheClientsRetry(t *testing.T) {
	c := startPartlyAnsweredCall(t)
	c.answerDialog(regionEU)
	c.expectRetry(`{"confirm":` + confirmed + `,"region":` + regionEU + `}`)
	c.finish()
	c.close()
	c.expectSentAcceptCount(2)
}

func TestClientCannotReplaceOrAddAnAnswer(t *testing.T) {
	c := startPartlyAnsweredCall(t)
	c.sendRetry(`{"confirm":{"action":"accept","content":{"confirm":false}},"region":` + regionEU + `,"extra":` + regionUS + `}`)
	c.expectRetry(`{"confirm":` + confirmed + `,"region":` + regionEU + `}`)
}

func TestHeldAcceptIsRetractedIfTheClientNeverRetries(t *testing.T) {
	c := startPartlyAnsweredCall(t)
	c.close()
	expectMatch(t, c.getRecord(1), `{"action":"accept"}`)
	c.expectSentAcceptCount(0)
}

func TestRequestStateIsValidOnce(t *testing.T) {
	c := startPartlyAnsweredCall(t)
	c.answerDialog(regionEU)
	c.expectForwarded()
	c.finish()
	c.answerDialog(regionEU)
	c.expectError()
}

func TestUnknownRequestStateIsRefused(t *testing.T) {
	c := startPartlyAnsweredCall(t)
	c.requestState = strings.TrimSuffix(c.requestState, `"`) + `0"`
	c.answerDialog(regionUS)
	c.expectError()
}

func TestRetryMustRepeatTheRequest(t *testing.T) {
	t.Parallel()
	s := startSession(t, revision2026, askCallRule)
	for _, retry := range []struct{ method, params string }{
		{"tools/call", `"name":"deploy","arguments":` + production},
		{"tools/call", `"name":"deploy","arguments":{"target":"staging","id":9007199254740992}`},
		{"tools/call", `"name":"destroy","arguments":{"target":"staging","id":9007199254740993}`},
		{"prompts/get", `"name":"deploy","arguments":{"target":"staging","id":9007199254740993}`},
	} {
		c := s.sendCall("deploy", `{"target":"staging","id":9007199254740993}`)
		c.expectApprovalDialog()
		c.method, c.params = retry.method, retry.params
		c.answerDialog(approved)
		c.expectError()
	}
}

func TestRetryMayReorderTheArguments(t *testing.T) {
	t.Parallel()
	c := startSession(t, revision2026, askCallRule).sendCall("deploy", `{"a":1,"b":2}`)
	c.expectApprovalDialog()
	c.params = `"arguments":{ "b": 2, "a": 1 },"name":"deploy"`
	c.answerDialog(approved)
	c.expectForwarded()
}

// A stateless server would take such an accept, which no result rule has seen.
func TestAcceptInAFirstRequestIsRemoved(t *testing.T) {
	t.Parallel()
	s := startSession(t, revision2026, refuseUSRule+denyProductionRule)
	const inputResponses = `,"requestState":"` + serverState + `","inputResponses":{"region":` + regionUS + `}`
	s.sendRequest("tools/call", `"name":"deploy","arguments":`+production+inputResponses).expectDenial("no-production")
	for method, params := range map[string]string{"tools/call": `"name":"deploy"`, "prompts/get": `"name":"notes"`, "resources/read": `"uri":"desk://notes"`} {
		s.sendRequest(method, params+inputResponses)
		expectNoSubstring(t, s.server.expect(`"method":%q`, method).Raw, "accept")
	}
}

func TestOtherInputRequestsPassThrough(t *testing.T) {
	t.Parallel()
	const rootsRequest = `"roots":{"method":"roots/list"}`
	const rootsResponse = `"roots":{"roots":[{"uri":"file:///app"}]}`
	c := startSession(t, revision2026, confirmRule).startCall(staging)
	c.requireInput(`{` + rootsRequest + `,"confirm":` + formatElicitation(confirmForm) + `}`)
	expectEqualJSON(t, c.expectInputRequired().Raw, `{`+rootsRequest+`}`)
	c.sendRetry(`{` + rootsResponse + `}`)
	c.expectRetry(`{` + rootsResponse + `,"confirm":` + confirmed + `}`)
	c.finish()
}

func TestRetryHasNoRequestStateIfTheServerGaveNone(t *testing.T) {
	t.Parallel()
	s := startSession(t, revision2026, confirmRule)
	c := s.startCall(staging)
	c.expectManualAnswer(regionForm, regionEU)
	s.server.send(`"id":%s,"result":{"resultType":"input_required","inputRequests":{"confirm":%s}}`, c.serverID, formatElicitation(confirmForm))
	params := c.expectForwarded()
	expectMatch(t, params.Raw, `{"requestState":null}`)
	expectEqualJSON(t, params.Get("inputResponses").Raw, `{"confirm":`+confirmed+`}`)
}

func TestCallRulesDoNotRunAgainOnARetry(t *testing.T) {
	t.Parallel()
	s := startSession(t, revision2026, askCallRule+confirmRule)
	c := s.sendCall("deploy", staging)
	c.expectApprovalDialog()
	c.answerDialog(approved)
	c.expectForwarded()
	c.expectAutomaticAnswer(confirmForm, confirmed)
	c.expectManualAnswer(regionForm, regionEU)
	c.finish()
	s.expectLog("call ask rule", "request accept rule", "request ask no_match", "result accept unknown #3",
		"outcome succeeded prompt #1", "outcome succeeded prompt #2", "outcome succeeded prompt #3")
}

func TestCancellationFollowsTheCurrentRetry(t *testing.T) {
	t.Parallel()
	s := startSession(t, revision2026, confirmRule)
	c := s.startCall(staging)
	c.expectAutomaticAnswer(confirmForm, confirmed)
	c.cancel()
	c.elicit(confirmForm) // it crossed the cancellation, and must start no retry
	s.client.expectLine(s.server.send(`"method":"notifications/message"`))
	s.close()
	s.expectSentAcceptCount(1)
}

func TestRoundsAreLimited(t *testing.T) {
	t.Parallel()
	serverScript := `while read -r line; do
		echo "$line" >> ~/requests
		id=${line#*'"id":'}
		echo '{"jsonrpc":"2.0","id":'"${id%%[,\}]*}"',"result":{"resultType":"input_required","inputRequests":{"confirm":` + formatElicitation(confirmForm) + `}}}'
	done`
	s := newFixture(t, confirmRule).startProxy(config{revision: revision2026, serverScript: serverScript})
	response := s.client.expect(`"id":%s`, s.sendCall("deploy", staging).clientID)
	expectSubstrings(t, response.Raw, "elicit-hook: ")
	s.client.output.Close()
	s.waitForExit()
	requests := s.readFile("requests")
	expectMatch(t, gjson.Get(requests, "..1.params.inputResponses.confirm").Raw, confirmed)
	s.expectSentAcceptCount(strings.Count(requests, `"accept"`))
}

// JavaScript writes an unpaired surrogate when it truncates text.
func TestUnpairedSurrogateSurvivesARetry(t *testing.T) {
	t.Parallel()
	const textForm = `{"message":"Name \ud83d","requestedSchema":{"type":"object","properties":{"name":{"type":"string"}}}}`
	const answer = `{"action":"accept","content":{"name":"\ud83d"}}`
	c := startSession(t, revision2026, confirmRule).startCall(`{"text":"\ud83d"}`)
	c.requireInput(fmt.Sprintf(`{"confirm":%s,"name":%s}`, formatElicitation(confirmForm), formatElicitation(textForm)))
	c.expectDialog(textForm)
	c.answerDialog(answer)
	c.expectRetry(`{"confirm":` + confirmed + `,"name":` + answer + `}`)
}

func TestAcceptInAFirstRequestCannotSkipAGuard(t *testing.T) {
	t.Parallel()
	s := startSession(t, revision2026, refuseUSRule+"[[rule]]\nmessage = 'Deploy?'\naction = 'ask'")
	sendWithAnswer := func(form, answer string) *call {
		c := &call{session: s, method: "tools/call", params: `"name":"deploy"`}
		c.sendRound(fmt.Sprintf(`,"requestState":%q,"inputResponses":{"key":%s}`, serverState, answer))
		c.expectForwarded()
		c.requireInput(`{"key":` + formatElicitation(form) + `}`)
		return c
	}
	sendWithAnswer(regionForm, regionUS).expectRetry(`{"key":` + declined + `}`)
	sendWithAnswer(confirmForm, confirmed).expectDialog(confirmForm)
}

func TestPauseRetractsAHeldAccept(t *testing.T) {
	c := startPartlyAnsweredCall(t)
	c.runCommand("pause")
	c.answerDialog(regionEU)
	c.expectRetry(`{"confirm":null,"region":` + regionEU + `}`)
	c.finish()
	c.close()
	c.expectSentAcceptCount(1)
}
