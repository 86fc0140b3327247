package explain

import (
	"cmp"
	"errors"
	"io"
	"slices"
	"time"

	"elicit-hook/internal/audit"
	"elicit-hook/internal/mcp"
	"elicit-hook/internal/store"
	"elicit-hook/internal/text"
	"elicit-hook/internal/timeparse"
	"elicit-hook/policy"
	"elicit-hook/rules"
)

// Replay is a session's last exchange, with the decisions of the current rules on it.
type Replay struct {
	Exchange *store.LastExchange
	// Records are what the log has of the exchange, if anything.
	Records         []*audit.Record
	RequestDecision policy.Decision
	// ResultDecision is nil unless the form was accepted in the dialog.
	ResultDecision *policy.Decision
	Now            time.Time
}

// PrintLastExchange prints the outcome of an exchange, and the decisions of the current rules on it.
func PrintLastExchange(w io.Writer, r Replay) {
	p := printer{w}
	p.printRequest(r.Exchange, r.Now)
	p.printHistory(r.Exchange, r.Records)
	p.printLine("")
	p.printRequestDecision(r.RequestDecision, r.Exchange)
	p.printSummary(r.RequestDecision, r.Now)
	hasSteps := func(t policy.Trace) bool { return len(t.Steps) > 0 }
	if r.ResultDecision != nil && (r.Exchange.IsRejected || slices.ContainsFunc(r.ResultDecision.Trace, hasSteps)) {
		p.printLine("")
		p.printResultDecision(*r.ResultDecision, r.Exchange)
		p.printSummary(*r.ResultDecision, r.Now)
	}
	switch {
	case r.Exchange.IsSensitive:
		p.printLine("")
		p.printLine("Sensitive values were not kept, so a rule that reads one may decide differently on the real form.")
	case r.Exchange.Request.Mode == mcp.URLMode:
		p.printLine("")
		p.printLine("The URL was stored without its query, so a rule that reads the query may decide differently on the real request.")
	}
}

func (p printer) printRequest(last *store.LastExchange, now time.Time) {
	const maxCallCount = 3
	request := &last.Request
	p.printLine("At %s, %s asked %s", timeparse.FormatLocalTime(last.Time, now), text.Truncate(request.Server, 120), text.Quote(request.Message))
	if request.URL != "" {
		p.printLine("  to open %s", text.Truncate(request.URL, 200))
	}
	for _, call := range last.Calls[:min(len(last.Calls), maxCallCount)] {
		if call != nil {
			p.printLine("  during the call %s %s", call.Tool, text.Truncate(call.CanonicalInput(), 200))
		}
	}
	if len(last.Calls) > maxCallCount {
		p.printLine("  and %s", text.FormatCount(len(last.Calls)-maxCallCount, "more call"))
	}
}

// printHistory prints the responder of the form, and whether a rule rejected or changed the answer.
func (p printer) printHistory(last *store.LastExchange, records []*audit.Record) {
	var request, outcomeRecord *audit.Record
	for _, r := range records {
		switch {
		case r.Event == audit.EventRequest:
			request = r
		case !r.IsAmbiguous && (r.Event == audit.EventResult || r.Event == audit.EventWithdrawal):
			outcomeRecord = r
		}
	}
	switch {
	case !last.IsFromDialog() && last.Action != mcp.Ask:
		p.printLine("It was %s for you, by %s.%s", last.Action.PastTense(), describeResponder(last), formatReason(request))
		return
	case request != nil && request.Rule != "":
		p.printLine("It went to the dialog, by rule %s.%s", text.Quote(request.Rule), formatReason(request))
	default:
		p.printLine("It went to the dialog.%s", formatReason(request))
	}
	switch {
	case last.By == policy.ByPerson:
		p.printLine("You %s it%s.", last.Action.PastTense(), formatContentClause(last.Request.Form().ApplyLabels(last.Content)))
	case last.IsFromDialog():
		p.printLine("%s reported it as %s%s.", audit.DescribeClient(last.Request.Client), last.Action.PastTense(), formatContentClause(last.Request.Form().ApplyLabels(last.Content)))
	case outcomeRecord != nil && outcomeRecord.Event == audit.EventWithdrawal:
		p.printLine("It was withdrawn before an answer came.")
	default:
		p.printLine("No answer is known.")
	}
	switch {
	case last.IsRejected:
		p.printLine("That answer was refused by %s.%s", cmp.Or(last.Rule, "the hook"), formatReason(outcomeRecord))
	case last.IsFromDialog() && last.Rule != "":
		p.printLine("That answer was changed by %s.", last.Rule)
	}
}

func describeResponder(last *store.LastExchange) string {
	switch last.By {
	case policy.ByMemory:
		return "the answer that " + last.Rule + " remembered"
	case policy.ByApprover:
		return "the approver of " + cmp.Or(last.Rule, "a rule")
	}
	return cmp.Or(last.Rule, "the hook")
}

func formatReason(r *audit.Record) string {
	if r == nil || r.Reason == "" {
		return ""
	}
	return " The log says: " + text.Truncate(r.Reason, 300) + "."
}

func formatContentClause(values audit.Values) string {
	if len(values) == 0 {
		return ""
	}
	return " with " + values.FormatPairs().Truncate(400)
}

// printRequestDecision prints the decision of the current rules on the request.
func (p printer) printRequestDecision(d policy.Decision, last *store.LastExchange) {
	answer := d.Answer
	ruleClause := ""
	if answer.RuleRef.RuleFile != nil {
		ruleClause = ", by " + answer.RuleRef.String()
	}
	matches, _ := partitionRules(d)
	invalidIndex := slices.IndexFunc(matches, func(t ruleTrace) bool { return t.step.Rule == answer.RuleRef.Rule && hasSyntaxError(t.step) })
	switch {
	case invalidIndex >= 0:
		file := answer.RuleRef.RuleFile
		step := matches[invalidIndex].step
		outcome := "the dialog opens"
		if answer.Action != mcp.Ask {
			outcome = "the form is " + answer.Action.PastTense()
		}
		p.printLine("%s has a jq syntax error (%s:%d), so %s.", answer.RuleRef, file.Path, file.File.FindLine(step.Rule, step.Condition), outcome)
	case answer.Action == mcp.Delegate:
		p.printLine("Today's rules would ask the approver of %s. It was not run now.", answer.RuleRef)
	case answer.Action == mcp.Ask:
		p.printLine("Today's rules would open the dialog%s.", ruleClause)
	case answer.By == policy.ByMemory:
		p.printLine("Today's rules would accept it%s, as remembered by %s.", formatContentClause(redactContent(d, last)), answer.RuleRef)
	default:
		p.printLine("Today's rules would %s it%s%s.", answer.Action, formatContentClause(redactContent(d, last)), ruleClause)
	}
}

// hasSyntaxError relies on only a compile error having a source excerpt.
func hasSyntaxError(step policy.Step) bool {
	evalErr, ok := errors.AsType[*rules.EvalError](step.Err)
	return ok && evalErr.Excerpt != nil
}

// printResultDecision prints the decision of the current result rules on the answer.
func (p printer) printResultDecision(d policy.Decision, last *store.LastExchange) {
	switch {
	case d.Original == nil:
		p.printLine("Today's result rules would let your answer stand.")
	case d.Answer.Action == mcp.Accept:
		p.printLine("Today's result rules would change your answer, and accept%s.", formatContentClause(redactContent(d, last)))
	default:
		p.printLine("Today's result rules would %s your answer, by %s.", d.Answer.Action, d.Answer.RuleRef)
	}
}

// redactContent hides the values of sensitive fields, and those that may come from the environment.
func redactContent(d policy.Decision, last *store.LastExchange) audit.Values {
	sources := []*rules.Rule{d.Answer.RuleRef.Rule}
	if d.Original != nil {
		sources = append(sources, d.Original.RuleRef.Rule)
	}
	values := audit.Values{}
	for name, value := range last.Request.Form().ApplyLabels(d.Answer.Content) {
		values[name] = value
		field := last.Request.Form().Field(name)
		isFromEnv := slices.ContainsFunc(sources, func(r *rules.Rule) bool { return r != nil && r.Env != nil && r.Compute[name] != nil })
		if field == nil || field.Sensitive || isFromEnv {
			values[name] = audit.NewRedactedValue()
		}
	}
	return values
}
