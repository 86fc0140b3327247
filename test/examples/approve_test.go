//go:build integration

package examples_test

import (
	"encoding/json"
	"net/http"
	"strings"
	"testing"
)

const (
	approval = `{"action":"accept","content":{"confirm":true},"approver":"on-call","reason":"planned"}`
	token    = marker + "-$(touch ran)"
)

func (f *fixture) addApprover(status int, response string) *mockService {
	f.env["APPROVER_TOKEN"] = token
	return f.addService("APPROVER_URL", status, response)
}

func TestTheApproverReceivesTheRequestUnchanged(t *testing.T) {
	f := newHTTPFixture(t)
	approver := f.addApprover(http.StatusOK, approval)
	message := injectionMessage + strings.Repeat(" long", 50_000)

	if action := f.sendForm("prod-db", message); action != "accept" {
		t.Errorf("the hook answered %q, expected accept", action)
	}
	received := approver.waitForSinglePost(t)
	var request struct{ Server, Message string }
	f.requireNoError(json.Unmarshal(received.body, &request))
	if request.Server != "prod-db" || request.Message != message {
		t.Errorf("the service received %.300s", received.body)
	}
	if actual := received.header.Get("Authorization"); actual != "Bearer "+token {
		t.Errorf("the service received the authorization %q", actual)
	}
	if r := f.waitForRecord("--event", "request"); r.Responder != "delegate" || r.Approver != "on-call" || r.Reason != "planned" {
		t.Errorf("the log has by %q, approver %q and reason %q", r.Responder, r.Approver, r.Reason)
	}
	f.expectNoLeakOrInjection()
}

func TestOnlyAValidApproverResponseAnswers(t *testing.T) {
	for name, testCase := range map[string]struct {
		status                   int
		response, action, reason string
	}{
		"decline":         {http.StatusOK, `{"action":"decline","reason":"frozen"}`, "decline", "frozen"},
		"HTTP error":      {http.StatusForbidden, approval, "", "exit status 22"},
		"sign-in page":    {http.StatusOK, "<html>", "", "not one JSON object"},
		"empty response":  {http.StatusAccepted, "", "", "printed nothing"},
		"invalid content": {http.StatusOK, `{"action":"accept","content":{"confirm":"yes"}}`, "", "confirm"},
	} {
		t.Run(name, func(t *testing.T) {
			f := newHTTPFixture(t)
			f.addApprover(testCase.status, testCase.response)
			if action := f.sendForm("prod-db", "Go on?"); action != testCase.action {
				t.Errorf("the hook answered %q, expected %q", action, testCase.action)
			}
			if reason := f.waitForRecord("--event", "request").Reason; !strings.Contains(reason, testCase.reason) {
				t.Errorf("the reason %q lacks %q", reason, testCase.reason)
			}
		})
	}
}

func TestNothingIsSentWithoutAUsableAddressAndToken(t *testing.T) {
	for name, testCase := range map[string]struct{ variable, value string }{
		"no address":         {"APPROVER_URL", ""},
		"no token":           {"APPROVER_TOKEN", ""},
		"quote in token":     {"APPROVER_TOKEN", `a"b`},
		"backslash in token": {"APPROVER_TOKEN", `a\nb`},
		"two-line token":     {"APPROVER_TOKEN", "a\nverbose"},
	} {
		t.Run(name, func(t *testing.T) {
			f := newHTTPFixture(t)
			f.addApprover(http.StatusOK, approval)
			f.env[testCase.variable] = testCase.value
			if action := f.sendForm("prod-db", "Go on?"); action != "" {
				t.Errorf("the hook answered %q, expected silence", action)
			}
			if lines := f.readCommandLines(); strings.Contains(lines, "[curl]") {
				t.Errorf("curl ran:\n%s", lines)
			}
			if r := f.waitForRecord("--event", "request"); !r.IsProblem {
				t.Errorf("the failure is not logged as a problem: %+v", r)
			}
		})
	}
}
