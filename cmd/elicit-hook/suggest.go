package main

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"strings"
	"time"

	"github.com/spf13/pflag"

	"elicit-hook/internal/audit"
	"elicit-hook/internal/audit/query"
	"elicit-hook/internal/mcp"
	"elicit-hook/internal/rulegen/suggest"
	"elicit-hook/internal/ruleset"
	"elicit-hook/internal/store"
)

var suggestCommand = &command{
	name: "suggest", summary: "print rules for the forms that keep coming back", sharedFlags: "rules state",
	description: `Prints a rule for each form that a person answered the same way at least three times in one project,
and that no rule answers yet. It never edits a rule file: read what it prints, then paste it.
To save your last answer with no editing, type /elicit always in Claude Code.`,
	examples: "elicit-hook suggest\nelicit-hook suggest --last",
	setup: func(a *app, flags *pflag.FlagSet) func([]string) error {
		last := flags.Bool("last", false, "print a starter rule for this project's latest form")
		return func([]string) error {
			log, err := a.getLocalLog()
			err = cmp.Or(rejectFlagsIf(*last, flags, "with --last", "rules"), err)
			switch {
			case err != nil:
				return err
			case *last:
				return a.suggestStarterRule(log)
			}
			return a.suggestRules(log)
		}
	},
}

func (a *app) suggestRules(log audit.Log) error {
	p := a.loadPolicy()
	for _, ruleFile := range p.RuleFiles {
		if ruleFile.ParseError != nil {
			a.printWarning("some of these may have a rule already, in a broken file: " + ruleFile.ParseError.Error())
		}
	}
	progressBar := a.newProgressBar(log)
	suggestions, hasMore, err := suggest.GenerateRules(log, p, a.newSuggestOptions(), progressBar.Add)
	progressBar.Clear()
	if err != nil {
		return err
	}
	for _, suggestion := range suggestions {
		fmt.Fprint(a.stdout, "\n", suggestion) // a blank line first, as the file may not end with one
	}
	if hasMore {
		a.printWarning(fmt.Sprintf("these are the %d most frequent; add them and run it again for more", suggest.MaxSuggestions))
	} else if suggestions == nil {
		a.printWarning("nothing to suggest: no form without a rule was answered the same way three times; try `elicit-hook suggest --last`")
	}
	return nil
}

func (a *app) suggestStarterRule(log audit.Log) error {
	options := a.newSuggestOptions()
	currentRepository := a.locateRules().Repository()
	isForm := func(line audit.Line) bool { return line.Field("mode") == string(mcp.FormMode) }
	records, err := query.FindLastRequest(log, func(line audit.Line) bool {
		return isForm(line) && options.FindRepository(line.Field("project_dir")) == currentRepository
	})
	if err == nil && records == nil {
		records, err = query.FindLastRequest(log, isForm)
	}
	if records == nil || err != nil {
		return cmp.Or(err, errors.New("the log has no form yet, and only a form gets a starter rule; let a server show one, or run `elicit-hook doctor`"))
	}
	starter, err := suggest.GenerateStarterRule(records, options)
	if err != nil {
		return err
	}
	if repository := options.FindRepository(records[0].ProjectDir); repository != currentRepository {
		a.printWarning("this form is from another project, " + repository + ", and the rule applies only there")
	}
	fmt.Fprint(a.stdout, "\n", starter)
	return nil
}

// newSuggestOptions treats a project directory that no longer exists as a repository of its own.
func (a *app) newSuggestOptions() suggest.Options {
	repositories := map[string]string{}
	findRepository := func(projectDir string) string {
		if _, isCached := repositories[projectDir]; !isCached {
			dir := strings.Clone(projectDir) // so that the map does not retain the log's line
			repositories[dir] = dir
			if _, err := os.Stat(dir); err == nil {
				repositories[dir] = ruleset.LocateAt("", nil, dir).Repository()
			}
		}
		return repositories[projectDir]
	}
	return suggest.Options{LastExchanges: a.locateStateDir().ListLastExchanges(time.Now(), store.FormExchange), FindRepository: findRepository, HomeDir: ruleset.ResolveHomeDir(), Now: time.Now()}
}
