package correlation

import (
	"slices"
	"strings"
	"testing"
	"time"

	"elicit-hook/internal/claudecode"
	"elicit-hook/internal/engine"
	"elicit-hook/internal/store"
)

func TestListCandidateCalls(t *testing.T) {
	const unknown = "?"
	for name, test := range map[string]struct {
		steps    string
		expected []string
	}{
		"one open call":                     {"open a", []string{"a"}},
		"a call that has returned":          {"open a, close a", nil},
		"parallel calls":                    {"open a, open b", []string{"a", "b"}},
		"a read and then a write":           {"open a, close a, open b", []string{"b"}},
		"a call that timed out":             {"open a, abandon a", []string{unknown, "a"}},
		"a timeout and then another call":   {"open a, abandon a, open b", []string{"a", "b"}},
		"a timeout that is reported twice":  {"open a, abandon a, close a, open b", []string{"a", "b"}},
		"a call from an earlier prompt":     {"open a, prompt p2", []string{unknown, "a"}},
		"a resource that is read meanwhile": {"open a, resource -", []string{unknown, "a"}},
		"a server that asks with no call":   {"request -, open a, close a, open b", []string{"a", "b"}},
	} {
		t.Run(name, func(t *testing.T) {
			tracker := NewTracker(store.Dir(t.TempDir()), "s1", "", func(engine.CallOutcome) {})
			request := &claudecode.Payload{SessionID: "s1", PromptID: "p1", Server: "desk"}
			for step := range strings.SplitSeq(test.steps, ", ") {
				verb, argument, _ := strings.Cut(step, " ")
				payload := *request
				payload.Call = claudecode.NewCall("desk", "run", "{}")
				payload.Call.ID = argument
				var err error
				switch verb {
				case "open":
					err = tracker.OpenCall(&payload, time.Now())
				case "close", "abandon":
					payload.Continuation.Abandoned = verb == "abandon"
					_, err = tracker.CloseCall(&payload, time.Now())
				case "resource":
					err = tracker.RecordResourceRead("desk")
				case "request":
					tracker.ListCandidateCalls(request, time.Now(), true)
				case "prompt":
					request.PromptID = argument
				}
				if err != nil {
					t.Fatalf("%s: %v", step, err)
				}
			}
			var actual []string
			for _, call := range tracker.ListCandidateCalls(request, time.Now(), true) {
				if call == nil {
					actual = append(actual, unknown)
				} else {
					actual = append(actual, call.ID)
				}
			}
			if slices.Sort(actual); !slices.Equal(actual, test.expected) {
				t.Errorf("expected the calls %q, got %q", test.expected, actual)
			}
		})
	}
}
