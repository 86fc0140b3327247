package rules

import (
	"cmp"
	"encoding/json"
	"maps"
	"slices"

	"elicit-hook/internal/form"
	"elicit-hook/internal/mcp"
)

// Subject is what a rule is matched against: a request, one call that may have raised it, and
// for a result rule the answer.
type Subject struct {
	Request *Request
	Call    *mcp.Call // nil if none is known
	Content form.Content
	input   map[string]any
	// hasNoOpenCall says that Call is nil because none is open, and not because one could not be read.
	hasNoOpenCall bool
	stage         Stage // empty for a request
}

// HasNoOpenCall reports whether there is certainly no call behind the request.
func (s *Subject) HasNoOpenCall() bool { return s.hasNoOpenCall }

// NewSubjects pairs a request with each call that may have raised it. A nil call is one that is not known.
func NewSubjects(request *Request, calls []*mcp.Call) []*Subject {
	if len(calls) == 0 {
		return []*Subject{{Request: request, hasNoOpenCall: !request.IsUnknown}}
	}
	subjects := make([]*Subject, len(calls))
	for i, call := range calls {
		subjects[i] = &Subject{Request: request, Call: call}
	}
	return subjects
}

// NewCallSubject returns a call as call rules see it. The request says only where it is made, and to which server.
func NewCallSubject(request *Request, call *mcp.Call) *Subject {
	return &Subject{Request: request, Call: call, stage: OnCall}
}

// Stage returns the stage at which the subject is decided.
func (s *Subject) Stage() Stage { return cmp.Or(s.stage, OnRequest) }

// WithAnswer returns the subject as result rules see it.
func (s *Subject) WithAnswer(content form.Content) *Subject {
	return &Subject{Request: s.Request, Call: s.Call, Content: content, stage: OnResult, hasNoOpenCall: s.hasNoOpenCall}
}

// IsRequestOnlyKey reports whether only a request has a key of Input.
func IsRequestOnlyKey(key string) bool { return slices.Contains(requestOnlyKeys, key) }

// ListInputKeys returns the keys of Input.
func ListInputKeys() []string {
	return slices.Concat([]string{"server", "mode"}, requestOnlyKeys, callKeys, []string{"project_dir", "repository", "cwd", "session", "content"})
}

// requestOnlyKeys are the keys of Input that only a request has.
var requestOnlyKeys = []string{"message", "schema", "fields", "sensitive", "url"}

// callKeys are the keys of Input that come from the call.
var callKeys = []string{toolKey, agentTypeKey, "permission_mode"}

const agentTypeKey = "agent_type"

// knowsKey reports whether Input has the real value of a key, and not a placeholder.
func (s *Subject) knowsKey(key string) bool {
	if slices.Contains(callKeys, key) {
		return s.Call != nil
	}
	return !s.Request.IsUnknown || !IsRequestOnlyKey(key)
}

// Input returns what jq and an approver see. The caller must not change it.
func (s *Subject) Input() map[string]any {
	if s.input != nil {
		return s.input
	}
	r := s.Request
	var schema, tool, agentType, permissionMode any
	fields := []any{}
	if r.Form() != nil {
		if r.Schema != "" {
			_ = json.Unmarshal([]byte(r.Schema), &schema) // it came from JSON
		}
		for _, name := range r.Form().FieldNames() {
			fields = append(fields, name)
		}
	}
	if s.Call != nil {
		tool = buildToolInput(s.Call)
		agentType = nullIfEmpty(s.Call.AgentType)
		permissionMode = nullIfEmpty(s.Call.PermissionMode)
	}
	s.input = map[string]any{
		"server":          r.Server,
		"mode":            string(r.Mode),
		"message":         r.Message,
		"sensitive":       r.IsSensitive(),
		"schema":          schema,
		"fields":          fields,
		"url":             buildURLInput(r),
		"tool":            tool,
		agentTypeKey:      agentType,
		"permission_mode": permissionMode,
		"project_dir":     r.ProjectDir,
		"repository":      r.Repository,
		"cwd":             r.Cwd,
		"session":         r.Session,
	}
	if s.Content != nil {
		s.input["content"] = r.Form().ApplyDefaults(s.Content)
	}
	if r.Redaction != nil {
		maps.Copy(s.input, r.Redaction.Input)
	}
	return s.input
}

func nullIfEmpty(value string) any {
	if value == "" {
		return nil
	}
	return value
}

func buildToolInput(call *mcp.Call) map[string]any {
	input := map[string]any{"name": call.Tool, "input": call.Arguments(), "source": call.Source}
	if call.IsReadOnly != nil {
		input[readOnlyKey] = *call.IsReadOnly
	}
	return input
}

func buildURLInput(r *Request) any {
	if r.Mode != mcp.URLMode {
		return nil
	}
	input := map[string]any{"href": r.URL, "scheme": "", "host": r.Host(), "path": ""}
	if address := r.ParsedURL(); address != nil {
		input["scheme"] = address.Scheme
		input["path"] = address.Path
	}
	return input
}
