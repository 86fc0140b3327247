package engine

import (
	"fmt"
	"strings"

	"elicit-hook/internal/answers"
	"elicit-hook/internal/audit"
	"elicit-hook/internal/mcp"
	"elicit-hook/internal/store"
	"elicit-hook/internal/text"
	"elicit-hook/policy"
	"elicit-hook/rules"
)

// queueNotice stores a line for the person, who is shown it when the tool call ends.
func (e *Engine) queueNotice(state decisionState) {
	d := state.decision
	if d.Answer.Action == mcp.None && d.NoRuleMatched && d.Code != policy.CodeStateError || e.ShowsOnlyProblems && len(d.Problems) == 0 {
		return
	}
	isAnswered := d.Stage != rules.OnResult && d.HasResponse()
	showsAnswer := isAnswered && e.Policy.Notices() != rules.OnlyProblems
	reason := d.FormatStatedReason()
	showsReason := reason != "" && d.Stage != rules.OnCall // a denial or the permission prompt has shown it
	if len(d.Problems) == 0 && !showsAnswer && !showsReason {
		return
	}
	var problems []string
	for _, problem := range d.Problems {
		problems = append(problems, e.Store.AppendStateFlag(text.Truncate(state.maskSecrets(problem), 1000)))
	}
	if reason != "" {
		problems = append(problems, d.Answer.RuleRef.String()+" says: "+reason)
	}
	var line string
	switch {
	case isAnswered:
		line = strings.Join(append([]string{formatAnswer(state)}, problems...), "; ")
	case d.Stage == rules.OnCall:
		line = "did not approve " + describeSubject(state) + ": " + strings.Join(problems, "; ")
	case d.Stage == rules.OnRequest:
		line = "did not answer " + describeSubject(state) + ": " + strings.Join(problems, "; ")
	default:
		line = describeSubject(state) + ": " + strings.Join(problems, "; ")
	}
	subject := state.subjects[0]
	line = text.EscapeControls(line)
	switch {
	case len(d.Problems) > 0:
		e.warnOnError(e.Session.AddProblemNotice(subject.Request.Server, line))
	case d.Stage == rules.OnCall && subject.Call != nil && subject.Call.ID != "":
		e.warnOnError(e.Session.SetCallNotice(subject.Request.Server, subject.Call.ID, line))
	default:
		e.warnOnError(e.Session.AddAnswerNotice(subject.Request.Server, line))
	}
}

// queueReason stores the stated reason for the model, under each call that may have raised the form. An answer
// to a form has no field for it.
func (e *Engine) queueReason(state decisionState) {
	d := state.decision
	reason := d.FormatStatedReason()
	if reason == "" || d.Stage == rules.OnCall {
		return
	}
	verb := "had a person answer"
	if d.Answer.Action.IsRefusal() {
		verb = d.Answer.Action.PastTense()
	}
	line := text.EscapeControls(fmt.Sprintf("%s %s a request from this server: %s", d.Answer.RuleRef, verb, reason))
	for _, subject := range state.subjects {
		if subject.Call != nil {
			e.warnOnError(e.Session.AddReason(subject.Call.ID, line))
		}
	}
}

// describeSubject names the request. It quotes the record, in which secrets are masked.
func describeSubject(state decisionState) string {
	server := text.Truncate(state.subjects[0].Request.Server, 60)
	if state.decision.Stage == rules.OnCall {
		if call := state.subjects[0].Call; call != nil {
			return "the call of " + text.Truncate(call.Tool, 60) + " on " + server + formatRecordedArguments(state)
		}
		return "a call to " + server
	}
	description := "a request"
	if state.record != nil && state.record.Message != "" {
		oneLine := strings.Join(strings.Fields(state.record.Message), " ")
		description = text.Quote(text.Truncate(oneLine, 60))
	}
	return description + " from " + server + formatRecordedArguments(state)
}

// formatRecordedArguments says what the call was about, as far as the log does.
func formatRecordedArguments(state decisionState) string {
	if state.record == nil || state.record.Tool == nil || len(state.record.Tool.PlaintextInput()) == 0 {
		return ""
	}
	return " (" + state.record.Tool.PlaintextInput().FormatPairs().Truncate(200) + ")"
}

func formatAnswer(state decisionState) string {
	line := fmt.Sprintf("%s %s %s", state.decision.Answer.Action.PastTense(), describeSubject(state), formatAttribution(state))
	var content audit.Values
	file := state.decision.Answer.RuleRef.RuleFile
	switch {
	case file != nil && file.HoldsSavedAnswers && state.decision.Answer.Content != nil: // the log withholds what was typed, but its author may see it
		content = state.subjects[0].Request.Form().ApplyLabels(state.decision.Answer.Content)
	case state.record != nil:
		content = state.record.Content
	}
	if len(content) > 0 {
		line += ": " + content.FormatPairs().Truncate(120)
	}
	return line
}

func formatAttribution(state decisionState) string {
	answer := state.decision.Answer
	switch {
	case answer.RuleRef.Rule == nil:
		return "for you"
	case answer.RuleRef.RuleFile.HoldsSavedAnswers:
		return store.SavedAnswerAttribution
	case answer.By == policy.ByMemory:
		return "as you did before, by " + answer.RuleRef.String()
	case answer.By == policy.ByApprover && state.record != nil && state.record.Approver != "":
		return "via approver " + text.Quote(state.record.Approver) + ", by " + answer.RuleRef.String()
	case answer.By == policy.ByApprover:
		return "via the approver of " + answer.RuleRef.String()
	}
	return "by " + answer.RuleRef.String()
}

// queueOffer tells a person who has given the same answer twice how to save it. The caller holds the lock.
func (e *Engine) queueOffer(last *store.LastExchange) error {
	return answers.Offerer{Session: e.Session, Policy: e.Policy, CommandPrefix: e.CommandPrefix}.QueueOffer(last)
}
