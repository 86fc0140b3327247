package report

import (
	"cmp"
	"slices"
	"strings"
	"time"
	"unicode"

	"elicit-hook/internal/audit"
)

const maxRecentCount = 50

// ExchangeRow is an exchange, classified for the report.
type ExchangeRow struct {
	Exchange *audit.Exchange
	// First is the first record, and Response the one with the answer. Response is empty if no answer is known.
	First, Response *audit.Record
	Time            time.Time
	Outcome         Outcome
	Responder       Responder
}

func newExchangeRow(x *audit.Exchange, timestamp time.Time) *ExchangeRow {
	row := &ExchangeRow{Exchange: x, First: x.First.Record(), Response: x.FindResponse().Record(), Time: timestamp}
	row.Outcome = classifyOutcome(row.Response.Event, row.Response.Action)
	if x.IsAmbiguous() {
		row.Outcome = Ambiguous
	}
	if approval := x.FindSupersedingApproval(); approval != "" {
		row.Outcome, row.Responder, row.Response = Accepted, parseResponder(string(approval)), &audit.Record{}
		return row
	}
	switch row.Outcome {
	case Accepted, Declined, Cancelled:
		row.Responder = parseResponder(row.Response.Responder)
		return row
	case Unanswered, Withdrawn:
		row.Responder = NoResponder
	default: // it is ambiguous, or no hook receives the answer
		row.Responder = ByUnknown
	}
	row.Response = &audit.Record{IsAmbiguous: row.Outcome == Ambiguous}
	return row
}

// IsOrphan reports whether the exchange starts with a result or a withdrawal.
func (r *ExchangeRow) IsOrphan() bool { return r.Exchange.First.Role != audit.RoleRequest }

// FormatArguments returns the recorded arguments of the call.
func (r *ExchangeRow) FormatArguments() Text {
	return Text(audit.FormatArguments(r.First.Calls()).Truncate(maxTextBytes))
}

// FormatContent returns the values of the answer.
func (r *ExchangeRow) FormatContent() Text {
	values := r.Response.Content.String()
	if len(values) > maxTextBytes {
		return "(too long to show)"
	}
	return Text(values)
}

// Form identifies a question. Messages often include an argument, so the tool and the fields
// identify the form. Only if the tool is unknown is the message compared, without its digits.
type Form struct {
	Server, Tool, Fields Text
	IsURL                bool // it is a URL request
	messagePattern       string
}

func newForm(request *audit.Entry) Form {
	var fieldNames []string
	for _, field := range request.Line.Get("form").ForEach {
		fieldNames = append(fieldNames, field.Get("name").Str)
	}
	r := request.Record()
	f := Form{Server: newText(r.Server), Tool: newText(getToolName(r)), Fields: newText(strings.Join(fieldNames, ", ")), IsURL: r.URL != ""}
	if f.Tool == "" {
		f.messagePattern = strings.Join(strings.FieldsFunc(string(newText(r.Message)), unicode.IsDigit), "")
	}
	return f
}

func (r *Report) trimRecent() {
	slices.SortStableFunc(r.RecentExchanges, func(a, b *ExchangeRow) int {
		return cmp.Or(b.Time.Compare(a.Time), cmp.Compare(b.First.Seq, a.First.Seq))
	})
	r.RecentExchanges = r.RecentExchanges[:min(len(r.RecentExchanges), maxRecentCount)]
}

// getToolName returns the name of the record's tool, or "" unless exactly one call was open.
func getToolName(r *audit.Record) string {
	if r.Tool == nil {
		return ""
	}
	return r.Tool.Name
}
