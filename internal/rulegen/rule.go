// Package rulegen writes rules as TOML, with all text from a form escaped.
package rulegen

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"elicit-hook/internal/digest"
	"elicit-hook/internal/form"
	"elicit-hook/internal/mcp"
	"elicit-hook/internal/secret"
	"elicit-hook/internal/text"
	"elicit-hook/internal/tomlfile"
	"elicit-hook/rules"
)

// Question holds the conditions of a generated rule. An empty field generates no condition. Its JSON is hashed into the IDs of
// saved answers, so the tags never change.
type Question struct {
	Repository string   `json:"Repository"`
	Server     string   `json:"Server"`
	Message    *string  `json:"Message"`
	Fields     []string `json:"Fields"` // nil is left out, and an empty list is the empty form
	// FieldAttributes only affect Hash. WriteFormConditions writes the conditions on them.
	FieldAttributes []FieldAttribute `json:"Details,omitempty"`
	// RequiresNoCall narrows the rule to forms that come with no tool call.
	RequiresNoCall bool   `json:"NoCall"`
	Tool           string `json:"Tool"`
	Arguments      string `json:"Arguments"` // JSON
	// With ArgumentGlobs, Arguments has only the arguments that this table does not name.
	ArgumentGlobs tomlfile.Table `json:"ArgumentGlobs,omitempty"`
	// At most one of Message, MessageGlob and MessageRegex is set.
	MessageGlob  string `json:"MessageGlob,omitempty"`
	MessageRegex string `json:"MessageRegex,omitempty"`
	// IsCall makes the rule apply to the tool call, and not to a form.
	IsCall bool `json:"Call,omitempty"`
}

// Hash identifies the question. It is the ID of a saved answer, so it must stay the same in later releases.
func (q Question) Hash() string {
	q.Fields = slices.Sorted(slices.Values(q.Fields))
	encoded, _ := text.EncodeJSON(q) // it has only text
	return digest.HashKey(encoded)
}

// RuleWriter is a rule being written. The TOML library's encoder would lose the comments, and leaves
// direction overrides and C1 controls unescaped.
type RuleWriter struct {
	// IsFromLog means that the form was rebuilt from a record, which lacks or redacts some attributes.
	IsFromLog bool
	// HomeDir is written as ~ in a repository.
	HomeDir string
	source  strings.Builder
}

func (w *RuleWriter) String() string { return w.source.String() }

// BeginRule writes a rule's header, conditions and action. It writes no name, because a duplicate name breaks a file.
func (w *RuleWriter) BeginRule(q Question, action mcp.Action) {
	w.source.WriteString("[[rule]]\n")
	w.WriteConditions(q, action)
	w.WriteKey("action", string(action))
}

// WriteComment writes one line of comment.
func (w *RuleWriter) WriteComment(format string, args ...any) {
	fmt.Fprintf(&w.source, "# %s\n", text.EscapeControls(fmt.Sprintf(format, args...)))
}

// WriteKey writes a key and its value.
func (w *RuleWriter) WriteKey(name string, v any) {
	fmt.Fprintf(&w.source, "%-10s = %s\n", name, tomlfile.FormatValue(v))
}

// WriteConditions writes the conditions that match q.
func (w *RuleWriter) WriteConditions(q Question, action mcp.Action) {
	if q.IsCall {
		w.WriteKey("on", string(rules.OnCall))
	} else if action.IsRefusal() {
		w.WriteKey("on", string(rules.OnRequest))
	}
	if q.Repository != "" {
		w.WriteKey("repository", formatRepository(q.Repository, w.HomeDir))
	}
	w.WriteKey("server", q.Server)
	if q.Message != nil {
		w.WriteKey("message", *q.Message)
	}
	if q.MessageGlob != "" {
		w.WriteKey("message_glob", q.MessageGlob)
	}
	if q.MessageRegex != "" {
		w.WriteKey("message_regex", q.MessageRegex)
	}
	if q.Fields != nil {
		w.WriteKey("fields", q.Fields)
	}
	if q.RequiresNoCall {
		w.WriteKey("tool", false)
	}
	if q.Tool != "" {
		w.WriteKey("tool", q.Tool)
	}
	switch {
	case q.ArgumentGlobs != nil:
		w.WriteKey("arguments", q.ArgumentGlobs)
		w.WriteKey("other_arguments", q.Arguments)
	case q.Arguments != "":
		w.WriteKey("arguments", q.Arguments)
	case q.IsCall:
		w.WriteKey("arguments", tomlfile.Table{})
	}
	if strings.Contains(q.Server+q.Tool, "*") { // a star in a name cannot be escaped
		when := ".server == " + formatJQLiteral(q.Server)
		if q.Tool != "" {
			when += " and .tool.name == " + formatJQLiteral(q.Tool)
		}
		w.WriteKey("when", when)
	}
}

// formatRepository returns the glob that matches exactly the directory repository.
func formatRepository(repository, homeDir string) string {
	repository = filepath.ToSlash(repository)
	if rest, hasPrefix := strings.CutPrefix(repository, filepath.ToSlash(homeDir)); homeDir != "" && hasPrefix && (rest == "" || rest[0] == '/') {
		repository = "~" + rest
	}
	return rules.EscapeGlob(repository)
}

func formatJQLiteral(value string) string {
	encoded, _ := text.EncodeJSON(value) // it has only text
	// A rule's jq may not hold \b or \f, so those characters get \u escapes.
	return strings.NewReplacer(`\\`, `\\`, `\b`, `\u0008`, `\f`, `\u000c`).Replace(encoded)
}

// A FieldAttribute is the value of one key in a field's schema. A nil value means that the key is absent.
type FieldAttribute struct {
	Field string `json:"Field"`
	Key   string `json:"Key"`
	Value any    `json:"Value"`
}

// ListIdentifyingAttributes returns the attributes that make two forms with the same field names different questions,
// each with a saved answer of its own.
func ListIdentifyingAttributes(f *form.Form) (attributes []FieldAttribute) {
	for _, field := range sortFields(f) {
		if !rules.HasConsentText(&field) {
			continue
		}
		if field.Title != "" {
			attributes = append(attributes, FieldAttribute{field.Name, "title", field.Title})
		}
		if field.Description != "" {
			attributes = append(attributes, FieldAttribute{field.Name, "description", field.Description})
		}
		if field.Type == form.Boolean && !field.Required && field.Default == nil {
			attributes = append(attributes, FieldAttribute{field.Name, "default", nil})
		}
	}
	return attributes
}

// WriteFormConditions writes a condition for each attribute of f that content depends on. content is nil for a rule that gives
// no answer of its own, which depends on no label, and only on an optional boolean's lack of a default.
func (w *RuleWriter) WriteFormConditions(f *form.Form, content form.Content) {
	if f != nil && !w.IsFromLog {
		w.WriteKey("form.title", f.Title)
		w.WriteKey("form.description", f.Description)
	} else if f != nil && len(f.Fields) == 0 {
		w.WriteKey("form", form.Content{}) // it makes the letter case of server count
	}
	for _, field := range sortFields(f) {
		keys := []string{"type", "title", "description"}
		if content != nil {
			keys = append(keys, "default", "has_default", "labels")
		} else if field.Type == form.Boolean && !field.Required {
			keys = append(keys, "has_default")
		}
		attributes := field.ListAnswerAttributes(content[field.Name])
		var pairs []string
		for _, key := range keys {
			value, exists := attributes[key]
			// Consent text is required even if it is redacted, so that the rule then matches no form.
			isUnknown := w.IsFromLog && (key == "title" || key == "description") && isRedacted(value) && !rules.HasConsentText(&field)
			if exists && !isUnknown {
				pairs = append(pairs, key+" = "+tomlfile.FormatValue(value))
			}
		}
		fmt.Fprintf(&w.source, "form.fields.%s = { %s }\n", tomlfile.FormatKey(field.Name), strings.Join(pairs, ", "))
	}
}

func isRedacted(value any) bool {
	s, _ := value.(string)
	return strings.Contains(s, secret.MaskMarker) || strings.HasSuffix(s, text.TruncationMarker)
}

func sortFields(f *form.Form) []form.Field {
	if f == nil {
		return nil
	}
	return slices.SortedFunc(slices.Values(f.Fields), func(a, b form.Field) int { return strings.Compare(a.Name, b.Name) })
}
