package rules

import (
	"slices"

	"elicit-hook/internal/tomlfile"
)

// fileKeys are the tables at the top of a rule file.
var fileKeys = tableKeys[parser]{
	{"rule", "A rule. The first one in the file that matches decides.", describeRules, (*parser).readRules},
	{"notify", "A command that runs in the background after a decision.", describeNotifications, (*parser).readNotifications},
	{"settings", "The settings of this file.", describeSettings, (*parser).readSettings},
}

// A ruleKey describes one key of a [[rule]]. It has either readCondition or read.
type ruleKey struct {
	tableKey[Rule]
	// describesForm is set for a key that means nothing to a tool call.
	describesForm bool
	readCondition func(value any) (condition, error)
	// newDefault, if it is set, returns the condition of a rule that lacks the key, or nil.
	newDefault func(r *Rule) condition
}

// ruleKeys has every key of a rule. Conditions are tested in this order, so that jq and regexes
// run only if all else holds.
var ruleKeys = [...]ruleKey{
	{name: "name", describeValue: describeText, read: func(r *Rule, v any) error { return storeValue(&r.Name, tomlfile.ParseString, v) },
		description: "Names the rule in notices and the log. It must be unique in its file."},
	{name: "on", describeValue: describeStages, read: func(r *Rule, v any) error { return storeValue(&r.stages, readStages, v) },
		description: `What the rule is about: a tool "call", a "request" for a form (the default), or its "result".`},

	{name: "server", describeValue: describeNames, readCondition: readServer,
		description: "The name of the MCP server. * is any text, and a list takes any of its items."},
	{name: "source", describeValue: describeSources, readCondition: readSource,
		description: "Where the server is configured."},
	{name: "mode", describeValue: describeModes, describesForm: true, readCondition: readMode, newDefault: newDefaultMode,
		description: `Whether the rule is about a "form" (the default), a "url" request, or "both".`},
	{name: "until", describeValue: describeTime, readCondition: readUntil,
		description: "The last day or moment at which the rule applies."},
	{name: "message", describeValue: describeTexts, describesForm: true, readCondition: readMessage,
		description: "The whole message, as literal text."},
	{name: "fields", describeValue: describeTexts, describesForm: true, readCondition: readFields,
		description: "The form has exactly these fields, in any order."},
	{name: "host", describeValue: describeNames, describesForm: true, readCondition: readHost,
		description: `The host of a URL request, such as "example.com" or "*.example.com".`},
	{name: "sensitive", describeValue: describeBoolean, describesForm: true, readCondition: readSensitive,
		description: "Whether a field of the form looks like a credential."},
	{name: toolKey, describeValue: describeTools, readCondition: readTool,
		description: "The name of the tool. * is any text, and false means that no tool call is running."},
	{name: readOnlyKey, describeValue: describeBoolean, readCondition: readReadOnly,
		description: "Whether the tool declares readOnlyHint. Only the proxy knows that; in the hook it is unknown."},
	{name: argumentsKey, describeValue: describeArguments, readCondition: readArguments,
		description: "A table of arguments that must match, in which text is a glob; or all arguments, as exact JSON."},
	{name: otherArgumentsKey, describeValue: describeJSONObject, readCondition: readOtherArguments,
		description: "The exact JSON of the arguments that the table does not name. '{}' allows none."},
	{name: "message_glob", describeValue: describeNames, describesForm: true, readCondition: readMessageGlob,
		description: "A glob for the whole message. In an approval, * is one word and ** is any text."},
	{name: "repository", describeValue: describeNames, readCondition: readRepository,
		description: "A glob for the root of the main checkout. ~ is the home directory."},
	{name: "form", describeValue: describeForm, describesForm: true, readCondition: readForm, newDefault: newSavedFormCondition,
		description: "Attributes of the form, each of which must have exactly this value."},
	{name: "message_regex", describeValue: describeText, describesForm: true, readCondition: readRegex,
		description: "An RE2 regex for the whole message. To refuse or ask, a part is enough."},
	{name: "when", describeValue: describeText, readCondition: readWhen,
		description: "A jq expression that must give true."},

	{name: "action", describeValue: describeAction, read: func(r *Rule, v any) error { return storeValue(&r.Action, readAction, v) },
		description: "What to do. delegate runs an approver, and pass skips the rest of this file."},
	{name: "reason", describeValue: describeText, read: func(r *Rule, v any) error { return storeValue(&r.Reason, tomlfile.ParseString, v) },
		description: "Text for the model and the person when the rule refuses or asks."},
	{name: "content", describeValue: describeContent, describesForm: true, read: func(r *Rule, v any) error { return storeValue(&r.Content, ReadContent, v) },
		description: "The values of fields, by name."},
	{name: "compute", describeValue: describeCompute, describesForm: true, read: func(r *Rule, v any) error { return storeValue(&r.Compute, readCompute, v) },
		description: "The jq expressions that compute the values of fields, by name."},
	{name: "env", describeValue: describeTexts, read: func(r *Rule, v any) error { return storeValue(&r.Env, tomlfile.ParseStrings, v) },
		description: "The environment variables that the rule's jq can read."},
	{name: "defaults", describeValue: describeBoolean, describesForm: true, read: func(r *Rule, v any) error { return storeValue(&r.Defaults, tomlfile.ParseBool, v) },
		description: "Fills the other fields from the form's defaults."},
	{name: "limit", describeValue: describeLimit, read: func(r *Rule, v any) error { return storeValue(&r.Limit, readLimit, v) },
		description: "Answers at most so often, over all sessions, and then asks."},
	{name: "remember", describeValue: describeText, describesForm: true, read: func(r *Rule, v any) error { return storeValue(&r.Remember, readRemember, v) },
		description: `With ask, repeats the answer for the "session", or for a duration such as "8h".`},
	{name: "remember_by", describeValue: describeText, describesForm: true, read: func(r *Rule, v any) error { return storeValue(&r.RememberBy, readJQ, v) },
		description: "A jq expression whose value says which questions count as the same."},
	{name: "command", describeValue: describeCommand, read: func(r *Rule, v any) error { return storeValue(&r.Command.Args, readCommand, v) },
		description: "With delegate, the approver's program and its arguments. It runs with no shell."},
	{name: "timeout", describeValue: describeText, read: func(r *Rule, v any) error { return storeValue(&r.Command.Timeout, readDuration, v) },
		description: `How long the approver may take, such as "90s".`},
	{name: "on_failure", describeValue: describeFailureAction, read: func(r *Rule, v any) error { return storeValue(&r.OnFailure, readFailureAction, v) },
		description: "What to do if the approver fails or times out."},
	{name: "record", describeValue: describeTexts, read: func(r *Rule, v any) error { return storeValue(&r.Record, readRecord, v) },
		description: `Values that the log keeps in plaintext, such as "content.FIELD" or "tool.input.ARGUMENT".`},
}

// limitKeys are the keys of a rule's limit.
var limitKeys = tableKeys[Limit]{
	{"count", "The number of answers.", describeCount,
		func(l *Limit, v any) error { return storeValue(&l.Count, readCount, v) }},
	{"per", `The duration in which they count, such as "1h".`, describeText,
		func(l *Limit, v any) error { return storeValue(&l.Window, readDuration, v) }},
}

// notifyKeys are the keys of a [[notify]].
var notifyKeys = tableKeys[Notify]{
	{"command", "The program and its arguments. It gets the record on standard input.", describeCommand,
		func(n *Notify, v any) error { return storeValue(&n.Command.Args, readCommand, v) }},
	{"timeout", `How long the command may take, such as "30s".`, describeText,
		func(n *Notify, v any) error { return storeValue(&n.Command.Timeout, readDuration, v) }},
	{"when", "A jq expression on the record that must give true.", describeText,
		func(n *Notify, v any) error { return storeValue(&n.When, readJQ, v) }},
}

// settingsKeys are the keys of [settings].
var settingsKeys = tableKeys[File]{
	{"notices", "Whether to show a notice for all decisions, or only for problems.", describeNotices,
		func(f *File, v any) error { return storeValue(&f.Notices, readNotices, v) }},
	{"observe", "With true, the file has no effect, and the log says what it would have done.", describeBoolean,
		func(f *File, v any) error { return storeValue(&f.Observe, tomlfile.ParseBool, v) }},
	{"log_calls", "With true, every MCP tool call is logged, even if no rule decides on it.", describeBoolean,
		func(f *File, v any) error { return storeValue(&f.LogCalls, tomlfile.ParseBool, v) }},
	{"record", "Values that the log keeps in plaintext for every decision.", describeTexts,
		func(f *File, v any) error { return storeValue(&f.Record, readRecord, v) }},
}

// findKeyIndex returns the index of name in ruleKeys, or -1.
func findKeyIndex(name string) int {
	return slices.IndexFunc(ruleKeys[:], func(key ruleKey) bool { return key.name == name })
}

func listKeyNames() (names []string) {
	for _, key := range ruleKeys {
		names = append(names, key.name)
	}
	return names
}

// readKey reads the value of one key into r.
func (r *Rule) readKey(name string, value any) error {
	i := findKeyIndex(name)
	switch {
	case i < 0:
		return tomlfile.ErrUnknownKey
	case ruleKeys[i].read != nil:
		return ruleKeys[i].read(r, value)
	}
	return storeValue(&r.conditions[i], ruleKeys[i].readCondition, value)
}
