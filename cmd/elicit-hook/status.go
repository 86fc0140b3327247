package main

import (
	"errors"
	"time"

	"elicit-hook/internal/audit"
	"elicit-hook/internal/audit/query"
	"elicit-hook/internal/timeparse"
)

// maxStatusItems limits the exchanges, and the answers, that /elicit without arguments shows.
const maxStatusItems = 5

// printStatus handles /elicit without arguments. An error in one section does not stop the others.
func (a *app) printStatus() error {
	a.printBrokenFiles()
	now := time.Now()
	until := a.locateStateDir().PausedUntil(now)
	if until.IsZero() {
		a.printLine("Answers are not paused.")
	} else {
		a.printLine("Answers are paused until %s. To end that: /elicit resume", timeparse.FormatLocalTime(until, now))
	}
	a.printLine("")
	log, logErr := a.getLocalLog()
	if logErr == nil {
		events := []string{string(audit.EventCall), string(audit.EventRequest), string(audit.EventResult), string(audit.EventWithdrawal)}
		a.printLine("Latest in this session:")
		logErr = a.printSessionLog(log, query.Filter{Events: events}, maxStatusItems, "Nothing has been asked yet.")
	}
	a.printLine("")
	answersErr := a.printLatestAnswers(now)
	a.printLine("")
	a.printSlashSubcommands()
	return errors.Join(logErr, answersErr)
}

func (a *app) printBrokenFiles() {
	for _, file := range a.loadPolicy().ListCurrentFiles() {
		if file.ParseError == nil {
			continue
		}
		a.printLine("A rule file is broken: %s", file.ParseError.FormatSummary())
		if !file.DryRun {
			a.printLine("Until it is fixed, nothing is accepted automatically, and every MCP call that no guard denies opens the permission prompt.")
		}
		a.printLine("")
	}
}

func (a *app) printLatestAnswers(now time.Time) error {
	items, err := a.newAnswerStore().ListAnswers(now)
	switch {
	case len(items) > maxStatusItems:
		a.printLine("Saved or remembered (the newest %d of %d; /elicit forget lists more):", maxStatusItems, len(items))
		items = items[len(items)-maxStatusItems:]
	case len(items) > 0:
		a.printLine("Saved or remembered:")
	case err == nil:
		a.printLine("No answers are saved or remembered.")
	}
	for _, item := range items {
		a.printAnswer(item)
	}
	return err
}
