package main

import (
	"fmt"
	"strings"
	"time"

	"elicit-hook/internal/audit"
	"elicit-hook/internal/claudecode"
	"elicit-hook/test/samplelog"
)

// An inputSizes holds the size of each input that the commands read.
type inputSizes struct{ ruleCount, caseCount, permissionCount, cachedAnswerCount, machineCount int }

func runCommandsSuite(b *bench) {
	const rulesIn4MiB = 27_500
	b.measureCommands(b.runCount, inputSizes{ruleCount: 10, caseCount: 10, permissionCount: 10, cachedAnswerCount: 3, machineCount: 3})
	b.measureCommands(b.slowRunCount, inputSizes{ruleCount: rulesIn4MiB, caseCount: 5000, permissionCount: 20_000, cachedAnswerCount: b.sessionCount, machineCount: 200})
}

func (b *bench) measureCommands(runCount int, in inputSizes) {
	source := buildTypicalRules(in.ruleCount)
	title := fmt.Sprintf("Commands, with %d rules (%d KiB)", in.ruleCount, len(source)>>10)
	b.measureTable(table{title: title, runCount: runCount, newJobs: func(program string) []*job {
		h := b.newHomeWithRules(source).writeFile(projectDir+"/request.json", liveSession.newRequestStep(message).stdin)
		h.runStep(program, newCommandStep("Registered", "install"))
		trust, revoke := newCommandStep("", "trust", "--yes"), newCommandStep("Revoked", "trust", "--revoke")
		trust.check = func(out *output) {
			if out.digest.size == 0 {
				b.Fatalf("trust did not show the rules")
			}
		}
		trust.record.event, revoke.record.event = audit.EventTrust, audit.EventTrust
		return []*job{
			h.newJob("`check`", program, newCommandStep("ok: ", "check")),
			h.newJob("`explain`", program, newCommandStep(answer, "explain", "request.json")),
			h.newJob("`rules`", program, newCommandStep(lastRule, "rules")),
			b.newRunJob(program, source),
			h.newJob("`doctor`", program, newCommandStep(fmt.Sprintf("%d rules in the user file", in.ruleCount), "doctor")),
			b.newHome().writeFile(projectDir+"/"+userRules, source).newJob("`trust --yes`", program, trust, markUntimed(revoke)),
			b.newShowTrustJob(program, source),
			b.newShowPolicyJob(program, source),
			b.newVerifyLogsJob(program, in.machineCount),
			b.newRuleTestJob(program, min(in.ruleCount, 1000), in.caseCount),
			b.newInstallJob(program, in.permissionCount),
			b.newForgetJob(program, in.cachedAnswerCount),
		}
	}})
}

func (b *bench) newShowTrustJob(program, rules string) *job {
	h := b.newHome().writeFile(projectDir+"/"+userRules, rules)
	h.runStep(program, newCommandStep("Registered", "install"))
	return h.newJob("`/elicit trust`", program, liveSession.newSlashStep("trust", "ACCEPTS"))
}

// newRunJob times a job whose command runs the hook as Claude Code would for one call with a form.
func (b *bench) newRunJob(program, rules string) *job {
	h := b.newHomeWithRules(rules)
	script := "set -e\n" + `hook=$(jq -r '.hooks.Stop[0].hooks[0] | if .args then [.command] + .args | @sh else .command end' "$ELICIT_HOOK_SETTINGS")` + "\n"
	sessionStart := liveSession.newEventStep(claudecode.SessionStart, `"source":"startup"`)
	for _, event := range []step{sessionStart, liveSession.newPreToolUseStep(0), liveSession.newRequestStep(message), liveSession.newPostToolUseStep("Published.")} {
		script += `eval "$hook" <<'END'` + "\n" + event.stdin + "\nEND\n"
	}
	for _, line := range []string{"Elicitation request received in print mode", "Elicitation resolved by hook: action=accept"} {
		script += fmt.Sprintf(`echo 'now [DEBUG] MCP server %q: %s' >>"$CLAUDE_CODE_DEBUG_LOGS_DIR"`+"\n", server, line)
	}
	run := newCommandStep(answer, "run", "--rules", h.resolvePath(userRules), "--expect", lastRule, "--state", h.resolvePath("jobs"), "--", "sh", "-c", script)
	return h.newJob("`run`, with four hook events", program, run)
}

func (b *bench) newShowPolicyJob(program, rules string) *job {
	h := b.newHomeWithRules(rules)
	h.runStep(program, liveSession.newAcceptStep(message))
	return h.newJob("`log --policy N`", program, newCommandStep(": verified", "log", "--policy", "1"))
}

func (b *bench) newVerifyLogsJob(program string, machineCount int) *job {
	const recordCount = 1000
	h := b.newHome()
	for i := range machineCount {
		b.requireNoError(samplelog.Write(h.resolvePath(fmt.Sprintf("copies/host-%d/user", i)), recordCount, uint64(i), time.Now()))
	}
	lastHost := fmt.Sprintf("host-%d/", machineCount-1)
	_, heads := h.runProcess(program, newCommandStep(lastHost, "verify", h.resolvePath("copies")))
	h.writeFile("heads.txt", heads.head.String())
	return h.newJob(fmt.Sprintf("`verify --heads`, %d logs of %d records", machineCount, recordCount), program,
		newCommandStep(lastHost, "verify", h.resolvePath("copies"), "--heads", h.resolvePath("heads.txt")))
}

func (b *bench) newRuleTestJob(program string, ruleCount, caseCount int) *job {
	var file strings.Builder
	for i := range caseCount {
		fmt.Fprintf(&file, `[[case]]
name    = "case %d"
server  = %q
message = %q
form    = { version = { type = "string" }, channel = { type = "string", enum = ["beta", "stable"] }, notify = { type = "boolean" } }
expect  = { action = "accept", content = { version = %q, channel = "beta", notify = false } }
`, i, server, message, releaseVersion)
	}
	h := b.newHomeWithRules(buildTypicalRules(ruleCount)).writeFile("cases.toml", file.String())
	return h.newJob(fmt.Sprintf("`test`, %d cases on %d rules", caseCount, ruleCount), program,
		newCommandStep(fmt.Sprintf("%d passed, 0 failed", caseCount), "test", "--rules", h.resolvePath(userRules), h.resolvePath("cases.toml")))
}

func (b *bench) newInstallJob(program string, permissionCount int) *job {
	allowed := make([]string, permissionCount)
	for i := range allowed {
		allowed[i] = fmt.Sprintf(`"Bash(make target-%d:*)"`, i)
	}
	h := b.newHome().writeFile(".claude/settings.json", `{"permissions":{"allow":[`+strings.Join(allowed, ",")+"]}}\n")
	return h.newJob(fmt.Sprintf("`install`, %d permissions in the settings", permissionCount), program,
		newCommandStep("Registered", "install"), markUntimed(newCommandStep("Removed", "uninstall")))
}

func (b *bench) newForgetJob(program string, cachedAnswerCount int) *job {
	h := b.newHomeWithRules(formatRule(lastRule, server, "action = \"ask\"\nremember = \"7d\"\nremember_by = \".message\"\n"))
	formatMessage := func(i int) string { return fmt.Sprintf("Confirm release %d", i) }
	for i := range cachedAnswerCount {
		h.runStep(program, liveSession.newAskStep(formatMessage(i), lastRule))
		h.runStep(program, liveSession.newAcceptResultStep())
	}
	return h.newJob(fmt.Sprintf("`forget`, listing %d answers", cachedAnswerCount), program, newCommandStep(formatMessage(cachedAnswerCount-1), "forget"))
}
