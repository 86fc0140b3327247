package claudecode

import (
	"strings"

	"elicit-hook/internal/form"
	"elicit-hook/internal/mcp"
	"elicit-hook/internal/text"
	"elicit-hook/policy"
)

// FormatDecision returns the hook output for the decision d, or "" if d has no response.
func FormatDecision(event Event, d policy.Decision) (string, error) {
	if event == PreToolUse {
		return formatCallDecision(d), nil
	}
	if !d.HasResponse() {
		return "", nil
	}
	return FormatAnswer(event, d.Answer.Action, d.Answer.Content)
}

// FormatAnswer returns the hook output that answers an elicitation with action, or "" if action is no answer.
func FormatAnswer(event Event, action mcp.Action, content form.Content) (string, error) {
	prefix := `{"hookSpecificOutput":{"hookEventName":"` + string(event) + `","action":"` + string(action) + `"`
	switch {
	case action.IsRefusal() && event != ElicitationResult:
		return prefix + "}}\n", nil
	case action.IsRefusal(): // without content, Claude Code 2.1.295 sends the typed values
		content = form.Content{}
	case action != mcp.Accept:
		return "", nil
	case content == nil:
		content = form.Content{}
	}
	values, err := text.EncodeJSON(content)
	if err != nil {
		return "", err
	}
	return prefix + `,"content":` + values + "}}\n", nil
}

// FormatNotice returns the hook output that shows notice to the person and gives reasons to the model. Either may be "".
func FormatNotice(event Event, notice, reasons string) string {
	var members []string
	if notice != "" {
		members = append(members, `"systemMessage":`+quoteMessage(notice))
	}
	if reasons != "" {
		members = append(members, `"hookSpecificOutput":{"hookEventName":"`+string(event)+`","additionalContext":`+quoteMessage(reasons)+"}")
	}
	if members == nil {
		return ""
	}
	return "{" + strings.Join(members, ",") + "}\n"
}

func quoteMessage(message string) string {
	quoted, _ := text.EncodeJSON("elicit-hook: " + message) // a string always encodes
	return quoted
}

// formatCallDecision returns the permission decision for a tool call, or "" if d leaves it to Claude Code.
func formatCallDecision(d policy.Decision) string {
	switch d.Answer.Action {
	case mcp.Accept:
		return formatPermission("allow", d.DescribeCallAnswer())
	case mcp.Ask:
		return formatPermission("ask", d.DescribeCallAnswer())
	case mcp.Decline, mcp.Cancel:
		return FormatDenial(d.DescribeCallAnswer())
	}
	return ""
}

// FormatDenial returns the hook output that denies a tool call.
func FormatDenial(reason string) string { return formatPermission("deny", reason) }

func formatPermission(decision, reason string) string {
	quoted, _ := text.EncodeJSON(text.EscapeControls(text.Truncate("elicit-hook: "+reason, 2000))) // a string always encodes
	return `{"hookSpecificOutput":{"hookEventName":"` + string(PreToolUse) + `","permissionDecision":"` + decision +
		`","permissionDecisionReason":` + quoted + "}}\n"
}

// FormatSlashReply returns the hook output that shows a text in place of a slash command, with no model turn.
func FormatSlashReply(message string) string {
	quoted, _ := text.EncodeJSON(message) // a string always encodes
	return `{"decision":"block","reason":` + quoted +
		`,"hookSpecificOutput":{"hookEventName":"` + string(UserPromptExpansion) + `","suppressOriginalPrompt":true}}` + "\n"
}
