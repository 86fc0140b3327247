package doctor

import (
	"elicit-hook/internal/claudecode"
	"elicit-hook/internal/names"
	"elicit-hook/policy"
)

// checkNames reports the names in rules that match no known name. None is a failure, as each may exist unseen.
func (d *Doctor) checkNames(ruleFiles []*policy.RuleFile) {
	catalog := names.LoadCatalog(d.StateDir, claudecode.ListConfiguredServers(d.Sources.ProjectDir))
	for _, ruleFile := range ruleFiles {
		for _, finding := range catalog.ListFindings(ruleFile) {
			fix := ""
			if finding.IsMisspelt {
				fix = "correct the name, unless the " + string(finding.Kind) + " exists and has not been used yet"
			}
			d.addFinding(Note, fix, "%v", finding.Diagnostic)
		}
	}
}
