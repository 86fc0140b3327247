package job

import (
	"fmt"
	"os"
	"slices"

	"elicit-hook/internal/audit"
	"elicit-hook/internal/claudecode"
	"elicit-hook/internal/mcp"
	"elicit-hook/internal/names"
	"elicit-hook/internal/ruleset"
	"elicit-hook/internal/text"
	"elicit-hook/internal/tomlfile"
	"elicit-hook/policy"
	"elicit-hook/rules"
)

// Rules are a job's rule files, and the rules in them that must accept.
type Rules struct {
	files    []*policy.RuleFile
	all      []jobRule
	expected []jobRule
}

// A jobRule is a rule with its file.
type jobRule struct {
	*rules.Rule
	file *policy.RuleFile
}

// LoadRules reads the files at paths. Every rule with one of expectedNames is expected.
func LoadRules(paths, expectedNames []string) (*Rules, error) {
	r := &Rules{}
	var ruleNames []string
	for _, path := range paths {
		file := ruleset.ReadFile(policy.ScopeExplicit, path)
		if file.ParseError != nil {
			return nil, file.ParseError
		}
		if errs := file.File.ListCompileErrors(); errs != nil {
			return nil, errs[0]
		}
		if file.DryRun {
			return nil, fmt.Errorf("%s only observes, so it would guard nothing; remove its observe setting", file.Path)
		}
		r.files = append(r.files, file)
		for _, rule := range file.File.Rules() {
			r.all = append(r.all, jobRule{rule, file})
			ruleNames = append(ruleNames, rule.Name)
		}
	}
	for _, name := range expectedNames {
		if !slices.Contains(ruleNames, name) {
			return nil, fmt.Errorf("--expect: no rule is named %s; %s", text.Quote(name), text.FormatSuggestion(name, ruleNames))
		}
	}
	for _, rule := range r.all {
		if !slices.Contains(expectedNames, rule.Name) {
			continue
		}
		if !rule.CanAccept() || rule.Action == mcp.Pass || rule.HasStage(rules.OnResult) && !rule.HasStage(rules.OnRequest) {
			return nil, fmt.Errorf("--expect: %s accepts no call or form; name a rule that does", rule.Label())
		}
		r.expected = append(r.expected, rule)
	}
	return r, nil
}

func (r jobRule) hasAccepted(record *audit.Record) bool {
	return record.Action == mcp.Accept && record.Rule == r.Name && record.Source == r.file.Path
}

// findSkipReason returns why the rule did not apply to record, or "" if the record does not say.
func (r jobRule) findSkipReason(record *audit.Record) string {
	for _, skipped := range record.Skipped {
		if skipped.Rule == r.Name && skipped.Source == r.file.Path {
			return skipped.Reason
		}
	}
	return ""
}

// isForServer reports whether the rule's server condition lets it be tried for calls to server.
func (r jobRule) isForServer(server string) bool {
	subject := rules.NewCallSubject(&rules.Request{Server: server}, nil)
	return !r.Match(subject, &rules.EvalContext{SkipJQ: true}).IsServerMismatch()
}

// isPassed reports whether a pass rule left an undecided call to the client. The record names no such rule,
// but it lists every rule for the server that was skipped, unless that list is full.
func (r *Rules) isPassed(call *audit.Record) bool {
	return len(call.Skipped) < policy.MaxStepCount && slices.ContainsFunc(r.all, func(rule jobRule) bool {
		return rule.Action == mcp.Pass && rule.HasStage(rules.OnCall) && rule.isForServer(call.Server) && rule.findSkipReason(call) == ""
	})
}

// describeMismatch says why the rule did not apply to record, and quotes the condition if that is the cause.
func (r jobRule) describeMismatch(record *audit.Record) string {
	reason := r.findSkipReason(record)
	for key, value := range r.Table() {
		isCause := reason == (policy.Step{Condition: key}).Reason() || reason == "" && key == "server" && !r.isForServer(record.Server)
		if isCause {
			return fmt.Sprintf("%s needs %s = %s (%s:%d)", r.Label(), key, tomlfile.FormatValue(value), r.file.Path, r.file.File.FindLine(r.Rule, key))
		}
	}
	if reason == "" {
		return ""
	}
	return r.Label() + ": " + reason
}

// listLikelyCauses returns the rule's unset variables and misspelt names.
func (j *Job) listLikelyCauses(rule jobRule, startedServers []string) (causes []string) {
	for _, name := range rule.Env {
		if os.Getenv(name) == "" {
			causes = append(causes, fmt.Sprintf("%s reads the variable %s, which is unset or empty", rule.Label(), name))
		}
	}
	catalog := names.LoadCatalog(j.stateDir, names.Servers{Configured: startedServers, ListAliases: claudecode.ListAliases})
	for _, finding := range catalog.ListFindings(rule.file) {
		if finding.Rule == rule.Rule && finding.IsMisspelt {
			causes = append(causes, finding.Diagnostic.Error())
		}
	}
	return causes
}
