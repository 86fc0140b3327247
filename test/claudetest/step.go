package claudetest

// Arguments are a tool's input.
type Arguments = map[string]any

// A Step is one message from the model: a Call, or ParallelCalls.
type Step interface {
	calls() []Call
}

// A Call is one use of a tool.
type Call struct {
	// Tool is the name that the model sees, such as mcp__desk__publish.
	Tool      string
	Arguments Arguments

	subagentSteps []Step
}

func (c Call) calls() []Call { return []Call{c} }

// ParallelCalls is several calls in one message. The client overlaps them only if
// their tools are read-only.
type ParallelCalls []Call

func (p ParallelCalls) calls() []Call { return p }

// NewSubagentCall returns a call that delegates steps to a subagent. Their results follow
// the call's own. In the terminal the client runs a subagent in the background.
func NewSubagentCall(steps ...Step) Call {
	return Call{Tool: "Agent", subagentSteps: steps}
}

// A Result is the tool result that the client sent to the model.
type Result struct {
	// ID is the call's tool_use_id.
	ID      string
	Tool    string
	Text    string
	IsError bool
}
