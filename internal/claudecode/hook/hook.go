// Package hook handles one event from Claude Code: it reads the payload, runs the engine, and prints the answer.
package hook

import (
	"context"
	"fmt"
	"io"
	"os/signal"
	"strings"
	"syscall"
	"time"

	"elicit-hook/internal/claudecode"
	"elicit-hook/internal/text"
)

// Hook holds the configuration and dependencies of the hook. Environment variables are read from the process.
type Hook struct {
	// Command is the program and the arguments that this process was started with.
	Command                              []string
	ManagedRulesPath, ManagedSettingsDir string
	ExplicitRulePaths                    []string
	// Program is the path of this executable.
	Program string
	// StateFlag is the value of --state, or "".
	StateFlag      string
	Stdout, Stderr io.Writer
	Now            func() time.Time
	Version        func() string
	// RunSlashCommand runs what was typed after /elicit in a session, and returns the reply.
	RunSlashCommand func(p *claudecode.Payload) string
}

// Run handles the payload on stdin. It fails only if the payload is invalid or the answer cannot be printed.
func (h *Hook) Run(ctx context.Context, stdin io.Reader) error {
	p, err := claudecode.ReadPayload(stdin)
	e := h.newEvent(ctx, p)
	switch {
	case err != nil:
		return e.handleInvalidPayload(err)
	case p.IsProbe:
		return e.handleProbe()
	case e.isDuplicate():
		return nil
	}
	switch p.Event {
	case claudecode.Elicitation:
		return e.handleRequest()
	case claudecode.ElicitationResult:
		e.saveVersions()
		return e.newEngine().DecideResult(ctx, e.readResult())
	case claudecode.Notification:
		if p.Server != "" { // it reports the end of a dialog
			h.warn(e.dialogs.HandleNotification(e.buildOrigin(), p.Action))
		}
	case claudecode.UserPromptExpansion:
		return e.handleSlashCommand()
	case claudecode.Stop:
		e.handleStop()
	case claudecode.SessionEnd:
		h.warn(e.session.DeleteRecentAnswers())
		h.warn(e.dialogs.TruncateOwnDialogs())
		h.warn(e.calls.CloseSession(p, h.Now()))
	case claudecode.SessionStart:
		return e.handleSessionStart()
	case claudecode.PreToolUse:
		if p.ResourceServer != "" {
			h.warn(e.calls.RecordResourceRead(p.ResourceServer))
		} else if p.Call != nil {
			return e.openCall(p.Call)
		}
	case claudecode.PermissionRequest:
		if p.Call != nil {
			e.recordPrompt()
		}
	case claudecode.PostToolUse, claudecode.PostToolUseFailure:
		if p.Call != nil {
			e.closeCall()
		}
	case claudecode.PostToolBatch:
		_ = e.calls.CloseBatch(p.BatchCallIDs) // a call that stays open only makes rules ask
	}
	return nil
}

// warn writes err, unless it is nil, to stderr, which Claude Code keeps only in its debug log.
func (h *Hook) warn(err error) {
	if err == nil {
		return
	}
	for line := range strings.Lines(err.Error()) {
		fmt.Fprintln(h.Stderr, "elicit-hook:", text.EscapeControls(strings.TrimSuffix(line, "\n")))
	}
}

func (h *Hook) print(output string) error {
	if output == "" {
		return nil
	}
	signal.Ignore(syscall.SIGPIPE) // so that a closed stdout is an error that can be logged
	_, err := io.WriteString(h.Stdout, output)
	return err
}

// handleSlashCommand runs /elicit if the command that was typed is elicit-hook's own, which only a person can run.
func (e *event) handleSlashCommand() error {
	skill := e.payload.Command.FindSkill()
	if !skill.IsGenerated() || e.payload.SessionID == "" {
		return nil
	}
	if skill.State == claudecode.SkillModified {
		return e.hook.print(claudecode.FormatSlashReply("elicit-hook: nothing was done, as " + skill.Path + " was edited; run `elicit-hook install`"))
	}
	return e.hook.print(claudecode.FormatSlashReply(e.hook.RunSlashCommand(e.payload)))
}
