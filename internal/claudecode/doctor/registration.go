package doctor

import (
	"path/filepath"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"elicit-hook/internal/claudecode"
	"elicit-hook/internal/claudecode/settings"
	"elicit-hook/internal/fsutil"
)

const (
	fixInstall     = "run `elicit-hook install`"
	fixUpgrade     = "run `elicit-hook install --keep-flags`"
	fixCorrectFile = "correct that file, then run `elicit-hook doctor` again"
)

// checkRegistration fills hookEntries and otherEntries, and checks them. isProxyUsed says that Claude Code starts a server through the proxy.
func (d *Doctor) checkRegistration(isProxyUsed bool) {
	var skipped []entry
	for _, e := range d.listEntries() {
		reason, _ := d.findSkipReason(e)
		runsHook := e.isWrapper || e.RunsHook()
		switch {
		case runsHook && reason != "":
			skipped = append(skipped, e)
		case runsHook:
			d.hookEntries = append(d.hookEntries, e)
		case reason == "" && e.Value("async").Type != gjson.True: // a headless run does wait for "asyncRewake"
			d.otherEntries = append(d.otherEntries, e)
		}
	}
	responders := filterItems(filterByEvent(d.otherEntries, claudecode.Elicitation, claudecode.ElicitationResult), func(e entry) bool { return !e.IsConditional() })
	for _, e := range responders {
		fix := "remove it, or make it the command of a delegate rule or a [[notify]]"
		if e.plugin != nil {
			fix = e.plugin.getDisableFix()
		}
		d.addFinding(Fail, fix, "another %s hook can answer past your rules and the log: %s in %s", e.Event, e, e.path)
	}
	for _, e := range skipped {
		reason, fix := d.findSkipReason(e)
		d.addFinding(d.getSkipSeverity(e), fix, "%s", reason)
	}
	for _, f := range d.files {
		if f.isDropped {
			d.addFinding(Note, fixCorrectFile, "%s", f.findRejection(""))
		}
	}
	switch {
	case len(d.hookEntries) > 0:
		d.checkEvents()
		d.checkDuplicates()
		if d.hasClaudeCode {
			d.checkSkill()
		}
	case len(skipped) > 0, !d.hasClaudeCode:
	case isProxyUsed:
		d.addFinding(Note, "", "the hook is not registered, so the rules apply only to the servers behind the proxy")
	default:
		fix := fixInstall
		if len(responders) > 0 {
			fix = "first remove the entries of " + responders[0].String() + ", which may run the hook itself; then " + fixInstall +
				" with any --rules and --state that it passes"
		}
		d.addFinding(Fail, fix, "the hook is not registered in any of Claude Code's settings")
	}
}

// getSkipSeverity is Note if another entry does the work of e. Only the same command replaces one that has --rules.
func (d *Doctor) getSkipSeverity(e entry) Severity {
	replacements := filterByEvent(d.hookEntries, e.Event)
	if strings.Contains(e.String(), "--rules") {
		replacements = filterItems(replacements, e.hasSameCommand)
	}
	if severity, _ := getMissedEventSeverity(e.Event); len(d.hookEntries) > 0 && (len(replacements) > 0 || severity == Note) {
		return Note
	}
	return Fail
}

// getMissedEventSeverity returns the severity if the hook misses event, and for a Note, the consequence.
func getMissedEventSeverity(event claudecode.Event) (severity Severity, consequence string) {
	switch event {
	case claudecode.PostToolBatch:
		return Note, ", so a denied tool call can make rules ask for some minutes"
	case claudecode.Notification:
		return Note, ", so a withdrawn dialog makes later answers ambiguous"
	case claudecode.PermissionRequest:
		return Note, ", so /elicit allow has no call to save, and the log can name a rule where the prompt approved"
	case claudecode.Stop:
		return Note, ", so you may not be told what was answered for a subagent"
	case claudecode.SessionEnd:
		return Note, ", so the arguments of a call that you refused last stay on disk for two days"
	case claudecode.UserPromptExpansion:
		return Note, ", so /elicit does nothing"
	}
	return Fail, ""
}

// checkEvents checks that the hook has a working entry for each event.
func (d *Doctor) checkEvents() {
	findingCount := len(d.findings)
	for _, r := range settings.AllRegistrations {
		entries := filterByEvent(d.hookEntries, r.Event)
		severity, consequence := getMissedEventSeverity(r.Event)
		for _, e := range entries {
			if problem := validateEntry(e); problem != "" {
				d.addFinding(severity, "remove that, or "+e.getReinstallFix(), "the hook's %s entry in %s %s", r.Event, e.path, problem)
			}
		}
		if len(entries) == 0 && r.Event != claudecode.PostToolBatch {
			d.addFinding(severity, fixUpgrade, "the hook is not registered for %s%s", r.Event, consequence)
		} else if len(entries) > 0 && !slices.ContainsFunc(entries, entry.matchesAllNames) {
			d.addFinding(Note, fixInstall+" to cover all", "for %s the hook sees only what matches %q", r.Event, entries[0].Matcher)
		}
	}
	if len(d.findings) == findingCount {
		d.addFinding(OK, "", "the hook is registered in %s", d.hookEntries[0].path)
	}
	for _, e := range d.hookEntries {
		if !e.CanEvaluateMatcher() {
			d.addFinding(Note, "make sure that it matches every server and tool that your rules name",
				"not checked: the %s matcher %q in %s, which needs JavaScript to read", e.Event, e.Matcher, e.path)
		} else if e.HasLegacyMatcher() && e.plugin == nil {
			d.addFinding(Note, "run `elicit-hook install --keep-flags --scope "+string(e.scope)+"`",
				"the %s matcher in %s misses the reading of MCP resources, which can raise a form too", e.Event, e.path)
		}
	}
}

func validateEntry(e entry) (problem string) {
	switch {
	case e.Value("type").Str != "command":
		return `has a "type" other than "command", so Claude Code does not run the program`
	case e.IsConditional():
		return `has "if", so Claude Code skips it for events that the hook needs`
	case e.IsResponseIgnored():
		return `has "async" or "asyncRewake", so Claude Code does not wait for its answer`
	}
	return ""
}

// checkDuplicates reports different commands on one event. Claude Code runs identical ones only once.
func (d *Doctor) checkDuplicates() {
	for i, second := range d.hookEntries {
		overlapping := filterItems(filterByEvent(d.hookEntries[:i], second.Event), second.overlapsEntry)
		if len(overlapping) == 0 || overlapping[0].hasSameCommand(second) {
			continue
		}
		first := overlapping[0]
		fix := "keep one: run `elicit-hook uninstall --scope " + string(second.scope) + "`, or `install` with that scope to rewrite its entries"
		if second.plugin != nil {
			fix = "keep one: " + second.plugin.getDisableFix() + ", or run `elicit-hook uninstall`"
		}
		severity, effect := Fail, "so either copy may answer, or both"
		if first.scope == settings.Managed && second.scope != settings.Managed && first.CanReplace(second.ListFlags(d.ProjectDir)) {
			severity, effect = Note, "and the managed one decides"
		}
		d.addFinding(severity, fix, "the hook is registered twice, %s: as %s in %s, and as %s in %s", effect, first, first.path, second, second.path)
	}
}

// checkSkill checks that /elicit exists and is elicit-hook's. Rules work without it.
func (d *Doctor) checkSkill() {
	const fix = "run `elicit-hook install --slash-only`"
	skill := claudecode.FindManagedSkill(d.ManagedDir)
	if index := slices.IndexFunc(d.hookEntries, func(e entry) bool { return e.plugin != nil }); index >= 0 {
		e := d.hookEntries[index]
		skill = claudecode.Skill{State: claudecode.SkillValid, Path: filepath.Join(e.plugin.rootDir, "skills", claudecode.SlashName, "SKILL.md")}
		if !fsutil.Exists(skill.Path) {
			d.addFinding(Note, e.getReinstallFix(), "the plugin has no /elicit command")
			return
		}
	}
	if skill.State != claudecode.SkillValid {
		if f := d.findRestriction(pluginsOnlySetting, "skills"); f != nil {
			d.addFinding(Note, "use the plugin", "%s is set in %s, so there is no /elicit command", pluginsOnlySetting, f.Path)
			return
		}
		skill = claudecode.FindUserSkill()
	}
	switch skill.State {
	case claudecode.SkillMissing:
		d.addFinding(Note, fix, "there is no /elicit command")
	case claudecode.SkillThirdParty:
		d.addFinding(Note, "rename it, then "+fix, "/elicit is not elicit-hook's, but %s", skill.Path)
	case claudecode.SkillModified:
		d.addFinding(Fail, fix, "%s no longer keeps the model from running /elicit, so the hook refuses it", skill.Path)
	case claudecode.SkillValid:
		d.addFinding(OK, "", "the /elicit command is in %s", skill.Path)
	}
}
