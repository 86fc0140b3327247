package hook

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"elicit-hook/internal/answers"
	"elicit-hook/internal/claudecode"
	"elicit-hook/internal/mcp"
	"elicit-hook/internal/text"
	"elicit-hook/policy"
	"elicit-hook/rules"
)

// expiryNoticePeriod is how long after its expiry a rule is reported.
const expiryNoticePeriod = 7 * 24 * time.Hour

// handleSessionStart prints a notice of configuration problems, and deletes expired state.
func (e *event) handleSessionStart() error {
	const maxLineCount = 6
	var problems []string
	if err := e.state.CheckWritable(); err != nil {
		problems = append(problems, describeUnwritableLog(err))
	}
	if e.stateOverrideErr != nil {
		problems = append(problems, e.stateOverrideErr.Error())
	}
	if until := e.state.PausedUntil(e.hook.Now()); !until.IsZero() {
		problems = append(problems, policy.FormatPauseNotice(until, e.hook.Now(), claudecode.CommandPrefix))
	}
	if e.payload.FollowsClear {
		e.hook.warn(e.session.DeleteEarlierSessionAnswers())
	}
	e.saveVersions()
	e.hook.warn(e.deleteExpiredAnswers())
	e.hook.warn(e.dialogs.TruncateEarlierDialogs())
	for _, file := range e.policy().ListCurrentFiles() {
		problems = append(problems, listFileProblems(file, e.hook.Now())...)
	}
	for _, misplaced := range e.sources().FindMisplacedFiles() {
		problems = append(problems, fmt.Sprintf("%s looks like a rule file, but is never read; move its rules to %s", misplaced.Path, misplaced.ExpectedPath))
	}
	if omittedCount := len(problems) - maxLineCount; omittedCount > 0 {
		problems = append(problems[:maxLineCount], fmt.Sprintf("and %d more; run `elicit-hook doctor`", omittedCount))
	}
	e.state.DeleteExpired(e.hook.Now(), time.Second)
	if len(problems) == 0 {
		return nil
	}
	for i, problem := range problems {
		problems[i] = text.EscapeControls(e.state.AppendStateFlag(problem))
	}
	return e.hook.print(claudecode.FormatNotice(e.payload.Event, strings.Join(problems, "\n"), ""))
}

// deleteExpiredAnswers deletes the expired saved answers from their file.
func (e *event) deleteExpiredAnswers() error {
	now := e.hook.Now()
	isExpired := func(r *rules.Rule) bool { return r.IsExpired(now) }
	for _, file := range e.policy().ListCurrentFiles() {
		if file.HoldsSavedAnswers && file.File != nil && slices.ContainsFunc(file.File.Rules(), isExpired) {
			return answers.Store{Path: file.Path, StateDir: e.state}.DeleteExpired(now)
		}
	}
	return nil
}

func describeUnwritableLog(cause error) string {
	return fmt.Sprintf("the log cannot be written, so every form that no rule refuses is cancelled (%v); run `elicit-hook doctor`", cause)
}

func listFileProblems(file *policy.RuleFile, now time.Time) (problems []string) {
	hint := "run `elicit-hook check`"
	if file.Scope == policy.ScopeExplicit {
		hint = "run `elicit-hook check " + file.Path + "`"
	}
	switch {
	case file.ParseError != nil:
		return []string{fmt.Sprintf("%s (%s); %s", file.DescribeInvalidEffect(mcp.FormMode), file.ParseError.FormatSummary(), hint)}
	case !file.Trusted:
		return []string{file.Path + " is not trusted, so it can only restrict; review it with `elicit-hook trust`"}
	}
	for _, compileErr := range file.File.ListCompileErrors() {
		problems = append(problems, fmt.Sprintf("%v; %s", compileErr, hint))
	}
	for _, r := range file.File.Rules() {
		if !file.HoldsSavedAnswers && r.IsExpired(now) && !r.IsExpired(now.Add(-expiryNoticePeriod)) {
			problems = append(problems, fmt.Sprintf("%s: %s expired on %s; extend or remove it, and %s",
				file.Path, r.Label(), r.Until().Local().Format(time.DateOnly), hint))
		}
	}
	return problems
}
