package query

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"elicit-hook/internal/audit"
	"elicit-hook/internal/mcp"
	"elicit-hook/internal/text"
)

// commandVerbs has the table's word for each event that a person causes with a command.
var commandVerbs = map[audit.Event]string{
	audit.EventSave: "saved", audit.EventForget: "forgot", audit.EventPause: "paused", audit.EventResume: "resumed", audit.EventTrust: "trust", audit.EventPrune: "prune",
}

// describeCallDestination says where a call went that no rule accepted or refused.
func describeCallDestination(call *audit.Record) string {
	switch call.Action {
	case mcp.Ask:
		return audit.DescribeAsk(call.Client)
	case mcp.None:
		return "was left to " + audit.DescribeClient(call.Client) + "'s permissions"
	}
	return ""
}

// DescribeSupersededRule says how the call came to run by approval and not by its rule, or is empty if no rule had a say.
func DescribeSupersededRule(call *audit.Record, approval audit.Approval) string {
	rule := "rule " + text.Quote(call.Rule)
	if call.Rule == "" {
		rule = "the hook"
	}
	switch {
	case approval == audit.ApprovedByOverride && call.Action.IsRefusal():
		return "it ran although " + rule + " denied it"
	case approval == audit.ApprovedByOverride:
		return "it ran with no prompt, although " + rule + " asked"
	case call.Rule == "" || call.Action == mcp.None:
		return ""
	case call.Action == mcp.Ask:
		return rule + " asked"
	}
	return rule + " could not skip the prompt"
}

// formatRow returns the cells of an exchange.
func (t *Table) formatRow(x *audit.Exchange) row {
	first := x.First.Record()
	response := x.FindResponse().Record()
	answer, color := formatAnswer(response)
	responder := describeResponder(response)
	q := formatQuestion(x)
	reason := selectReason(first)
	if x.IsAmbiguous() {
		answer, color = "doubtful", text.Yellow
		responder = ""
		reason = joinNonEmpty("; ", reason, describeCandidates(x.FindByRole(audit.RoleAmbiguousResponse)))
	} else if response != first && response.IsProblem {
		reason = cmp.Or(response.Reason, reason)
	}
	if approval := x.FindSupersedingApproval(); approval != "" {
		answer, color = mcp.Accept.PastTense(), text.Green
		if approval == audit.ApprovedByOverride {
			answer, color = "ran", text.Red
		}
		responder = string(approval)
		q.message = "the call"
		reason = joinNonEmpty("; ", DescribeSupersededRule(first, approval), reason)
	}
	if t.joiner.isLive && !x.IsSettled() {
		q.outcome = "(waiting)"
	}
	q.reason = text.EscapeControls(reason)
	if cmp.Or(q.tool, q.message, q.answer) != "" {
		q.reason = encloseNonEmpty("[", q.reason, "]")
	}
	localTime := first.ParseTime().Local().Format("2006-01-02 15:04")
	return t.newRow(color, q, fmt.Sprint(x.First.Seq), localTime, first.Hostname, first.Server, answer, responder)
}

// formatQuestion returns the last cell, without its reason.
func formatQuestion(x *audit.Exchange) question {
	first := x.First.Record()
	message := formatMessage(first)
	var tools []string
	for _, call := range first.Calls() {
		tools = append(tools, call.Name)
	}
	slices.Sort(tools)
	var prefix strings.Builder // it precedes the message, where a narrow terminal does not truncate it
	for entry := range x.Entries {
		for _, o := range entry.Line.FindDryRunChanges() {
			fmt.Fprintf(&prefix, "[would %s: %s] ", o.DescribeAction(), o.Rule)
		}
	}
	return question{
		prefix:    text.EscapeControls(prefix.String()),
		tool:      text.EscapeControls(strings.Join(slices.Compact(tools), " or ")),
		arguments: audit.FormatArguments(first.Calls()),
		message:   text.EscapeControls(message),
		answer:    encloseNonEmpty("→ ", x.FindResponse().Record().Content.String(), ""),
		outcome:   encloseNonEmpty("(", text.EscapeControls(cmp.Or(x.FindCallOutcome(), first.Outcome).Describe()), ")"),
	}
}

func formatMessage(r *audit.Record) string {
	if r.Event == audit.EventCall {
		return joinNonEmpty(" ", "the call", describeCallDestination(r))
	}
	return strings.TrimSpace(strings.ReplaceAll(r.Message, "\n", " ") + " " + r.URL)
}

// selectReason returns the record's reason if it is a problem, or if the row has nothing else to show.
func selectReason(r *audit.Record) (reason string) {
	if r.IsProblem || r.Action == "" || r.Event == audit.EventResult && formatMessage(r) == "" {
		reason = r.Reason
	}
	if commandVerbs[r.Event] != "" && !strings.Contains(reason, r.Rule) {
		reason += " (" + r.Rule + ")"
	}
	return reason
}

func describeResponder(r *audit.Record) string {
	name := cmp.Or(r.Approver, r.Rule)
	if r.Responder == "person" || commandVerbs[r.Event] != "" {
		name = r.User
	}
	return strings.TrimSpace(r.Responder + " " + name)
}

// describeCandidates lists the ambiguous responses of a request.
func describeCandidates(responses []*audit.Entry) string {
	const maxListed = 3
	var answers []string
	for _, response := range responses[:min(len(responses), maxListed)] {
		r := response.Record()
		answer := r.Action.PastTense() + " by " + describeResponder(r)
		if r.Event == audit.EventWithdrawal {
			answer = "withdrawn"
		}
		answers = append(answers, fmt.Sprintf("#%d %s", response.Seq, answer))
	}
	if len(responses) > maxListed {
		answers = append(answers, fmt.Sprintf("%d more", len(responses)-maxListed))
	}
	return "may be " + strings.Join(answers, ", or ")
}

func formatAnswer(r *audit.Record) (answer string, color text.Color) {
	switch {
	case r.Event == audit.EventWithdrawal:
		return "withdrawn", text.Dim
	case r.Action == "":
		return cmp.Or(commandVerbs[r.Event], string(r.Event)), text.Dim
	case r.Action == mcp.None:
		return string(mcp.None), text.Dim
	case r.Action == mcp.Accept:
		return r.Action.PastTense(), text.Green
	case r.Action.IsRefusal():
		return r.Action.PastTense(), text.Red
	}
	return r.Action.PastTense(), text.Yellow
}
