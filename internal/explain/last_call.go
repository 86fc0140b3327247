package explain

import (
	"cmp"
	"io"
	"slices"

	"elicit-hook/internal/audit"
	"elicit-hook/internal/mcp"
	"elicit-hook/internal/text"
	"elicit-hook/internal/timeparse"
	"elicit-hook/policy"
)

// PrintLastCall prints the outcome of a call, and the decision of the current rules on it.
func PrintLastCall(w io.Writer, r Replay) {
	p := printer{w}
	last, call := r.Exchange, r.Exchange.Calls[0]
	p.printLine("At %s, %s was called on %s", timeparse.FormatLocalTime(last.Time, r.Now), text.Truncate(call.Tool, 120), text.Truncate(last.Request.Server, 120))
	if call.Input != "" && call.Input != "{}" {
		p.printLine("  with %s", text.Truncate(call.Input, 200))
	}
	var record *audit.Record
	if r.Records != nil {
		record = r.Records[0]
	}
	client := audit.DescribeClient(last.Request.Client)
	outcomes := map[mcp.Action]string{mcp.Accept: "It was approved for you", mcp.Ask: "It " + audit.DescribeAsk(last.Request.Client)}
	if last.Action == mcp.None {
		p.printLine("No rule decided it, so it was left to %s's permissions.%s", client, formatReason(record))
	} else {
		p.printLine("%s, by %s.%s", cmp.Or(outcomes[last.Action], "It was denied"), describeResponder(last), formatReason(record))
	}
	p.printLine("")
	if last.IsTooLarge {
		p.printLine("It cannot be run again, as its arguments are larger than the limit of 16 KiB.")
		return
	}
	p.printCallDecision(r.RequestDecision, client)
	p.printSummary(r.RequestDecision, r.Now)
	if last.IsSensitive {
		p.printLine("")
		p.printLine("Sensitive values were not kept, so a rule that reads one may decide differently on the real call.")
	}
}

// printCallDecision prints the decision of the current rules on a call.
func (p printer) printCallDecision(d policy.Decision, client string) {
	ruleClause := ""
	if d.Answer.RuleRef.RuleFile != nil {
		ruleClause = ", by " + d.Answer.RuleRef.String()
	}
	hasSteps := func(t policy.Trace) bool { return len(t.Steps) > 0 }
	switch action := d.Answer.Action; {
	case action == mcp.Delegate:
		p.printLine("Today's rules would ask the approver of %s. It was not run now.", d.Answer.RuleRef)
	case action == mcp.Accept:
		p.printLine("Today's rules would approve it%s.", ruleClause)
	case action == mcp.Ask:
		p.printLine("Today's rules would open the permission prompt%s.", ruleClause)
	case action.IsRefusal():
		p.printLine("Today's rules would deny it%s.", ruleClause)
	case slices.ContainsFunc(d.Trace, hasSteps):
		p.printLine("Today's rules would leave it to %s's permissions.", client)
	default:
		p.printLine(`No rule is for calls. A rule applies to a call if it has on = "call".`)
	}
}
