package main

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/spf13/pflag"

	"elicit-hook/internal/audit/report"
	"elicit-hook/internal/fsutil"
	"elicit-hook/internal/text"
)

const defaultReportPath = "elicit-hook-report.html"

var reportCommand = &command{
	name: "report", arguments: "[DIRECTORY...]", summary: "sum up the log as one HTML page", sharedFlags: "rules state",
	description: `Writes one page that needs nothing else: who answered what, each rule's use, the rules in force that
were never used, what went wrong, and the chain's state. It goes to stdout, or if that is a terminal,
to ` + defaultReportPath + `. DIRECTORY and the filters are as for log. If a log was tampered
with, or --heads finds one missing or doubled, the page is still written, and the command exits 1.`,
	examples: "elicit-hook report\nelicit-hook report --since 30d --output month.html\nelicit-hook report copies/ --heads monday.txt > team.html",
	setup: func(a *app, flags *pflag.FlagSet) func([]string) error {
		output := flags.StringP("output", "o", "", "write the page to this `FILE`, or with - to stdout")
		heads := flags.String("heads", "", "compare the logs with the earlier output of verify in this `FILE`")
		var filter filterFlags
		filter.declareFlags(flags)
		return func(dirs []string) (err error) {
			o := report.Options{HasCopiedLogs: len(dirs) > 0, FilterDescription: describeFilter(flags), Now: time.Now()}
			o.Filter, err = filter.parseFilter()
			if err != nil {
				return err
			}
			if flags.Changed("heads") {
				if o.Checkpoints, err = readHeadsFile(*heads); err != nil {
					return err
				}
			}
			if !o.HasCopiedLogs || a.rulePaths != nil {
				o.Policy = a.loadPolicy()
			}
			path := cmp.Or(*output, "-")
			if *output == "" && isTerminal(a.stdout) {
				path = defaultReportPath
			}
			// The page replaces the file at path, which must not be a device or a link.
			if info, err := os.Lstat(path); path != "-" && err == nil && !info.Mode().IsRegular() {
				return fmt.Errorf("%s is not a regular file; name one with --output, or - for stdout", path)
			}
			o.Logs, err = a.findLogsToVerify(dirs)
			if err != nil && o.Checkpoints == nil { // with heads, the page names the logs that are missing
				return err
			}
			return errors.Join(err, a.writeReport(path, o))
		}
	},
}

func (a *app) writeReport(path string, o report.Options) error {
	progressBar := a.newProgressBar(o.Logs...)
	r, err := report.Build(o, progressBar.Add)
	progressBar.Clear()
	if err != nil {
		return err
	}
	page, err := r.HTML()
	if err != nil {
		return err
	}
	for _, result := range r.LogResults {
		if !result.IsIntact() || result.DuplicateOf != nil {
			a.printFindings(result, o.Checkpoints != nil)
		}
	}
	for _, checkpoint := range r.MissingLogs {
		a.printMissingLog(checkpoint)
	}
	if count := r.FilterErrorCount.Load(); count > 0 {
		a.printWarning("--jq failed on " + text.FormatCount(count, "record") + "; `elicit-hook log` with the same filters says why")
	}
	if path == "-" {
		_, err = a.stdout.Write(page)
	} else if err = fsutil.WriteAtomic(path, page); err == nil {
		a.printWarning("wrote " + path + ", with " + text.FormatCount(r.Counts.Total, "question"))
	}
	return cmp.Or(err, newVerifyError(len(r.ListFailedChains())))
}

// describeFilter returns the filters that were given, other than the time range, which the page shows by itself.
func describeFilter(flags *pflag.FlagSet) string {
	var arguments []string
	flags.Visit(func(f *pflag.Flag) {
		if slices.Contains([]string{"output", "heads", "since", "until", "rules", "state"}, f.Name) {
			return
		}
		value := f.Value.String()
		if list, isList := f.Value.(pflag.SliceValue); isList {
			value = strings.Join(list.GetSlice(), ",")
		}
		arguments = append(arguments, "--"+f.Name+"="+value)
	})
	return strings.Join(arguments, " ")
}
