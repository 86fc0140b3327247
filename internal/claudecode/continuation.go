package claudecode

import (
	"os"
	"slices"
	"strconv"
	"strings"
	"time"
)

// Continuation says whether a call outlives the event that reports its end.
type Continuation struct {
	// TaskID is set if Claude Code moved the call to the background, where it keeps running.
	TaskID string
	// Abandoned is set if the call failed, and its server is not known to have stopped working on it.
	Abandoned bool
}

func readContinuation(event Event, fields payloadFields) Continuation {
	const maxPrefixBytes = 1 << 10
	continuation := Continuation{Abandoned: event == PostToolUseFailure && !isServerFailure(fields)}
	// Managed hooks also get PostToolUse for a failed call. It does not say whether the server has stopped.
	if strings.HasPrefix(fields["tool_response"].Str, "Error: ") {
		continuation.Abandoned = true
	}
	response := fields["tool_response"].Raw
	if _, notice, ok := strings.Cut(response[:min(len(response), maxPrefixBytes)], `"MCP tool \"`); ok {
		if _, task, ok := strings.Cut(notice, "background as task "); ok {
			continuation.TaskID = task[:max(0, strings.IndexAny(task, ` .,;"\`))]
		}
	}
	return continuation
}

// isServerFailure reports whether a call's failure is the server's own answer. No field of the
// payload says so: a tool error and a JSON-RPC error both arrive as the server's bare text. So a
// failure counts only if nobody interrupted the call, Claude Code cannot yet have timed out,
// and the text comes from neither Claude Code nor its transport.
func isServerFailure(fields payloadFields) bool {
	failure := fields["error"].Str
	duration := time.Duration(fields["duration_ms"].Int()) * time.Millisecond
	clientStoppedWaiting := fields["is_interrupt"].Bool() || duration >= getMinToolTimeout()
	return failure != "" && !clientStoppedWaiting && !isClientGeneratedError(failure)
}

// getMinToolTimeout returns the shortest timeout that Claude Code applies to a call, unless its server has a timeout of its own.
func getMinToolTimeout() time.Duration {
	timeout := 5 * time.Minute // for an idle call over HTTP
	for _, variable := range []string{"MCP_TOOL_TIMEOUT", "CLAUDE_CODE_MCP_TOOL_IDLE_TIMEOUT"} {
		milliseconds, err := strconv.ParseInt(os.Getenv(variable), 10, 32)
		if err == nil && milliseconds > 0 {
			timeout = min(timeout, time.Duration(milliseconds)*time.Millisecond)
		}
	}
	return timeout
}

// isClientGeneratedError reports whether failure refers to the server, as all of Claude Code's own messages
// do, or is a connection error.
func isClientGeneratedError(failure string) bool {
	prefixes := []string{
		"MCP server ", "MCP tool ", "MCP task ", "MCP transport ",
		"Connection closed", "MCP error -32000: Connection closed", "MCP error -32001: ", "Not connected",
		"The operation timed out", "The operation was aborted", "Streamable HTTP error", "Error POSTing ",
		"Unexpected content type", "SSE error", "SSE stream disconnected", "WebSocket is not open",
	}
	// Claude Code's HTTP client puts an error code in front of these.
	phrases := []string{`MCP server "`, "The socket connection ", "in the second argument to fetch()"}
	const gatewayTimeoutMessage = "Request timed out" // from an MCP gateway, whose upstream server may still be running
	hasPrefix := func(prefix string) bool { return strings.HasPrefix(failure, prefix) }
	contains := func(phrase string) bool { return strings.Contains(failure, phrase) }
	return slices.ContainsFunc(prefixes, hasPrefix) || slices.ContainsFunc(phrases, contains) || failure == gatewayTimeoutMessage
}
