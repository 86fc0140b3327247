package claudetest

import (
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"
)

// A mockModel replays scripted turns. It derives the step index from the conversation in
// each request, so that concurrent agents do not interfere.
type mockModel struct {
	mu          sync.Mutex
	turns       map[string]*turn // by prompt
	toolResults map[string]block // tool results, by call id
	idCount     int
	// userTexts has the text that users sent, at each request.
	userTexts []string
	// requestTimes has the time of each request.
	requestTimes []time.Time
}

// A turn is a prompt and the model's messages that follow it.
type turn struct {
	prompt, finalText string
	steps             [][]block
	// calls has every call of the turn and of its subagents, in order.
	calls []block
}

func newModel() *mockModel {
	return &mockModel{turns: map[string]*turn{}, toolResults: map[string]block{}}
}

// registerTurn adds a turn, which begins when its prompt is sent.
func (m *mockModel) registerTurn(steps []Step) *turn {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.addTurn(steps)
}

func (m *mockModel) addTurn(steps []Step) *turn {
	number := len(m.turns) + 1
	t := &turn{prompt: fmt.Sprintf("Play turn %d.", number), finalText: fmt.Sprintf("Turn %d is over.", number)}
	m.turns[t.prompt] = t
	for _, step := range steps {
		var message []block
		for _, call := range step.calls() {
			message = append(message, m.addCall(t, call))
		}
		t.steps = append(t.steps, message)
	}
	return t
}

func (m *mockModel) addCall(t *turn, call Call) block {
	toolUse := block{Type: "tool_use", ID: m.newID("toolu"), Name: call.Tool, Input: call.Arguments}
	var subagentCalls []block
	if call.subagentSteps != nil {
		subagent := m.addTurn(call.subagentSteps)
		subagentCalls = subagent.calls
		toolUse.Input = Arguments{
			"description":       "Play a turn",
			"prompt":            subagent.prompt,
			"subagent_type":     "general-purpose",
			"run_in_background": false,
		}
	}
	t.calls = append(append(t.calls, toolUse), subagentCalls...)
	return toolUse
}

func (m *mockModel) newID(prefix string) string {
	m.idCount++
	return fmt.Sprintf("%s_%d", prefix, m.idCount)
}

// recordRequest stores the user text and the arrival time of a request.
func (m *mockModel) recordRequest(conversation []message) {
	var userText strings.Builder
	for _, message := range conversation {
		if message.Role != "assistant" {
			userText.WriteString(message.Content.joinText() + "\n")
		}
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	m.userTexts = append(m.userTexts, userText.String())
	m.requestTimes = append(m.requestTimes, time.Now())
}

// buildReply stores the conversation's tool results and returns the next assistant message.
func (m *mockModel) buildReply(conversation []message) (id string, content []block) {
	m.mu.Lock()
	defer m.mu.Unlock()
	var current *turn
	stepIndex := 0
	for _, message := range conversation {
		if message.Role == "assistant" {
			stepIndex++
			continue
		}
		for _, b := range message.Content {
			if b.Type == "tool_result" {
				m.toolResults[b.ToolUseID] = b
			} else if t, found := m.turns[strings.TrimSpace(b.Text)]; found {
				current, stepIndex = t, 0
			}
		}
	}
	switch {
	case current == nil:
		content = newTextBlocks("Nothing is planned.")
	case stepIndex < len(current.steps):
		content = current.steps[stepIndex]
	default:
		content = newTextBlocks(current.finalText)
	}
	return m.newID("msg"), content
}

// ModelRequests returns, for each request that the model has had in a conversation, the text of all its user messages.
func (c *Client) ModelRequests() []string {
	c.model.mu.Lock()
	defer c.model.mu.Unlock()
	return slices.Clone(c.model.userTexts)
}

// ModelRequestTimes returns when each request reached the model.
func (c *Client) ModelRequestTimes() []time.Time {
	c.model.mu.Lock()
	defer c.model.mu.Unlock()
	return slices.Clone(c.model.requestTimes)
}

// collectResults returns the turn's results so far, and whether every call has one.
func (m *mockModel) collectResults(t *turn) (results []Result, isComplete bool) {
	m.mu.Lock()
	defer m.mu.Unlock()
	for _, call := range t.calls {
		if b, found := m.toolResults[call.ID]; found {
			results = append(results, Result{ID: call.ID, Tool: call.Name, Text: b.Content.joinText(), IsError: b.IsError})
		}
	}
	return results, len(results) == len(t.calls)
}
