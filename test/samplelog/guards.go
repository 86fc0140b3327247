package samplelog

import (
	"elicit-hook/internal/audit"
	"elicit-hook/internal/mcp"
	"elicit-hook/policy"
)

const dryRunFile = "/etc/elicit-hook/rules.d/50-trial.toml"

// fillCallDecision fills r with a call rule's decision.
func (g *generator) fillCallDecision(r *audit.Record) {
	r.Event = audit.EventCall
	r.Server = "warehouse"
	r.Tool = &audit.ToolCall{Name: "drop_table", ID: "toolu_" + g.generateToken(), Input: audit.Values{"table": "tmp_" + g.generateToken()[:6]}}
	r.Policy = g.listPolicyFiles()
	r.Responder = string(policy.ByRule)
	r.Source = ruleFile
	r.SourceHash = g.ruleHash
	r.Action = mcp.Ask
	r.Rule = "drops-need-a-person"
	if g.drawBool(0.6) {
		r.Action = mcp.Accept
		r.Rule = "scratch-tables"
	}
}

// addDryRunResult adds the result of a dry-run rule file to the last fifth of the records.
func (g *generator) addDryRunResult(r *audit.Record, t *formTemplate) {
	if t.dryRunRule != "" && g.getProgress() > 0.8 {
		r.DryRunResults = []audit.DryRunResult{{Source: dryRunFile, Rule: t.dryRunRule, Action: t.dryRunAction, Stage: string(audit.EventRequest)}}
	}
}

// newWithdrawal returns the withdrawal record of the latest request.
func (g *generator) newWithdrawal(request *audit.Record) *audit.Record {
	return &audit.Record{
		Version: version, Event: audit.EventWithdrawal, RequestSeq: g.seq, Server: request.Server,
		User: request.User, Hostname: request.Hostname, ProjectDir: request.ProjectDir, Session: request.Session,
	}
}
