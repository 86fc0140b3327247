package explain

import (
	"cmp"
	"maps"
	"slices"
	"strconv"
	"strings"

	"elicit-hook/internal/form"
	"elicit-hook/internal/mcp"
	"elicit-hook/internal/secret"
	"elicit-hook/internal/text"
	"elicit-hook/internal/tomlfile"
	"elicit-hook/rules"
)

// A keyPhrase describes one key of a rule. The value replaces any %s in phrase.
type keyPhrase struct{ key, phrase string }

// keyPhrases is in the order of the sentence. A key that it lacks comes last, under its own name.
var keyPhrases = []keyPhrase{
	{"server", "on server %s"}, {"source", "configured in %s"}, {"tool", "tool %s"}, {"read_only", "read-only %s"},
	{"arguments", "arguments %s"}, {"other_arguments", "other arguments %s"},
	{"mode", "mode %s"}, {"host", "host %s"},
	{"message", "message %s"}, {"message_glob", "message like %s"}, {"message_regex", "message matching %s"},
	{"fields", "fields %s"}, {"form", "in one exact form"}, {"sensitive", "sensitive %s"},
	{"repository", "in repository %s"}, {"when", "when %s"}, {"until", "until %s"},
	{"content", "answering %s"}, {"compute", "computing %s"}, {"defaults", "defaults %s"}, {"env", "reading variables %s"},
	{"limit", "at most %s"}, {"remember", "remembering the answer for %s"}, {"remember_by", "remembering by %s"},
	{"command", "running %s"}, {"timeout", "timeout %s"}, {"on_failure", "on failure %s"},
	{"record", "logging %s"}, {"reason", "giving the reason %s"},
}

// valuePhrases replaces a clause whose value is a switch.
var valuePhrases = map[string]string{
	"tool false": "with no tool call", "arguments {}": "any arguments", "defaults true": "filling in defaults",
	"sensitive true": "asking for a credential", "sensitive false": "asking for no credential",
	"read-only true": "if the tool declares itself read-only", "read-only false": "unless the tool declares itself read-only",
}

// DescribeRule says in one line what r does. It masks secrets, which are those of its file, and other credentials.
func DescribeRule(r *rules.Rule, secrets *secret.ValueSet) string {
	const maxValueBytes = 200
	table := maps.Clone(r.Table())
	for _, key := range []string{"name", "on", "action"} {
		delete(table, key)
	}
	phrases := slices.Clone(keyPhrases)
	for _, key := range slices.Sorted(maps.Keys(table)) {
		phrases = append(phrases, keyPhrase{key, key + " %s"})
	}
	var clauses []string
	for _, p := range phrases {
		value, isSet := table[p.key]
		if !isSet {
			continue
		}
		delete(table, p.key)
		formatted := formatValue(value, secrets)
		items, isList := value.([]any)
		switch {
		case p.key == "content" && r.Table()["sensitive"] == true:
			formatted = secret.MaskMarker
		case isList && slices.Contains([]string{"server", "source", "tool", "host", "message", "message_glob", "repository"}, p.key):
			formatted = strings.Join(formatItems(items, secrets), " or ")
		}
		clause := strings.Replace(p.phrase, "%s", text.TruncateWithEllipsis(formatted, maxValueBytes), 1)
		clauses = append(clauses, cmp.Or(valuePhrases[clause], clause))
	}
	if r.Servers() == nil {
		clauses = slices.Insert(clauses, 0, "on any server")
	}
	return describeAction(r) + " " + strings.Join(clauses, ", ")
}

// describeAction returns the action of r at each of its stages, such as "denies calls and declines forms".
func describeAction(r *rules.Rule) string {
	verbs := map[mcp.Action]string{mcp.Ask: "asks you about", mcp.Delegate: "asks a command about", mcp.Pass: "skips the rules below for"}
	callVerbs := map[mcp.Action]string{mcp.Accept: "approves", mcp.Decline: "denies", mcp.Cancel: "denies"}
	verb := cmp.Or(verbs[r.Action], string(r.Action)+"s")
	var parts []string
	if r.HasStage(rules.OnCall) && (r.Action != mcp.Accept || !r.ApprovesOnlyForm()) {
		parts = append(parts, cmp.Or(callVerbs[r.Action], verb)+" calls")
	}
	if r.HasStage(rules.OnRequest) {
		parts = append(parts, verb+" forms")
	}
	if r.HasStage(rules.OnResult) && r.Action == mcp.Accept {
		parts = append(parts, "changes accepted answers")
	} else if r.HasStage(rules.OnResult) {
		parts = append(parts, verb+" accepted answers")
	}
	return strings.Join(parts, " and ")
}

// formatValue writes a TOML value on one line. Text is masked before it is quoted, as quoting may change a secret's spelling.
func formatValue(value any, secrets *secret.ValueSet) string {
	switch value := value.(type) {
	case string:
		masked := secrets.Mask(value, secret.DetectAll)
		if strings.ContainsAny(masked, `"\`) && !strings.Contains(masked, "'") {
			return "'" + masked + "'"
		}
		return strconv.QuoteToGraphic(masked)
	case form.Date:
		return value.String()
	case []any:
		return "[" + strings.Join(formatItems(value, secrets), ", ") + "]"
	case tomlfile.Table:
		var pairs []string
		for _, name := range slices.Sorted(maps.Keys(value)) {
			formatted := secret.MaskMarker
			if !secret.IsCredentialName(name) {
				formatted = formatValue(value[name], secrets)
			}
			pairs = append(pairs, name+" = "+formatted)
		}
		return "{" + strings.Join(pairs, ", ") + "}"
	}
	encoded, _ := text.EncodeJSON(value) // only inf and nan fail
	return secrets.Mask(encoded)
}

func formatItems(values []any, secrets *secret.ValueSet) (items []string) {
	for _, value := range values {
		items = append(items, formatValue(value, secrets))
	}
	return items
}
