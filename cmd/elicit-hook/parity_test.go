//go:build unix

package main

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/tidwall/gjson"
)

// A frontEndDriver takes calls and forms through the hook or the proxy.
type frontEndDriver interface {
	// startCall makes a call, confirms it if a prompt opens, and leaves it running unless it is denied.
	startCall(call string) callOutcome
	// sendRequest raises a form, and returns the answer that the server gets. A dialog that opens gets personAnswer, unless that is nil.
	sendRequest(r parityRequest, personAnswer *parityAnswer) (delivered gjson.Result, isShown bool)
	// finishCalls ends the running calls, after an accepted dialog.
	finishCalls()
}

// A callOutcome is what became of a call. The proxy cannot skip a client's own prompt, so only the log distinguishes accept from none.
type callOutcome string

const (
	callForwarded callOutcome = "forwarded"
	callPrompted  callOutcome = "prompted"
	callDenied    callOutcome = "denied"
)

// findExclusion returns why the proxy cannot be given c on revision, or "".
func (c parityCase) findExclusion(revision string) string {
	switch {
	case c.IsUnknown || c.Candidates != nil:
		return "the proxy always knows the request behind an answer"
	case slices.Contains(c.Calls, "unknown") || c.Call == "unknown":
		return "the proxy reads every call"
	case c.CachedAnswer != nil && c.CachedAnswer.Server != c.Server:
		return "a proxy has one server"
	case c.Mode != "":
		return "the proxy cancels a mode that the client has not declared"
	case c.PinnedFields != nil || c.CommandsDisabled || c.Approvers["boss"].Action == "preview":
		return "the case injects a state that its own rules do not produce, in the hook either"
	case len(c.Calls) > 1 && revision == statelessRevision:
		return "on " + statelessRevision + " a form has only one candidate call"
	}
	return ""
}

// Each case runs through the hook, and through the proxy on both revisions. The answers, the approvers
// that ran and the records must be equal, and the answer must be the table's.
func TestProxyDecidesLikeTheHook(t *testing.T) {
	cases := append(loadPolicyCases(t), loadRecipeCases(t)...)
	pool := &proxyPool{t: t, idle: map[string][]*proxyDriver{}}
	exclusionCounts := map[string]int{}
	for _, c := range cases {
		if reason := c.findExclusion(statelessRevision); reason != "" {
			exclusionCounts[reason]++
		}
		if c.findExclusion(sessionRevision) == "" {
			t.Run(c.Name, func(t *testing.T) {
				t.Parallel()
				compareFrontEnds(t, pool, c)
			})
		}
	}
	for reason, count := range exclusionCounts {
		t.Logf("%d of %d cases are excluded: %s", count, len(cases), reason)
	}
}

func compareFrontEnds(t *testing.T, pool *proxyPool, c parityCase) {
	var expected []string
	if c.ReadOnly == nil { // the hook never knows the annotations, so there only the table counts
		f := newParityFixture(t, c.Env)
		expected = runParityCase(f, &hookDriver{parityFixture: f, server: c.Server}, c)
	}
	for _, revision := range []string{sessionRevision, statelessRevision} {
		if c.findExclusion(revision) != "" {
			continue
		}
		proxy := pool.acquireProxy(t, c, revision)
		actual := runParityCase(proxy.parityFixture, proxy, c)
		if expected != nil && !slices.Equal(actual, expected) {
			t.Errorf("the proxy on %s:\n%s\nthe hook:\n%s", revision, strings.Join(actual, "\n"), strings.Join(expected, "\n"))
		}
	}
}

// runParityCase returns all that c causes through driver, and checks the last answer against the table.
func runParityCase(f *parityFixture, driver frontEndDriver, c parityCase) (trace []string) {
	f.loadCase(c)
	// The table decides one stage alone. Here an earlier stage can answer first, and then only the front ends are compared.
	isPreempted := false
	if earlier := c.CachedAnswer; earlier != nil {
		f.writeApprovers(map[string]parityAnswer{"*": {Action: "accept"}})
		for _, call := range earlier.Calls {
			driver.startCall(call)
		}
		delivered, _ := driver.sendRequest(earlier.parityRequest, &parityAnswer{"accept", earlier.Content})
		isPreempted = delivered.Get("action").Str != "accept"
		driver.finishCalls()
	}
	if c.Approvers != nil {
		f.writeApprovers(c.Approvers)
	}
	for _, call := range c.Calls {
		trace = append(trace, string(driver.startCall(call)))
	}
	var actual, expected string
	if c.Call != "" {
		actual = string(driver.startCall(c.Call))
		expected = string(map[string]callOutcome{
			"accept": callForwarded, "none": callForwarded, "ask": callPrompted, "decline": callDenied, "cancel": callDenied,
		}[c.Expected.Action])
	} else {
		delivered, isShown := driver.sendRequest(c.parityRequest, c.Answer)
		trace = append(trace, fmt.Sprint("shown: ", isShown))
		isPreempted = isPreempted || c.Answer != nil && !isShown
		actual = formatParityAnswer(f.t, delivered)
		expected = formatParityAnswer(f.t, gjson.Parse(encodeTestJSON(f.t, c.Expected)))
	}
	switch {
	case actual == expected:
	case isPreempted:
		f.t.Logf("%T: an earlier stage answered, so %s replaces the table's %s", driver, actual, expected)
	default:
		f.t.Errorf("%T: expected %s, got %s after %q", driver, expected, actual, trace)
	}
	trace = append(trace, actual)
	if len(c.Calls) > 1 { // candidates have no defined order, which decides the first approver and the rule that is named
		return trace
	}
	return append(trace, f.listSideEffects()...)
}

// formatParityAnswer returns the action and the content of answer. With no answer, the action is ask.
func formatParityAnswer(t *testing.T, answer gjson.Result) string {
	content, _ := answer.Get("content").Value().(map[string]any)
	return encodeTestJSON(t, parityAnswer{cmp.Or(answer.Get("action").Str, "ask"), content})
}

// buildParams returns the fields of r, with its schema under schemaKey.
func (r parityRequest) buildParams(schemaKey string) map[string]any {
	if r.URL != "" {
		return map[string]any{"mode": "url", "message": r.Message, "url": r.URL}
	}
	return map[string]any{"mode": cmp.Or(r.Mode, "form"), "message": r.Message, schemaKey: json.RawMessage(r.schema)}
}
