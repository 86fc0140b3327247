package hook

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"elicit-hook/internal/claudecode"
	"elicit-hook/internal/store"
	"elicit-hook/internal/text"
)

// handleStop closes the calls that were denied, and shows the notices that no call has shown. Those are
// mostly of subagents. The events around a subagent cannot show them: Claude Code shows nothing from
// SubagentStop, and the Agent tool returns as soon as a background subagent starts.
func (e *event) handleStop() {
	if e.payload.AgentID == "" {
		e.calls.CloseTurn(e.payload, e.hook.Now())
		e.printNotices(e.session.DrainAllNotices(), "")
		e.session.DeleteExpiredClaims(e.hook.Now())
		e.state.DeleteExpiredIfDue(e.hook.Now(), 20*time.Millisecond) // so that typed values are deleted when they expire
	}
}

// printNotices prints every problem, and then the first maxAnswerCount distinct answers. reasons is for the model.
func (e *event) printNotices(notices store.Notices, reasons string) {
	const maxAnswerCount = 5
	var lines []string
	if notices.IsIncomplete {
		if err := e.state.CheckWritable(); err != nil {
			lines = append(lines, text.EscapeControls(describeUnwritableLog(err)))
		}
	}
	problemLines, _ := collapseLines(notices.Problems, len(notices.Problems))
	answerLines, omittedCount := collapseLines(notices.Answers, maxAnswerCount)
	lines = slices.Concat(lines, problemLines, answerLines)
	omittedCount += notices.OmittedCount
	if omittedCount > 0 {
		lines = append(lines, fmt.Sprintf("and %d more; see `elicit-hook log`", omittedCount))
	}
	e.hook.warn(e.hook.print(claudecode.FormatNotice(e.payload.Event, strings.Join(lines, " | "), reasons)))
}

// collapseLines returns the first maxLineCount distinct lines, each with its number of occurrences if that
// is more than one. omittedCount is the number of lines that the result does not cover.
func collapseLines(lines []string, maxLineCount int) (collapsed []string, omittedCount int) {
	counts := map[string]int{}
	for _, line := range lines {
		switch {
		case counts[line] > 0:
		case len(collapsed) < maxLineCount:
			collapsed = append(collapsed, line)
		default:
			omittedCount++
			continue
		}
		counts[line]++
	}
	for i, line := range collapsed {
		if counts[line] > 1 {
			collapsed[i] = fmt.Sprintf("%s (%d times)", line, counts[line])
		}
	}
	return collapsed, omittedCount
}
