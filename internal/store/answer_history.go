package store

import (
	"crypto/hmac"
	"crypto/sha256"
	"slices"
	"time"

	"elicit-hook/internal/digest"
	"elicit-hook/internal/fsutil"
)

const (
	repeatsDir = "repeats"
	// repeatTTL is how long a question is known after it was last answered.
	repeatTTL = 90 * 24 * time.Hour
)

// An answerHistory is what is known of a question that people answer by hand. It holds only fingerprints.
type answerHistory struct {
	Answers   []string `json:"answers"` // the latest few
	HintShown bool     `json:"hinted"`
}

// RecordAnswer reports whether a question has just had the same answer for the second time. It
// does so once for each question. The caller holds the lock.
func (d Dir) RecordAnswer(questionKey, answer string) (isRepeated bool, err error) {
	const maxAnswerCount = 20
	key, err := d.LoadFingerprintKey()
	if err != nil {
		return false, err
	}
	fingerprint := func(parts ...string) string {
		mac := hmac.New(sha256.New, key)
		mac.Write([]byte(digest.HashKey(parts...)))
		return digest.HashKey(string(mac.Sum(nil)))
	}
	path := d.Path(repeatsDir, fingerprint(questionKey))
	answerFingerprint := fingerprint(questionKey, answer)
	history, _ := fsutil.ReadJSON[answerHistory](path) // one that cannot be read starts again
	switch {
	case history.HintShown:
	case slices.Contains(history.Answers, answerFingerprint):
		isRepeated = true
		history = answerHistory{HintShown: true}
	default:
		history.Answers = append(history.Answers[max(0, len(history.Answers)-maxAnswerCount):], answerFingerprint)
	}
	return isRepeated, fsutil.WriteJSON(path, history)
}
