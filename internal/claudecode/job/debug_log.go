package job

import (
	"bufio"
	"io"
	"os"
	"regexp"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"elicit-hook/internal/claudecode"
	"elicit-hook/internal/mcp"
)

// debugLogVariable names the file of Claude Code's debug log, which DEBUG_SDK turns on.
const debugLogVariable = "CLAUDE_CODE_DEBUG_LOGS_DIR"

// A debugLog is what Claude Code's debug log says of each server, by name. No hook event reports the answer that a
// server got if a hook answered, so this is the only evidence that another hook overruled ours. Its format is not
// documented, so an accept that it does not confirm fails the job.
type debugLog map[string]*serverActivity

type serverActivity struct {
	callCount, formCount int
	// acceptCount and refusalCount count the answers of hooks that were sent to the server.
	acceptCount, refusalCount int
	// hasConflictingAnswers is set if hooks may have accepted one form with different content.
	hasConflictingAnswers bool
	// hasDisconnected is set if the connection closed during a call, and hasFailedToStart if there never was one.
	hasDisconnected, hasFailedToStart bool
}

func (l debugLog) getActivity(server string) *serverActivity {
	if l[server] == nil {
		l[server] = &serverActivity{}
	}
	return l[server]
}

// readDebugLog reads the file at path, after the part that Claude Code has rotated out. It skips a file that cannot be read.
func readDebugLog(path string) debugLog {
	log := debugLog{}
	var parts []io.Reader
	for _, partPath := range []string{strings.TrimSuffix(path, ".txt") + ".1.txt", path} {
		if file, err := os.Open(partPath); err == nil {
			defer file.Close()
			parts = append(parts, file)
		}
	}
	// A message that has a line break is written as a JSON string.
	linePattern := regexp.MustCompile(`^\S+ \[[A-Z]+\] "?(?:MCP server \\?"(.*?)\\?":? )?(.*)`)
	var forms overlappingForms
	lines := bufio.NewScanner(io.MultiReader(parts...))
	lines.Buffer(nil, 2*claudecode.MaxPayloadBytes)
	for lines.Scan() {
		match := linePattern.FindStringSubmatch(lines.Text())
		switch {
		case match == nil:
		case match[1] == "":
			forms.addHookMessage(match[2])
		default:
			log.getActivity(match[1]).addMessage(match[2], &forms)
		}
	}
	return log
}

func (s *serverActivity) addMessage(message string, forms *overlappingForms) {
	hasPrefix := func(prefix string) bool { return strings.HasPrefix(message, prefix) }
	answer, isResolved := strings.CutPrefix(message, "Elicitation resolved by hook: ")
	switch {
	case hasPrefix("Calling MCP tool: "):
		s.callCount++
	case hasPrefix("Tool '") && strings.HasSuffix(message, "Connection closed"):
		s.hasDisconnected = true
	case hasPrefix("Connection failed"):
		s.hasFailedToStart = true
	case hasPrefix("Cancelled an elicitation request received outside a tool call"):
		s.formCount++
	case hasPrefix("Elicitation request received"), hasPrefix("Received elicitation request"):
		s.formCount++
		forms.formCount++
	case isResolved:
		if strings.HasPrefix(answer, "action=accept") || strings.HasPrefix(answer, `{"action":"accept"`) { // the second is 2.1.295's
			s.acceptCount++
		} else {
			s.refusalCount++
		}
		s.hasConflictingAnswers = forms.resolveForm() || s.hasConflictingAnswers
	}
}

// overlappingForms collects the output of hooks while any form is open. The log does not say which form an output answers.
type overlappingForms struct {
	formCount, resolvedCount int
	// outputCount counts the JSON outputs, and quotedCount those that the log quotes whole and unmasked: a command's, on one line.
	outputCount, quotedCount int
	acceptedContents         []string
	previousMessage          string
}

func (f *overlappingForms) addHookMessage(message string) {
	if f.formCount == 0 {
		return
	}
	output, isQuoted := strings.CutPrefix(message, "Hooks: Parsed initial response: ")
	if isQuoted && gjson.Valid(output) && !strings.Contains(output, "[REDACTED") {
		answer := gjson.Get(output, "hookSpecificOutput")
		if event := claudecode.Event(answer.Get("hookEventName").Str); event == "" || event == claudecode.Elicitation {
			f.quotedCount++
		}
		if mcp.Action(answer.Get("action").Str) == mcp.Accept {
			f.acceptedContents = append(f.acceptedContents, answer.Get(`content|@pretty:{"sortKeys":true}`).Raw)
		}
	}
	isFromToolHook := strings.HasPrefix(f.previousMessage, string(claudecode.PreToolUse)) || strings.HasPrefix(f.previousMessage, string(claudecode.PostToolUse))
	if message == "Successfully parsed and validated hook JSON output" && !isFromToolHook {
		f.outputCount++
	}
	f.previousMessage = message
}

// resolveForm ends one form. At the last, it reports whether a further hook answered, and not verifiably the same.
func (f *overlappingForms) resolveForm() (hasConflict bool) {
	f.resolvedCount++
	if f.resolvedCount < f.formCount {
		return false
	}
	hasExtraAccept := len(f.acceptedContents) > f.formCount
	hasUnquotedOutput := f.outputCount > f.formCount && f.outputCount > f.quotedCount
	hasConflict = hasUnquotedOutput || hasExtraAccept && len(slices.Compact(f.acceptedContents)) > 1
	*f = overlappingForms{}
	return hasConflict
}
