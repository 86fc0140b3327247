package doctor

import (
	"strings"

	"elicit-hook/internal/claudecode"
)

// checkOverrides names what can let a call run although a rule denies it or asks about it.
func (d *Doctor) checkOverrides() {
	for _, e := range filterByEvent(d.otherEntries, claudecode.PermissionRequest) {
		if e.MatchesName(sampleTool) || strings.Contains(e.Matcher, "mcp") {
			d.addFinding(Note, "if it does, narrow its matcher, or make the rule decline",
				"another PermissionRequest hook can answer the prompt that a rule asks for, with no person seeing it: %s in %s", e, e.path)
		}
	}
	for _, p := range d.listEnabledPlugins() {
		if modules := p.listModules(); modules != nil {
			d.addFinding(Note, "read its tool.check hooks, or "+p.getDisableFix(),
				"the mod %s (%s) can let a call run that a rule denies or asks about", p.id, strings.Join(modules, ", "))
		}
	}
}
