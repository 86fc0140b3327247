package rules

import (
	"errors"
	"strings"
	"unicode"

	"github.com/itchyny/gojq"

	"elicit-hook/internal/text"
)

// EvalError is jq or a regex that does not compile, or fails as it runs.
// Error quotes no value, so it can be logged; Detail may.
type EvalError struct {
	Summary string
	Detail  string
	Excerpt []string // the source, with a caret at the error
}

func (e *EvalError) Error() string { return e.Summary }

// FormatErrorDetail returns all that is known of a failure, for the terminal of the person who asked.
func FormatErrorDetail(err error) string {
	if evalErr, ok := errors.AsType[*EvalError](err); ok && evalErr.Detail != "" {
		return strings.TrimSuffix(err.Error(), evalErr.Summary) + evalErr.Detail
	}
	return err.Error()
}

func newCompileError(source, message string, offset int) *EvalError {
	return &EvalError{
		Summary: "does not compile",
		Detail:  "does not compile: " + text.Truncate(message, 200),
		Excerpt: text.FormatCaret(source, offset),
	}
}

// newRuntimeError keeps the words of jq's message that come before any value that it quotes.
func newRuntimeError(err error) *EvalError {
	evalErr := &EvalError{Summary: "raised an error", Detail: "failed: " + text.Truncate(err.Error(), 400)}
	if _, hasValue := errors.AsType[gojq.ValueError](err); !hasValue {
		words := strings.TrimLeftFunc(err.Error(), func(r rune) bool { return unicode.IsLetter(r) || r == ' ' || r == '_' })
		evalErr.Summary = "failed: " + strings.TrimSpace(strings.TrimSuffix(err.Error(), words)) + " …"
	}
	return evalErr
}
