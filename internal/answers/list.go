package answers

import (
	"errors"
	"maps"
	"slices"
	"strings"
	"time"

	"elicit-hook/internal/form"
	"elicit-hook/internal/mcp"
	"elicit-hook/internal/store"
	"elicit-hook/internal/text"
	"elicit-hook/rules"
)

// Item is a saved or a cached answer.
type Item struct {
	ID        string
	CreatedAt time.Time
	Server    string
	RuleName  string
	ScopeDir  string // the repository, or for a cached answer its project directory
	// Question describes the request that it answers.
	Question  string
	Action    mcp.Action
	Content   form.Content
	ExpiresAt time.Time // zero if it never expires, or expires with its session
	// IsFromSession says that it comes from the store's session.
	IsFromSession bool
	// CachedAnswer is nil for a saved answer.
	CachedAnswer *store.CachedAnswer
	// IsCall marks an answer to the permission prompt.
	IsCall bool

	// message is the question's, or "" if it may differ.
	message string
	// tools and isExact say whether a saved answer pins the tool and its arguments.
	tools   []string
	isExact bool
}

// MayOverlap reports whether other may answer the same question. Two exact answers of one kind are for different questions.
func (item Item) MayOverlap(other Item) bool {
	scopesOverlap := strings.HasPrefix(item.ScopeDir, other.ScopeDir) || strings.HasPrefix(other.ScopeDir, item.ScopeDir)
	toolsOverlap := item.tools == nil || other.tools == nil || slices.Equal(item.tools, other.tools)
	if other.ID == item.ID || other.Server != item.Server || other.Action != item.Action || other.IsCall != item.IsCall || !scopesOverlap || !toolsOverlap {
		return false
	}
	hasSameFields := slices.Equal(slices.Sorted(maps.Keys(item.Content)), slices.Sorted(maps.Keys(other.Content)))
	isOtherKind := (item.CachedAnswer == nil) != (other.CachedAnswer == nil)
	isWide := other.CachedAnswer == nil && (!other.isExact || other.ScopeDir == "")
	return hasSameFields && (isWide || isOtherKind) && (other.message == "" || other.message == item.message)
}

// ListAnswers returns the answers that are active at now, oldest first. With a SessionID, it omits those that apply only to
// another session. On an error, it also returns those that it could read.
func (s Store) ListAnswers(now time.Time) ([]Item, error) {
	return s.listAnswers(now, func(*entry) bool { return true })
}

// ListAnswersForUndo is ListAnswers that may omit an exact accept which neither is the session's last answer nor overlaps it.
func (s Store) ListAnswersForUndo(now time.Time) ([]Item, error) {
	var last *entry
	sessionHash := hashSessionID(s.SessionID)
	if f, err := s.readFile(func(*entry) bool { return false }); err == nil { // listAnswers reports the error
		for _, e := range f.entries {
			if e.rule == nil && (s.SessionID == "" || e.sessionHash == sessionHash) && (last == nil || !e.savedAt.Before(last.savedAt)) {
				last = e
			}
		}
	}
	items, err := s.listAnswers(now, func(e *entry) bool { return last != nil && e.name == last.name })
	for _, item := range slices.Backward(items) {
		if s.SessionID != "" && !item.IsFromSession {
			continue
		}
		if item.CachedAnswer != nil { // any saved answer may overlap it
			return s.ListAnswers(now)
		}
		break
	}
	return items, err
}

func (s Store) listAnswers(now time.Time, isNeeded func(*entry) bool) ([]Item, error) {
	s.StateDir.DeleteExpired(now, time.Minute)
	cachedAnswers, err := s.StateDir.ListCachedAnswers()
	var items []Item
	for _, cached := range cachedAnswers {
		isFromSession := s.StateDir.Session(s.SessionID).OwnsAnswer(cached)
		if s.SessionID == "" || isFromSession || !cached.ExpiresAt().IsZero() {
			items = append(items, newCachedItem(cached, isFromSession))
		}
	}
	f, readErr := s.readFile(isNeeded)
	if readErr == nil {
		if f.removeEntries(func(r *rules.Rule) bool { return r.IsExpired(now) }) != nil {
			err = errors.Join(err, s.DeleteExpired(now))
		}
		for _, e := range f.entries {
			if e.rule != nil {
				items = append(items, e.toItem(s.SessionID))
			}
		}
	} else if s.Path != "" && !errors.Is(readErr, ErrNotGenerated) {
		err = errors.Join(err, readErr)
	}
	slices.SortStableFunc(items, func(a, b Item) int { return a.CreatedAt.Compare(b.CreatedAt) })
	return items, err
}

func newCachedItem(cached *store.CachedAnswer, isFromSession bool) Item {
	question := text.Quote(cached.Message)
	if cached.Call != "" {
		question += " for " + cached.Call
	}
	return Item{
		ID: cached.ID(), CreatedAt: cached.CreatedAt, Server: cached.Server, RuleName: cached.Rule, ScopeDir: cached.ProjectDir, Question: question,
		Action: mcp.Accept, Content: cached.Content, ExpiresAt: cached.ExpiresAt(), IsFromSession: isFromSession, CachedAnswer: cached, message: cached.Message,
	}
}

func (e *entry) toItem(session string) Item {
	r := e.rule
	item := Item{
		ID: strings.TrimPrefix(r.Name, namePrefix), CreatedAt: e.savedAt, Server: getServer(r), RuleName: r.Name, ScopeDir: ParseRepository(r),
		Question: describeQuestion(r), Action: r.Action, Content: r.Content, ExpiresAt: r.Until(), IsFromSession: e.sessionHash == hashSessionID(session),
		IsCall: r.HasStage(rules.OnCall), tools: r.Tools(), isExact: r.Arguments() != "" || r.Table()["tool"] == false,
	}
	if messages := r.Messages(); messages != nil {
		item.message = messages[0]
	}
	return item
}

func getServer(r *rules.Rule) string {
	if servers := r.Servers(); servers != nil {
		return servers[0]
	}
	return "*"
}
