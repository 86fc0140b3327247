package claudetest

import (
	"strconv"
	"strings"
)

// Text that the terminal interface shows in certain states.
const (
	PermissionPromptText = "Do you want to proceed?"
	DialogText           = "requests your input"
	InterruptedText      = "Interrupted"
)

const idleText = "? for shortcuts"

// A Terminal is the client's interactive interface.
type Terminal struct {
	*Pane
	client *Client
	turn   *turn
}

// StartTerminal starts the client and waits until it takes input. The client is stopped
// when the test ends.
func (c *Client) StartTerminal() *Terminal {
	c.t.Helper()
	term := &Terminal{Pane: c.StartPane(append([]string{c.claudePath}, c.prepareFlags()...)...), client: c}
	term.WaitForText(idleText)
	return term
}

// StartTurn submits a scripted turn and returns without waiting, so that the test can
// answer prompts and dialogs.
func (term *Terminal) StartTurn(steps ...Step) {
	term.client.t.Helper()
	term.turn = term.client.model.registerTurn(steps)
	term.TypeText(term.turn.prompt)
	term.runTmux("send-keys", "Enter")
}

// RunSlashCommand types a slash command, and waits until its reply is on the screen once more than before.
func (term *Terminal) RunSlashCommand(command, reply string) {
	term.client.t.Helper()
	previousCount := strings.Count(term.CaptureScreen(), reply)
	term.runTmux("send-keys", "-l", "--", command+" ") // the space closes the menu of commands
	term.PressKeys("Enter")
	term.waitUntil(strconv.Quote(reply), func() bool { return strings.Count(term.CaptureScreen(), reply) > previousCount })
}

// WaitForTurnEnd waits for the end of the latest turn and of its subagents, and returns
// the results of its calls in the script's order. An interrupted turn has no
// such end: wait for InterruptedText.
func (term *Terminal) WaitForTurnEnd() []Result {
	term.client.t.Helper()
	var results []Result
	term.waitUntil("a result for every call", func() (isComplete bool) {
		results, isComplete = term.client.model.collectResults(term.turn)
		return isComplete
	})
	term.WaitForText(term.turn.finalText)
	return results
}
