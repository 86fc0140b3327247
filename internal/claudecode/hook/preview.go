package hook

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"

	"elicit-hook/internal/claudecode"
	"elicit-hook/internal/engine"
	"elicit-hook/internal/mcp"
	"elicit-hook/internal/store"
	"elicit-hook/policy"
	"elicit-hook/rules"
)

// Preview decides a call, a request or a result as the hook would now, but writes and runs nothing.
// A call, if given, replaces those that the session has open.
func (h *Hook) Preview(ctx context.Context, p *claudecode.Payload, call *mcp.Call) (policy.Decision, error) {
	e := h.newEvent(ctx, p)
	switch p.Event {
	case claudecode.Elicitation:
		calls := []*mcp.Call{call}
		if call == nil {
			calls = e.calls.ListCandidateCalls(p, h.Now(), false)
		}
		return e.newEngine().Preview(e.ctx, rules.NewSubjects(setServerSource(e.readRequest(), calls...), calls), true), nil
	case claudecode.PreToolUse:
		if p.Call == nil {
			return policy.Decision{}, errors.New("rules apply only to MCP tools, whose names start with " + claudecode.ToolPrefix)
		}
		subject := rules.NewCallSubject(setServerSource(e.buildOrigin(), p.Call), p.Call)
		return e.newEngine().Preview(e.ctx, []*rules.Subject{subject}, true), nil
	case claudecode.ElicitationResult:
		return e.newEngine().PreviewResult(e.ctx, e.readResult()), nil
	}
	return policy.Decision{}, fmt.Errorf("rules do not apply to %s; give a PreToolUse, Elicitation or ElicitationResult payload", p.Event)
}

// ProbeReply is what the hook prints for doctor's sample, in place of an answer.
type ProbeReply struct {
	Version string    `json:"elicit_hook"`
	State   store.Dir `json:"state"`
	// IgnoredState says why State is not the directory that the environment names, or is empty.
	IgnoredState string   `json:"ignored_state,omitempty"`
	Rules        []string `json:"rules"` // given with --rules
	// UserRules is where the hook looks for the user's file. It is nil from a version that does not say.
	UserRules *string `json:"user_rules"`
}

// handleProbe decides doctor's sample with the real rules, and records it in a directory that it then deletes.
func (e *event) handleProbe() error {
	userRules := claudecode.SessionDirs{}.LocateRules("", nil).UserPath
	probeReply := ProbeReply{Version: e.hook.Version(), State: e.state, Rules: e.hook.ExplicitRulePaths, UserRules: &userRules}
	if e.stateOverrideErr != nil {
		probeReply.IgnoredState = e.stateOverrideErr.Error()
	}
	reply, err := json.Marshal(probeReply)
	if err != nil {
		return err
	}
	subjects := rules.NewSubjects(e.readRequest(), nil)
	decision := e.newEngine().Preview(e.ctx, subjects, false)
	tempDir, err := os.MkdirTemp("", "elicit-hook-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(tempDir)
	if err := engine.WriteProbeRecord(store.Dir(tempDir), subjects, decision); err != nil {
		return err
	}
	return e.hook.print(string(reply) + "\n")
}
