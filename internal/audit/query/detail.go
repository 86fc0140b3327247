package query

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strings"

	"elicit-hook/internal/audit"
	"elicit-hook/internal/text"
)

// FindExchangeRecords returns a record with the others of its exchange in the order of the log, or nil if there is no such record.
// An ambiguous result comes with every request that it may answer.
func FindExchangeRecords(log audit.Log, seq int64) ([]*audit.Record, error) {
	exchanges, err := log.FindExchanges(seq)
	if err != nil {
		return nil, err
	}
	var entries []*audit.Entry
	for _, x := range exchanges {
		entries = append(entries, x.First)
		entries = append(entries, x.Later...)
	}
	slices.SortStableFunc(entries, func(a, b *audit.Entry) int { return cmp.Compare(a.Seq, b.Seq) })
	var records []*audit.Record
	for _, entry := range slices.Compact(entries) {
		r, err := entry.Line.Decode()
		if err != nil {
			return nil, err
		}
		records = append(records, r)
	}
	return records, nil
}

// FindLastRequest is FindLastExchange without the calls.
func FindLastRequest(log audit.Log, matches func(audit.Line) bool) ([]*audit.Record, error) {
	return FindLastExchange(log, func(line audit.Line) bool { return line.Event() == audit.EventRequest && matches(line) })
}

// FindLastExchange returns the latest request or call that matches, or nil. With it come the records that are
// certain to belong to it, so a result among them can be taken for its answer.
func FindLastExchange(log audit.Log, matches func(audit.Line) bool) ([]*audit.Record, error) {
	for line, err := range log.ReadBackward() {
		if err != nil {
			return nil, err
		}
		if line.IsRecord() && line.Event().StartsExchange() && matches(line) {
			records, err := FindExchangeRecords(log, line.Seq())
			return slices.DeleteFunc(records, func(r *audit.Record) bool { return r.IsAmbiguous }), err
		}
	}
	return nil, nil
}

// PrintDetails prints every field of records. A result does not repeat its request's question.
func PrintDetails(w io.Writer, records []*audit.Record) {
	for i, r := range records {
		if i > 0 {
			fmt.Fprintln(w)
		}
		fmt.Fprintf(w, "Record %d: %s, %s\n", r.Seq, text.EscapeControls(string(r.Event)), r.ParseTime().Local().Format("2006-01-02 15:04:05 MST"))
		p := fieldPrinter{out: w}
		if i == 0 || r.Event == audit.EventRequest {
			p.printQuestion(r)
		} else if r.Event == audit.EventOutcome {
			p.printCalls(r)
		}
		p.printAnswer(r, findSupersedingApproval(records, r))
	}
}

// findSupersedingApproval is Exchange.FindSupersedingApproval for r, which is one of records.
func findSupersedingApproval(records []*audit.Record, r *audit.Record) audit.Approval {
	for _, outcome := range records {
		if r.Event == audit.EventCall && outcome.RequestSeq == r.Seq && outcome.ApprovedBy != "" && outcome.ApprovedBy != audit.ApprovedByRule {
			return outcome.ApprovedBy
		}
	}
	return ""
}

// A fieldPrinter prints labelled lines. It omits an empty value, and a label that repeats the previous one.
type fieldPrinter struct {
	out           io.Writer
	previousLabel string
}

func (p *fieldPrinter) printField(label string, values ...string) {
	for _, value := range values {
		if label == p.previousLabel {
			label = ""
		}
		if value != "" {
			fmt.Fprintf(p.out, "  %-9s %s\n", label, text.EscapeControls(value))
			p.previousLabel = cmp.Or(label, p.previousLabel)
		}
	}
}

func (p *fieldPrinter) printQuestion(r *audit.Record) {
	p.printField("user", r.User+" on "+r.Hostname)
	p.printField("project", r.ProjectDir)
	p.printField("session", r.Session)
	p.printField("agent", joinNonEmpty(" ", r.AgentType, r.Agent))
	p.printField("version", r.Version)
	p.printField("client", r.Client)
	p.printField("server", r.Server)
	p.printField("message", strings.Split(r.Message, "\n")...)
	p.printField("url", r.URL)
	for _, field := range r.Form {
		p.printField("form", field.Name+": "+field.Describe())
	}
	if r.Form != nil && len(r.Form) == 0 {
		p.printField("form", "no fields")
	}
	p.printCalls(r)
}

func (p *fieldPrinter) printCalls(r *audit.Record) {
	for _, tool := range r.Calls() {
		call := tool.Name
		if r.Event != audit.EventOutcome { // which does not repeat the arguments
			call += "(" + tool.Input.String() + ")"
		}
		if tool.IsReadOnly != nil && *tool.IsReadOnly {
			call += " (declared read-only)"
		}
		p.printField("tool", joinNonEmpty(" ", call, tool.ID, encloseNonEmpty("(server configured in: ", tool.Source, ")")))
	}
}

func (p *fieldPrinter) printAnswer(r *audit.Record, approval audit.Approval) {
	p.printField("outcome", string(r.Outcome))
	p.printField("call", encloseNonEmpty("approved by ", string(r.ApprovedBy), ""))
	p.printField("action", string(r.Action))
	if r.Event == audit.EventCall {
		p.printField("then", describeCallDestination(r))
	}
	p.printField("content", r.Content.String())
	if approval == "" {
		p.printField("by", r.Responder)
	} else {
		p.printField("ran by", joinNonEmpty(": ", string(approval), DescribeSupersededRule(r, approval)))
	}
	p.printField("approver", r.Approver)
	p.printField("rule", r.Rule)
	p.printField("source", r.Source)
	p.printField("hash", r.SourceHash)
	for _, file := range r.Policy {
		p.printField("policy", strings.TrimSpace(fmt.Sprintf("%.12s %s", file.Hash, file)))
	}
	if o := r.Original; o != nil {
		p.printField("overrode", strings.TrimSpace(fmt.Sprintf("%s by %s %s", o.Action, o.Responder, o.Rule)), o.Content.String())
	}
	if r.RequestSeq != 0 {
		p.printField("request", fmt.Sprintf("record %d", r.RequestSeq))
	}
	if r.CandidateSeqs != nil {
		p.printField("request", fmt.Sprintf("one of the records %v", r.CandidateSeqs))
	}
	p.printField("reason", r.Reason)
	for _, skip := range r.Skipped {
		p.printField("skipped", fmt.Sprintf("rule %s in %s: %s", text.Quote(skip.Rule), skip.Source, skip.Reason))
	}
	for _, dryRun := range r.DryRunResults {
		effect := "no change"
		if r.IsChangedBy(dryRun) {
			effect = "a change"
		}
		p.printField("observed", fmt.Sprintf("rule %s in %s would %s (%s)", text.Quote(dryRun.Rule), dryRun.Source, dryRun.DescribeAction(), effect))
	}
}
