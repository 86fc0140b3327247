//go:build linux

package proxy

import (
	"fmt"
	"strings"
	"testing"
)

const maxLineBytes = 32 << 20

func TestUndecidedMessagesPassAsTheSameBytes(t *testing.T) {
	forEachGeneration(t, func(t *testing.T, revision string) {
		s := startSession(t, revision, denyProductionRule+confirmRule)
		const unusualJSON = `{ "n" : 1.0e2, "big":12345678901234567890123, "text":"\u00e9<&>\/", "Key":1, "key":2 }`
		for _, line := range []string{
			`{ "method" : "tools/call", "id" : "a", "params":` + s.formatParams(`"name":"deploy","arguments":`+unusualJSON) + `, "jsonrpc":"2.0" }`,
			`{"jsonrpc":"2.0","id":9007199254740993,"method":"vendor/method","params":` + unusualJSON + "}\r",
			`{"jsonrpc":"2.0","id":9007199254740992,"method":"ping"}`,
			`{"jsonrpc":"2.0","method":"notifications/roots/list_changed"}`,
			`[{"jsonrpc":"2.0","id":7,"method":"ping"}, {"jsonrpc":"2.0","id":"7","method":"ping"}]`,
		} {
			s.client.sendLine(line)
			s.server.expectLine(line)
		}
		for _, line := range []string{
			`{"jsonrpc":"2.0","method":"notifications/progress","params":` + unusualJSON + `}`,
			`{ "result" : {"content":[],"structuredContent":` + unusualJSON + `}, "id" : "a", "jsonrpc":"2.0" }`,
			`[{"jsonrpc":"2.0","id":7,"result":{}}, {"jsonrpc":"2.0","id":"7","result":{}}]`,
			`{"jsonrpc":"2.0","id":1,"method":"roots/list"}`,
		} {
			s.server.sendLine(line)
			s.client.expectLine(line)
		}
		s.server.expectLine(s.client.send(`"id":1, "result":{ "roots":[] }`))
		s.expectLog()
	})
}

func TestAmbiguousClientLineIsNotForwarded(t *testing.T) {
	t.Parallel()
	const params = `"params":{"name":"deploy","arguments":` + production + `}`
	for _, line := range []string{
		`not JSON`,
		`{"id":1,"method":"tools/call",` + params,
		`{"id":1,"method":"ping"} {"id":2,"method":"tools/call",` + params + `}`,
		`{"id":1,"method":"ping","method":"tools/call",` + params + `}`,
		`{"id":1,"method":"tools/call",` + params + `,"m\u0065thod":"ping"}`,
		`{"id":1,"method":"ping","Method":"tools/call",` + params + `}`,
		`{"id":1,"METHOD":"tools/call",` + params + `}`,
		`{"id":1,"method":["tools/call"],` + params + `}`,
		`{"id":1,"method":"tools/call","params":{"name":"status"},"paramſ":{"name":"deploy","arguments":` + production + `}}`,
		`{"id":1,"method":"tools/call","params":{"name":"status","Name":"deploy","arguments":` + production + `}}`,
		`{"id":1,"method":"tools/call","params":{"name":"deploy","Arguments":` + production + `}}`,
		`{"id":1,"method":"tools/call","params":{"name":"deploy","arguments":{"target":"production","target":"staging"}}}`,
		`{"id":1,"method":"tools/call","params":{"name":["deploy"],"arguments":` + production + `}}`,
		`{"id":1,"method":"tools/call","params":{"name":"deploy","arguments":"{\"target\":\"production\"}"}}`,
		`{"id":1,"method":"tools/call","params":["deploy",` + production + `]}`,
		`{"id":1,"method":"ping","result":` + confirmed + `}`,
		`[[{"id":1,"method":"tools/call",` + params + `}]]`,
		// A server that reads universal newlines would see the inner call as a line of its own.
		`{"id":1,"method":"ping","params":` + "\r" + `{"jsonrpc":"2.0","id":2,"method":"tools/call",` + params + "}\r}",
	} {
		t.Run("", func(t *testing.T) {
			t.Parallel()
			s := startSession(t, revision2025, denyProductionRule)
			s.client.sendLine(line)
			expectSubstrings(t, s.client.expect(`"error":{}`).Get("error.message").String(), "elicit-hook: ")
			s.ping()
		})
	}
}

func TestCallWithoutAnIDCannotSkipAGuard(t *testing.T) {
	t.Parallel()
	s := startSession(t, revision2025, denyProductionRule)
	s.client.send(`"method":"tools/call","params":{"name":"deploy","arguments":%s}`, production)
	s.client.expect(`"error":{}`)
	s.ping()
}

func TestAmbiguousAnswerCannotSkipAResultRule(t *testing.T) {
	forEachGeneration(t, func(t *testing.T, revision string) {
		c := startSession(t, revision, refuseUSRule).startCall(staging)
		for _, answer := range []string{
			`{"action":"decline","Action":"accept","content":{"region":"us"}}`,
			`{"action":"accept","content":{"region":"eu"},"Content":{"region":"us"}}`,
			`{"action":"Accept","content":{"region":"us"}}`,
		} {
			c.elicit(regionForm)
			c.expectDialog(regionForm)
			c.answerDialog(answer)
			c.expectAnswer(cancelled)
		}
		c.elicit(regionForm)
		c.expectDialog(regionForm)
		c.answerDialog(`{"action":"accept","content":{"region":"eu","region":"us"}}`)
		if revision == revision2026 {
			c.expectError()
		} else {
			c.expectAnswer(cancelled)
		}
	})
}

func TestOpenIDCannotBeReused(t *testing.T) {
	forEachGeneration(t, func(t *testing.T, revision string) {
		s := startSession(t, revision, confirmStagingRule)
		first := s.startCall(production)
		s.lastID--
		s.sendCall("deploy", staging)
		s.client.expect(`"error":{}`)
		first.expectManualAnswer(confirmForm, declined)
	})
}

func TestBatchCannotHideACallOrAForm(t *testing.T) {
	t.Parallel()
	const ping = `{"jsonrpc":"2.0","id":"ping","method":"ping"}`
	s := startSession(t, revision2025, denyProductionRule+confirmRule)
	s.client.sendLine(`[` + ping + `,{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"deploy","arguments":` + production + `}}]`)
	s.server.expectLine(ping)
	s.client.expect(`"id":1,"result":{"isError":true}`)
	s.server.sendLine(`[` + ping + `,{"jsonrpc":"2.0","id":2,"method":"elicitation/create","params":` + confirmForm + `}]`)
	s.client.expectLine(ping)
	s.server.expect(`"id":2,"result":%s`, confirmed)
}

// formatPaddedLine returns a JSON-RPC message of exactly byteCount bytes. format has one %s for the padding.
func formatPaddedLine(format string, byteCount int) string {
	return fmt.Sprintf(format, strings.Repeat("x", byteCount-len(format)+len("%s")))
}

func TestClientLineOverTheLimitGetsAnError(t *testing.T) {
	t.Parallel()
	s := startSession(t, revision2025, "")
	s.client.sendLine(formatPaddedLine(`{"jsonrpc":"2.0","id":"large","method":"tools/call","params":{"name":"deploy","arguments":{"text":"%s"}}}`, maxLineBytes+1))
	expectSubstrings(t, s.client.expect(`"id":"large","error":{}`).Raw, "32 MiB")
	s.ping()
}

func TestServerLineOverTheLimitFailsItsCall(t *testing.T) {
	t.Parallel()
	s := startSession(t, revision2025, "")
	for _, format := range []string{`{"jsonrpc":"2.0","id":ID,"result":{"text":"%s"}}`, `{"result":{"text":"%s"},"jsonrpc":"2.0","id":ID}`} {
		c := s.startCall(staging)
		s.server.sendLine(formatPaddedLine(strings.Replace(format, "ID", c.serverID, 1), maxLineBytes+1000))
		c.expectDenial("32 MiB")
		s.ping()
	}
}

func TestLargeMessagesPassInBothDirectionsAtOnce(t *testing.T) {
	t.Parallel()
	s := newFixture(t, "").startProxy(config{serverScript: "cat"})
	line := formatPaddedLine(`{"jsonrpc":"2.0","method":"notifications/message","params":{"text":"%s"}}`, 1<<20)
	const lineCount = 8
	go func() { _, _ = s.client.output.WriteString(strings.Repeat(line+"\n", lineCount)) }() // expectLine fails after an error
	for range lineCount {
		s.client.expectLine(line)
	}
}
