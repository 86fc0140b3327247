// Package explain shows a decision rule by rule.
package explain

import (
	"fmt"
	"io"
	"slices"
	"time"

	"elicit-hook/internal/audit"
	"elicit-hook/internal/mcp"
	"elicit-hook/internal/text"
	"elicit-hook/policy"
	"elicit-hook/rules"
	"elicit-hook/rules/lint"
)

// callEffects describes the effect of each action on a tool call.
var callEffects = map[mcp.Action]string{
	mcp.Accept:  "The call runs with no permission prompt, unless Claude Code's own rules deny it.",
	mcp.Ask:     "The permission prompt opens, even for an allowed tool. A headless run denies the call.",
	mcp.Decline: "The call is denied.",
	mcp.Cancel:  "The call is denied.",
	mcp.None:    "The call is left to Claude Code's permissions.",
}

type printer struct{ out io.Writer }

func (p printer) printLine(format string, args ...any) {
	fmt.Fprintln(p.out, text.EscapeControls(fmt.Sprintf(format, args...)))
}

// PrintDecision explains a decision rule by rule. It ends with output, which is what the client would get.
func PrintDecision(w io.Writer, d policy.Decision, output string, now time.Time) {
	p := printer{w}
	for _, trace := range d.Trace {
		if trace.Stage == d.Stage || len(trace.Steps) > 0 {
			p.printFileTrace(trace, now)
		}
	}
	p.printLine("")
	p.printDryRunResults(d, "")
	switch {
	case d.Answer.Action == mcp.Delegate:
		p.printLine("Decision: delegate, by %s", d.Answer.RuleRef)
		p.printLine("  The hook would run %q and use its answer. Nothing was run now.", d.Answer.RuleRef.RuleFile.ResolveCommand(d.Answer.RuleRef.Rule.Command).Args)
		return
	case d.Answer.By == policy.ByMemory:
		p.printLine("Decision: %s, as remembered by %s", d.Answer.Action, d.Answer.RuleRef)
	case d.Answer.RuleRef.Rule != nil:
		p.printLine("Decision: %s, by %s", d.Answer.Action, d.Answer.RuleRef)
	default:
		p.printLine("Decision: %s", d.Answer.Action)
	}
	for _, reason := range d.Reasons {
		p.printLine("  %s", reason)
	}
	if d.Stage == rules.OnCall {
		p.printLine("  %s", callEffects[d.Answer.Action])
	}
	switch {
	case output != "":
		fmt.Fprint(w, "Output:\n", output)
	case d.Stage == rules.OnCall:
		p.printLine("Output: nothing")
	case d.Stage == rules.OnRequest:
		p.printLine("Output: nothing, so the dialog opens")
	default:
		p.printLine("Output: nothing, so the answer stands")
	}
}

func (p printer) printFileTrace(t policy.Trace, now time.Time) {
	heading := fmt.Sprintf("%s file %s", t.RuleFile.Scope, formatFileName(t.RuleFile))
	if t.RuleFile.IsLastGood {
		heading += ", its last good version"
	}
	if t.Stage == rules.OnResult {
		heading += ", result rules"
	}
	if t.Stage == rules.OnCall {
		heading += ", call rules"
	} else if t.Subject.Call != nil {
		heading += ", for the call of " + t.Subject.Call.Tool
	}
	p.printLine("")
	p.printLine("%s", heading)
	if t.RuleFile.ParseError != nil {
		p.printLine("  broken   %v", t.RuleFile.ParseError)
	}
	for _, step := range t.Steps {
		p.printStep(step, t.Subject, now)
	}
	for _, r := range listUnreachedRules(&t) {
		p.printLine("  not reached  %s", r.Label())
	}
	p.printLine("  verdict: %s", t.Action)
}

// listUnreachedRules returns the rules for the trace's stage that follow the rule that ended its file.
func listUnreachedRules(t *policy.Trace) []*rules.Rule {
	if t.FinalRule == nil {
		return nil
	}
	following := slices.Clone(t.RuleFile.File.Rules()[t.FinalRule.Position:])
	return slices.DeleteFunc(following, func(r *rules.Rule) bool { return !r.HasStage(t.Stage) })
}

func (p printer) printStep(s policy.Step, subject *rules.Subject, now time.Time) {
	status := "skipped"
	if s.Matched {
		status = "matched"
	}
	switch {
	case s.Err != nil:
		p.printLine("  %s  %s (%s): %s", status, s.Rule.Label(), s.Rule.Action, rules.FormatErrorDetail(s.Err))
	case s.Matched:
		p.printLine("  %s  %s (%s)", status, s.Rule.Label(), s.Rule.Action)
	default:
		expected, actual := s.Rule.DescribeMismatch(s.Condition, subject, now)
		p.printComparison("  "+status+"  "+s.Rule.Label()+": "+s.Condition, expected, actual)
		p.printSpelling(s.Rule, s.Condition)
	}
}

// printSpelling prints what the failed condition key was probably meant to be, if that is known.
func (p printer) printSpelling(r *rules.Rule, key string) {
	if hint := lint.SuggestSpelling(r, key); hint != "" {
		p.printLine("      %s", hint)
	}
}

// printComparison prints heading with the expected and the actual value, which get a line each if one line is too long.
func (p printer) printComparison(heading, expected, actual string) {
	const maxLineBytes = 104
	if line := heading + ": expected " + expected + ", got " + actual; len(line) <= maxLineBytes {
		p.printLine("%s", line)
		return
	}
	p.printLine("%s:", heading)
	p.printLine("      expected %s", expected)
	p.printLine("      got      %s", actual)
}

func formatFileName(ruleFile *policy.RuleFile) string {
	if ruleFile.DryRun {
		return ruleFile.Path + " (only observes)"
	}
	return ruleFile.Path
}

// printDryRunResults prints the action that each dry-run file would have taken.
func (p printer) printDryRunResults(d policy.Decision, indent string) {
	for _, o := range d.DryRunResults {
		verb := audit.DryRunResult{Action: o.Action, Stage: string(o.Stage)}.DescribeAction()
		p.printLine("%sObserved, with no effect: %s would %s", indent, o.RuleRef, verb)
	}
}
