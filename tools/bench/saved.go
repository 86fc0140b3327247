package main

import (
	"fmt"
	"strings"
	"time"

	"elicit-hook/internal/answers"
	"elicit-hook/internal/audit"
	"elicit-hook/internal/claudecode"
	"elicit-hook/internal/mcp"
	"elicit-hook/internal/store"
)

const savedRules = ".claude/elicit-hook.d/always.toml"

func runSavedSuite(b *bench) {
	for _, count := range []int{3, 1000} {
		title := fmt.Sprintf("/elicit, with %d saved answers to one form, each for other arguments", count)
		b.measureTable(table{title: title, runCount: max(b.runCount/10, 1), newJobs: func(program string) []*job { return b.newSlashJobs(program, count) }})
	}
}

func (b *bench) newSlashJobs(program string, count int) []*job {
	slashGoal, saveGoal := required.maxEmptyRatio(50), required.maxEmptyRatio(30)
	decisionGoal := required.maxEmptyRatio(4.5)
	newSlashJob := func(subcommand string, steps ...step) *job {
		return b.newHomeWithSavedAnswers(program, count).newJob("`"+strings.TrimSpace("/elicit "+subcommand)+"`", program, steps...).addGoals(slashGoal)
	}
	pause, resume := liveSession.newSlashStep("pause", "aused"), liveSession.newSlashStep("resume", "Resumed")
	pause.record.event, resume.record.event = audit.EventPause, audit.EventResume
	savedHome := b.newHomeWithSavedAnswers(program, count)
	always, undo := savedHome.newSaveSteps(store.FormExchange, answers.Options{})
	alwaysMatch, undoMatch := savedHome.newSaveSteps(store.FormExchange, answers.Options{Matches: []string{"branch=m*"}})
	allowedHome := b.newHomeWithSavedAnswers(program, count)
	allowedHome.runStep(program, liveSession.newPermissionRequestStep())
	allowedHome.runStep(program, liveSession.newPostToolUseStep("Published."))
	allow, undoAllow := allowedHome.newSaveSteps(store.AllowedCall, answers.Options{})
	// undo also deletes the last exchange, as it holds the typed values.
	ask, accept := markUntimed(liveSession.newAskStep(message, "")), markUntimed(liveSession.newAcceptResultStep())
	return []*job{
		savedHome.newJob("`/elicit always`", program, always, markUntimed(undo), ask, accept).addGoals(saveGoal),
		savedHome.newJob("`/elicit undo`", program, markUntimed(always), undo, ask, accept).addGoals(saveGoal),
		savedHome.newJob("`/elicit always --match`", program, alwaysMatch, markUntimed(undoMatch), ask, accept).addGoals(saveGoal),
		allowedHome.newJob("`/elicit allow`", program, allow, markUntimed(undoAllow)).addGoals(saveGoal),
		newSlashJob("rules", liveSession.newSlashStep("rules", server)),
		newSlashJob("why", liveSession.newSlashStep("why", "Near miss")),
		newSlashJob("", liveSession.newSlashStep("", server)),
		newSlashJob("forget", liveSession.newSlashStep("forget", server)),
		newSlashJob("log", liveSession.newSlashStep("log", server)),
		newSlashJob("pause", pause, markUntimed(resume)),
		b.newHomeWithSavedAnswers(program, count).newJob("a decision that none of them answers", program, liveSession.newAskStep(message, ""), markUntimed(liveSession.newCancelResultStep())).addGoals(decisionGoal),
		b.newSavedDecisionJob(program, count).addGoals(decisionGoal),
	}
}

// newSaveSteps returns the slash command that saves the last exchange of kind, and the one that undoes it.
func (h home) newSaveSteps(kind store.ExchangeKind, options answers.Options) (save, undo step) {
	answer, err := answers.NewAnswer(h.readLastExchange(kind), options)
	h.requireNoError(err)
	save = liveSession.newSlashStep(answers.FormatCommand(kind, options), "Saved: ")
	save.record = entry{event: audit.EventSave, rule: answer.Name}
	undo = liveSession.newSlashStep("undo", "Forgot 1 answer")
	undo.record = entry{event: audit.EventForget, rule: answer.Name}
	return save, undo
}

// newSavedDecisionJob times a form that the last of the saved answers accepts.
func (b *bench) newSavedDecisionJob(program string, count int) *job {
	h := b.newHomeWithSavedAnswers(program, count-1)
	always, _ := h.newSaveSteps(store.FormExchange, answers.Options{})
	h.runStep(program, always)
	accept := liveSession.newAcceptStep(message)
	accept.record.rule = always.record.rule
	return h.newJob("a decision that one of them answers", program, markUntimed(liveSession.newPreToolUseStep(0)), accept, markUntimed(liveSession.newNoticeStep()))
}

// newSlashStep is a slash command, with a part of its reply.
func (s session) newSlashStep(commandArgs, reply string) step {
	members := fmt.Sprintf(`"command_name":%q,"command_args":%q,"command_source":"userSettings"`, claudecode.SlashName, commandArgs)
	slash := s.newEventStep(claudecode.UserPromptExpansion, members)
	slash.expectedOutput = reply
	return slash
}

func (s session) newCancelResultStep() step {
	result := s.newEventStep(claudecode.ElicitationResult, fmt.Sprintf(`"mcp_server_name":%q,"mode":"form","action":"cancel"`, server))
	result.record = entry{event: audit.EventResult, action: mcp.Cancel}
	return result
}

// newHomeWithSavedAnswers returns a home in which a user has just answered a form that no saved answer is for.
func (b *bench) newHomeWithSavedAnswers(program string, count int) home {
	h := b.newHome()
	h.runStep(program, newCommandStep("Registered", "install"))
	h.runStep(program, liveSession.newPreToolUseStep(0))
	h.runStep(program, liveSession.newAskStep(message, ""))
	h.runStep(program, liveSession.newAcceptResultStep())
	return h.writeFile(savedRules, h.buildSavedFile(count))
}

func (h home) readLastExchange(kind store.ExchangeKind) *store.LastExchange {
	exchanges := store.Dir(h.resolvePath(stateDir)).ListLastExchanges(time.Now(), kind)
	if exchanges == nil {
		h.Fatalf("the last exchange was not kept")
	}
	return exchanges[0]
}

// buildSavedFile returns what `always` would write, had the last form come during many other calls.
func (h home) buildSavedFile(count int) string {
	now := time.Now()
	last := h.readLastExchange(store.FormExchange)
	var source strings.Builder
	for i := range count {
		input := fmt.Sprintf(`{"branch":"release-%d","notes":"Fixes the export of table %[1]d."}`, i)
		last.Calls = []*mcp.Call{mcp.NewCall(server, "publish_release", input)}
		answer, err := answers.NewAnswer(last, answers.Options{})
		h.requireNoError(err)
		file, err := answers.ReadFile(h.resolvePath("no-such-file"))
		h.requireNoError(err)
		file.PutAnswer(answer, last.Request.Session, now)
		data, err := file.Render()
		h.requireNoError(err)
		heading, entry, _ := strings.Cut(string(data), "\n")
		if i == 0 {
			source.WriteString(heading + "\n")
		}
		source.WriteString(entry)
	}
	return source.String()
}
