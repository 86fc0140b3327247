package answers

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"elicit-hook/internal/audit"
	"elicit-hook/internal/digest"
	"elicit-hook/internal/form"
	"elicit-hook/internal/fsutil"
	"elicit-hook/internal/store"
	"elicit-hook/internal/text"
	"elicit-hook/rules"
)

// Store changes the saved answers under the state directory's lock, so that parallel sessions lose nothing, and logs each
// change.
type Store struct {
	Path     string
	StateDir store.Dir
	// SessionID is the one that asks for the change, or "" for a terminal.
	SessionID string
	// Client runs that session.
	Client string
}

// readFile reads the file, and decodes at least the entries that satisfy isNeeded.
func (s Store) readFile(isNeeded func(*entry) bool) (*File, error) {
	f, err := readFile(s.Path, s.StateDir.ReadLastGoodHash(s.Path))
	if err != nil {
		return nil, err
	}
	return f, f.decodeEntries(isNeeded)
}

// SaveAnswer adds a, and returns the updated file.
func (s Store) SaveAnswer(a *Answer) (f *File, change Change, err error) {
	unlock, err := s.StateDir.Lock(store.LockTimeout)
	if err != nil {
		return nil, change, err
	}
	defer unlock()
	if f, err = s.readFile(func(e *entry) bool { return e.name == a.Name || a.mayInteract(e) }); err != nil {
		return nil, change, err
	}
	change = f.PutAnswer(a, s.SessionID, time.Now())
	if change.IsUnchanged {
		return f, change, nil
	}
	request := &a.exchange.Request
	record := s.newRecord(audit.EventSave, a.Name, request.Server)
	record.ProjectDir = text.Truncate(request.ProjectDir, 2048)
	record.Reason = fmt.Sprintf("saved the %s in record %d as a rule", a.Action, a.exchange.Seq)
	if a.Question.IsCall {
		record.Reason = "saved a rule that approves calls of " + text.Truncate(a.Question.Tool, 256)
	}
	if change.Narrower != nil {
		record.Reason += ", in place of " + text.FormatCount(len(change.Narrower), "narrower answer")
	}
	replaced := s.loadReplacedRules()
	replaced[a.Name] = change.Narrower
	return f, change, s.writeFile(f, replaced, a.exchange, record)
}

// UndoAnswer deletes item, and brings back the narrower answers that it replaced.
func (s Store) UndoAnswer(item Item) (restoredCount int, err error) {
	if item.CachedAnswer != nil || s.loadReplacedRules()[item.RuleName] == nil {
		return 0, s.DeleteAnswers([]Item{item})
	}
	unlock, err := s.StateDir.Lock(store.LockTimeout)
	if err != nil {
		return 0, err
	}
	defer unlock()
	f, err := s.readFile(func(e *entry) bool { return e.name == item.RuleName })
	if err != nil {
		return 0, err
	}
	replaced := s.loadReplacedRules()
	restored := f.replaceEntry(item.RuleName, replaced.parseEntries(item.RuleName), time.Now())
	records := []*audit.Record{s.newForgetRecord(item.RuleName, item.Server)}
	for _, e := range restored {
		record := s.newRecord(audit.EventSave, e.rule.Name, item.Server)
		record.Reason = "brought back the answer that " + item.RuleName + " had replaced"
		records = append(records, record)
	}
	return len(restored), s.writeFile(f, replaced, nil, records...)
}

// DeleteAnswers deletes items and logs each deletion. It deletes them even if the log cannot be written.
func (s Store) DeleteAnswers(items []Item) (err error) {
	var ruleNames []string
	var records []*audit.Record
	var cachedContent []form.Content
	for _, item := range items {
		if item.CachedAnswer == nil {
			ruleNames = append(ruleNames, item.RuleName)
			continue
		}
		if deleteErr := item.CachedAnswer.Delete(); deleteErr != nil {
			err = errors.Join(err, deleteErr)
			continue
		}
		cachedContent = append(cachedContent, item.Content)
		record := s.newRecord(audit.EventForget, item.RuleName, item.Server)
		record.Source = item.CachedAnswer.Source
		record.Reason = fmt.Sprintf("dropped the remembered answer in record %d", item.CachedAnswer.Seq)
		records = append(records, record)
	}
	if ruleNames != nil {
		deleted, deleteErr := s.deleteRules(ruleNames, func(r *rules.Rule) bool { return slices.Contains(ruleNames, r.Name) })
		err = errors.Join(err, deleteErr)
		for _, e := range deleted {
			records = append(records, s.newForgetRecord(e.rule.Name, getServer(e.rule)))
		}
	}
	if cachedContent != nil {
		err = errors.Join(err, s.deleteTypedValues(cachedContent))
	}
	return errors.Join(err, s.StateDir.Append(records...))
}

// DeleteExpired deletes the saved answers that have expired at now.
func (s Store) DeleteExpired(now time.Time) error {
	_, err := s.deleteRules(nil, func(r *rules.Rule) bool { return r.IsExpired(now) })
	if errors.Is(err, ErrNotGenerated) {
		return nil
	}
	return err
}

// deleteRules rewrites the file without the rules that satisfy shouldDelete, and returns their entries.
// Of the exact accepts, it tests only those with one of names.
func (s Store) deleteRules(names []string, shouldDelete func(*rules.Rule) bool) ([]*entry, error) {
	unlock, err := s.StateDir.Lock(store.LockTimeout)
	if err != nil {
		return nil, err
	}
	defer unlock()
	f, err := s.readFile(func(e *entry) bool { return slices.Contains(names, e.name) })
	if err != nil || f.removeEntries(shouldDelete) == nil {
		return nil, err
	}
	if err := s.writeFile(f, s.loadReplacedRules(), nil); err != nil {
		return nil, err
	}
	return f.removed, nil
}

func (s Store) deleteTypedValues(answers []form.Content) error {
	unlock, err := s.StateDir.Lock(store.LockTimeout)
	if err != nil {
		return err
	}
	defer unlock()
	return s.StateDir.DeleteTypedValues(answers, nil)
}

// writeFile atomically replaces the file, or a symlink's target, and deletes the state directory's copies of the removed
// answers. records log the change. newAnswer, if it is not nil, is the exchange that was just saved. The caller holds the lock.
func (s Store) writeFile(f *File, replaced replacedRules, newAnswer *store.LastExchange, records ...*audit.Record) error {
	data, err := f.Render()
	if err != nil {
		return err
	}
	for _, record := range records {
		record.SourceHash = digest.SHA256(data)
	}
	if err := s.StateDir.WriteWithRecords(fsutil.ResolveSymlinks(s.Path), data, records...); err != nil {
		return err
	}
	var removedContent []form.Content
	for _, e := range f.removed {
		removedContent = append(removedContent, e.rule.Content)
	}
	err = errors.Join(s.storeReplacedRules(replaced, f), s.StateDir.StoreSavedChange(s.Path, f.source, data, f.renderGuards()), s.StateDir.DeleteTypedValues(removedContent, newAnswer))
	if err != nil {
		return fmt.Errorf("%s was changed, but the state directory may still hold an earlier answer: %w; run `elicit-hook doctor`", s.Path, err)
	}
	return nil
}

func (s Store) newForgetRecord(rule, server string) *audit.Record {
	record := s.newRecord(audit.EventForget, rule, server)
	record.Reason = "dropped the saved answer " + rule
	return record
}

func (s Store) newRecord(event audit.Event, rule, server string) *audit.Record {
	return &audit.Record{Event: event, Rule: rule, Server: text.Truncate(server, 256), Source: s.Path, Client: s.Client, Session: text.Truncate(s.SessionID, 256)}
}
