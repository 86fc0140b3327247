// Package policy makes one decision from several rule files. It collects the effects of each file
// (collect.go), and then combines them (decide.go). It does no I/O of its own.
package policy

import (
	"slices"
	"time"

	"elicit-hook/internal/mcp"
	"elicit-hook/rules"
)

// Policy is the rule files in force, the highest first.
type Policy struct {
	RuleFiles []*RuleFile
	// DryRunFiles are the files that have no effect, and whose results are only recorded.
	DryRunFiles []*RuleFile
	// ReadsUserFiles says that a saved answer would be among them.
	ReadsUserFiles bool
	// ListAliases, if it is set, returns the other names that the client shows for a server and its tools.
	ListAliases func(server string) rules.Aliases
}

func (p *Policy) getAliases(server string) rules.Aliases {
	if p.ListAliases == nil {
		return rules.Aliases{}
	}
	return p.ListAliases(server)
}

// Add puts a file below those that the policy has.
func (p *Policy) Add(file *RuleFile) {
	if file.DryRun {
		p.DryRunFiles = append(p.DryRunFiles, file)
	} else {
		p.RuleFiles = append(p.RuleFiles, file)
	}
}

// ListCurrentFiles returns every file as it is now, without any last good version.
func (p *Policy) ListCurrentFiles() []*RuleFile {
	return slices.DeleteFunc(slices.Concat(p.RuleFiles, p.DryRunFiles), func(file *RuleFile) bool { return file.IsLastGood })
}

// Notices returns the setting of the first active file that has one.
func (p *Policy) Notices() rules.Notices {
	for _, file := range p.RuleFiles {
		if file.IsActive() && file.File.Notices != "" {
			return file.File.Notices
		}
	}
	return rules.AllNotices
}

// LogsCalls reports whether any trusted file has log_calls = true.
func (p *Policy) LogsCalls() bool {
	return slices.ContainsFunc(p.RuleFiles, func(file *RuleFile) bool { return file.File != nil && file.Trusted && file.File.LogCalls })
}

// IgnoresCall reports whether Decide would certainly leave a call to the client, with no record. It runs no jq.
func (p *Policy) IgnoresCall(subject *rules.Subject, now time.Time) bool {
	pass := evaluationPass{stage: rules.OnCall}
	evalContext := &rules.EvalContext{Now: now, SkipJQ: true, Aliases: p.getAliases(subject.Request.Server)}
	mayApply := func(rule *rules.Rule) bool {
		return pass.includesRule(rule) && rule.Match(subject, evalContext).Outcome != rules.NotMatched
	}
	query := rules.Query{Kinds: rules.CallKind, Server: subject.Request.Server, Aliases: evalContext.Aliases, Subject: subject}
	return !p.LogsCalls() && !slices.ContainsFunc(slices.Concat(p.RuleFiles, p.DryRunFiles), func(file *RuleFile) bool {
		return file.ParseError != nil || file.containsRule(query, mayApply)
	})
}

// CanAnswerForms reports whether some rule could answer a form of server with no person.
func (p *Policy) CanAnswerForms(server string, now time.Time) bool {
	query := rules.Query{Kinds: rules.RequestKind, Server: server, Aliases: p.getAliases(server)}
	return slices.ContainsFunc(p.RuleFiles, func(file *RuleFile) bool {
		return file.File != nil && file.containsRule(query, func(rule *rules.Rule) bool {
			answersForms := rule.HasStage(rules.OnRequest) && rule.HasMode(mcp.FormMode) && rule.Action != mcp.Ask && rule.Action != mcp.Pass
			return answersForms && file.isRuleEnforced(rule) && !rule.IsExpired(now) && (rule.MatchesServer(server) || rule.GuardsServer(server, query.Aliases))
		})
	})
}

// HasResultGuard reports whether the policy could refuse or modify a person's accept for a server.
func (p *Policy) HasResultGuard(server string) bool {
	return slices.ContainsFunc(p.RuleFiles, func(file *RuleFile) bool { return file.hasResultGuard(server, p.getAliases(server)) })
}

func (file *RuleFile) hasResultGuard(server string, aliases rules.Aliases) bool {
	if file.ParseError != nil {
		return file.Scope == ScopeManaged
	}
	query := rules.Query{Kinds: rules.ResultKind | rules.ApproverKind, Server: server, Aliases: aliases}
	return file.containsRule(query, func(rule *rules.Rule) bool {
		isResultRule := rule.HasStage(rules.OnResult) && rule.Action != mcp.Pass
		namesApprover := rule.HasStage(rules.OnRequest) && rule.Action == mcp.Delegate
		return (isResultRule || namesApprover) && file.isRuleEnforced(rule) && (rule.MatchesServer(server) || rule.GuardsServer(server, aliases))
	})
}

// containsRule reports whether a rule that query selects satisfies predicate.
func (file *RuleFile) containsRule(query rules.Query, predicate func(*rules.Rule) bool) bool {
	for rule := range file.File.SelectRules(query) {
		if predicate(rule) {
			return true
		}
	}
	return false
}
