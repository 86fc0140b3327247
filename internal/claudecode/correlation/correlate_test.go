package correlation

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"elicit-hook/internal/engine"
	"elicit-hook/internal/form"
	"elicit-hook/internal/mcp"
	"elicit-hook/internal/store"
	"elicit-hook/rules"
)

// replaySteps opens a dialog for each "open FIELD MESSAGE", sends an accept for each "result FIELD" and a
// notification for each "notify ACTION". It returns the correlation of the last result.
func replaySteps(t *testing.T, steps []string) (last engine.Correlation) {
	t.Helper()
	dialogs := NewDialogStore(store.Dir(t.TempDir()).Session("s1"))
	origin := &rules.Request{Server: "desk", Mode: mcp.FormMode, IsUnknown: true}
	var seq int64
	for _, step := range steps {
		time.Sleep(time.Second)
		var err error
		switch words := strings.Fields(step); words[0] {
		case "open":
			seq++
			schema := fmt.Sprintf(`{"required":[%q],"properties":{%[1]q:{"type":"string"}}}`, words[1])
			request := rules.Request{Server: "desk", Mode: mcp.FormMode, Message: words[2], Schema: schema}
			err = dialogs.BeginRequest(&request, time.Now()).OpenDialog(&engine.Dialog{Seq: seq, Request: request})
		case "result":
			correlator := dialogs.NewCorrelator(origin, "", form.Content{words[1]: "value"})
			last = correlator.Correlate()
			err = correlator.Commit()
		case "notify":
			err = dialogs.HandleNotification(origin, mcp.Action(words[1]))
		}
		if err != nil {
			t.Fatalf("%s: %v", step, err)
		}
	}
	return last
}

func TestCorrelateResult(t *testing.T) {
	for name, test := range map[string]struct {
		steps    string
		expected []int64
	}{
		"none is open":                      {"result x", nil},
		"one is open":                       {"open x A, result x", []int64{1}},
		"an answered one is closed":         {"open x A, result x, result x", nil},
		"the fields tell two apart":         {"open x A, open y B, result y", []int64{2}},
		"identical ones are taken in order": {"open x A, open x A, result x, result x", []int64{2}},
		"different ones are ambiguous":      {"open x A, open x B, result x", []int64{1, 2}},
		"the second answer is too":          {"open x A, open x B, result x, result x", []int64{1, 2}},
		"two answers close both":            {"open x A, open x B, result x, result x, open x C, result x", []int64{3}},
		"a withdrawn one is closed":         {"open x A, notify cancel, open x B, result x", []int64{2}},
		"a result's notification is no withdrawal": {
			"open x A, result x, open x B, notify cancel, result x", []int64{2},
		},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				actual := replaySteps(t, strings.Split(test.steps, ", "))
				if !slices.Equal(actual.Seqs, test.expected) || actual.IsAmbiguous != (len(test.expected) > 1) {
					t.Errorf("expected the requests %v, got %+v", test.expected, actual)
				}
			})
		})
	}
}

func TestKilledHookLeavesUnknownRequest(t *testing.T) {
	for name, test := range map[string]struct {
		elapsed       time.Duration
		expectedCount int
	}{
		"before it is persisted": {lockFileDelay - time.Millisecond, 0},
		"after it is persisted":  {lockFileDelay + time.Millisecond, 1},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				dialogs := NewDialogStore(store.Dir(t.TempDir()).Session("s1"))
				request := &rules.Request{Server: "desk", Mode: mcp.FormMode}
				pending := dialogs.BeginRequest(request, time.Now())
				time.Sleep(test.elapsed)
				synctest.Wait()
				if pending.finishLockFile() {
					_ = pending.lockFile.Close() // as the exit of its process would
				}
				actual := dialogs.NewCorrelator(request, "", nil).Correlate()
				if len(actual.Dialogs) != test.expectedCount {
					t.Errorf("expected %d candidates, got %+v", test.expectedCount, actual)
				}
			})
		})
	}
}
