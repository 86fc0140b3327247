package report

import (
	"strings"
	"time"

	"elicit-hook/internal/audit"
	"elicit-hook/internal/text"
	"elicit-hook/policy"
)

// ProblemKind is the category of a problem. It is also its class in the style sheet.
type ProblemKind string

// KindInvalidContent is an answer that is invalid for its form, and KindLimitReached a rule that reached its limit.
// KindOverride is a denied call that ran. KindError is any other problem that the user was notified of, or a crash that the log recovered from.
const (
	KindInvalidContent ProblemKind = "misfit"
	KindLimitReached   ProblemKind = "limit"
	KindError          ProblemKind = "fault"
	KindOverride       ProblemKind = "override"
)

// Problem is something that went wrong.
type Problem struct {
	Kind                ProblemKind
	Server, Description Text
}

const reasonSeparator = "; "

func (r *Report) countProblems(record *audit.Record, timestamp time.Time) {
	countProblem := func(kind ProblemKind, description string) {
		r.Problems.getOrAddRow(Problem{kind, newText(record.Server), newText(description)}).addOccurrence(timestamp)
	}
	reason := record.Reason
	for _, skip := range record.Skipped {
		if resolveCode(record, skip.Code, skip.Reason) != policy.CodeInvalidContent {
			continue
		}
		countProblem(KindInvalidContent, "rule "+text.Quote(skip.Rule)+": "+skip.Reason)
		if before, _, isRepeated := strings.Cut(reason, skip.Reason); isRepeated { // reason ends by repeating the skipped rules
			reason = before[:max(0, strings.LastIndex(before, reasonSeparator))]
		}
	}
	if reason == "" || !record.IsProblem && record.Event != audit.EventRecovery {
		return
	}
	code := resolveCode(record, record.Code, reason)
	description := strings.TrimPrefix(reason, noMatchReason+reasonSeparator)
	switch {
	case code == policy.CodeNoMatch, code == policy.CodeResultRule:
	case code == policy.CodeInvalidContent && reason != record.Reason && record.Rule == "": // the skipped rules were the problem
	case code == policy.CodeInvalidContent:
		countProblem(KindInvalidContent, description)
	case code == policy.CodeLimitReached:
		countProblem(KindLimitReached, description)
	default:
		countProblem(KindError, description)
	}
}

const noMatchReason = "no rule matched"

// resolveCode returns code, which is that of the record or of one of its skipped rules.
//
// Legacy records: releases before 0.3.0 wrote no code, so for them it is inferred from the English text of
// reason. These substrings are those of the released formats, and must not follow a rewording.
func resolveCode(record *audit.Record, code, reason string) policy.Code {
	switch {
	case code != "" || record.Code != "":
		return policy.Code(code)
	case reason == noMatchReason:
		return policy.CodeNoMatch
	case record.Original != nil && reason == record.Reason && !strings.Contains(reason, reasonSeparator):
		return policy.CodeResultRule
	case strings.Contains(reason, "content does not fit"):
		return policy.CodeInvalidContent
	case strings.Contains(reason, "reached its limit"):
		return policy.CodeLimitReached
	}
	return ""
}
