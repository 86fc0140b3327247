package samplelog

import (
	"elicit-hook/internal/audit"
	"elicit-hook/internal/mcp"
)

// drawHostname returns the hostname of a session: usually the user's own, sometimes a shared one.
func (g *generator) drawHostname(user string) string {
	switch {
	case user == "ci":
		return "runner"
	case g.drawBool(0.15):
		return "devbox"
	}
	return user + "-laptop"
}

func (g *generator) listPolicyFiles() []audit.PolicyFile {
	return []audit.PolicyFile{{Source: ruleFile, Hash: g.ruleHash}}
}

// queueOutcome queues the outcome record of the call that decision answered with action.
func (g *generator) queueOutcome(decision *audit.Record, action mcp.Action) {
	outcome := &audit.Record{
		Version: version, Event: audit.EventOutcome, RequestSeq: g.seq, Outcome: audit.CallSucceeded, Server: decision.Server,
		Tool: &audit.ToolCall{Name: decision.Tool.Name, ID: decision.Tool.ID},
		User: decision.User, Hostname: decision.Hostname, Session: decision.Session,
	}
	outcome.ApprovedBy = g.drawApproval(decision)
	switch {
	case action.IsRefusal() || g.drawBool(0.04):
		outcome.Outcome = audit.CallFailed
	case g.drawBool(0.01):
		outcome.Outcome = audit.CallUnknown
	}
	g.pendingRecords = append(g.pendingRecords, outcome)
}

// drawApproval returns what let the call behind decision run.
func (g *generator) drawApproval(decision *audit.Record) audit.Approval {
	switch {
	case decision.Event != audit.EventCall:
		return audit.ApprovedByPermissions
	case decision.Action == mcp.Ask || g.drawBool(0.1):
		return audit.ApprovedByPrompt
	}
	return audit.ApprovedByRule
}
