package main

import (
	"cmp"
	"errors"
	"fmt"
	"os"

	"github.com/spf13/pflag"

	"elicit-hook/internal/audit"
	"elicit-hook/internal/audit/fleet"
	"elicit-hook/internal/fsutil"
	"elicit-hook/internal/text"
)

var verifyCommand = &command{
	name: "verify", arguments: "[DIRECTORY...]", summary: "check the log's chain, and print its head", sharedFlags: "state",
	description: `Checks that no record was edited, removed, reordered or inserted, and prints the head. Tampering
exits 1; damage from a crash is reported and exits 0. Whoever can write the state directory can also
rewrite all of it, so keep the output somewhere else and check against it with --head or --heads.
With --heads, a log that is missing or doubled exits 1 too, and a new one is only named.`,
	examples: "elicit-hook verify > head.txt\nelicit-hook verify --head \"$(cat head.txt)\"\n" +
		"elicit-hook verify copies/ --heads monday.txt > tuesday.txt",
	setup: func(a *app, flags *pflag.FlagSet) func([]string) error {
		head := flags.String("head", "", "also prove that the log extends this `HEAD`")
		heads := flags.String("heads", "", "compare the logs with the earlier output in this `FILE`")
		return func(dirs []string) error {
			switch {
			case flags.Changed("head") && flags.Changed("heads"):
				return errors.New("give --head or --heads, not both")
			case flags.Changed("heads"):
				return a.verifyAgainstFile(dirs, *heads)
			}
			logs, err := a.findLogsToVerify(dirs)
			if err != nil {
				return err
			}
			if !flags.Changed("head") {
				return a.verifyLogs(logs, nil, false)
			}
			expectedHead, err := audit.ParseHead(*head)
			switch {
			case err != nil:
				return fmt.Errorf("--head: %w", err)
			case len(logs) > 1:
				return errors.New("a head belongs to one log; name one directory with --head, or use --heads")
			}
			return a.verifyLogs(logs, []fleet.Checkpoint{{Head: expectedHead}}, false)
		}
	},
}

// findLogsToVerify is findLogs, except that the active state directory is not a copy, and so must have its head file.
func (a *app) findLogsToVerify(dirs []string) ([]audit.Log, error) {
	logs, err := a.findLogs(dirs)
	localLog := a.locateStateDir().Log()
	for i, log := range logs {
		if fsutil.IsSameFile(log.Dir, localLog.Dir) {
			logs[i].HeadPath = localLog.HeadPath
		}
	}
	return logs, err
}

func (a *app) verifyAgainstFile(dirs []string, path string) error {
	checkpoints, err := readHeadsFile(path)
	if err != nil {
		return err
	}
	// A missing directory does not end the run, which must still print every head.
	logs, findErr := a.findLogsToVerify(dirs)
	return errors.Join(findErr, a.verifyLogs(logs, checkpoints, true))
}

func readHeadsFile(path string) ([]fleet.Checkpoint, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, fmt.Errorf("--heads %s: %w; name a file with the earlier output of verify", path, fsutil.UnwrapPathError(err))
	}
	defer file.Close()
	checkpoints, err := fleet.ReadCheckpoints(file)
	if err != nil {
		return nil, fmt.Errorf("--heads %s: %w", path, err)
	}
	return checkpoints, nil
}

// verifyLogs prints only heads on stdout, so that they can be saved as they are. With hasHeadsFile, a log
// that fails keeps its saved head there, so that the next run fails too.
func (a *app) verifyLogs(logs []audit.Log, checkpoints []fleet.Checkpoint, hasHeadsFile bool) error {
	progressBar := a.newProgressBar(logs...)
	results, missing := fleet.VerifyLogs(logs, checkpoints, progressBar.Add)
	progressBar.Clear()
	includesDir := len(results)+len(missing) > 1 || len(checkpoints) > 0 && checkpoints[0].Dir != ""
	failedCount := len(missing)
	for _, result := range results {
		a.printFindings(result, hasHeadsFile)
		line := fleet.Checkpoint{Head: result.VerifyResult.Head}
		if includesDir {
			line.Dir = result.Log.Dir
		}
		if result.IsFailed(hasHeadsFile) {
			failedCount++
			if !hasHeadsFile || result.Checkpoint() == nil {
				continue
			}
			line.Head = result.Checkpoint().Head
		}
		a.printLine("%s", line)
	}
	for _, checkpoint := range missing {
		a.printMissingLog(checkpoint)
		a.printLine("%s", checkpoint)
	}
	return newVerifyError(failedCount)
}

// newVerifyError returns nil if failedCount is 0.
func newVerifyError(failedCount int) error {
	if failedCount == 0 {
		return nil
	}
	return fmt.Errorf("%s did not verify; compare with a shipped copy or a backup", text.FormatCount(failedCount, "log"))
}

func (a *app) printMissingLog(checkpoint fleet.Checkpoint) {
	name := cmp.Or(checkpoint.Dir, checkpoint.Head.String())
	a.printWarning(name + ": MISSING: it had " + text.FormatCount(checkpoint.Head.Seq, "record") + "; if it was retired, delete its line from the heads")
}

func (a *app) printFindings(result *fleet.LogResult, hasHeadsFile bool) {
	for _, finding := range listFindings(result, hasHeadsFile) {
		a.printWarning(result.Log.Dir + ": " + finding)
	}
}

// listFindings returns the diagnostics for one log.
func listFindings(result *fleet.LogResult, hasHeadsFile bool) []string {
	if result.Err != nil {
		return []string{"UNREADABLE: " + result.Err.Error()}
	}
	messages := result.VerifyResult.Notes
	switch {
	case result.IsRenamed:
		messages = append(messages, "it was saved as "+result.Checkpoint().Dir)
	case hasHeadsFile && result.Checkpoint() == nil:
		messages = append(messages, "NEW: no head was saved for it")
	}
	if result.DuplicateOf != nil {
		messages = append(messages, "DOUBLED: it is the same log as "+result.DuplicateOf.Log.Dir)
	}
	intactMessage := "intact, " + text.FormatCount(result.VerifyResult.RecordCount, "record")
	switch {
	case !result.IsIntact():
		return append(messages, "TAMPERED: "+result.VerifyResult.Tampering)
	case result.VerifyResult.RecordCount == 0:
		return append(messages, "there are no records yet")
	case result.Checkpoint() != nil:
		return append(messages, intactMessage+", and it extends the given head")
	}
	return append(messages, intactMessage)
}
