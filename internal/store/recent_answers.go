package store

import (
	"os"
	"slices"

	"elicit-hook/internal/fsutil"
)

// recentAnswersFile lists the latest exchanges that a person answered in one session. It expires like a last exchange.
const recentAnswersFile = "recent-answers"

// AddRecentAnswer stores last, and returns the exchanges that came before it, newest first.
func (s Session) AddRecentAnswer(last *LastExchange) (earlier []*LastExchange, err error) {
	const maxCount = 20
	earlier, _ = fsutil.ReadJSON[[]*LastExchange](s.Path(recentAnswersFile)) // one that cannot be read starts again
	earlier = slices.DeleteFunc(earlier, func(x *LastExchange) bool { return x == nil || last.Time.Sub(x.Time) > lastExchangeTTL })
	kept := append([]*LastExchange{last}, earlier[:min(len(earlier), maxCount-1)]...)
	return earlier, fsutil.WriteJSON(s.Path(recentAnswersFile), kept)
}

// DeleteRecentAnswers deletes what AddRecentAnswer stored.
func (s Session) DeleteRecentAnswers() error { return fsutil.RemoveIfExists(s.Path(recentAnswersFile)) }

// ClaimOnce returns true once in the session for each key.
func (s Session) ClaimOnce(key string) bool {
	return fsutil.AppendFile(s.Path("offered-"+key), os.O_CREATE|os.O_EXCL, "") == nil
}
