package main

import (
	"fmt"
	"strings"
	"time"

	"github.com/spf13/pflag"

	"elicit-hook/internal/audit"
	"elicit-hook/internal/text"
	"elicit-hook/internal/timeparse"
)

const defaultPauseDuration = time.Hour

var pauseCommand = &command{
	name: "pause", arguments: "[DURATION]", summary: "approve nothing for a while", sharedFlags: "state",
	description: `Approves nothing, in any session, for an hour or for the given time. Forms open as usual, and tool
calls meet the client's own permissions. Refusals, approvers, result rules and the log go on.`,
	examples: "elicit-hook pause\nelicit-hook pause 15m",
	setup:    func(a *app, _ *pflag.FlagSet) func([]string) error { return a.pauseAnswers },
}

func (a *app) pauseAnswers(args []string) (err error) {
	duration := defaultPauseDuration
	if len(args) > 0 {
		duration, err = timeparse.ParseDuration(strings.Join(args, " "))
	}
	if err != nil {
		return fmt.Errorf("%s is %w", text.Quote(strings.Join(args, " ")), err)
	}
	now := time.Now()
	until := now.Add(duration)
	if err := a.locateStateDir().Pause(until); err != nil {
		return fmt.Errorf("answers are not paused: %w; run `elicit-hook doctor`", err)
	}
	a.printLine("Paused until %s. Nothing is approved for you in any session; refusals and the log go on.", timeparse.FormatLocalTime(until, now))
	a.printLine("To end it sooner: %s", a.formatCommand("resume"))
	reason := "paused for " + timeparse.FormatDuration(duration)
	return a.locateStateDir().Append(&audit.Record{Event: audit.EventPause, Session: a.sessionID, Client: a.getClient(), Reason: reason})
}

var resumeCommand = &command{
	name: "resume", summary: "end a pause", sharedFlags: "state",
	description: "Ends a pause, so that your rules approve again.",
	examples:    "elicit-hook resume",
	setup:       func(a *app, _ *pflag.FlagSet) func([]string) error { return a.resumeAnswers },
}

func (a *app) resumeAnswers([]string) error {
	if a.locateStateDir().PausedUntil(time.Now()).IsZero() {
		a.printLine("Answers are not paused.")
		return nil
	}
	if err := a.locateStateDir().Append(&audit.Record{Event: audit.EventResume, Session: a.sessionID, Client: a.getClient(), Reason: "ended the pause"}); err != nil {
		return fmt.Errorf("still paused, as the log cannot be written: %w; run `elicit-hook doctor`", err)
	}
	if err := a.locateStateDir().Resume(); err != nil {
		return err
	}
	a.printLine("Resumed. Your rules approve again.")
	return nil
}
