//go:build linux

package proxy

import (
	"testing"
)

const readOnlyRules = `
[[rule]]
on        = "call"
server    = "desk"
read_only = true
action    = "accept"

[[rule]]
on        = "call"
server    = "desk"
read_only = false
action    = "decline"
`

func (s *session) listTools(tools string) {
	s.t.Helper()
	request := s.sendRequest("tools/list", "")
	request.expectForwarded()
	s.client.expectLine(s.server.send(`"id":%s,"result":{"tools":%s}`, request.serverID, tools))
}

func TestReadOnlyComesFromTheToolList(t *testing.T) {
	forEachGeneration(t, func(t *testing.T, revision string) {
		const readOnlyTool = `[{"name":"deploy","annotations":{"readOnlyHint":true}}]`
		s := startSession(t, revision, readOnlyRules)
		s.sendCall("deploy", staging).expectAsk()
		s.listTools(readOnlyTool)
		s.listTools(`[{"name":"plain"},{"name":"quoted","annotations":{"readOnlyHint":"true"}}]`) // a second page
		s.startCall(staging).finish()
		s.sendCall("plain", "{}").expectDenial()
		s.sendCall("quoted", "{}").expectDenial()
		s.sendCall("unlisted", "{}").expectAsk()
		s.client.expectLine(s.server.send(`"method":"notifications/tools/list_changed"`))
		s.sendCall("deploy", staging).expectAsk()
		s.listTools(readOnlyTool)
		s.listTools(`[{"name":"deploy","annotations":{"readOnlyHint":false}}]`)
		s.sendCall("deploy", staging).expectDenial()
	})
}
