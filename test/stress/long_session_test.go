//go:build linux && integration

package stress

import (
	"fmt"
	"io/fs"
	"os"
	"slices"
	"strings"
	"testing"
	"time"
)

const declineDropRule = `rule = [{ on = "result", server = "desk", message = "` + refusedMessage + `", action = "decline" }]`

func buildResponseNotification(action string) string {
	return buildPayload("Notification", `,"notification_type":"elicitation_response","message":"Elicitation response for server \"desk\": `+action+`"`)
}

// measureSessionState returns how many files the sessions have, and how many bytes.
func (fx fixture) measureSessionState() (count, size int64) {
	requireNoError(fx.t, fs.WalkDir(os.DirFS(fx.statePath("sessions")), ".", func(_ string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		info, err := entry.Info()
		if err == nil {
			count++
			size += info.Size()
		}
		return err
	}))
	return count, size
}

// runRound sends ten calls, of which the last raises a form, and returns the duration of the form's decision.
// One round in ten withdraws the form. Every round denies one call.
func (fx fixture) runRound(round int) (decisionTime time.Duration) {
	for call := range 10 {
		id := fmt.Sprint("call-", round, "-", call)
		input := fmt.Sprintf(`{"round":%d}`, round)
		fx.run(buildToolEvent("PreToolUse", id, input))
		switch {
		case call == 0:
			fx.run(buildPayload("PostToolBatch", `,"tool_calls":[{"tool_name":"mcp__desk__ship","tool_use_id":"`+id+`"}]`))
			continue
		case call == 9 && round%10 == 1:
			decisionTime = fx.run(buildRequest(refusedMessage)).expectAction(noAction).elapsed
			fx.run(buildResponseNotification(cancel)).expectAction(noAction)
		case call == 9:
			decisionTime = fx.run(buildRequest(id)).expectAction(noAction).elapsed
			fx.run(acceptResult).expectAction(noAction)
			fx.run(buildResponseNotification(accept)).expectAction(noAction)
		}
		fx.run(buildToolEvent("PostToolUse", id, input))
	}
	return decisionTime
}

func TestSessionStateDoesNotGrowInALongSession(t *testing.T) {
	fx := newFixture(t, declineDropRule)
	const baselineRound = 29 // the session's list of recent answers is full by then
	roundCount := selectSize(60, 500)
	var decisionTimes []time.Duration
	for round := range baselineRound + 1 {
		decisionTimes = append(decisionTimes, fx.runRound(round))
	}
	firstCount, firstSize := fx.measureSessionState()
	for round := baselineRound + 1; round < roundCount; round++ {
		decisionTimes = append(decisionTimes, fx.runRound(round))
	}
	const maxGrowthBytes = 21 * 32 // longer numbers in the last exchange and in the recent answers
	if count, size := fx.measureSessionState(); count != firstCount || size > firstSize+maxGrowthBytes {
		t.Errorf("the session went from %d files of %d bytes to %d of %d", firstCount, firstSize, count, size)
	}
	if withdrawn := fx.readLog("--event", "withdrawal"); len(withdrawn) != roundCount/10 {
		t.Errorf("%d withdrawals were logged, expected %d", len(withdrawn), roundCount/10)
	}
	if uncorrelated := fx.readLog("--jq", `.event != "request" and .request == null`); uncorrelated != nil {
		t.Errorf("these name no request: %v", uncorrelated)
	}
	computeMedian := func(times []time.Duration) time.Duration { return slices.Sorted(slices.Values(times))[len(times)/2] }
	t.Logf("%d files of %d bytes; a decision took %v in the first tenth and %v in the last",
		firstCount, firstSize, computeMedian(decisionTimes[:roundCount/10]), computeMedian(decisionTimes[roundCount-roundCount/10:]))
}

func TestResultCostIsBoundedWithManyOpenRequests(t *testing.T) {
	largeSchema := strings.Replace(deskSchema, `"note"`, repeatNumbered(`"field%d":{"type":"string"},`, 50*kib)+`"note"`, 1)
	for name, c := range map[string]struct {
		count           int
		message, schema string
		expectedAction  string
	}{
		"identical ones are judged once": {selectSize(110, 1000), "Ship it?", largeSchema, noAction},
		"up to the limit they are read":  {100, "Ship NUMBER?", deskSchema, noAction},
		"too many are unknown":           {101, "Ship NUMBER?", deskSchema, decline},
		"too large ones are unknown":     {selectSize(90, 1000), "Ship NUMBER?", largeSchema, decline},
	} {
		t.Run(name, func(t *testing.T) {
			fx := newFixture(t, declineDropRule)
			for i := range c.count {
				fx.run(buildFormRequest(strings.ReplaceAll(c.message, "NUMBER", fmt.Sprint(i)), c.schema))
			}
			fx.run(acceptResult).expectAction(c.expectedAction).logResourceUsage()
		})
	}
}

// The approver sends the notification itself, so that it comes while the request is being decided.
func TestWithdrawalDuringADecisionKeepsTheResultGuard(t *testing.T) {
	fx := newFixture(t, "")
	notification := fx.root + "/notification.json"
	fx.writeFile(notification, buildResponseNotification(cancel))
	fx.writeFile(fx.userRulesPath(), fmt.Sprintf(`rule = [
		{ on = "result", server = "desk", message = %q, action = "decline" },
		{ server = "desk", message = "Slow?", action = "delegate", command = ["/bin/sh", "-c", "%s/elicit-hook < %s"] },
	]`, refusedMessage, binDir, notification))

	fx.run(buildRequest("Slow?")).expectAction(noAction)
	fx.run(buildRequest("Ship it?")).expectAction(noAction)
	fx.run(acceptResult).expectAction(noAction)
	fx.run(buildResponseNotification(accept))
	if results := fx.readLog("--event", "result"); results[0].Message != "Ship it?" {
		t.Errorf("the answer after the withdrawal was not correlated: %+v", results)
	}

	fx.run(buildRequest(refusedMessage)).expectAction(noAction)
	fx.run(buildRequest("Slow?")).expectAction(noAction)
	fx.run(buildRequest("Ship it?")).expectAction(noAction)
	fx.run(acceptResult).expectAction(decline)
	if correlated := fx.readLog("--event", "withdrawal", "--jq", ".request != null"); correlated != nil {
		t.Errorf("a withdrawal was given to a request by a guess: %+v", correlated)
	}
}
