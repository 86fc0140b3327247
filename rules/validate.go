package rules

import (
	"errors"
	"slices"
	"strings"

	"elicit-hook/internal/mcp"
	"elicit-hook/internal/text"
	"elicit-hook/internal/tomlfile"
)

const missingCommandMessage = `command is missing; add command = ["program", "argument"]`

// A violation is a combination of keys that is unsafe or meaningless. It is reported at the line of key.
type violation struct{ key, message string }

// A validator collects the violations of one rule. It reports none that only follows from one of keyErrors.
type validator struct {
	*Rule
	keyErrors  tomlfile.KeyErrors
	violations []violation
}

func (r *Rule) listViolations(keyErrors tomlfile.KeyErrors) []violation {
	v := validator{Rule: r, keyErrors: keyErrors}
	v.rejectIf(v.lacksKey("action"), "", `action is missing; add action = "accept", "decline", "cancel", "ask", "delegate" or "pass"`)
	v.validateConditions()
	v.validateEffects()
	if r.isCallOnly() {
		v.validateCallOnly()
	}
	return v.violations
}

func (v *validator) reject(key, message string) {
	v.violations = append(v.violations, violation{key, message})
}

func (v *validator) rejectIf(isViolated bool, key, message string) {
	if isViolated {
		v.reject(key, message)
	}
}

func (v *validator) lacksKey(name string) bool { return !isKeyWritten(name, v.table, v.keyErrors) }

// isKeyWritten reports whether table has the key name, even if it is invalid or misspelt.
func isKeyWritten(name string, table tomlfile.Table, keyErrors tomlfile.KeyErrors) bool {
	return table[name] != nil || slices.ContainsFunc(keyErrors, func(e tomlfile.KeyError) bool {
		return errors.Is(e.Cause, tomlfile.ErrUnknownKey) && text.FindClosest(e.Key, []string{name}) != ""
	})
}

func (v *validator) validateConditions() {
	_, hasJSONArguments := v.table[argumentsKey].(string)
	v.rejectIf(v.table[otherArgumentsKey] != nil && (hasJSONArguments || v.lacksKey(argumentsKey)),
		otherArgumentsKey, `other_arguments: it needs arguments as a table; add arguments = { name = "value" }`)
	canAnswer := v.Action == mcp.Accept || v.Action == mcp.Delegate
	v.rejectIf(v.table[readOnlyKey] != nil && v.table[toolKey] == false,
		readOnlyKey, "read_only: it describes a tool, and tool = false means that none is running; keep one")
	mayRequireReadOnly := !v.lacksKey(readOnlyKey) && v.table[readOnlyKey] != false // an invalid value has its own error
	lacksTool := v.lacksKey(toolKey) && !mayRequireReadOnly || v.table[toolKey] == false
	switch {
	case v.Action == mcp.Accept && v.HasStage(OnCall) && (v.lacksKey("server") || lacksTool):
		v.reject("action", `a rule that lets a call run needs both server and tool; add server = "NAME" and tool = "NAME"`)
	case canAnswer && v.lacksKey("server"):
		v.reject("action", `server is missing, and every accept or delegate rule needs it; add server = "NAME"`)
	case v.Action == mcp.Accept && v.keyErrors == nil && !v.HasMode(mcp.URLMode):
		v.rejectIf(v.Content == nil && v.Compute == nil && !v.HasSpecificCondition(),
			"action", "this would accept every form of the server; add content, compute, message, message_regex, tool or when")
	}
	v.rejectIf(canAnswer && v.HasMode(mcp.URLMode),
		"mode", "mode: a URL request is never accepted for you, as nobody would see the address; decline, cancel or ask")
}

func (v *validator) validateEffects() {
	hasAction := v.Action != ""
	isDelegate := v.Action == mcp.Delegate
	v.rejectIf(v.Remember != nil && hasAction && v.Action != mcp.Ask,
		"remember", `remember: it repeats a person's answer, so it needs action = "ask"`)
	v.rejectIf(v.RememberBy != nil && v.lacksKey("remember"),
		"remember_by", `remember_by: it needs remember; add remember = "session"`)
	v.rejectIf(isDelegate && v.lacksKey("command"),
		"action", missingCommandMessage)
	v.rejectIf(hasAction && !isDelegate && v.Command.Args != nil,
		"command", `command: it only runs with action = "delegate"; to run one after a decision, use [[notify]]`)
	v.rejectIf(isDelegate && (v.Content != nil || v.Compute != nil),
		"action", "an approver gives the content itself; remove content and compute")
	v.rejectIf(v.HasStage(OnResult) && (v.Action == mcp.Ask || isDelegate),
		"action", "action: a result is already answered; use decline, cancel, accept or pass")
	v.rejectIf(v.HasStage(OnResult) && v.Limit != nil,
		"limit", "limit: past it a rule asks, which a result rule cannot; move it to a request rule")
	for _, name := range v.listComputedFields() {
		if v.Content[name] != nil {
			v.reject("compute", "compute: "+text.Quote(name)+" is in content too; keep one")
		}
	}
}

// validateCallOnly finds the keys that mean nothing in a rule that is only for calls.
func (v *validator) validateCallOnly() {
	const fix = `remove it, or write on = ["call", "request"]`
	for i := range ruleKeys {
		if key := &ruleKeys[i]; key.describesForm && v.table[key.name] != nil {
			v.reject(key.name, key.name+": it describes a form, and this rule is only for calls; "+fix)
		}
	}
	recordsContent := slices.ContainsFunc(v.Record, func(path string) bool { return strings.HasPrefix(path, "content") })
	v.rejectIf(recordsContent, "record", "record: a call has no content; "+fix)
}

// HasSpecificCondition reports whether the rule distinguishes a server's requests by more than their form.
func (r *Rule) HasSpecificCondition() bool {
	hasMessage := r.Messages() != nil || r.MessageGlobs() != nil || r.table["message_regex"] != nil
	return hasMessage || r.Tools() != nil || r.RequiresReadOnly() || r.HasArgumentCondition() || r.When() != nil
}
