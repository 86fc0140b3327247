package query

import (
	"errors"
	"fmt"
	"slices"
	"testing"
	"time"

	"elicit-hook/internal/audit"
)

func TestFollowEmitsWhenSettledOrTimedOut(t *testing.T) {
	const tool = `,"tool":{"name":"sql"}`
	var emitted []int64
	joiner := newRowJoiner(true, func(x *audit.Exchange) error {
		if updatePrintedState(x) {
			emitted = append(emitted, x.First.Seq)
		}
		return nil
	})
	now, seq := time.Now(), 0
	for i, step := range []struct {
		record   string
		delay    time.Duration
		expected []int64
	}{
		{},
		{record: `"event":"call","action":"accept"` + tool},
		{record: `"event":"request","action":"ask"` + tool},
		{record: `"event":"result","request":2,"action":"accept"`},
		{record: `"event":"outcome","request":1,"outcome":"succeeded"`, expected: []int64{1}},
		{record: `"event":"outcome","request":2,"outcome":"succeeded"`, expected: []int64{2}},
		{record: `"event":"request","action":"ask"` + tool},
		{delay: settleTimeout, expected: []int64{6}},
		{delay: settleTimeout},
		{record: `"event":"result","request":6,"action":"decline"`, expected: []int64{6}},
		{record: `"event":"outcome","request":6,"outcome":"failed"`},
		{record: `"event":"call","action":"decline"` + tool, expected: []int64{9}},
		{record: `"event":"outcome","request":9,"outcome":"succeeded","approved_by":"override"`, expected: []int64{9}},
	} {
		emitted = nil
		now = now.Add(step.delay)
		var err error
		if step.record != "" {
			seq++
			err = joiner.Add(&audit.Entry{Line: audit.Line{Text: fmt.Sprintf(`{"seq":%d,%s}`, seq, step.record)}})
		}
		if err = errors.Join(err, joiner.flushAt(now)); err != nil || !slices.Equal(emitted, step.expected) {
			t.Errorf("step %d: emitted %v, expected %v; error: %v", i, emitted, step.expected, err)
		}
	}
}
