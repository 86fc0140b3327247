package main

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/spf13/pflag"

	"elicit-hook/internal/answers"
	"elicit-hook/internal/audit"
	"elicit-hook/internal/text"
	"elicit-hook/internal/timeparse"
	"elicit-hook/rules"
)

// A answerSelector selects the answers to delete.
type answerSelector struct {
	ids          []string
	all, last    bool
	server, rule string
}

var forgetCommand = &command{
	name: "forget", arguments: "[ID...]", summary: "list or drop saved and remembered answers", sharedFlags: "state",
	description: "Lists the answers that are given for you, saved and remembered alike. With IDs or a flag, it drops those answers.",
	examples:    "elicit-hook forget\nelicit-hook forget --last\nelicit-hook forget 3fa85f6457b1\nelicit-hook forget --server azure-devops",
	setup: func(a *app, flags *pflag.FlagSet) func([]string) error {
		var s answerSelector
		flags.BoolVar(&s.last, "last", false, "drop the answer that was last saved or remembered, and bring back those that it replaced")
		flags.BoolVar(&s.all, "all", false, "drop every answer")
		flags.StringVar(&s.server, "server", "", "drop the answers to servers that match this `GLOB`")
		flags.StringVar(&s.rule, "rule", "", "drop the answers of the rule with this `NAME`")
		return func(ids []string) error {
			if err := rejectFlagsIf(s.last || len(ids) > 0, flags, "with --last or an ID", "all"); err != nil {
				return err
			}
			s.ids = ids
			listAnswers := a.newAnswerStore().ListAnswers
			if s.last && s.server == "" && s.rule == "" && len(ids) == 0 {
				listAnswers = a.newAnswerStore().ListAnswersForUndo
			}
			items, err := listAnswers(time.Now())
			switch {
			case err != nil && (len(items) == 0 || s.last): // the last one may be among those that could not be read
				return err
			case s.all || s.last || s.server != "" || s.rule != "" || len(ids) > 0:
				return errors.Join(err, a.forgetAnswers(items, s))
			case len(items) == 0:
				a.printLine("No answers are saved or remembered.")
				return nil
			}
			for _, item := range items {
				a.printAnswer(item)
			}
			a.printLine("To drop one: %s", a.formatCommand("forget ID"))
			return err
		}
	},
}

func (a *app) printAnswer(item answers.Item) {
	kind := "saved"
	if item.CachedAnswer != nil {
		kind = "remembered by rule " + text.Quote(item.RuleName)
	}
	switch {
	case !item.ExpiresAt.IsZero():
		kind += ", until " + timeparse.FormatLocalTime(item.ExpiresAt, time.Now())
	case item.CachedAnswer != nil:
		kind += ", until its session ends"
	}
	answer := strings.TrimSpace(string(item.Action) + " " + audit.Values(item.Content).FormatPairs().Truncate(400))
	a.printLine("%s  %s: %s", item.ID, item.Server, item.Question)
	a.printLine("%*s  %s", len(item.ID), "", answer)
	a.printLine("%*s  %s, in %s", len(item.ID), "", kind, answers.DescribeRepository(item.ScopeDir))
}

func (a *app) forgetAnswers(all []answers.Item, s answerSelector) error {
	items := slices.DeleteFunc(slices.Clone(all), func(item answers.Item) bool {
		hasOtherSession := s.last && a.sessionID != "" && !item.IsFromSession
		hasOtherRule := s.rule != "" && item.RuleName != s.rule
		hasOtherServer := s.server != "" && !rules.MatchGlob(s.server, item.Server)
		return hasOtherSession || hasOtherRule || hasOtherServer
	})
	items, err := a.selectByIDs(items, s.ids)
	if err != nil {
		return err
	}
	if s.last && len(items) == 0 {
		return fmt.Errorf("nothing was saved or remembered here; `%s` lists all answers", a.formatCommand("forget"))
	}
	restoredCount := 0
	if s.last {
		items = items[len(items)-1:]
		restoredCount, err = a.newAnswerStore().UndoAnswer(items[0])
	} else {
		err = a.newAnswerStore().DeleteAnswers(items)
	}
	if err != nil {
		return err
	}
	if len(items) != 1 {
		a.printLine("Forgot %d answers.", len(items))
		return nil
	}
	deleted := items[0]
	if restoredCount > 0 {
		a.printLine("Forgot 1 answer, and brought back %s that it had replaced. %s: %s", text.FormatCount(restoredCount, "narrower one"), deleted.Server, deleted.Question)
	} else if index := slices.IndexFunc(all, deleted.MayOverlap); index >= 0 {
		a.printLine("Forgot 1 answer. %s: %s", deleted.Server, deleted.Question)
		a.printLine("This one may still answer the same form:")
		a.printAnswer(all[index])
	} else {
		a.printLine("Forgot 1 answer, so you will be asked again. %s: %s", deleted.Server, deleted.Question)
	}
	return nil
}

// selectByIDs returns the items that ids name, or all items if ids is empty. A unique prefix matches too.
func (a *app) selectByIDs(items []answers.Item, ids []string) ([]answers.Item, error) {
	const minPrefixLength = 6
	if len(ids) == 0 {
		return items, nil
	}
	var selected []answers.Item
	for _, id := range ids {
		matches := slices.DeleteFunc(slices.Clone(items), func(item answers.Item) bool {
			isPrefix := len(id) >= minPrefixLength && strings.HasPrefix(item.ID, strings.ToLower(id))
			return item.ID != id && !isPrefix
		})
		if len(matches) != 1 {
			return nil, fmt.Errorf("%s is not the ID of one answer; `%s` lists them", text.Quote(id), a.formatCommand("forget"))
		}
		if !slices.ContainsFunc(selected, func(item answers.Item) bool { return item.ID == matches[0].ID }) {
			selected = append(selected, matches[0])
		}
	}
	return selected, nil
}
