package query

import (
	"bufio"
	"encoding/csv"
	"io"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/tidwall/gjson"

	"elicit-hook/internal/audit"
	"elicit-hook/internal/mcp"
	"elicit-hook/internal/text"
)

// Spreadsheets refer to columns by index, so a new one goes at the end.
var csvColumns = []string{
	"seq", "time", "event", "user", "hostname", "project_dir", "session", "server", "mode", "message", "url",
	"tool", "action", "content", "by", "rule", "source", "approver", "request", "reason",
	"outcome", "agent", "agent_type", "version", "approved_by", "client", "repository",
}

// NewCSVSink returns a sink that prints a header and one row for each matching record, with the outcome of its
// exchange. If limit is not zero, it starts with only the last limit rows.
func (s *Search) NewCSVSink(w io.Writer, limit int) Sink {
	out := csv.NewWriter(bufio.NewWriterSize(w, bufferSize))
	_ = out.Write(csvColumns) // Flush reports the error
	columnIndexes := map[string]int{"tools": slices.Index(csvColumns, "tool")}
	for i, column := range csvColumns {
		columnIndexes[column] = i
	}
	writeRow := func(entry *audit.Entry) error { return out.Write(formatCSVRow(entry, columnIndexes)) }
	sink := s.newRecordSink(true, limit, writeRow, func() error {
		out.Flush()
		return out.Error()
	})
	sink.addsLateOutcomes = true
	return sink
}

func formatCSVRow(entry *audit.Entry, columnIndexes map[string]int) []string {
	cells := make([]string, len(csvColumns))
	setCell := func(column, value string) { cells[columnIndexes[column]] = escapeCell(value) }
	x := entry.Exchange
	if entry.Role == audit.RoleRequest || entry.Role == audit.RoleResponse {
		setCell("outcome", string(x.FindCallOutcome()))
	}
	for key, value := range gjson.Parse(entry.Line.Text).ForEach {
		if i, isColumn := columnIndexes[key.Str]; isColumn {
			cells[i] = escapeCell(value.String())
		}
	}
	if entry.Event != audit.EventCall {
		return cells
	}
	setCell("approved_by", string(x.FindApproval()))
	if approval := x.FindSupersedingApproval(); approval != "" {
		setCell("action", string(mcp.Accept))
		setCell("by", string(approval))
		setCell("rule", "")
		setCell("reason", joinNonEmpty("; ", DescribeSupersededRule(entry.Record(), approval), entry.Record().Reason))
	}
	return cells
}

// escapeCell keeps a spreadsheet from reading text as a formula.
func escapeCell(s string) string {
	s = text.EscapeControls(s)
	first, _ := utf8.DecodeRuneInString(strings.TrimSpace(s))
	if strings.ContainsRune("=+-@＝＋－＠", first) {
		return "'" + s
	}
	return s
}
