//go:build linux

package proxy

import (
	"strings"
	"testing"
)

const refuseURLRule = "[[rule]]\nmode = 'url'\naction = 'decline'\nreason = 'No links.'\n"

const urlRequiredError = `{"code":-32042,"message":"Open https://login.example.com/start","data":{"elicitations":[` + urlRequest + `]}}`

func TestURLRequestIsNeverAcceptedForThePerson(t *testing.T) {
	forEachGeneration(t, func(t *testing.T, revision string) {
		s := startSession(t, revision, "[[rule]]\nserver = 'desk'\ntool = 'deploy'\naction = 'accept'")
		c := s.startCall(staging)
		c.expectAutomaticAnswer(`{"message":"Sign in","requestedSchema":{"type":"object","properties":{}}}`, `{"action":"accept","content":{}}`)
		c.expectManualAnswer(urlRequest, accepted)
		c.expectManualAnswer(strings.Replace(urlRequest, `"mode":"url"`, `"requestedSchema":{"type":"object","properties":{}}`, 1), accepted)
	})
}

func TestRuleRefusesAURLRequest(t *testing.T) {
	forEachGeneration(t, func(t *testing.T, revision string) {
		startSession(t, revision, refuseURLRule).startCall(staging).expectAutomaticAnswer(urlRequest, declined)
	})
}

func TestURLRequestIsCancelledIfTheClientShowsOnlyForms(t *testing.T) {
	forEachGeneration(t, func(t *testing.T, revision string) {
		s := newFixture(t, "").connect(config{revision: revision, capabilities: `{"elicitation":{}}`})
		c := s.startCall(staging)
		c.expectManualAnswer(regionForm, regionEU)
		c.expectAutomaticAnswer(urlRequest, cancelled)
	})
}

func TestURLRequiredErrorPassesAndIsLogged(t *testing.T) {
	forEachGeneration(t, func(t *testing.T, revision string) {
		s := startSession(t, revision, confirmRule)
		s.client.expectLine(s.server.send(`"id":%s,"error":%s`, s.startCall(staging).serverID, urlRequiredError))
		s.close()
		expectMatch(t, s.getRecord(1), `{"event":"request","action":"ask","mode":"url","tool":{"name":"deploy"}}`)
	})
}

func TestRefusedURLRequiredErrorLosesItsURL(t *testing.T) {
	forEachGeneration(t, func(t *testing.T, revision string) {
		s := startSession(t, revision, refuseURLRule)
		c := s.startCall(staging)
		s.server.send(`"id":%s,"error":%s`, c.serverID, urlRequiredError)
		expectNoSubstring(t, c.expectDenial("No links."), "example.com/start")
		for method, params := range map[string]string{"resources/read": `"uri":"desk://notes"`, "tools/list": "", "tasks/result": `"taskId":"t1"`} {
			request := s.sendRequest(method, params)
			request.expectForwarded()
			s.server.send(`"id":%s,"error":%s`, request.serverID, urlRequiredError)
			rpcError := request.expectError().Raw
			expectSubstrings(t, rpcError, "elicit-hook: ")
			expectNoSubstring(t, rpcError, "example.com/start")
			expectNoSubstring(t, rpcError, "-32042")
		}
		s.close()
		expectMatch(t, s.getRecord(1), `{"event":"request","action":"decline","mode":"url"}`)
	})
}
