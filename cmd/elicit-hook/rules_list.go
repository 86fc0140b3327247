package main

import (
	"strconv"
	"time"

	"elicit-hook/internal/audit/query"
	"elicit-hook/internal/claudecode"
	"elicit-hook/internal/explain"
	"elicit-hook/internal/names"
	"elicit-hook/internal/secret"
	"elicit-hook/policy"
	"elicit-hook/rules"
)

// A ruleListing is the output of `rules --format json`.
type ruleListing struct {
	Files      []listedFile   `json:"files"`
	Remembered []listedAnswer `json:"remembered"`
	// IsPartial says that the counts omit the log's older records.
	IsPartial   bool      `json:"partial_counts"`
	PausedUntil time.Time `json:"paused_until,omitzero"`
}

type listedFile struct {
	Path              string        `json:"path"`
	Scope             policy.Scope  `json:"scope"`
	HoldsSavedAnswers bool          `json:"saved_answers"`
	Status            string        `json:"status,omitempty"`
	Error             string        `json:"error,omitempty"`
	Rules             []listedRule  `json:"rules"`
	UnknownNames      []unknownName `json:"unknown_names,omitempty"`
}

type unknownName struct {
	Line       int    `json:"line"`
	Message    string `json:"message"`
	IsMisspelt bool   `json:"misspelt"`
}

type listedRule struct {
	Name        string      `json:"name"`
	Line        int         `json:"line"`
	Description string      `json:"description"`
	IsExpired   bool        `json:"expired"`
	Usage       query.Usage `json:"decisions"`
	rule        *rules.Rule
}

type listedAnswer struct {
	ID        string    `json:"id"`
	Server    string    `json:"server"`
	Question  string    `json:"question"`
	Rule      string    `json:"rule"`
	ExpiresAt time.Time `json:"until,omitzero"`
}

// listRuleFiles returns the files in force with their rules. After an error, only the counts are incomplete.
func (a *app) listRuleFiles(now time.Time) (files []listedFile, isPartial bool, err error) {
	var usage map[query.LoggedRule]query.Usage
	log, err := a.getLocalLog()
	if err == nil {
		usage, isPartial, err = query.CountUsage(log)
	}
	loaded := a.loadPolicy()
	catalog := names.LoadCatalog(a.locateStateDir(), claudecode.ListConfiguredServers(a.locateRules().ProjectDir))
	files = []listedFile{}
	for _, ruleFile := range append(loaded.RuleFiles, loaded.DryRunFiles...) {
		secrets := collectCredentials(string(ruleFile.Source))
		file := listedFile{Path: ruleFile.Path, Scope: ruleFile.Scope, HoldsSavedAnswers: ruleFile.HoldsSavedAnswers, Status: ruleFile.Status(), Rules: []listedRule{}}
		if ruleFile.ParseError != nil {
			file.Error = secrets.Mask(ruleFile.ParseError.FormatSummary(), secret.DetectTokens)
			files = append(files, file)
			continue
		}
		usageByID := a.sumUsageByID(ruleFile, usage)
		for _, r := range ruleFile.File.Rules() {
			file.Rules = append(file.Rules, listedRule{
				Name: r.Name, Line: ruleFile.File.FindLine(r, ""), Description: explain.DescribeRule(r, secrets),
				IsExpired: r.IsExpired(now), Usage: usageByID[r.ID()], rule: r,
			})
			delete(usageByID, r.ID()) // of two identical rules, only the first decides
		}
		for _, finding := range catalog.ListFindings(ruleFile) {
			file.UnknownNames = append(file.UnknownNames, unknownName{finding.Diagnostic.Line, secrets.Mask(finding.Diagnostic.Message), finding.IsMisspelt})
		}
		files = append(files, file)
	}
	return files, isPartial, err
}

// sumUsageByID returns the usage of ruleFile's rules by Rule.ID. The log names an unnamed rule by its position,
// so that is looked up in the version of the file that decided.
func (a *app) sumUsageByID(ruleFile *policy.RuleFile, usage map[query.LoggedRule]query.Usage) map[string]query.Usage {
	versions := map[string]*rules.File{ruleFile.Hash: ruleFile.File}
	usageByID := map[string]query.Usage{}
	for logged, count := range usage {
		if logged.Source != ruleFile.Path && logged.Source != ruleFile.Identity() {
			continue
		}
		id := logged.Name
		if _, err := strconv.Atoi(logged.Name); err == nil {
			if _, isLoaded := versions[logged.Hash]; !isLoaded {
				source, _ := a.locateStateDir().ReadVersion(logged.Hash) // the decisions of a lost version count for no rule
				versions[logged.Hash], _ = rules.Parse(ruleFile.Path, source)
			}
			id = findRuleID(versions[logged.Hash], logged.Name)
		}
		usageByID[id] = usageByID[id].Add(count)
	}
	return usageByID
}

// findRuleID returns the ID of the rule with name, or "". file may be nil.
func findRuleID(file *rules.File, name string) string {
	if file == nil {
		return ""
	}
	for _, r := range file.Rules() {
		if r.Name == name {
			return r.ID()
		}
	}
	return ""
}
