package policy

import (
	"errors"

	"elicit-hook/rules"
)

// Code identifies a kind of reason to programs. The log stores it, so no value ever changes its meaning.
type Code string

// docs/log.md describes each code.
const (
	CodeNoMatch          Code = "no_match"
	CodeInvalidContent   Code = "invalid_content"
	CodeAbsentValue      Code = "absent_value"
	CodeUncertainMatch   Code = "uncertain_match"
	CodeAmbiguousRefusal Code = "ambiguous_refusal"
	CodeEvalError        Code = "eval_error"
	CodeLimitReached     Code = "limit_reached"
	CodeUnknownCall      Code = "unknown_call"
	CodeUnknownRequest   Code = "unknown_request"
	CodeBrokenFile       Code = "broken_file"
	CodeUntrustedFile    Code = "untrusted_file"
	CodeOtherProject     Code = "other_project"
	CodeShadowedServer   Code = "shadowed_server"
	CodePaused           Code = "paused"
	CodeApproverFailed   Code = "approver_failed"
	CodeNotRemembered    Code = "not_remembered"
	CodeResultRule       Code = "result_rule"
	CodeChangeFailed     Code = "change_failed"
	CodeStateError       Code = "state_error"
	CodeInvalidPayload   Code = "invalid_payload"
)

// errLimitReached is wrapped by the error of a rule that may not answer again.
var errLimitReached = errors.New("reached its limit")

// getErrorCode returns the code of the error that prevented a rule's action, or fallback.
func getErrorCode(cause error, fallback Code) Code {
	_, isInvalidContent := errors.AsType[rules.ValidationError](cause)
	_, isAbsent := errors.AsType[*rules.AbsentError](cause)
	switch {
	case isInvalidContent:
		return CodeInvalidContent
	case isAbsent:
		return CodeAbsentValue
	case errors.Is(cause, errLimitReached):
		return CodeLimitReached
	}
	return fallback
}

// getCode returns the code of cause, which prevented the action of the effect's rule.
func (effect ruleEffect) getCode(cause error) Code {
	switch {
	case effect.match.NeedsCall:
		return CodeUnknownCall
	case effect.match.Outcome == rules.Matched || effect.match.Outcome == rules.EvalFailed:
		return getErrorCode(cause, CodeEvalError)
	}
	return getErrorCode(cause, CodeUncertainMatch)
}
