//go:build linux

package proxy

import (
	"strings"
	"testing"
)

func TestTaskOn2025KeepsItsCallACandidate(t *testing.T) {
	t.Parallel()
	endings := map[string]func(s *session){
		"notification": func(s *session) {
			s.client.expectLine(s.server.send(`"method":"notifications/tasks/status","params":{"taskId":"t1","status":"completed"}`))
		},
		"tasks/get": func(s *session) { s.queryTask("tasks/get", `{"taskId":"t1","status":"failed"}`) },
		"tasks/result": func(s *session) {
			s.queryTask("tasks/result", `{"content":[],"_meta":{"io.modelcontextprotocol/related-task":{"taskId":"t1"}}}`)
		},
	}
	for name, endTask := range endings {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := startSession(t, revision2025, confirmStagingRule)
			task := s.sendRequest("tools/call", `"name":"deploy","task":{"ttl":60000},"arguments":`+production)
			task.expectForwarded()
			s.client.expectLine(s.server.send(`"id":%s,"result":{"task":{"taskId":"t1","status":"working"}}`, task.serverID))
			s.queryTask("tasks/get", `{"taskId":"t1","status":"working"}`)
			c := s.startCall(staging)
			c.expectManualAnswer(confirmForm, declined)
			endTask(s)
			c.expectAutomaticAnswer(confirmForm, confirmed)
		})
	}
}

// queryTask sends a request about the task "t1", whose result must reach the client unchanged.
func (s *session) queryTask(method, result string) {
	s.t.Helper()
	request := s.sendRequest(method, `"taskId":"t1"`)
	request.expectForwarded()
	s.client.expectLine(s.server.send(`"id":%s,"result":%s`, request.serverID, result))
}

// startTaskWithForm starts the 2026-07-28 task "t1", which the client polls twice while it asks for a region.
func (s *session) startTaskWithForm() {
	s.t.Helper()
	s.client.expectLine(s.server.send(`"id":%s,"result":{"resultType":"task","taskId":"t1","status":"working"}`, s.startCall(staging).serverID))
	for range 2 {
		s.queryTask("tasks/get", `{"resultType":"complete","taskId":"t1","status":"input_required","inputRequests":{"region":`+formatElicitation(regionForm)+`}}`)
	}
}

func TestTaskInputOn2026PassesAndIsLoggedOnce(t *testing.T) {
	t.Parallel()
	s := startSession(t, revision2026, acceptCallRule)
	s.startTaskWithForm()
	s.waitForRecords(2)
	s.sendRequest("tasks/update", `"taskId":"t1","inputResponses":{"region":`+regionEU+`}`).expectForwarded()
	s.queryTask("tasks/get", `{"resultType":"complete","taskId":"t1","status":"completed","result":`+toolResult+`}`)
	s.expectLog("call accept rule", "error task_input", "outcome succeeded rule #1")
}

func TestFormOfAnUnknownTaskIsNotAccepted(t *testing.T) {
	t.Parallel()
	const relatedTask = `{"_meta":{"io.modelcontextprotocol/related-task":{"taskId":"from-another-connection"}},`
	c := startSession(t, revision2025, confirmStagingRule).startCall(staging)
	c.expectManualAnswer(strings.Replace(confirmForm, "{", relatedTask, 1), declined)
}

// An answer inside a client's task would skip the result rules.
func TestClientCannotOfferToAnswerInATask(t *testing.T) {
	t.Parallel()
	const capabilities = `{"elicitation":{},"tasks":{"requests":{"elicitation":{"create":{}},"sampling":{}}}}`
	s := newFixture(t, refuseUSRule).startProxy(config{revision: revision2025, capabilities: capabilities})
	s.sendInitialize()
	s.server.expect(`"params":{"capabilities":{"tasks":{"requests":{"elicitation":null,"sampling":{}}}}}`)
}
