package correlation

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"elicit-hook/internal/claudecode"
	"elicit-hook/internal/engine"
	"elicit-hook/internal/store"
)

func TestCloseTurnReadsOnlyNewLines(t *testing.T) {
	const denial = `{"type":"user","timestamp":"2027-01-01T00:00:00Z","toolDenialBeforeRun":true,` +
		`"message":{"content":[{"type":"tool_result","is_error":true,"tool_use_id":"a"}]}}` + "\n"
	blankLine := strings.Repeat(" ", len(denial)-1) + "\n"
	filler := strings.Repeat(`{"type":"system"}`+"\n", 1000)
	for name, test := range map[string]struct {
		first, second string // the transcript at two consecutive Stop events
		expectedOpen  bool
	}{
		"appended lines without a denial":  {filler, filler + filler, true},
		"an appended denial":               {filler, filler + denial, false},
		"a line that was incomplete":       {filler + denial[:60], filler + denial, false},
		"a truncated transcript":           {filler, denial, false},
		"a longer replacement":             {filler, denial + strings.ToUpper(filler) + filler, false},
		"a replacement of the same size":   {filler + blankLine, denial + filler, false},
		"scanned lines are not read again": {blankLine + filler, denial + filler + filler, true},
	} {
		t.Run(name, func(t *testing.T) {
			tracker := NewTracker(store.Dir(t.TempDir()), "s1", "", func(engine.CallOutcome) {})
			payload := &claudecode.Payload{SessionID: "s1", TranscriptPath: filepath.Join(t.TempDir(), "s1.jsonl")}
			payload.Call = claudecode.NewCall("desk", "run", "{}")
			payload.Call.ID = "a"
			if err := tracker.OpenCall(payload, time.Now()); err != nil {
				t.Fatal(err)
			}
			for _, transcript := range []string{test.first, test.second} {
				if err := os.WriteFile(payload.TranscriptPath, []byte(transcript), 0o600); err != nil {
					t.Fatal(err)
				}
				tracker.CloseTurn(payload, time.Now())
			}
			if _, err := tracker.findCall(payload.Call); (err == nil) != test.expectedOpen {
				t.Errorf("expected open = %v, got the error %v", test.expectedOpen, err)
			}
		})
	}
}
