package engine

import (
	"reflect"
	"strings"

	"elicit-hook/internal/audit"
	"elicit-hook/internal/form"
	"elicit-hook/internal/secret"
	"elicit-hook/internal/text"
	"elicit-hook/policy"
	"elicit-hook/rules"
)

// recordSecrets returns the set of the session's sensitive values, those of this exchange included.
func (e *Engine) recordSecrets(state decisionState) *secret.ValueSet {
	contents := []form.Content{state.decision.Answer.Content}
	if state.decision.Original != nil {
		contents = append(contents, state.decision.Original.Content)
	}
	for _, reply := range state.decision.Replies {
		contents = append(contents, reply.Content)
	}
	var values []any
	for _, subject := range state.subjects {
		if subject.Call != nil {
			values = append(values, subject.Call.ListSecrets()...)
		}
		requestForm := subject.Request.Form()
		for _, content := range contents {
			values = append(values, requestForm.ListSecrets(content)...)
		}
	}
	secrets, err := e.Session.LoadSecrets(values...)
	e.warnOnError(err)
	// What only looks like a credential inside another argument is masked in this record, but not stored for the session.
	showsText := state.decision.Stage != rules.OnCall || state.decision.RecordPaths != nil || state.decision.Replies != nil
	for _, subject := range state.subjects {
		if subject.Call != nil && showsText {
			secrets.Add(secret.ExtractCredentials(subject.Call.Arguments())...)
		}
	}
	return secrets
}

// recordTypedText stores the hashes of what a person typed and the record withholds, so that later
// records mask it. It runs after the record is made, since a form cannot repeat its own answer.
func (e *Engine) recordTypedText(state decisionState) {
	d := state.decision
	var logged, loggedOverride audit.Values
	if state.record != nil {
		logged = state.record.Content
	}
	if state.record != nil && state.record.Original != nil {
		loggedOverride = state.record.Original.Content
	}
	values := listWithheldTypedValues(state, d.Answer, logged)
	if d.Original != nil {
		values = append(values, listWithheldTypedValues(state, *d.Original, loggedOverride)...)
	}
	e.warnOnError(e.Session.AppendHashes(state.secrets.AddTyped(values...)))
}

// listWithheldTypedValues returns the values of a person's answer that logged does not show.
// It omits text that the message dictates, as in "Type the project's name, acme-website, to confirm".
func listWithheldTypedValues(state decisionState, answer policy.Answer, logged audit.Values) (values []any) {
	isSaved := answer.RuleRef.RuleFile != nil && answer.RuleRef.RuleFile.HoldsSavedAnswers
	if state.decision.Stage != rules.OnResult && answer.By != policy.ByMemory && !isSaved {
		return nil
	}
	for name, value := range answer.Content {
		typed, isText := value.(string)
		isDictated := isText && state.record != nil && strings.Contains(state.record.Message, typed)
		if !isDictated && !reflect.DeepEqual(value, logged[name]) {
			values = append(values, value)
		}
	}
	return values
}

// maskPendingMessage returns the message of an open dialog without the known sensitive values.
// It truncates a message that is too large to be saved, which bounds the time spent under the lock.
func maskPendingMessage(message string, secrets *secret.ValueSet) string {
	message = text.Truncate(message, maxExchangeBytes)
	if secrets.Mask(message) == message {
		return message
	}
	return secrets.Mask(message, secret.DetectAll) // a detector may depend on a word that is masked here
}
