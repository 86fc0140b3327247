package engine

import (
	"bytes"
	"context"
	"encoding/json"
	"maps"
	"net/url"
	"strings"

	"github.com/tidwall/gjson"

	"elicit-hook/internal/form"
	"elicit-hook/internal/mcp"
	"elicit-hook/internal/secret"
	"elicit-hook/internal/store"
	"elicit-hook/policy"
	"elicit-hook/rules"
)

// buildLastExchange describes an exchange for `always` and `why`. original is the answer before any result rule.
func (e *Engine) buildLastExchange(state decisionState, request *rules.Request, calls []*mcp.Call, original policy.Answer) *store.LastExchange {
	last := &store.LastExchange{Time: e.Now(), Request: *request, Action: original.Action, By: original.By}
	last.HasExplicitRules = !e.Policy.ReadsUserFiles
	if ruleRef := state.decision.Answer.RuleRef; ruleRef.Rule != nil {
		last.Rule = ruleRef.String()
	}
	last.IsRejected = original.Action == mcp.Accept && state.decision.Answer.Action != mcp.Accept
	if countExchangeBytes(request, calls) > maxExchangeBytes {
		last.IsTooLarge = true
		last.Request = rules.Request{
			Server: request.Server, Mode: request.Mode, IsUnknown: true,
			ProjectDir: request.ProjectDir, Repository: request.Repository, Session: request.Session,
		}
		return last
	}
	isAutomatic := original.By == policy.ByRule || original.By == policy.ByApprover
	if !isAutomatic && !request.IsUnknown {
		last.Content = maps.Clone(original.Content)
	}
	last.IsAnswerSensitive = dropSensitiveContent(last.Content, request.Form(), state.secrets) || request.IsSensitive()
	last.IsSensitive = last.IsAnswerSensitive
	for _, call := range calls {
		if call != nil {
			redacted, dropped := call.WithoutSensitive()
			redacted = redacted.WithInput(state.secrets.Mask(redacted.Input))
			last.IsSensitive = last.IsSensitive || dropped != nil || redacted.Input != call.Input
			call = redacted
		}
		last.Calls = append(last.Calls, call)
	}
	last.Request.Message = state.secrets.Mask(request.Message, secret.DetectStrict)
	last.Request.Schema = state.secrets.Mask(stripSensitiveDefaults(request))
	last.Request.URL = state.secrets.Mask(stripURLSecrets(request))
	last.IsSensitive = last.IsSensitive || strings.Contains(last.Request.Message+last.Request.Schema, secret.MaskMarker)
	return last
}

// saveLastExchange stores last, unless it is nil.
func (e *Engine) saveLastExchange(last *store.LastExchange) {
	if last != nil {
		e.warnOnError(e.Session.SaveLastExchange(last))
	}
}

// ReplayExchange decides a last exchange again, with every rule traced. It writes and runs nothing.
// The result is nil unless the form was accepted in the dialog.
func (e *Engine) ReplayExchange(ctx context.Context, last *store.LastExchange) (request policy.Decision, result *policy.Decision) {
	subjects := last.ToSubjects()
	request = e.Preview(ctx, subjects, true)
	if last.Kind != store.FormExchange || last.Action != mcp.Accept || !last.IsFromDialog() {
		return request, nil
	}
	env := e.newEnvironment(policy.NoopBackend{}, true)
	original := policy.Answer{Action: last.Action, Content: last.Content, By: last.By}
	return request, new(e.Policy.DecideResult(ctx, env, []policy.Candidate{{Subjects: subjects}}, original))
}

// maxExchangeBytes bounds the bytes that each decision searches for credentials and writes out.
const maxExchangeBytes = 256 << 10

func countExchangeBytes(request *rules.Request, calls []*mcp.Call) int {
	size := len(request.Message) + len(request.Schema) + len(request.URL)
	for _, call := range calls {
		if call != nil {
			size += len(call.Input)
		}
	}
	return size
}

// dropSensitiveContent deletes the sensitive values of an answer, and reports whether there were any.
func dropSensitiveContent(content form.Content, requestForm *form.Form, secrets *secret.ValueSet) (isDropped bool) {
	for name, value := range content {
		field := requestForm.Field(name)
		typed, _ := value.(string)
		if isSensitive(field, typed, secrets) {
			isDropped = true
			delete(content, name)
		}
	}
	return isDropped
}

// isSensitive reports whether what was typed into a field may be a secret. For a field that is not known, it may.
func isSensitive(field *form.Field, typed string, secrets *secret.ValueSet) bool {
	if field == nil || field.Sensitive {
		return true
	}
	repeatsSecret := secrets.Mask(typed) != typed
	return repeatsSecret || field.IsFreeText() && secret.ContainsCredential(typed)
}

// stripSensitiveDefaults returns the schema, less any credential that the server offers as a default.
func stripSensitiveDefaults(request *rules.Request) string {
	var compact bytes.Buffer
	if !request.IsSensitive() || json.Compact(&compact, []byte(request.Schema)) != nil {
		return request.Schema
	}
	schema := compact.String()
	for name, property := range gjson.Get(schema, "properties").ForEach {
		field := request.Form().Field(name.Str)
		if value := property.Get("default"); field != nil && field.Sensitive && value.Exists() {
			redacted := strings.Replace(property.Raw, `"default":`+value.Raw, `"default":null`, 1)
			schema = strings.Replace(schema, name.Raw+":"+property.Raw, name.Raw+":"+redacted, 1)
		}
	}
	return schema
}

// stripURLSecrets leaves out the user, the query and the fragment, where tokens travel.
func stripURLSecrets(request *rules.Request) string {
	parsedURL := request.ParsedURL()
	if parsedURL == nil {
		return ""
	}
	stripped := url.URL{Scheme: parsedURL.Scheme, Host: parsedURL.Host, Path: secret.MaskStrict(parsedURL.Path)}
	return stripped.String()
}
