package store

import (
	"errors"
	"path/filepath"
	"slices"
	"time"

	"elicit-hook/internal/digest"
	"elicit-hook/internal/form"
	"elicit-hook/internal/fsutil"
	"elicit-hook/policy"
)

const cachedAnswerPrefix = "memo-"

// CachedAnswer is an answer that a person gave, stored to be repeated.
type CachedAnswer struct {
	FormatVersion int `json:"v"`
	policy.CacheKey

	Server      string       `json:"server"`
	ProjectDir  string       `json:"project_dir"`
	Message     string       `json:"message"`        // as logged
	Call        string       `json:"call,omitempty"` // as logged
	Content     form.Content `json:"content"`
	LabelDigest string       `json:"meaning"`
	CreatedAt   time.Time    `json:"given"`
	Seq         int64        `json:"seq"` // the record of the person's answer
	// AttributeDigest is that of the form that was answered. Format versions 1 and 2 lack it.
	AttributeDigest string `json:"attribute_digest,omitempty"`
	// Session and Process say where it was given.
	Session string `json:"session,omitempty"`
	Process string `json:"process,omitempty"`
	path    string
}

// ID tells the answer from all others, those to the same question in other sessions too.
func (answer *CachedAnswer) ID() string {
	return digest.HashKey(filepath.Base(filepath.Dir(answer.path)), answer.Key)[:12]
}

// OwnsAnswer reports whether an answer was given in the session.
func (s Session) OwnsAnswer(answer *CachedAnswer) bool {
	return answer.Session == s.name || filepath.Dir(answer.path) == s.Path("")
}

// DeleteEarlierSessionAnswers deletes the answers that held for the conversations which this process
// has left behind, as at /clear.
func (s Session) DeleteEarlierSessionAnswers() error {
	if s.process == "" {
		return nil
	}
	answers, err := s.dir.ListCachedAnswers()
	for _, answer := range answers {
		if answer.TTL == 0 && answer.Process == s.process && !s.OwnsAnswer(answer) {
			err = errors.Join(err, answer.Delete())
		}
	}
	return err
}

// ExpiresAt returns when the answer expires, or the zero time if it lasts for its session.
func (answer *CachedAnswer) ExpiresAt() time.Time {
	if answer.TTL == 0 {
		return time.Time{}
	}
	return answer.CreatedAt.Add(answer.TTL)
}

// IsValidAt reports whether the answer may be repeated now. One from the future may not.
func (answer *CachedAnswer) IsValidAt(now time.Time) bool {
	return !now.Before(answer.CreatedAt) && (answer.TTL == 0 || now.Before(answer.ExpiresAt()))
}

// ToPolicyAnswer returns the answer if it may be repeated for cacheKey, or else nil.
func (answer *CachedAnswer) ToPolicyAnswer(cacheKey policy.CacheKey, now time.Time) *policy.CachedAnswer {
	if answer.Digest != cacheKey.Digest || !answer.IsValidAt(now) {
		return nil
	}
	return &policy.CachedAnswer{Content: answer.Content, LabelDigest: answer.LabelDigest, AttributeDigest: answer.AttributeDigest, Seq: answer.Seq}
}

// Delete deletes the answer.
func (answer *CachedAnswer) Delete() error { return fsutil.RemoveIfExists(answer.path) }

func (s Session) getAnswerPath(cacheKey policy.CacheKey) string {
	if cacheKey.TTL == 0 {
		return s.Path(cachedAnswerPrefix + cacheKey.Key)
	}
	return s.dir.Path("memory", cachedAnswerPrefix+cacheKey.Key)
}

// CacheAnswer stores an answer.
func (s Session) CacheAnswer(cacheKey policy.CacheKey, answer CachedAnswer) error {
	answer.FormatVersion = 1
	answer.Session = s.name
	answer.Process = s.process
	answer.CacheKey = cacheKey
	answer.WorktreeKey = "" // it is only for lookups
	if err := fsutil.WriteJSON(s.getAnswerPath(cacheKey), answer); err != nil || answer.TTL == 0 {
		return err
	}
	return s.dir.advanceCleanup(answer.ExpiresAt())
}

// LookupAnswer returns what is stored for a question, whether or not it is still valid.
func (s Session) LookupAnswer(cacheKey policy.CacheKey) *CachedAnswer {
	answer := loadCachedAnswer(s.getAnswerPath(cacheKey))
	if answer == nil && cacheKey.WorktreeKey != cacheKey.Key {
		cacheKey.Key = cacheKey.WorktreeKey
		return loadCachedAnswer(s.getAnswerPath(cacheKey))
	}
	return answer
}

func loadCachedAnswer(path string) *CachedAnswer {
	answer, err := fsutil.ReadJSON[CachedAnswer](path)
	if err != nil || answer.Content == nil {
		return nil
	}
	answer.path = path
	return &answer
}

// ListCachedAnswers returns every stored answer, oldest first.
func (d Dir) ListCachedAnswers() ([]*CachedAnswer, error) {
	dirs, err := fsutil.ListDir(d.Path("sessions"), "")
	var answers []*CachedAnswer
	for _, dir := range append(dirs, d.Path("memory")) {
		paths, listErr := fsutil.ListDir(dir, cachedAnswerPrefix)
		err = errors.Join(err, listErr)
		for _, path := range paths {
			if answer := loadCachedAnswer(path); answer != nil {
				answers = append(answers, answer)
			}
		}
	}
	slices.SortStableFunc(answers, func(a, b *CachedAnswer) int { return a.CreatedAt.Compare(b.CreatedAt) })
	return answers, err
}
