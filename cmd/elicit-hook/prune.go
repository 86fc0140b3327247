package main

import (
	"errors"
	"fmt"
	"time"

	"github.com/spf13/pflag"

	"elicit-hook/internal/audit"
	"elicit-hook/internal/text"
)

var pruneCommand = &command{
	name: "prune", summary: "remove whole old segments of the log", sharedFlags: "state",
	description: `Removes the oldest segments in which every record is from before a time, and records that it did.
What is left still verifies. Nothing else ever deletes a record.`,
	examples: "elicit-hook prune --before 2026-01-01\nelicit-hook prune --before 90d --dry-run",
	setup: func(a *app, flags *pflag.FlagSet) func([]string) error {
		before := flags.String("before", "", "keep everything from this `TIME` on")
		dryRun := flags.Bool("dry-run", false, "only say what would be removed")
		force := flags.Bool("force", false, "remove segments that do not verify, and record the finding")
		return func([]string) error {
			if *before == "" {
				return errors.New("--before is missing; give a date such as 2026-01-01, or an age such as 90d")
			}
			interval, err := parseTimeFlag("before", *before)
			if err != nil {
				return err
			}
			return a.pruneLog(interval.Start, *dryRun, *force)
		}
	},
}

func (a *app) pruneLog(before time.Time, dryRun, force bool) error {
	log, err := a.getLocalLog()
	if err != nil {
		return err
	}
	progressBar := a.newProgressBar(log)
	plan, err := log.PlanPrune(before, progressBar.Add)
	progressBar.Clear()
	if err != nil {
		return err
	}
	description := fmt.Sprintf("%s, up to record %d", text.FormatCount(plan.Pruned.SegmentCount, "segment"), plan.Pruned.LastSeq)
	switch {
	case plan.Pruned.SegmentCount == 0:
		a.printLine("Nothing to remove: no whole segment is from before %s.", before.Local().Format(time.DateTime))
	case plan.Tampering != "" && !force:
		return fmt.Errorf("pruning would hide that %s; keep a copy, then run it with --force", plan.Tampering)
	case dryRun:
		a.printLine("Would remove %s.", description)
	default:
		if err := a.locateStateDir().WithLogWriter(time.Now, func(w *audit.Writer) error { return w.Prune(plan) }); err != nil {
			return err
		}
		a.printLine("Removed %s.", description)
	}
	return nil
}
