package suggest

import (
	"maps"
	"slices"
	"time"

	"elicit-hook/internal/audit"
	"elicit-hook/internal/mcp"
	"elicit-hook/internal/rulegen"
	"elicit-hook/policy"
	"elicit-hook/rules"
	"elicit-hook/rules/lint"
)

// MaxSuggestions is how many rules are proposed at a time.
const MaxSuggestions = 50

// GenerateRules returns TOML for each recurring form that p has no rule for. hasMore reports that there are more than
// MaxSuggestions. onLine is called with every line that is read.
func GenerateRules(log audit.Log, p *policy.Policy, options Options, onLine func(audit.Line)) (proposals []string, hasMore bool, err error) {
	s, err := collectStats(log, options.FindRepository, onLine)
	if err != nil {
		return nil, false, err
	}
	for _, stats := range s.listConsistentForms() {
		r, err := stats.readLatestRecord(log)
		if err != nil {
			return nil, false, err
		}
		if r.Form == nil || r.ProjectDir == "" || slices.ContainsFunc(r.Form, func(f audit.Field) bool { return f.Sensitive }) {
			continue
		}
		c := candidate{loggedRequest: options.rebuildRequest(r), stats: stats, record: r, now: options.Now}
		if c.hasRule(p) {
			continue
		}
		if len(proposals) == MaxSuggestions {
			return proposals, true, nil
		}
		if proposal := c.generateRule(); parseValidRules(proposal) != nil {
			proposals = append(proposals, proposal)
		}
	}
	return proposals, false, nil
}

// A candidate is a form that was always answered one way.
type candidate struct {
	loggedRequest // the latest request
	stats         answerStats
	record        *audit.Record // the latest answer
	now           time.Time
}

// hasRule also counts a rule for some arguments of this message and tool, such as a saved answer.
// The log may not show whether it matches, and a new rule that asks would outrank it.
func (c candidate) hasRule(p *policy.Policy) bool {
	matchesSpecificArguments := func(r *rules.Rule) bool {
		return r.Arguments() != "" && slices.Contains(r.Messages(), c.request.Message) && slices.Contains(r.Tools(), c.question.Tool)
	}
	for _, ruleFile := range p.RuleFiles {
		if ruleFile.File != nil && slices.ContainsFunc(ruleFile.File.Rules(), matchesSpecificArguments) {
			return true
		}
	}
	return c.decide(p, c.now).Answer.RuleRef.Rule != nil
}

func (c candidate) generateRule() string {
	if c.record.Action == mcp.Decline {
		return c.generateDeclineRule()
	}
	if blockReason := c.findAcceptBlocker(); blockReason != "" {
		return c.generateRememberRule(blockReason)
	}
	w := c.newRuleWriter()
	content := applyLabels(c.record)
	w.BeginRule(c.question, mcp.Accept)
	w.WriteKey("content", content)
	w.WriteFormConditions(c.request.Form(), content)
	if !c.isAcceptedBy(w.String()) {
		return c.generateRememberRule("The answer would not make a valid accept rule")
	}
	return w.String()
}

// findAcceptBlocker returns why the logged answers do not justify an accept rule, or "".
func (c candidate) findAcceptBlocker() string {
	switch {
	case c.stats.toolDiffers || c.stats.argumentsDiffer:
		return "The answers were for different tool calls"
	case c.mayLackCall(), !c.question.RequiresNoCall && c.question.Tool == "":
		return "The call that it was for is not known"
	case !c.question.RequiresNoCall && c.question.Arguments == "":
		return "The arguments that it was for are not in the log"
	case slices.ContainsFunc(slices.Collect(maps.Values(c.record.Content)), isRedacted):
		return "What was typed is not in the log"
	}
	return ""
}

// mayLackCall reports whether a plain confirmation was logged with no call. Then it is likelier that the hook gets no tool
// events than that there was no call.
func (c candidate) mayLackCall() bool {
	hasOnlyBooleans := true
	hasConsent := false
	for name, value := range applyLabels(c.record) {
		_, isBoolean := value.(bool)
		hasOnlyBooleans = hasOnlyBooleans && isBoolean
		hasConsent = hasConsent || rules.IsConsent(name, value)
	}
	return c.question.RequiresNoCall && (hasOnlyBooleans || hasConsent)
}

// buildCommonQuestion returns the conditions that all of the answers satisfy.
func (c candidate) buildCommonQuestion() rulegen.Question {
	q := c.question
	if c.stats.toolDiffers || c.stats.argumentsDiffer {
		q.Arguments = ""
	}
	if c.stats.toolDiffers {
		q.Tool = ""
		q.RequiresNoCall = false
	}
	return q
}

func (c candidate) generateDeclineRule() string {
	q := c.buildCommonQuestion()
	w := c.newRuleWriter()
	if !q.RequiresNoCall && q.Arguments == "" {
		w.WriteComment("This declines it whatever the call's arguments are.")
	}
	w.BeginRule(q, mcp.Decline)
	w.WriteFormConditions(c.request.Form(), nil)
	return w.String()
}

func (c candidate) generateRememberRule(blockReason string) string {
	q := c.buildCommonQuestion()
	q.RequiresNoCall = q.RequiresNoCall && !c.mayLackCall()
	w := c.newRuleWriter()
	w.WriteComment("%s, so this asks once and then repeats the answer.", blockReason)
	if !q.RequiresNoCall {
		w.WriteComment("It repeats it only for the same call, so it needs the tool events that `elicit-hook install` registers.")
	}
	w.BeginRule(q, mcp.Ask)
	w.WriteKey("remember", "8h")
	if q.RequiresNoCall {
		w.WriteKey("remember_by", "[.message, .schema]")
	}
	w.WriteFormConditions(c.request.Form(), nil)
	return w.String()
}

func (c candidate) newRuleWriter() *rulegen.RuleWriter {
	stats := c.stats
	first := time.Unix(int64(stats.firstAnswerTime), 0)
	last, _ := time.Parse(time.RFC3339, c.record.Time)
	w := &rulegen.RuleWriter{IsFromLog: c.isFromLog, HomeDir: c.request.HomeDir}
	w.WriteComment("A person %s this %d times in this project and never answered otherwise, from %s to %s (record %d).",
		c.record.Action.PastTense(), stats.acceptCount+stats.declineCount, first.Format(time.DateOnly), last.Local().Format(time.DateOnly), c.record.Seq)
	return w
}

// isAcceptedBy reports whether a rule passes a strict check, and accepts the question that it came from.
func (c candidate) isAcceptedBy(source string) bool {
	file := parseValidRules(source)
	if file == nil || lint.ListWarnings(file, c.now, audit.ListRecordKeys()) != nil {
		return false
	}
	singleRulePolicy := &policy.Policy{RuleFiles: []*policy.RuleFile{{Scope: policy.ScopeExplicit, File: file, Trusted: true}}}
	return c.decide(singleRulePolicy, c.now).Answer.Action == mcp.Accept
}

// parseValidRules parses source. It returns nil on a parse error or a jq compile error.
func parseValidRules(source string) *rules.File {
	file, parseErr := rules.Parse("", []byte(source))
	if parseErr != nil || file.ListCompileErrors() != nil {
		return nil
	}
	return file
}
