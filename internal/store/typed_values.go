package store

import (
	"errors"
	"path/filepath"
	"slices"
	"strings"

	"elicit-hook/internal/form"
	"elicit-hook/internal/fsutil"
	"elicit-hook/internal/text"
)

// SavedAnswerAttribution precedes the values of a saved answer in a notice.
const SavedAnswerAttribution = "with your saved answer"

// DeleteTypedValues deletes what any session holds of the values that were typed in answers: its last
// exchanges, except for exempt, its recent answers, and the values in its pending notices. The caller holds the lock.
func (d Dir) DeleteTypedValues(answers []form.Content, exempt *LastExchange) error {
	if !slices.ContainsFunc(answers, func(content form.Content) bool { return len(content) > 0 }) {
		return nil
	}
	sessionDirs, err := fsutil.ListDir(d.Path("sessions"), "")
	for _, sessionDir := range sessionDirs {
		for _, kind := range listExchangeKinds() {
			path := filepath.Join(sessionDir, kind.fileName())
			last, loadErr := fsutil.ReadJSON[LastExchange](path)
			isExempt := exempt != nil && last.Seq == exempt.Seq
			if loadErr == nil && !isExempt && slices.ContainsFunc(answers, last.holdsTypedValue) {
				err = errors.Join(err, fsutil.RemoveIfExists(path))
			}
		}
		recentPath := filepath.Join(sessionDir, recentAnswersFile)
		recent, _ := fsutil.ReadJSON[[]*LastExchange](recentPath) // usually there are none
		if slices.ContainsFunc(recent, func(x *LastExchange) bool { return x != nil && slices.ContainsFunc(answers, x.holdsTypedValue) }) {
			err = errors.Join(err, fsutil.RemoveIfExists(recentPath))
		}
		noticePaths, listErr := fsutil.ListDir(sessionDir, noticePrefix)
		err = errors.Join(err, listErr)
		for _, noticePath := range noticePaths {
			err = errors.Join(err, stripSavedValues(noticePath))
		}
	}
	return err
}

// holdsTypedValue reports whether the exchange has a value of content as its answer, or repeats one elsewhere.
func (l *LastExchange) holdsTypedValue(content form.Content) bool {
	const minRepeatLength = 4 // shorter text occurs by chance
	for name, value := range content {
		if field := l.Request.Form().Field(name); field != nil && !field.IsFreeText() {
			continue
		}
		encoded, _ := text.EncodeJSON(value)
		if answered, _ := text.EncodeJSON(l.Content[name]); answered == encoded {
			return true
		}
		if typed, _ := value.(string); len(typed) >= minRepeatLength && l.containsText(typed) {
			return true
		}
	}
	return false
}

func (l *LastExchange) containsText(value string) bool {
	content, _ := text.EncodeJSON(l.Content) // it came from JSON
	parts := []string{l.Request.Message, l.Request.URL, l.Request.Schema, content}
	for _, call := range l.Calls {
		if call != nil {
			parts = append(parts, call.CanonicalInput())
		}
	}
	encoded, _ := text.EncodeJSON(value)
	escaped := encoded[1 : len(encoded)-1]
	return slices.ContainsFunc(parts, func(part string) bool { return strings.Contains(part, value) || strings.Contains(part, escaped) })
}

// stripSavedValues removes the values of every saved answer from a file of notices. They may be
// shortened there, so they cannot be compared.
func stripSavedValues(path string) error {
	const separator = " " + SavedAnswerAttribution + ": "
	data, _ := fsutil.ReadStateFile(path) // one that cannot be read is reported when it is taken
	if !strings.Contains(string(data), separator) {
		return nil
	}
	var stripped strings.Builder
	for line := range strings.Lines(string(data)) {
		before, _, hasValues := strings.Cut(line, separator)
		switch {
		case !hasValues:
			stripped.WriteString(line)
		case strings.HasPrefix(line, problemPrefix):
			stripped.WriteString(before + " " + SavedAnswerAttribution + "; `elicit-hook log` shows a problem with it\n")
		default:
			stripped.WriteString(before + " " + SavedAnswerAttribution + "\n")
		}
	}
	return fsutil.WriteAtomic(path, []byte(stripped.String()))
}
