package main

import (
	"bufio"
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"elicit-hook/internal/audit"
	"elicit-hook/internal/claudecode"
	"elicit-hook/internal/fsutil"
	"elicit-hook/internal/mcp"
	"elicit-hook/internal/replay"
	"elicit-hook/internal/ruleset"
	"elicit-hook/internal/text"
	"elicit-hook/policy"
	"elicit-hook/rules"
)

// A replayRow is a changed or unknown decision, as --format json prints it.
type replayRow struct {
	Seq           int64       `json:"seq"`
	Time          string      `json:"time"`
	User          string      `json:"user"`
	Hostname      string      `json:"hostname"`
	Event         audit.Event `json:"event"`
	Server        string      `json:"server"`
	Question      string      `json:"question"`
	LoggedAction  mcp.Action  `json:"logged"`
	DraftAction   mcp.Action  `json:"draft"` // or "unknown"
	Rule          string      `json:"rule,omitempty"`
	UnknownReason string      `json:"reason,omitempty"`
}

// A replayGroup is what one rule would do to some decisions.
type replayGroup struct {
	rule        policy.RuleRef
	description string
}

// A replayPrinter prints each result as it arrives, and keeps only their counts.
type replayPrinter struct {
	app           *app
	format        string
	showsHostname bool
	groups        []replayGroup // in the order of their first results
	countByGroup  map[replayGroup]int
}

func (a *app) replayLogs(dirs []string, since, format string) error {
	run, err := a.newReplay(dirs, since)
	if err != nil {
		return a.reportFatalError(format, err)
	}
	buffered := bufio.NewWriter(a.stdout)
	a.stdout = buffered
	printer := replayPrinter{app: a, format: format, showsHostname: len(run.Logs) > 1, countByGroup: map[replayGroup]int{}}
	if format == jsonFormat {
		fmt.Fprint(a.stdout, `{"decisions":[`)
	}
	counts, err := run.Run(a.ctx, printer.printResult)
	if format == jsonFormat {
		encoded, _ := text.EncodeJSON(counts) // it has only numbers
		fmt.Fprintln(a.stdout, "],"+strings.TrimPrefix(encoded, "{"))
	} else if err == nil {
		printer.printSummary(counts)
	}
	err = errors.Join(err, buffered.Flush())
	if counts.Corrupt > 0 {
		a.printWarning("skipped " + text.FormatCount(counts.Corrupt, "corrupt line") + "; run `elicit-hook verify`")
	}
	if slices.ContainsFunc(run.Drafts, hasCallRule) {
		a.printWarning("a call that no rule decided is in the log only with log_calls = true")
	}
	return err
}

func hasCallRule(file *policy.RuleFile) bool {
	return slices.ContainsFunc(file.File.Rules(), func(r *rules.Rule) bool { return r.HasStage(rules.OnCall) || r.IsAmbiguousRefusal() })
}

func (a *app) newReplay(dirs []string, since string) (*replay.Replay, error) {
	if a.rulePaths == nil {
		return nil, errors.New("--replay needs a draft; add --rules FILE")
	}
	run := &replay.Replay{ListAliases: claudecode.ListAliases, FindRepository: a.newRepositoryFinder(), HomeDir: ruleset.ResolveHomeDir()}
	for _, path := range a.rulePaths {
		draft := ruleset.ReadFile(policy.ScopeExplicit, path)
		if draft.ParseError != nil {
			return nil, draft.ParseError
		}
		if errs := draft.File.ListCompileErrors(); errs != nil {
			return nil, errs[0]
		}
		run.Drafts = append(run.Drafts, draft)
	}
	interval, err := parseTimeFlag("since", since)
	if err != nil {
		return nil, err
	}
	run.Since = interval.Start
	run.Logs, err = a.findLogs(dirs)
	return run, err
}

// newRepositoryFinder returns a replay's FindRepository. It knows only the directories of this machine's log that still exist.
func (a *app) newRepositoryFinder() func(audit.Log, string) string {
	const maxCacheSize = 4096
	type cacheKey struct{ logDir, projectDir string }
	repositories := map[cacheKey]string{}
	return func(log audit.Log, projectDir string) string {
		repository, isCached := repositories[cacheKey{log.Dir, projectDir}]
		if isCached {
			return repository
		}
		projectDir = strings.Clone(projectDir) // so that the cache does not retain the log's line
		if fsutil.IsSameFile(log.Dir, a.locateStateDir().Log().Dir) && fsutil.Exists(projectDir) {
			repository = ruleset.LocateAt("", nil, projectDir).Repository()
		}
		if len(repositories) >= maxCacheSize {
			clear(repositories)
		}
		repositories[cacheKey{log.Dir, projectDir}] = repository
		return repository
	}
}

func (p *replayPrinter) printResult(result replay.Result) {
	r := result.Record
	row := replayRow{r.Seq, r.Time, r.User, r.Hostname, r.Event, r.Server, describeQuestion(r), r.Action, cmp.Or(result.Change.Action, "unknown"), "", result.UnknownReason}
	group := replayGroup{result.Rule, "would " + result.Change.DescribeAction()}
	switch {
	case result.UnknownReason != "":
		group.description = "unknown, as " + result.UnknownReason
	case result.Change.Action == mcp.None:
		group.description = "would leave it to the client"
	}
	effect := group.description
	if rule := result.Rule.Rule; rule != nil {
		row.Rule = rule.Name
		effect = rule.Label() + ": " + effect
	}
	switch p.format {
	case jsonFormat:
		if p.groups != nil {
			fmt.Fprint(p.app.stdout, ",")
		}
		encoded, _ := text.EncodeJSON(row) // it has only strings and numbers
		fmt.Fprint(p.app.stdout, encoded)
	case textFormat:
		origin := ""
		if p.showsHostname {
			origin = r.User + "@" + r.Hostname + " "
		}
		p.app.printLine("%s#%d  %s  %s  %s %s", origin, r.Seq, r.ParseTime().Local().Format("2006-01-02 15:04"), r.Server, r.Event, text.TruncateWithEllipsis(row.Question, 100))
		p.app.printLine("    logged %s; %s", r.Action, effect)
	}
	if p.countByGroup[group] == 0 {
		p.groups = append(p.groups, group)
	}
	p.countByGroup[group]++
}

func describeQuestion(r *audit.Record) string {
	if r.Event != audit.EventCall || r.Tool == nil {
		return r.Message
	}
	return strings.TrimSpace(r.Tool.Name + " " + r.Tool.Input.FormatPairs().Truncate(200))
}

func (p *replayPrinter) printSummary(counts replay.Counts) {
	if p.format == textFormat && p.groups != nil {
		p.app.printLine("")
	}
	for _, group := range p.groups {
		d := diagnostic{Severity: "note", Message: text.FormatCount(p.countByGroup[group], "decision") + ": "}
		if rule := group.rule.Rule; rule != nil {
			d.Path, d.Line = group.rule.RuleFile.Path, group.rule.RuleFile.File.FindLine(rule, "")
			d.Message += rule.Label() + ": "
		}
		d.Message += group.description
		if p.format == githubFormat {
			p.app.printAnnotation(d)
		} else {
			p.app.printLine("%s", d.Message)
		}
	}
	p.app.printLine("%d changed, %d unknown, %d unchanged", counts.Changed, counts.Unknown, counts.Unchanged)
}
