package rules

import (
	"maps"
	"slices"

	"elicit-hook/internal/secret"
	"elicit-hook/internal/text"
	"elicit-hook/rules/internal/jqsyntax"
)

// listValuesRead lists what the jq reads, as far as its syntax tells, each with its value.
func (c whenCondition) listValuesRead(state *matchState) (values []string) {
	const maxValueCount = 6
	input := maskInput(state)
	paths := jqsyntax.ListPaths(c.jq.SyntaxTree())
	for _, path := range paths {
		isPrefix := slices.ContainsFunc(paths, func(other jqsyntax.Path) bool { return len(other) > len(path) && other.HasPrefix(path...) })
		if isPrefix || !slices.Contains([]string{".", "$ENV", "$match"}, path[0]) {
			continue
		}
		value := jqsyntax.FormatPath(path) + " is " + formatValueAt(path, input)
		if len(values) < maxValueCount && !slices.Contains(values, value) {
			values = append(values, value)
		}
	}
	return values
}

// formatValueAt formats the value at path in the result of maskInput.
func formatValueAt(path jqsyntax.Path, input map[string]any) string {
	if path[0] == "." {
		path = path[1:]
	}
	var value any = input
	for _, key := range path {
		object, _ := value.(map[string]any)
		value = object[key]
		if value == secret.MaskMarker {
			return "not shown"
		}
	}
	if value == nil {
		return "absent"
	}
	return text.EscapeJSON(text.Truncate(encodeAttribute(value), 200))
}

// maskInput returns a copy of what jq sees, in which all that is sensitive is masked.
func maskInput(state *matchState) map[string]any {
	input := maps.Clone(state.subject.Input())
	input["$ENV"] = secret.MaskMarker
	if content, ok := input["content"].(map[string]any); ok {
		content = maps.Clone(content)
		for name := range content {
			if field := state.request.Form().Field(name); field == nil || field.Sensitive {
				content[name] = secret.MaskMarker
			}
		}
		input["content"] = content
	}
	if urlInput, ok := input["url"].(map[string]any); ok {
		urlInput = maps.Clone(urlInput)
		urlInput["href"] = secret.MaskMarker // tokens travel in its query
		input["url"] = urlInput
	}
	if state.request.IsSensitive() {
		input["schema"] = secret.MaskMarker // a default may be a credential
	}
	if regex := getCondition[regexCondition](state.rule); regex.source != "" && !state.request.IsUnknown {
		_, _ = regex.evaluate(state) // if it fails, there are no groups to show
		input["$match"] = state.groups
	}
	var knownSecrets secret.ValueSet
	if state.subject.Call != nil {
		knownSecrets.Add(state.subject.Call.ListSecrets()...)
	}
	for key, value := range input {
		input[key] = maskValue(value, &knownSecrets)
	}
	return input
}

// maskValue copies a JSON value without its credentials, the members that are named like one, and some known secrets.
func maskValue(value any, knownSecrets *secret.ValueSet) any {
	switch value := value.(type) {
	case string:
		return knownSecrets.Mask(value, secret.DetectStrict)
	case []any:
		elements := make([]any, len(value))
		for i, element := range value {
			elements[i] = maskValue(element, knownSecrets)
		}
		return elements
	case map[string]any:
		members := make(map[string]any, len(value))
		for name, member := range value {
			members[name] = maskValue(member, knownSecrets)
			if (secret.ToolClassifier{}).IsSensitiveArgument(value, name) {
				members[name] = secret.MaskMarker
			}
		}
		return members
	}
	return value
}
