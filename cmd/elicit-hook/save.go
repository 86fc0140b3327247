package main

import (
	"cmp"
	"errors"
	"fmt"
	"time"

	"github.com/spf13/pflag"

	"elicit-hook/internal/answers"
	"elicit-hook/internal/claudecode"
	"elicit-hook/internal/engine"
	"elicit-hook/internal/mcp"
	"elicit-hook/internal/store"
	"elicit-hook/internal/text"
	"elicit-hook/internal/timeparse"
	"elicit-hook/policy"
	"elicit-hook/rules"
)

// declareSaveFlags declares the flags that always and allow share.
func declareSaveFlags(flags *pflag.FlagSet, anyArgumentsUsage string) *answers.Options {
	options := &answers.Options{}
	flags.StringArrayVar(&options.Matches, "match", nil, "let one argument differ, as `NAME=GLOB`; * is one word, ** any text, a.b a nested name (repeatable)")
	flags.BoolVar(&options.AnyArguments, "any-args", false, anyArgumentsUsage)
	flags.BoolVar(&options.Everywhere, "everywhere", false, "apply in every repository")
	flags.Func("for", "end after this `DURATION`, such as 8h or 7d", func(value string) (err error) {
		options.Lifetime, err = timeparse.ParseDuration(value)
		return err
	})
	return options
}

// saveAnswer saves the last exchange of a kind.
func (a *app) saveAnswer(kind store.ExchangeKind, options answers.Options) error {
	last, err := a.findExchangeToSave(kind)
	if err == nil {
		err = a.saveExchange(last, options)
	}
	if err != nil {
		return fmt.Errorf("nothing was saved: %w", err)
	}
	return nil
}

func (a *app) findExchangeToSave(kind store.ExchangeKind) (*store.LastExchange, error) {
	last := a.findLastExchange(kind)
	switch {
	case a.sessionID == "" && !isTerminal(a.stdin):
		command := answers.FormatCommand(kind, answers.Options{})
		fix := "run `elicit-hook " + command + "` in a terminal"
		if last != nil && last.Request.Client == claudecode.ClientName {
			fix = "type /elicit " + command + " in Claude Code"
		}
		return nil, errors.New("only a person may save an answer, and there is no terminal to ask on; " + fix)
	case a.rulePaths != nil, last != nil && last.HasExplicitRules:
		return nil, errors.New("the hook or the proxy runs with --rules, so it would not read a saved answer; add a rule to that file")
	case last == nil && kind == store.AllowedCall:
		return nil, errors.New("no MCP call met the permission prompt and then ran here in the past hour; if one did, run `elicit-hook doctor`")
	case last == nil:
		return nil, errors.New("no form was answered here in the past hour; answer one, and try again")
	}
	a.warnIfFromOtherRepository(last)
	return last, nil
}

func (a *app) saveExchange(last *store.LastExchange, options answers.Options) error {
	answer, err := answers.NewAnswer(last, options)
	if err != nil {
		return err
	}
	if a.sessionID == "" {
		fmt.Fprint(a.stdout, "[[rule]]\n", answer.TOML, "\n")
		if !a.promptForConfirmation("Save this rule?") {
			return errors.New("the prompt was not confirmed")
		}
	}
	file, change, err := a.newAnswerStore().SaveAnswer(answer)
	if err != nil {
		return err
	}
	a.printSavedAnswer(answer, change)
	savedEngine := a.newEngine(last, file.ToRuleFile())
	a.printOverrides(answer, savedEngine.Preview(a.ctx, last.ToSubjects(), false))
	if last.Kind == store.FormExchange && answer.Action == mcp.Accept {
		a.offerAllow(last, options, savedEngine)
	}
	undo := "elicit-hook forget --last"
	if change.IsUnchanged { // another answer may have been saved since
		undo = a.formatCommand("forget") + " " + answer.ID()
	} else if a.sessionID != "" {
		undo = "/elicit undo"
	}
	a.printLine("To undo this: %s", undo)
	return nil
}

func (a *app) printSavedAnswer(answer *answers.Answer, change answers.Change) {
	q := answer.Question
	prefix := "Saved"
	if change.IsUnchanged {
		prefix = "Already saved"
	} else if change.IsReplacement {
		prefix = "Saved in place of your earlier answer"
	}
	a.printLine("%s: %s.", prefix, answer.Describe())

	scope := fmt.Sprintf("It applies only to %s in %s, %s", q.Server, answers.DescribeRepository(q.Repository), answer.DescribeScope())
	if !answer.ExpiresAt.IsZero() {
		scope += ", until " + timeparse.FormatLocalTime(answer.ExpiresAt, time.Now())
	}
	a.printLine("%s.", scope)
	if change.Narrower != nil {
		a.printLine("It replaces %s.", text.FormatCount(len(change.Narrower), "narrower answer"))
	}
	if change.ExceptionCount > 0 {
		a.printLine("It gives way to %s that you saved with another answer.", text.FormatCount(change.ExceptionCount, "narrower question"))
	}
	if value := answer.FindPinnedValue(); value != "" {
		a.printLine("But %s also stands in the form's own text or in your answer, and there it cannot differ. For that, write a rule.", text.Quote(value))
	}
}

// printOverrides prints what keeps answer from giving d, the decision on its own question.
func (a *app) printOverrides(answer *answers.Answer, d policy.Decision) {
	ruleRef := d.Answer.RuleRef
	isSavedRule := ruleRef.Rule != nil && ruleRef.Rule.Name == answer.Name && ruleRef.RuleFile.HoldsSavedAnswers
	if isSavedRule && d.Answer.Action == answer.Action {
		return
	}
	outcome := "the form is " + d.Answer.Action.PastTense()
	if answer.Question.IsCall {
		outcome = cmp.Or(map[mcp.Action]string{mcp.Accept: "the call is approved", mcp.Ask: "the permission prompt opens"}[d.Answer.Action], "the call is denied")
	}
	switch {
	case d.Answer.Action == mcp.Delegate:
		a.printLine("But the approver of %s in %s must agree first, each time.", ruleRef, ruleRef.RuleFile.Path)
	case ruleRef.Rule != nil && !isSavedRule:
		a.printLine("But it has no effect for now: %s in %s outranks it, and %s.", ruleRef, ruleRef.RuleFile.Path, outcome)
	default:
		a.printLine("But it has no effect for now.")
	}
	for _, problem := range d.Problems {
		a.printLine("  %s", problem)
	}
}

// offerAllow names the command that saves the yes to the permission prompt of form's call, unless a rule decides on that call.
func (a *app) offerAllow(form *store.LastExchange, options answers.Options, savedEngine *engine.Engine) {
	call, _ := mcp.GetSingleCall(form.Calls)
	if call == nil || !call.WasPrompted {
		return
	}
	allowed := a.findLastExchange(store.AllowedCall)
	isOtherCall := allowed != nil && allowed.Time.After(form.Time) && allowed.Calls[0].ID != call.ID
	d := savedEngine.Preview(a.ctx, []*rules.Subject{rules.NewCallSubject(&form.Request, call)}, false)
	if !isOtherCall && d.NoRuleMatched {
		options.AnyArguments = options.AnyArguments || options.AnyCall
		options.AnyCall = false
		command := answers.FormatCommand(store.AllowedCall, options)
		a.printLine("The permission prompt for %s will still open. To skip that too: %s", call.Tool, a.formatCommand(command))
	}
}
