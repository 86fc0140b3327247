package main

import (
	"fmt"

	"elicit-hook/internal/audit"
	"elicit-hook/internal/claudecode"
	"elicit-hook/internal/mcp"
)

const (
	server  = "release-desk"
	message = "Confirm the release details"
	schema  = `{"type":"object","properties":{"version":{"type":"string","title":"Version"},` +
		`"channel":{"type":"string","title":"Channel","enum":["beta","stable"]},` +
		`"notify":{"type":"boolean","title":"Notify","default":false}},"required":["version","channel"]}`
	content = `{"channel":"beta","notify":false,"version":"` + releaseVersion + `"}`
	answer  = `{"hookSpecificOutput":{"hookEventName":"Elicitation","action":"accept","content":` + content + "}}\n"
)

// releaseNote is ordinary text, of which large inputs are made.
const releaseNote = "This release changes the export of large tables. "

// A session makes the events of one Claude Code session. Their text is printable ASCII, which Go
// quotes as JSON does.
type session int

const liveSession session = 0

func (s session) newEventStep(name claudecode.Event, members string) step {
	return step{stdin: fmt.Sprintf(`{"session_id":"00000000-0000-4000-8000-%012d","transcript_path":"/home/user/.claude/projects/app/%[1]d.jsonl",`+
		`"cwd":"/home/user/app","prompt_id":"00000000-0000-4000-9000-%012[1]d","hook_event_name":%q,%s}`, s, name, members)}
}

func (s session) newRequestStep(text string) step {
	return s.newEventStep(claudecode.Elicitation, fmt.Sprintf(`"mcp_server_name":%q,"message":%q,"mode":"form","requested_schema":%s`, server, text, schema))
}

func (s session) newAcceptStep(text string) step {
	request := s.newRequestStep(text)
	request.expectedOutput = answer
	request.record = entry{audit.EventRequest, mcp.Accept, lastRule}
	return request
}

func (s session) newAskStep(text, rule string) step {
	request := s.newRequestStep(text)
	request.record = entry{audit.EventRequest, mcp.Ask, rule}
	return request
}

func (s session) newAcceptResultStep() step {
	result := s.newEventStep(claudecode.ElicitationResult, fmt.Sprintf(`"mcp_server_name":%q,"mode":"form","action":"accept","content":%s`, server, content))
	result.record = entry{event: audit.EventResult, action: mcp.Accept}
	return result
}

func formatCall(id int) string {
	return fmt.Sprintf(`"tool_name":"mcp__%s__publish_release","tool_input":{"branch":"main","notes":"Fixes the export of large tables."},`+
		`"tool_use_id":"toolu_%024d","mcp_server":{"name":%[1]q,"source":"user"}`, server, id)
}

func formatResponse(text string) string {
	return fmt.Sprintf(`"tool_response":[{"type":"text","text":%q}]`, text)
}

func (s session) newPreToolUseStep(id int) step {
	return s.newEventStep(claudecode.PreToolUse, formatCall(id))
}

func (s session) newPermissionRequestStep() step {
	return s.newEventStep(claudecode.PermissionRequest, formatCall(0))
}

// newApprovedCallStep opens a call that a rule lets run.
func (s session) newApprovedCallStep() step {
	open := s.newPreToolUseStep(0)
	open.expectedOutput = `"permissionDecision":"allow"`
	open.record = entry{audit.EventCall, mcp.Accept, lastRule}
	return open
}

func (s session) newPostToolUseStep(text string) step {
	end := s.newEventStep(claudecode.PostToolUse, formatCall(0)+","+formatResponse(text))
	end.endsCall = true
	return end
}

// newNoticeStep ends a call during which a rule accepted.
func (s session) newNoticeStep() step {
	end := s.newPostToolUseStep("Published.")
	end.expectedOutput = `"elicit-hook: accepted `
	return end
}

// newWithdrawalStep returns the notification of a dialog that its server withdrew.
func (s session) newWithdrawalStep() step {
	text := `Elicitation response for server "` + server + `": cancel`
	notification := s.newEventStep(claudecode.Notification, fmt.Sprintf(`"notification_type":%q,"message":%q`, claudecode.ElicitationResponseType, text))
	notification.record = entry{event: audit.EventWithdrawal}
	return notification
}

// newDecisionJob returns a job that times one accept. It consumes the notice, so that each run starts from the same state.
func (h home) newDecisionJob(name, program, text string) *job {
	return h.newJob(name, program, liveSession.newAcceptStep(text), markUntimed(liveSession.newNoticeStep()))
}
