package replay

import (
	"cmp"
	"fmt"
	"slices"

	"elicit-hook/internal/audit"
	"elicit-hook/internal/form"
	"elicit-hook/internal/mcp"
	"elicit-hook/internal/secret"
	"elicit-hook/policy"
	"elicit-hook/rules"
)

// placeholder stands for a value that the log does not hold.
const placeholder = secret.MaskMarker

// A loggedRequest is what the record of a decision says about its request and its calls.
type loggedRequest struct {
	record  *audit.Record
	request *rules.Request
	calls   []*mcp.Call
}

// rebuildRequest returns the request of the record r, which was decoded from entry.
func (p *Replay) rebuildRequest(r *audit.Record, entry *audit.Entry) loggedRequest {
	repository := r.Repository
	if repository == "" || rules.IsMasked(repository) {
		repository = p.FindRepository(p.Logs[entry.LogIndex], r.ProjectDir)
	}
	isWithoutRequest := r.Event == audit.EventResult && r.Form == nil && r.URL == ""
	redaction := &rules.Redaction{
		Input:                  map[string]any{"cwd": placeholder, "permission_mode": placeholder},
		HasWithheldConstraints: r.IsPartial,
		IsRedacted: func(value any) bool {
			_, isRedacted := audit.FormatRedacted(value)
			return isRedacted
		},
	}
	logged := loggedRequest{record: r, request: rules.NewRequest(rules.Request{
		Server: r.Server, Mode: r.Mode, Message: r.Message, URL: r.URL, ProjectDir: r.ProjectDir, Session: r.Session,
		Repository: cmp.Or(repository, placeholder), HomeDir: p.HomeDir, Redaction: redaction,
		ShadowsUserServer: r.Code == string(policy.CodeShadowedServer), IsUnknown: isWithoutRequest && len(r.CandidateSeqs) < 2,
	})}
	logged.rebuildCalls(entry.Line)
	logged.withholdIf(logged.request.Source == "", "source")
	logged.withholdIf(repository == "", "repository")
	logged.withholdIf(rules.IsMasked(r.Message), "message", "message_glob", "message_regex")
	switch {
	case isWithoutRequest && !logged.request.IsUnknown: // the record does not say which of several requests it answers
		logged.calls = []*mcp.Call{{}}
		logged.withholdIf(true, "message", "message_glob", "message_regex", "host", "url", "tool", "read_only", "arguments", "other_arguments", "agent_type")
		logged.withholdForm()
	case r.Form != nil:
		redaction.Form = p.rebuildForm(r, entry.Line)
		logged.setFormInput(len(entry.Line.Text))
	case r.URL != "":
		logged.rebuildURL()
	}
	return logged
}

// withholdIf withholds keys if isWithheld, both as conditions of a rule and as keys of jq's input.
func (logged *loggedRequest) withholdIf(isWithheld bool, keys ...string) {
	if !isWithheld {
		return
	}
	redaction := logged.request.Redaction
	redaction.WithheldKeys = append(redaction.WithheldKeys, keys...)
	for _, key := range keys {
		if slices.Contains(rules.ListInputKeys(), key) {
			redaction.Input[key] = placeholder
		}
	}
}

func (logged *loggedRequest) withholdForm() {
	logged.withholdIf(true, "fields", "form", "schema", "sensitive", "content")
}

// rebuildCalls takes the arguments from line, since decoding a record rounds their numbers.
func (logged *loggedRequest) rebuildCalls(line audit.Line) {
	r := logged.record
	for i, tool := range r.Calls() {
		path := "tool.input"
		if r.Tool == nil {
			path = fmt.Sprintf("tools.%d.input", i)
		}
		logged.calls = append(logged.calls, &mcp.Call{
			ID: tool.ID, Tool: tool.Name, Server: r.Server, Source: tool.Source, AgentType: r.AgentType, Input: line.Get(path).Raw,
			IsReadOnly: tool.IsReadOnly,
		})
		logged.request.Source = cmp.Or(logged.request.Source, tool.Source)
		logged.withholdIf(rules.IsMasked(tool.Name), "tool")
	}
	const maxLoggedCallCount = 10
	logged.withholdIf(r.Tools != nil && r.Agent == "", "agent_type")
	logged.withholdIf(len(r.Tools) >= maxLoggedCallCount, "tool", "read_only", "arguments", "other_arguments")
}

// rebuildForm returns the form of r, with a placeholder for each attribute that a record lacks. Most forms recur, so it caches them.
func (p *Replay) rebuildForm(r *audit.Record, line audit.Line) *form.Form {
	key := line.Get("form").Raw
	if f := p.forms[key]; f != nil {
		return f
	}
	f := form.Parse(r.BuildSchema(), "")
	f.Title, f.Description = placeholder, placeholder
	for _, field := range r.Form {
		rebuilt := f.Field(field.Name)
		if rebuilt == nil { // the record was edited
			continue
		}
		rebuilt.Min, rebuilt.Max, rebuilt.Sensitive = field.Min, field.Max, field.Sensitive
		if rebuilt.IsFreeText() {
			rebuilt.Default = placeholder
		}
	}
	if p.forms == nil || len(p.forms) >= maxCacheSize {
		p.forms = map[string]*form.Form{}
	}
	p.forms[key] = f
	return f
}

// setFormInput sets what jq and the conditions may read of the form.
func (logged *loggedRequest) setFormInput(recordBytes int) {
	r, redaction := logged.record, logged.request.Redaction
	names := []any{}
	var identifiers []string
	for _, field := range r.Form {
		names = append(names, field.Name)
		identifiers = slices.Concat(identifiers, []string{field.Name}, field.Options, field.Labels)
		redaction.IsSensitive = redaction.IsSensitive || field.Sensitive
	}
	redaction.Input["fields"] = names
	redaction.Input["schema"] = placeholder
	// A record drops fields and options without a marker, but only above these sizes.
	const maxUntruncatedItemCount, maxUntruncatedRecordBytes = 99, 8 << 10
	mayLackItems := r.IsPartial && (len(identifiers) > maxUntruncatedItemCount || recordBytes > maxUntruncatedRecordBytes)
	if mayLackItems || slices.ContainsFunc(identifiers, rules.IsMasked) {
		logged.withholdForm()
	}
}

// rebuildURL withholds what the log drops of a URL: its user, its query and its fragment.
func (logged *loggedRequest) rebuildURL() {
	request := logged.request
	if request.Host() == "" {
		logged.withholdIf(true, "host", "url")
		return
	}
	request.Redaction.Input["url"] = map[string]any{
		"href": placeholder, "scheme": request.ParsedURL().Scheme, "host": request.Host(), "path": request.ParsedURL().Path,
	}
}

// listSubjects returns the subjects of the request. A record lists no call that could not be read, so s assumes whether there was one.
func (logged *loggedRequest) listSubjects(s *scenario) []*rules.Subject {
	r, calls := logged.record, logged.calls
	switch {
	case r.Event == audit.EventCall:
		return []*rules.Subject{rules.NewCallSubject(logged.request, append(calls, nil)[0])}
	case r.Tool != nil, r.Agent != "", logged.request.IsUnknown:
	case len(r.Tools) == 1, s.assume(cause{text: "the log does not say whether a call that could not be read was open"}, 2) == 1:
		calls = append(slices.Clip(calls), nil)
	}
	return rules.NewSubjects(logged.request, calls)
}
