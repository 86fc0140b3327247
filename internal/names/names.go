// Package names learns the names of servers, tools, arguments and fields, and finds the names in
// rules that match none of them. No decision depends on it.
package names

import (
	"fmt"
	"slices"

	"elicit-hook/internal/store"
	"elicit-hook/internal/text"
	"elicit-hook/internal/tomlfile"
	"elicit-hook/policy"
	"elicit-hook/rules"
)

// A Catalog is the names that are known to exist.
type Catalog struct {
	names       []store.SeenName
	listAliases func(server string) rules.Aliases
}

// Servers is what a client knows of its servers.
type Servers struct {
	Configured  []string
	ListAliases func(server string) rules.Aliases
}

// LoadCatalog returns the names that dir has stored, and those of the configured servers.
func LoadCatalog(dir store.Dir, servers Servers) Catalog {
	catalog := Catalog{dir.ListSeenNames(), servers.ListAliases}
	for _, server := range servers.Configured {
		catalog.names = append(catalog.names, store.SeenName{Kind: rules.ServerName, Server: server, Text: server})
	}
	return catalog
}

// A Finding is a name in a rule that matches no known name.
type Finding struct {
	rules.Name
	// Rule has Position 0 if the name is in settings.record.
	Rule *rules.Rule
	// Nearest is the most similar of the known names that the rule could mean.
	Nearest string
	// IsMisspelt says that the name is probably a typo of Nearest, which is a warning. Otherwise the
	// name may only be unused so far, which is a note.
	IsMisspelt bool
	// Diagnostic has the path, the line and the message, which starts with the rule's label.
	Diagnostic *tomlfile.Error
}

// ListFindings returns the findings for ruleFile, rule by rule. A name has none while no name of its
// kind is known for the rule's servers and tools. Saved answers have none, as nobody typed their names.
func (c Catalog) ListFindings(ruleFile *policy.RuleFile) (findings []Finding) {
	for _, rule := range listRules(ruleFile) {
		for _, finding := range c.findUnknownNames(rule) {
			finding.Diagnostic = finding.buildDiagnostic(ruleFile.File)
			findings = append(findings, finding)
		}
	}
	return findings
}

// listRules returns the rules that a person wrote in ruleFile, with one more for settings.record.
func listRules(ruleFile *policy.RuleFile) []*rules.Rule {
	if ruleFile.File == nil || ruleFile.HoldsSavedAnswers {
		return nil
	}
	return append(slices.Clip(ruleFile.File.Rules()), &rules.Rule{Record: ruleFile.File.Record})
}

// findUnknownNames returns the findings for rule, without their diagnostics.
func (c Catalog) findUnknownNames(rule *rules.Rule) (findings []Finding) {
	for _, kind := range []rules.NameKind{rules.ServerName, rules.ToolName, rules.ArgumentName, rules.FieldName} {
		candidates := c.listCandidates(rule, kind)
		if len(candidates) == 0 {
			continue
		}
		names := rule.ListNames(kind)
		for _, name := range names {
			isListed := slices.ContainsFunc(findings, func(f Finding) bool { return f.Name == name })
			isKnown := slices.ContainsFunc(candidates, func(seen store.SeenName) bool { return c.matchesName(rule, name, seen.Server, seen.Text) })
			if isListed || isKnown || !isLearnable(kind, name.Text) {
				continue
			}
			nearest, isMisspelt := c.findNearest(rule, name, candidates)
			// A key that has both names, such as tool = ["delete_user", "delete_users"], means two things.
			hasBoth := slices.Contains(names, rules.Name{Kind: kind, Key: name.Key, Text: nearest})
			findings = append(findings, Finding{Name: name, Rule: rule, Nearest: nearest, IsMisspelt: isMisspelt && !hasBoth})
		}
		if kind == rules.ServerName && len(names) > 0 && len(findings) == len(names) {
			break // no other name can have a candidate
		}
	}
	return findings
}

func (c Catalog) matchesName(rule *rules.Rule, name rules.Name, server, actual string) bool {
	return name.Text == actual || rule.MatchesName(name, server, actual, c.listAliases(server))
}

// listCandidates returns the known names of a kind that belong to the servers and tools of rule.
func (c Catalog) listCandidates(rule *rules.Rule, kind rules.NameKind) (candidates []store.SeenName) {
	matchesAny := func(parentKind rules.NameKind, server, actual string) bool {
		names := rule.ListNames(parentKind)
		return names == nil || slices.ContainsFunc(names, func(name rules.Name) bool { return c.matchesName(rule, name, server, actual) })
	}
	for _, seen := range c.names {
		if seen.Kind != kind || kind != rules.ServerName && !matchesAny(rules.ServerName, seen.Server, seen.Server) {
			continue
		}
		if seen.Tool == "" || matchesAny(rules.ToolName, seen.Server, seen.Tool) {
			candidates = append(candidates, seen)
		}
	}
	return candidates
}

func (f Finding) buildDiagnostic(file *rules.File) *tomlfile.Error {
	label := f.Rule.Label()
	position := tomlfile.KeyPosition{Table: "rule", Index: f.Rule.Position - 1, Key: f.Key}
	if f.Rule.Position == 0 {
		label = "settings"
		position = tomlfile.KeyPosition{Table: "settings", Key: f.Key}
	}
	hint := fmt.Sprintf("it may not have been used yet, and the nearest is %s", text.Quote(f.Nearest))
	if f.IsMisspelt {
		hint = fmt.Sprintf("did you mean %s?", text.Quote(f.Nearest))
	}
	return file.Document.Errorf(position, "%s: %s: %s matches no known %s; %s", label, f.Key, text.Quote(f.Text), f.Kind, hint)
}
