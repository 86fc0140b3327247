package claudetest

import "strconv"

// StartCustomTurn is like StartTurn, with the given prompt and finalText. The end of the
// turn is detected by finalText, so it must be unique.
func (term *Terminal) StartCustomTurn(prompt, finalText string, steps ...Step) {
	term.client.t.Helper()
	model := term.client.model
	term.turn = model.registerTurn(steps)
	model.mu.Lock()
	term.turn.finalText = finalText
	model.turns[prompt] = term.turn
	model.mu.Unlock()
	term.TypeText(prompt)
	term.runTmux("send-keys", "Enter")
}

// ResizeWindow sets the width of the terminal to columnCount.
func (term *Terminal) ResizeWindow(columnCount int) {
	term.client.t.Helper()
	term.runTmux("resize-window", "-x", strconv.Itoa(columnCount))
	term.waitUntilStable()
}

// CaptureColoredScreen returns the screen with its color escape sequences, once it is stable.
func (term *Terminal) CaptureColoredScreen() string {
	term.client.t.Helper()
	term.waitUntilStable()
	return term.runTmux("capture-pane", "-p", "-e")
}
