package doctor

import (
	"slices"
	"strings"
	"time"

	"elicit-hook/internal/claudecode"
	"elicit-hook/internal/mcp"
	"elicit-hook/policy"
	"elicit-hook/rules"
)

// sampleTool represents every tool of every MCP server.
const sampleTool = "mcp__any-server__any_tool"

// getSampleName returns a name that the entry's matcher must match.
func (e entry) getSampleName() string {
	switch e.Event {
	case claudecode.Notification:
		return claudecode.ElicitationResponseType
	case claudecode.UserPromptExpansion:
		if e.plugin != nil && !e.MatchesName(claudecode.SlashName) {
			return claudecode.PluginCommandName
		}
		return claudecode.SlashName
	case claudecode.PreToolUse, claudecode.PermissionRequest, claudecode.PostToolUse, claudecode.PostToolUseFailure:
		return sampleTool
	case claudecode.SessionStart:
		return "startup"
	}
	return "any-server"
}

func (e entry) matchesAllNames() bool {
	ignoresMatcher := e.Event == claudecode.Stop || e.Event == claudecode.PostToolBatch
	return ignoresMatcher || e.MatchesName(e.getSampleName())
}

// overlapsEntry reports whether the two entries' matchers are known to match a common name.
func (e entry) overlapsEntry(other entry) bool {
	names := slices.Concat([]string{other.getSampleName()}, e.listMatcherWords(), other.listMatcherWords())
	matchesBoth := func(name string) bool { return e.MatchesName(name) && other.MatchesName(name) }
	return e.Matcher == other.Matcher || e.CanEvaluateMatcher() && other.CanEvaluateMatcher() && slices.ContainsFunc(names, matchesBoth)
}

func (e entry) listMatcherWords() []string {
	return strings.FieldsFunc(strings.ReplaceAll(e.Matcher, "__", " "), func(c rune) bool {
		return strings.ContainsRune(` ,|.*+?^$()[]{}\:`, c)
	})
}

// checkMatchers reports each rule that names a server or tool which the hook's matchers exclude.
func (d *Doctor) checkMatchers(ruleFiles []*policy.RuleFile) {
	for _, ruleFile := range filterItems(ruleFiles, func(l *policy.RuleFile) bool { return l.File != nil && !l.DryRun }) {
		for _, r := range ruleFile.File.Rules() {
			servers := d.resolveShortNames(r, expandGlobs(r.Servers(), "any"))
			if r.HasStage(rules.OnRequest) {
				d.checkNamesMatch(claudecode.Elicitation, servers, r.Label()+" in "+ruleFile.Path)
			}
			if r.HasStage(rules.OnResult) {
				d.checkNamesMatch(claudecode.ElicitationResult, servers, r.Label()+" in "+ruleFile.Path)
			}
			if r.HasStage(rules.OnCall) || r.Tools() != nil {
				d.checkNamesMatch(claudecode.PreToolUse, listToolNames(r, servers, "any"), r.Label()+" in "+ruleFile.Path)
			}
		}
	}
}

// resolveShortNames replaces each server of a guard by the plugin's server or the connector of that name, if a matcher names one.
func (d *Doctor) resolveShortNames(r *rules.Rule, servers []string) []string {
	for _, e := range filterItems(d.hookEntries, func(e entry) bool { return r.IsRestrictive() && !e.matchesAllNames() }) {
		plugins := strings.Fields(strings.ReplaceAll(strings.Join(e.listMatcherWords(), " "), "_", " "))
		matchesServer := func(server string) bool {
			return e.MatchesName(server) || slices.ContainsFunc(listToolNames(r, []string{server}, "any"), e.MatchesName)
		}
		for i, server := range servers {
			if fullNames := filterItems(claudecode.ListFullNames(server, plugins), matchesServer); len(fullNames) > 0 && !matchesServer(server) {
				servers[i] = fullNames[0]
			}
		}
	}
	return servers
}

func (d *Doctor) checkNamesMatch(event claudecode.Event, names []string, ruleLabel string) {
	entries := filterByEvent(d.hookEntries, event)
	excluded := filterItems(names, func(name string) bool {
		return !slices.ContainsFunc(entries, func(e entry) bool { return e.matchesAllNames() || e.MatchesName(name) })
	})
	if len(entries) == 0 || len(excluded) == 0 {
		return
	}
	e := entries[0]
	fix := "widen the matcher, or "
	if e.HasRegex() {
		fix = "correct the matcher, which is a regular expression of JavaScript, or "
	}
	d.addFinding(Fail, fix+e.getReinstallFix(), "the %s matcher %q in %s keeps %s from names such as %s", event, e.Matcher, e.path, ruleLabel, excluded[0])
}

// checkInputRewriter reports another program's PreToolUse entry if it matches MCP calls, with each rule that approves one.
// Which tools exist is not known here, so it tries the names that a rule's globs form with the matcher's own words.
func (d *Doctor) checkInputRewriter(e entry, ruleFiles []*policy.RuleFile) {
	words := append(e.listMatcherWords(), "", "any")
	matchesApprovedCall := false
	for _, ruleFile := range filterItems(ruleFiles, (*policy.RuleFile).IsActive) {
		for _, r := range ruleFile.File.Rules() {
			approvesCalls := (r.Action == mcp.Accept || r.Action == mcp.Delegate) && r.HasStage(rules.OnCall) && !r.IsExpired(time.Now())
			if approvesCalls && slices.ContainsFunc(listToolNames(r, expandGlobs(r.Servers(), words...), words...), e.MatchesName) {
				matchesApprovedCall = true
				d.addFinding(Note, "if it does, narrow its matcher, or make the rule ask",
					"another PreToolUse hook could rewrite the input of a call that %s in %s approves, and the new input would run with no permission prompt: %s in %s",
					r.Label(), ruleFile.Path, e, e.path)
			}
		}
	}
	if !matchesApprovedCall && (e.MatchesName(sampleTool) || strings.Contains(e.Matcher, "mcp")) {
		d.addFinding(Note, "if it does, do not accept on .tool.input for those tools",
			"another PreToolUse hook could rewrite a tool's input after the rules have seen it: %s in %s", e, e.path)
	}
}

// listToolNames returns full names of tools that r matches, formed from its globs and words.
func listToolNames(r *rules.Rule, servers []string, words ...string) (names []string) {
	tools := expandGlobs(r.Tools(), words...)
	for _, server := range servers {
		for _, tool := range tools {
			if r.IsRestrictive() && strings.HasPrefix(tool, claudecode.ToolPrefix) {
				names = append(names, tool)
				continue
			}
			names = append(names, claudecode.NewCall(server, tool, "").QualifiedName)
		}
	}
	return names
}

// expandGlobs returns each glob with a word in place of "*", and the words that match a glob. Nil globs match any name.
func expandGlobs(globs []string, words ...string) (names []string) {
	if globs == nil {
		return words
	}
	for _, glob := range globs {
		glob = strings.TrimSpace(glob)
		for _, word := range words {
			names = append(names, strings.ReplaceAll(glob, "*", word))
			if rules.MatchGlob(mcp.NormalizeToolName(glob), word) {
				names = append(names, word)
			}
		}
	}
	return slices.Compact(slices.Sorted(slices.Values(names)))
}
