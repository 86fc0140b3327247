package redact

import (
	"cmp"
	"net/url"
	"reflect"
	"slices"
	"strings"
	"unicode/utf8"

	"elicit-hook/internal/audit"
	"elicit-hook/internal/form"
	"elicit-hook/internal/mcp"
	"elicit-hook/internal/secret"
	"elicit-hook/internal/text"
	"elicit-hook/policy"
	"elicit-hook/rules"
)

// BuildRecord describes a decision about subjects. It says what was asked only if they share one
// request. secrets masks the sensitive values and typed text that the session has seen, and loadKey is called if
// a value needs a fingerprint.
func BuildRecord(subjects []*rules.Subject, d policy.Decision, secrets *secret.ValueSet, loadKey func() ([]byte, error)) (*audit.Record, error) {
	rd := &redactor{secrets: secrets, loadKey: loadKey}
	first := subjects[0].Request
	r := &audit.Record{
		Event: audit.Event(cmp.Or(d.Stage, rules.OnRequest)), Server: rd.truncateName(first.Server), Mode: mcp.Mode(rd.redactName(string(first.Mode))),
		ProjectDir: text.Truncate(first.ProjectDir, maxTextBytes), Session: text.Truncate(first.Session, maxNameBytes), Client: text.Truncate(first.Client, maxNameBytes),
		Repository: text.Truncate(first.Repository, maxTextBytes),
		Action:     d.Answer.Action, Responder: string(d.Answer.By), IsProblem: len(d.Problems) > 0, Skipped: rd.listSkippedRules(d),
	}
	r.Rule, r.Source, r.SourceHash = describeRuleRef(d.Answer.RuleRef)
	for _, ruleFile := range d.Files {
		r.Policy = append(r.Policy, audit.PolicyFile{Source: ruleFile.Path, Hash: ruleFile.Hash, Status: ruleFile.Status()})
	}
	for _, o := range d.DryRunResults[:min(len(d.DryRunResults), maxItemCount)] {
		rule, source, _ := describeRuleRef(o.RuleRef)
		r.DryRunResults = append(r.DryRunResults, audit.DryRunResult{Source: source, Rule: rule, Action: o.Action, Stage: string(o.Stage)})
	}
	var forms []*form.Form
	for _, s := range subjects {
		forms = append(forms, s.Request.Form())
	}
	r.Content = rd.redactContent(d.Answer.Content, forms, d.Answer.LiteralFields, d.RecordPaths)
	if original := d.Original; original != nil {
		r.Original = &audit.OriginalAnswer{Action: original.Action, Responder: string(original.By)}
		r.Original.Rule, r.Original.Source, _ = describeRuleRef(original.RuleRef)
		r.Original.Content = rd.redactContent(original.Content, forms, original.LiteralFields, d.RecordPaths)
	}
	if d.Stage == rules.OnCall {
		rd.setCalls(r, subjects, d.RecordPaths)
	}
	hasSeveralRequests := slices.ContainsFunc(subjects, func(s *rules.Subject) bool { return s.Request != first })
	if !first.IsUnknown && !hasSeveralRequests {
		r.Message = rd.redactMatchedText(first.Message, maxTextBytes, secret.DetectAll)
		r.URL = rd.redactURL(first)
		rd.setCalls(r, subjects, d.RecordPaths)
		r.Form = rd.redactFields(first.Form())
	}
	var reasons, approvers []string
	for _, reply := range d.Replies {
		if reply.Reason != "" {
			reasons = append(reasons, rd.redactText(maskValues(reply.Reason, listRedactedValues(r, d, subjects)), maxTextBytes, secret.DetectAll))
		}
		if reply.Approver != "" && !slices.Contains(approvers, reply.Approver) {
			approvers = append(approvers, reply.Approver)
		}
	}
	reasons = append(reasons, d.Reasons...)
	r.Reason = rd.redactText(strings.Join(reasons, "; "), maxTextBytes, secret.DetectTokens)
	r.Code = string(d.Code)
	r.Approver = rd.redactText(strings.Join(approvers, ", "), maxNameBytes, secret.DetectStrict)
	r.IsPartial = rd.isPartial
	return r, rd.err
}

func describeRuleRef(ref policy.RuleRef) (rule, source, hash string) {
	if ref.Rule != nil {
		rule = text.Truncate(ref.Rule.Name, maxNameBytes)
	}
	if ref.RuleFile != nil {
		source, hash = ref.RuleFile.Path, ref.RuleFile.Hash
	}
	return rule, source, hash
}

// listRedactedValues returns the values that an approver received or returned, and that the record does not show.
func listRedactedValues(r *audit.Record, d policy.Decision, subjects []*rules.Subject) []any {
	var values []any
	addRedacted := func(actual map[string]any, logged audit.Values) {
		for name, value := range actual {
			if !reflect.DeepEqual(value, logged[name]) {
				values = append(values, value)
			}
		}
	}
	for _, reply := range d.Replies {
		addRedacted(reply.Content, r.Content)
	}
	if f := subjects[0].Request.Form(); f != nil {
		for i := range f.Fields {
			if f.Fields[i].IsFreeText() {
				values = append(values, f.Fields[i].Default)
			}
		}
	}
	for _, s := range subjects {
		if s.Call != nil {
			addRedacted(s.Call.Arguments(), cmp.Or(r.Tool, &audit.ToolCall{}).Input)
		}
	}
	return values
}

func (rd *redactor) listSkippedRules(d policy.Decision) []audit.SkippedRule {
	var skips []audit.SkippedRule
	// Validation and evaluation errors come first, so that the step limit does not drop them.
	for _, hasError := range []bool{true, false} {
		for _, trace := range d.Trace {
			for _, step := range trace.Steps {
				if step.Matched || (step.Err != nil) != hasError || len(skips) == policy.MaxStepCount {
					continue
				}
				reason := text.Truncate(rd.secrets.MaskWithTyped(step.Reason(), secret.DetectTokens), maxTextBytes/2)
				skip := audit.SkippedRule{Rule: text.Truncate(step.Rule.Name, maxNameBytes), Source: trace.RuleFile.Path, Reason: reason, Code: string(step.Code())}
				if !slices.Contains(skips, skip) {
					skips = append(skips, skip)
				}
			}
		}
	}
	return skips
}

func (rd *redactor) redactURL(request *rules.Request) string {
	u := request.ParsedURL()
	switch {
	case request.URL == "":
		return ""
	case u == nil:
		return "(does not parse)"
	case u.Host == "":
		return rd.redactName(u.Scheme) + ":" + secret.MaskMarker
	}
	baseURL := url.URL{Scheme: u.Scheme, Host: u.Host}
	path := rd.secrets.MaskWithTyped(text.Truncate(u.EscapedPath(), 2*maxTextBytes), secret.DetectInURLPath)
	return text.Truncate(rd.secrets.MaskWithTyped(baseURL.String())+path, maxTextBytes)
}

func (rd *redactor) setCalls(r *audit.Record, subjects []*rules.Subject, recordPaths []string) {
	for _, s := range subjects[:min(len(subjects), maxCallCount)] {
		if s.Call == nil {
			continue
		}
		rd.tool = s.Call.NewClassifier()
		r.Tools = append(r.Tools, audit.ToolCall{
			Name:       rd.truncateName(s.Call.Tool),
			ID:         text.Truncate(s.Call.ID, maxNameBytes),
			Source:     text.Truncate(s.Call.Source, maxNameBytes),
			Input:      rd.redactArguments(s.Call.Arguments(), "tool.input", recordPaths),
			IsReadOnly: s.Call.IsReadOnly,
		})
	}
	rd.tool = secret.ToolClassifier{}
	first := subjects[0].Call
	isFromOtherAgent := func(s *rules.Subject) bool { return s.Call == nil || s.Call.AgentID != first.AgentID }
	if first != nil && !slices.ContainsFunc(subjects, isFromOtherAgent) {
		r.Agent = text.Truncate(first.AgentID, maxNameBytes)
		r.AgentType = text.Truncate(first.AgentType, maxNameBytes)
	}
	if len(subjects) == 1 && len(r.Tools) == 1 {
		r.Tool = &r.Tools[0]
		r.Tools = nil
	}
}

func (rd *redactor) redactFields(f *form.Form) []audit.Field {
	if f == nil {
		return nil
	}
	rd.isPartial = rd.isPartial || !f.IsSupported()
	fields := []audit.Field{}
	for i := 0; i < len(f.Fields) && rd.reserveItem(i); i++ {
		field := &f.Fields[i]
		rd.isPartial = rd.isPartial || !field.IsSupported() // the record lacks that keyword
		logged := audit.Field{
			Name: rd.redactName(field.Name), Type: form.Type(rd.redactName(string(field.Type))), Required: field.Required,
			Sensitive: field.Sensitive, Format: rd.redactName(field.Format), Min: field.Min, Max: field.Max,
			Title: rd.redactText(field.Title, maxNameBytes, secret.DetectAll), Description: rd.redactText(field.Description, maxNameBytes, secret.DetectAll),
		}
		hasLabels := slices.ContainsFunc(field.Options, func(o form.Option) bool { return o.Label != "" && o.Label != o.Value })
		for n := 0; n < len(field.Options) && rd.reserveItem(n); n++ {
			logged.Options = append(logged.Options, rd.redactName(field.Options[n].Value))
			if hasLabels {
				logged.Labels = append(logged.Labels, rd.redactName(field.Options[n].Label))
			}
		}
		_, isBool := field.Default.(bool)
		if isBool || field.Default != nil && field.ContainsOption(field.Default) {
			logged.Default = rd.redactOptions(field.Default)
		}
		fields = append(fields, logged)
	}
	return fields
}

// maskValues masks each of values that an approver's reason quotes.
func maskValues(reason string, values []any) string {
	const minValueLength = 3
	var secrets secret.ValueSet
	for _, value := range secret.ListScalars(values...) {
		switch length := utf8.RuneCountInString(value); {
		case length >= secret.TypedWindowLength:
			secrets.AddTyped(value)
		case length >= minValueLength:
			secrets.Add(value)
		}
	}
	return secrets.MaskWithTyped(reason)
}
