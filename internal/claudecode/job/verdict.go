package job

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"elicit-hook/internal/audit"
	"elicit-hook/internal/mcp"
	"elicit-hook/internal/store"
	"elicit-hook/internal/text"
	"elicit-hook/rules"
)

// A Verdict is the result of a job.
type Verdict struct {
	// Failures is empty if the job passed. Accepts then says what each expected rule accepted.
	Failures, Accepts []string
	StateDir          store.Dir
	Head              audit.Head
}

// A checker builds a verdict from a job's records and Claude Code's debug log.
type checker struct {
	Verdict
	job      *Job
	debugLog debugLog
	// calls and forms are the decisions, and outcomes has the last outcome of each, by its seq.
	calls, forms []*audit.Record
	outcomes     map[int64]*audit.Record
	// callsByForm has the call that raised each form, if there is one, and hasForm marks those calls.
	callsByForm map[*audit.Record]*audit.Record
	hasForm     map[*audit.Record]bool
}

func (j *Job) buildVerdict(commandErr error) Verdict {
	c := &checker{job: j, debugLog: readDebugLog(j.getDebugLogPath()), outcomes: map[int64]*audit.Record{}}
	c.StateDir = j.stateDir
	if commandErr != nil {
		c.addFailure("%s failed: %v", j.Command[0], commandErr)
	}
	if !j.hasHookRun() {
		c.addFailure("the hook did not run; give Claude Code the settings file in $%s, and %s", SettingsVariable, hookDidNotRunHint)
		return c.Verdict
	}
	c.readRecords()
	c.matchFormsToCalls()
	for _, record := range slices.Concat(c.calls, c.forms) {
		c.checkDecision(record)
	}
	for _, rule := range j.Rules.expected {
		c.checkExpectedRule(rule)
	}
	for _, server := range slices.Sorted(maps.Keys(c.debugLog)) {
		c.checkServerActivity(server)
	}
	return c.Verdict
}

func (c *checker) addFailure(format string, args ...any) {
	if failure := fmt.Sprintf(format, args...); !slices.Contains(c.Failures, failure) {
		c.Failures = append(c.Failures, failure)
	}
}

// readRecords verifies and reads the log. It holds the lock, as an asynchronous hook may still be writing.
func (c *checker) readRecords() {
	unlock, err := c.StateDir.Lock(store.LockTimeout)
	if err != nil {
		c.addFailure("the log cannot be read: %v", err)
		return
	}
	defer unlock()
	result, err := c.StateDir.Log().Verify(nil, c.addRecord)
	c.Head = result.Head
	switch {
	case err != nil:
		c.addFailure("the log cannot be read: %v", err)
	case result.Tampering != "":
		c.addFailure("the log does not verify: %s", result.Tampering)
	}
}

func (c *checker) addRecord(line audit.Line) {
	record, err := line.Decode()
	switch {
	case err != nil:
		c.addFailure("the log is damaged at %s", line.FormatLocation())
	case record.Event == audit.EventCall:
		c.calls = append(c.calls, record)
	case record.Event == audit.EventRequest:
		c.forms = append(c.forms, record)
		c.debugLog.getActivity(record.Server) // so that the server is checked even if the debug log lacks it
	case record.Event == audit.EventOutcome:
		c.outcomes[record.RequestSeq] = record
	case record.RequestSeq == 0 || record.Event != audit.EventResult && record.Event != audit.EventWithdrawal: // else its request fails the job
		c.addFailure("the hook logged an event of kind %q: %s", record.Event, record.Reason)
	}
}

// matchFormsToCalls gives each form one of the calls that were open. If there were several, it prefers one that has no form yet.
func (c *checker) matchFormsToCalls() {
	callsByID := map[string]*audit.Record{}
	for _, call := range c.calls {
		if call.Tool != nil {
			callsByID[call.Tool.ID] = call
		}
	}
	c.callsByForm = map[*audit.Record]*audit.Record{}
	c.hasForm = map[*audit.Record]bool{}
	byCandidateCount := func(a, b *audit.Record) int { return len(a.Calls()) - len(b.Calls()) }
	for _, form := range slices.SortedStableFunc(slices.Values(c.forms), byCandidateCount) {
		for _, candidate := range form.Calls() {
			if c.callsByForm[form] == nil || c.hasForm[c.callsByForm[form]] {
				c.callsByForm[form] = callsByID[candidate.ID]
			}
		}
		c.hasForm[c.callsByForm[form]] = true
	}
}

// checkDecision fails for a call or a form that the rules did not provide for.
func (c *checker) checkDecision(record *audit.Record) {
	var failure string
	switch {
	case record.Action.IsRefusal():
		failure = "was " + record.Action.PastTense()
		if record.Rule != "" {
			failure += " by rule " + text.Quote(record.Rule)
		}
	case record.Action != mcp.Accept && (record.Event == audit.EventRequest || record.Action == mcp.Ask):
		failure = "was left to a person"
	case record.Action != mcp.Accept && !c.hasForm[record] && !c.job.Rules.isPassed(record):
		failure = "was decided by no rule"
	case record.Event == audit.EventCall:
		c.checkOutcome(record, false)
		return
	default:
		return
	}
	if record.IsProblem {
		failure += ": " + record.Reason
	}
	for _, rule := range c.job.Rules.expected {
		if mismatch := rule.describeMismatch(record); mismatch != "" && !record.IsProblem {
			failure += "; " + mismatch
		}
	}
	c.addFailure("%s %s", describeRecord(record), failure)
}

// checkOutcome reports whether call succeeded. A tool's own error fails the job only if isExpected.
func (c *checker) checkOutcome(call *audit.Record, isExpected bool) (hasSucceeded bool) {
	outcome := cmp.Or(c.outcomes[call.Seq], &audit.Record{Reason: "its end was not seen"})
	switch {
	case outcome.Outcome == audit.CallSucceeded:
		return true
	case c.debugLog.getActivity(call.Server).hasDisconnected:
		c.addFailure("%s failed, as the server crashed or closed the connection", describeRecord(call))
	case outcome.Reason != "":
		c.addFailure("%s did not succeed: %s; look for another hook or a permission rule that denies it, or a timeout", describeRecord(call), outcome.Reason)
	case isExpected:
		c.addFailure("%s failed, as the tool returned an error", describeRecord(call))
	}
	return false
}

// checkExpectedRule requires that rule accepted something, and that each of its calls succeeded and raised the form that it answers.
func (c *checker) checkExpectedRule(rule jobRule) {
	var callCount, formCount int
	for _, form := range c.forms {
		if !rule.hasAccepted(form) {
			continue
		}
		formCount++
		if call := c.callsByForm[form]; call != nil {
			c.checkOutcome(call, true)
		}
	}
	answersForms := rule.HasStage(rules.OnRequest)
	for _, call := range c.calls {
		if !rule.hasAccepted(call) {
			continue
		}
		callCount++
		if c.checkOutcome(call, true) && answersForms && !c.hasForm[call] {
			c.addFailure("%s ran, and the server never asked for the form of %s; check what the call did", describeRecord(call), rule.Label())
		}
	}
	if formCount > 0 || callCount > 0 && !answersForms {
		c.Accepts = append(c.Accepts, fmt.Sprintf("%s accepted %s and %s", rule.Label(), text.FormatCount(callCount, "call"), text.FormatCount(formCount, "form")))
		return
	}
	switch {
	case len(c.calls)+len(c.forms) == 0:
		c.addFailure("%s accepted nothing, as the model called no MCP tool; check the prompt, the server, and Claude Code's deny rules", rule.Label())
	case len(c.forms) == 0 && !rule.HasStage(rules.OnCall):
		c.addFailure("%s accepted nothing, as the server never asked", rule.Label())
	case callCount == 0:
		c.addFailure("%s accepted nothing", rule.Label())
	default:
		c.addFailure("%s accepted no form", rule.Label())
	}
	for _, cause := range c.job.listLikelyCauses(rule, slices.Sorted(maps.Keys(c.debugLog))) {
		c.addFailure("%s", cause)
	}
}

// checkServerActivity compares the records about server with what Claude Code sent to it.
func (c *checker) checkServerActivity(server string) {
	countRecords := func(records []*audit.Record, actions ...mcp.Action) (count int) {
		for _, record := range records {
			if record.Server == server && (actions == nil || slices.Contains(actions, record.Action)) {
				count++
			}
		}
		return count
	}
	activity, name := c.debugLog[server], text.Quote(server)
	switch {
	case activity.refusalCount > countRecords(c.forms, mcp.Decline, mcp.Cancel):
		c.addFailure("another hook declined or cancelled a form of server %s; run `elicit-hook doctor` to list the hooks", name)
	case activity.hasConflictingAnswers:
		c.addFailure("another hook also answered a form of server %s, so it may have got other values; run `elicit-hook doctor` to list the hooks", name)
	case activity.acceptCount < countRecords(c.forms, mcp.Accept):
		c.addFailure("Claude Code's debug log does not confirm that server %s got the accept; pass on the environment, and set no debug option", name)
	}
	if activity.callCount > countRecords(c.calls) || activity.formCount > countRecords(c.forms) {
		c.addFailure("server %s had a call or a form that the hook did not see", name)
	}
	if activity.hasFailedToStart && len(c.Accepts) < len(c.job.Rules.expected) {
		c.addFailure("server %s failed to start", name)
	}
}

func describeRecord(record *audit.Record) string {
	subject := "form " + text.Quote(record.Message)
	if record.Event == audit.EventCall {
		subject = "call " + text.Quote(cmp.Or(record.Tool, &audit.ToolCall{}).Name)
	}
	return subject + " of server " + text.Quote(record.Server)
}
