package main

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/spf13/pflag"

	"elicit-hook/internal/answers"
	"elicit-hook/internal/audit/query"
	"elicit-hook/internal/mcp"
	"elicit-hook/internal/text"
	"elicit-hook/internal/timeparse"
)

var rulesCommand = &command{
	name: "rules", summary: "list the rules and saved answers in force", sharedFlags: "rules state",
	description: `Lists the rules that are in force here, by file: the line, what each does, and how often and when last
it decided. It also lists remembered answers, and names that match nothing. Credentials are masked.`,
	examples: "elicit-hook rules\nelicit-hook rules --format json",
	setup: func(a *app, flags *pflag.FlagSet) func([]string) error {
		format := addFormatFlag(flags, jsonFormat)
		return func([]string) error { return a.printRules(*format == jsonFormat) }
	},
}

func (a *app) printRules(isJSON bool) error {
	now := time.Now()
	remembered, answersErr := a.newAnswerStore().ListAnswers(now)
	remembered = slices.DeleteFunc(remembered, func(item answers.Item) bool { return item.CachedAnswer == nil })
	files, isPartial, logErr := a.listRuleFiles(now)
	listing := ruleListing{Files: files, Remembered: []listedAnswer{}, IsPartial: isPartial, PausedUntil: a.locateStateDir().PausedUntil(now)}
	for _, item := range remembered {
		listing.Remembered = append(listing.Remembered, listedAnswer{item.ID, item.Server, item.Question, item.RuleName, item.ExpiresAt})
	}
	if isJSON {
		return errors.Join(answersErr, logErr, a.printJSON(listing))
	}
	a.printRuleListing(listing, now)
	if len(remembered) > 0 {
		a.printLine("")
		a.printLabeledLine(text.Bold, "Remembered answers", "")
	}
	for _, item := range remembered {
		a.printAnswer(item)
	}
	return errors.Join(answersErr, logErr)
}

func (a *app) printRuleListing(listing ruleListing, now time.Time) {
	if !listing.PausedUntil.IsZero() {
		a.printLabeledLine(text.Yellow, "Paused:", " nothing is approved until %s. To end that: %s", timeparse.FormatLocalTime(listing.PausedUntil, now), a.formatCommand("resume"))
	}
	files := slices.DeleteFunc(listing.Files, func(file listedFile) bool { return len(file.Rules) == 0 && file.Error == "" })
	if len(files) == 0 {
		a.printLine("No rules are in force. To start, answer a form and enter `%s`,", a.formatCommand("always"))
		a.printLine("or write a rule in %s", append(a.rulePaths, a.locateRules().UserPath)[0])
	}
	for i, file := range files {
		if i > 0 {
			a.printLine("")
		}
		a.printFileHeading(file)
		for _, r := range file.Rules {
			a.printListedRule(r, file.Status == "observing", now)
		}
		for _, name := range file.UnknownNames {
			if name.IsMisspelt {
				a.printLabeledLine(text.Yellow, "  warning:", " line %d: %s", name.Line, name.Message)
			} else {
				a.printLabeledLine(text.Dim, "  note:", " line %d: %s", name.Line, name.Message)
			}
		}
	}
	if listing.IsPartial {
		a.printLine("")
		a.printLine("The counts are from the log's newest %d records.", query.MaxUsageRecords)
	}
}

func (a *app) printFileHeading(file listedFile) {
	effects := map[string]string{
		"observing":   "it has no effect, and the log notes what it would have done",
		"last good":   "this earlier version of the file still restricts, and approves nothing",
		"untrusted":   "it can only restrict; review it with `" + a.formatCommand("trust") + "`",
		"guards only": "it is another project's, so it approves nothing here",
	}
	kind := string(file.Scope) + " file"
	if file.HoldsSavedAnswers {
		kind = "saved answers"
	}
	a.printLabeledLine(text.Bold, file.Path, " (%s)", kind)
	switch {
	case file.Error != "":
		a.printLabeledLine(text.Red, "  broken:", " %s; run `elicit-hook check`", file.Error)
	case file.Status != "":
		a.printLabeledLine(text.Yellow, "  "+file.Status+":", " %s", effects[file.Status])
	}
}

func (a *app) printListedRule(r listedRule, isObserving bool, now time.Time) {
	usage := "no decisions yet"
	if r.Usage.Count > 0 {
		lastTime, _ := time.Parse(time.RFC3339, r.Usage.LastTime) // an edited record shows the zero time
		noun := "decision"
		if isObserving {
			noun = "observed decision"
		}
		usage = text.FormatCount(r.Usage.Count, noun) + ", last at " + timeparse.FormatLocalTime(lastTime, now)
	} else if r.rule.Action == mcp.Pass {
		usage = "not counted"
	}
	if r.IsExpired {
		usage = "expired; " + usage
	}
	colors := map[mcp.Action]text.Color{mcp.Accept: text.Green, mcp.Decline: text.Red, mcp.Cancel: text.Red}
	a.printLabeledLine(cmp.Or(colors[r.rule.Action], text.Yellow), fmt.Sprintf("  line %d: %s", r.Line, r.rule.Label()), " (%s)", usage)
	a.printLine("    %s", r.Description)
}
