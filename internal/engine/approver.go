package engine

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	"elicit-hook/internal/audit"
	"elicit-hook/internal/audit/redact"
	"elicit-hook/internal/mcp"
	"elicit-hook/internal/subprocess"
	"elicit-hook/internal/text"
	"elicit-hook/policy"
	"elicit-hook/rules"
)

func (e *Engine) runApprover(ctx context.Context, ruleRef policy.RuleRef, subject *rules.Subject) (policy.ApproverReply, error) {
	input, err := text.EncodeJSON(e.buildApproverInput(subject))
	if err != nil {
		return policy.ApproverReply{}, err
	}
	command := ruleRef.RuleFile.ResolveCommand(ruleRef.Rule.Command)
	output, err := subprocess.Run(ctx, subprocess.Job{
		Env:         e.Env,
		Args:        command.Args,
		Dir:         ruleRef.RuleFile.Dir(),
		Stdin:       input + "\n",
		Timeout:     command.Timeout,
		SanitizeEnv: ruleRef.RuleFile.Scope == policy.ScopeManaged,
	})
	e.Warn(text.Truncate(output.Stderr, 4<<10))
	if err != nil {
		return policy.ApproverReply{}, err
	}
	return parseReply(output.Stdout)
}

// buildApproverInput is what jq sees, with the stage, who is asking, and where the conversation can be read.
func (e *Engine) buildApproverInput(subject *rules.Subject) map[string]any {
	input := maps.Clone(subject.Input())
	input["user"], input["hostname"] = audit.LookupAuthor()
	input["on"] = string(subject.Stage())
	input["transcript"] = e.TranscriptPath
	return input
}

// maskApproverReason returns the reason of the approver that refused or asked, as the log would show it.
func (e *Engine) maskApproverReason(state decisionState) string {
	d := state.decision
	index := slices.IndexFunc(d.Replies, func(reply policy.ApproverReply) bool { return reply.Action == d.Answer.Action })
	if index < 0 || d.Answer.Action == mcp.Accept || state.record == nil {
		return ""
	}
	reason := d.Replies[index].Reason
	d.Reasons = nil
	d.Replies = slices.Clone(d.Replies) // the content of each is masked in the reason
	for i := range d.Replies {
		d.Replies[i].Reason = ""
	}
	d.Replies[index].Reason = reason
	record, err := redact.BuildRecord(state.subjects, d, state.secrets, e.Store.LoadFingerprintKey)
	if err != nil {
		return ""
	}
	return record.Reason
}

// parseReply reads an approver's output. Its errors quote none of it.
func parseReply(output string) (policy.ApproverReply, error) {
	const expectedFormat = `one JSON object with "action", and optionally "content", "reason" and "approver"`
	output = strings.TrimSpace(strings.TrimPrefix(output, "\ufeff"))
	if output == "" {
		return policy.ApproverReply{}, errors.New("it printed nothing")
	}
	var reply policy.ApproverReply
	decoder := json.NewDecoder(strings.NewReader(output))
	decoder.UseNumber()
	if err := decoder.Decode(&reply); err != nil {
		return policy.ApproverReply{}, fmt.Errorf("its output is not %s", expectedFormat)
	}
	if _, err := decoder.Token(); !errors.Is(err, io.EOF) {
		return policy.ApproverReply{}, fmt.Errorf("it printed more than %s", expectedFormat)
	}
	reply.Action = mcp.Action(strings.ToLower(string(reply.Action)))
	if reply.Action != mcp.Accept && reply.Action != mcp.Ask && !reply.Action.IsRefusal() {
		return policy.ApproverReply{}, errors.New("its action is not accept, decline, cancel or ask")
	}
	return reply, nil
}
