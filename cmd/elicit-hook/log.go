package main

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strconv"
	"time"

	"github.com/spf13/pflag"
	"golang.org/x/term"

	"elicit-hook/internal/audit"
	"elicit-hook/internal/audit/progress"
	"elicit-hook/internal/audit/query"
	"elicit-hook/internal/fsutil"
)

const (
	defaultRowCount         = 20
	noSessionRecordsMessage = "No matching records in this session. For all sessions, run `elicit-hook log` in a terminal."
)

type logOptions struct {
	filter             filterFlags
	format             string
	limit              int
	showSeq, policySeq int64
	countOnly, follow  bool
}

var logCommand = &command{
	name: "log", arguments: "[DIRECTORY...]", summary: "search the log", sharedFlags: "state",
	description: `Shows the latest 20 questions, or with a filter all that match. JSON and CSV give every matching
record, oldest first. A DIRECTORY is a state or audit directory copied from another machine, or
a directory of such copies. A TIME is 2h, 7d, yesterday, tuesday, 2027-01-02 or "2027-01-02 14:30".`,
	examples: "elicit-hook log\nelicit-hook log --grep drop --action accept --since tuesday --until tuesday\n" +
		"elicit-hook log --by person --action accept --outcome failed\nelicit-hook log --show 42\nelicit-hook log --policy 42\nelicit-hook log --format json --jq '.content.channel == \"stable\"'",
	setup: func(a *app, flags *pflag.FlagSet) func([]string) error {
		var o logOptions
		o.filter.declareFlags(flags)
		flags.StringVar(&o.format, "format", "table", "the `FORMAT`: table, json or csv")
		flags.IntVarP(&o.limit, "limit", "n", 0, "only the last `N`; 0 for all")
		flags.BoolVar(&o.countOnly, "count", false, "print only the number of matching records; outcomes count only with --event outcome")
		flags.BoolVarP(&o.follow, "follow", "f", false, "keep printing rows as they are settled")
		flags.Int64Var(&o.showSeq, "show", 0, "print all about the record with this `NUMBER`")
		flags.Int64Var(&o.policySeq, "policy", 0, "print the rule files that were in force for the record with this `NUMBER`")
		return func(dirs []string) error {
			filter, filterErr := o.filter.parseFilter()
			logs, logsErr := a.findLogs(dirs)
			if err := cmp.Or(checkLogFlags(flags), a.checkStateFlag(dirs), filterErr, logsErr); err != nil {
				return err
			}
			switch {
			case flags.Changed("show"):
				return showInLog(logs, filter, o.showSeq, a.showRecord)
			case flags.Changed("policy"):
				return showInLog(logs, filter, o.policySeq, a.showPolicy)
			}
			return a.searchLogs(logs, filter, o, flags.Changed("limit"))
		}
	},
}

// checkLogFlags rejects a flag that the chosen mode of log does not use.
func checkLogFlags(flags *pflag.FlagSet) (err error) {
	for _, pair := range [][2]string{{"show", "policy"}, {"count", "follow"}, {"count", "format"}} {
		if flags.Changed(pair[0]) && flags.Changed(pair[1]) {
			return fmt.Errorf("give --%s or --%s, not both", pair[0], pair[1])
		}
	}
	for _, mode := range []string{"show", "policy"} {
		flags.Visit(func(f *pflag.Flag) {
			if flags.Changed(mode) && !slices.Contains([]string{mode, "hostname", "user", "state"}, f.Name) {
				err = fmt.Errorf("--%s does not use --%s; remove it, and choose among logs with --hostname or --user", mode, f.Name)
			}
		})
	}
	return err
}

// checkStateFlag rejects --state beside dirs, which replace the state directory.
func (a *app) checkStateFlag(dirs []string) error {
	if a.stateFlag != "" && len(dirs) > 0 {
		return errors.New("give --state or a directory, not both")
	}
	return nil
}

// showInLog calls show with the one log in which the record seq is from the account that filter selects.
func showInLog(logs []audit.Log, filter query.Filter, seq int64, show func(audit.Log, int64) error) error {
	if filter.HasConditions() {
		var matching []audit.Log
		for _, log := range logs {
			records, err := query.FindExchangeRecords(log, seq)
			if err != nil {
				return err
			}
			if slices.ContainsFunc(records, filter.MatchesAccount) {
				matching = append(matching, log)
			}
		}
		logs = matching
	}
	switch len(logs) {
	case 0:
		return fmt.Errorf("no log has a record %d from that --hostname and --user; `elicit-hook log` shows the numbers and machines", seq)
	case 1:
		return show(logs[0], seq)
	}
	return fmt.Errorf("each log numbers its own records; name one directory, or choose among the %d logs with --hostname and --user", len(logs))
}

func (a *app) searchLogs(logs []audit.Log, filter query.Filter, o logOptions, hasLimit bool) error {
	rowCount := o.limit
	if !hasLimit && (a.sessionID != "" || !filter.HasConditions()) {
		rowCount = defaultRowCount
	}
	search := query.Search{Logs: logs, Filter: filter.WithoutOutcomes(), TailCount: o.limit, Follow: o.follow, Warn: a.printWarning, Progress: a.newProgressBar(logs...)}
	out := progressClearingWriter{a.stdout, search.Progress}
	if f, ok := a.stdout.(*os.File); ok {
		fsutil.GrowPipeBuffer(f)
	}
	switch {
	case o.limit < 0:
		return errors.New("--limit is negative; give a number of rows, or 0 for all")
	case o.format != "table" && o.format != "json" && o.format != "csv":
		return fmt.Errorf("unknown format %q; use table, json or csv", o.format)
	case a.sessionID != "":
		return a.printSessionLog(logs[0], filter, rowCount, noSessionRecordsMessage)
	case o.countOnly:
		return search.Run(search.NewCountSink(out, o.limit))
	case o.format == "json":
		search.Filter = filter
		return search.Run(search.NewJSONSink(out, isTerminal(a.stdout), o.limit))
	case o.format == "csv":
		return search.Run(search.NewCSVSink(out, o.limit))
	}
	search.TailCount = 2 * rowCount // besides its outcomes, an exchange has up to two records
	table := &query.Table{Width: a.getTerminalWidth(), UseColor: a.usesColor(), ShowHostnames: len(search.Logs) > 1}
	err := search.Run(table.OpenSink(&search, out, rowCount))
	switch {
	case err != nil:
	case table.RowCount == 0 && filter.HasConditions():
		a.printWarning("no record matches")
	case table.RowCount == 0:
		a.printWarning("the log in " + search.Logs[0].Dir + " is empty; if a server has asked something, run `elicit-hook doctor`")
	case table.RowCount == rowCount && !hasLimit && isTerminal(a.stdout):
		a.printWarning("these are the last 20; see more with --limit or --since, and one in full with --show")
	}
	return err
}

// getTerminalWidth returns the column count of the terminal, or 0 for no limit.
func (a *app) getTerminalWidth() int {
	if f, ok := a.stdout.(*os.File); ok {
		if columns, _, err := term.GetSize(int(f.Fd())); err == nil && columns > 0 {
			return columns
		}
	}
	columns, _ := strconv.Atoi(os.Getenv("COLUMNS"))
	return max(0, columns)
}

// progressClearingWriter clears the progress bar before each write.
type progressClearingWriter struct {
	out         io.Writer
	progressBar *progress.Bar
}

func (c progressClearingWriter) Write(p []byte) (int, error) {
	c.progressBar.Clear()
	return c.out.Write(p)
}

func (a *app) newMissingRecordError(seq int64) error {
	return fmt.Errorf("the log has no record %d; `%s` shows the numbers", seq, a.formatCommand("log"))
}

func (a *app) showRecord(log audit.Log, seq int64) error {
	records, err := query.FindExchangeRecords(log, seq)
	if err == nil && records == nil {
		return a.newMissingRecordError(seq)
	}
	if err == nil && a.sessionID != "" && records[0].Session != a.sessionID {
		return fmt.Errorf("record %[1]d is not from this session; run `elicit-hook log --show %[1]d` in a terminal", seq)
	}
	query.PrintDetails(a.stdout, records)
	return err
}

// maxSessionRecordAge is the maximum age of the session records that are searched, so that a large log is not read whole.
const maxSessionRecordAge = 7 * 24 * time.Hour

// printSessionLog prints the last maxRows rows of this session that match filter, or else emptyMessage.
func (a *app) printSessionLog(log audit.Log, filter query.Filter, maxRows int, emptyMessage string) error {
	filter.Session = a.sessionID
	if filter.Since.IsZero() {
		filter.Since = time.Now().Add(-maxSessionRecordAge)
	}
	search := query.Search{Logs: []audit.Log{log}, Filter: filter.WithoutOutcomes(), Warn: a.printWarning}
	table := &query.Table{Width: replyWidth}
	err := search.Run(table.OpenSink(&search, a.stdout, maxRows))
	switch {
	case err != nil:
	case table.RowCount == 0:
		a.printLine("%s", emptyMessage)
	case table.RowCount == maxRows:
		a.printLine("These are the last %d. See more with /elicit log --limit N, and one in full with /elicit log --show N.", maxRows)
	}
	return err
}
