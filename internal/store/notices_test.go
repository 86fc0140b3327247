package store_test

import (
	"slices"
	"strings"
	"testing"

	"elicit-hook/internal/store"
)

func TestProblemNoticeIsStoredWhenAnswerQueueIsFull(t *testing.T) {
	const answerCount = 100
	session := store.Dir(t.TempDir()).Session("s")
	for range answerCount {
		if err := session.AddAnswerNotice("desk", strings.Repeat("a", 1<<10)); err != nil {
			t.Fatal(err)
		}
	}
	if err := session.AddProblemNotice("desk", "rejected"); err != nil {
		t.Fatal(err)
	}
	notices := session.DrainNotices("desk")
	if !slices.Equal(notices.Problems, []string{"rejected"}) {
		t.Errorf("the problems are %q, expected only the rejection", notices.Problems)
	}
	if notices.OmittedCount == 0 || len(notices.Answers)+notices.OmittedCount != answerCount {
		t.Errorf("%d answers were stored and %d counted, expected some of each and %d in all", len(notices.Answers), notices.OmittedCount, answerCount)
	}
}
