package engine

import (
	"elicit-hook/internal/audit"
	"elicit-hook/internal/mcp"
	"elicit-hook/internal/store"
	"elicit-hook/internal/text"
	"elicit-hook/rules"
)

// CallOutcome is how a tool call ended. It holds none of the tool's output.
type CallOutcome struct {
	Call                    *mcp.Call
	Server, Session, Client string
	// RecordSeqs are those whose decisions depend on the call.
	RecordSeqs []int64
	Outcome    audit.CallOutcome
	// ApprovedBy is empty unless the call is known to have run.
	ApprovedBy audit.Approval
	Reason     string
}

// LogOutcomes adds an outcome to each record about each call. That triggers no notification.
func LogOutcomes(dir store.Dir, outcomes ...CallOutcome) error {
	var records []*audit.Record
	for _, outcome := range outcomes {
		records = append(records, outcome.buildRecords()...)
	}
	return dir.Append(records...)
}

func (outcome CallOutcome) buildRecords() (records []*audit.Record) {
	for _, seq := range outcome.RecordSeqs {
		record := &audit.Record{
			Event: audit.EventOutcome, RequestSeq: seq, Outcome: outcome.Outcome, ApprovedBy: outcome.ApprovedBy, Reason: outcome.Reason,
			Tool: &audit.ToolCall{Name: text.Truncate(outcome.Call.Tool, 256), ID: text.Truncate(outcome.Call.ID, 256)},
		}
		SetOrigin(record, &rules.Request{Server: outcome.Server, Session: outcome.Session, Client: outcome.Client})
		if outcome.ApprovedBy == audit.ApprovedByOverride && len(records) == 0 { // the first is the call's own record
			record.IsProblem = true
			record.Code = audit.CodeOverride
		}
		records = append(records, record)
	}
	return records
}
