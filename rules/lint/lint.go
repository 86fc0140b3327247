// Package lint finds rules that are valid but probably not what their author meant. No decision depends on it.
package lint

import (
	"fmt"
	"strings"
	"time"

	"elicit-hook/internal/mcp"
	"elicit-hook/internal/secret"
	"elicit-hook/internal/text"
	"elicit-hook/internal/tomlfile"
	"elicit-hook/rules"
)

// hookTimeout is how long a hook may run before Claude Code cancels it.
const hookTimeout = 600 * time.Second

// A linter collects the warnings about a file, one table after the other.
type linter struct {
	doc      *tomlfile.Document
	now      time.Time
	table    tomlfile.KeyPosition // the table being checked
	label    string
	warnings []*tomlfile.Error
	seen     map[string]bool // the messages of warnings
}

// addWarning adds a warning about key in the current table, unless it has been added before.
func (l *linter) addWarning(key, format string, args ...any) {
	position := l.table
	position.Key = key
	warning := l.doc.Errorf(position, "%s: %s", l.label, fmt.Sprintf(format, args...))
	if !l.seen[warning.Message] {
		l.seen[warning.Message] = true
		l.warnings = append(l.warnings, warning)
	}
}

// ListWarnings returns what is valid but probably not meant. recordKeys are the keys that a
// notification's jq can read.
func ListWarnings(f *rules.File, now time.Time, recordKeys []string) []*tomlfile.Error {
	l := &linter{doc: f.Document, now: now, seen: map[string]bool{}}
	earlier := shadowIndex{}
	for i, r := range f.Rules() {
		l.table = tomlfile.KeyPosition{Table: "rule", Index: i}
		l.label = r.Label()
		if first := earlier.findShadowingRule(r); first != nil {
			l.addUnreachableWarning(first)
		}
		earlier.addRule(r)
		l.checkConditions(r)
		l.checkEffects(r)
		if r.Action == mcp.Accept {
			l.checkContent(r)
			l.checkResultScope(r)
		}
		l.checkCommand(r.Command)
		for _, e := range r.ListExpressions() {
			l.checkExpression(r, e)
		}
		if r.HasStage(rules.OnCall) {
			l.checkCallRule(r)
		}
	}
	for i, n := range f.Notify {
		l.table = tomlfile.KeyPosition{Table: "notify", Index: i}
		l.label = fmt.Sprintf("notify %d", i+1)
		l.checkCommand(n.Command)
		l.checkRecordPaths(n.When, recordKeys)
	}
	return l.warnings
}

func (l *linter) addUnreachableWarning(first *rules.Rule) {
	description := "always matches first"
	if first.Action == mcp.Accept {
		description = "matches first whenever its content fits"
	}
	l.addWarning("", "unreachable: %s %s; move this rule above it", first.Label(), description)
}

func (l *linter) checkConditions(r *rules.Rule) {
	keys := r.Table()
	l.checkSpellings(r)
	l.checkArgumentSecrets(r)
	if r.IsExpired(l.now) {
		l.addWarning("until", "expired on %s; extend until, or remove the rule", r.Until().Local().Format(time.DateOnly))
	}
	if keys["host"] != nil && !r.HasMode(mcp.URLMode) {
		l.addWarning("host", `host never matches a form; add mode = "url"`)
	}
	if !r.HasMode(mcp.FormMode) && (keys["fields"] != nil || keys["sensitive"] == true) {
		l.addWarning("mode", "fields and sensitive never match a URL request; remove them, or the mode")
	}
	if r.IsAmbiguousRefusal() {
		l.addWarning("action", `it is unclear whether this refuses the tool call or only its forms, so the call opens the permission prompt; `+
			`write on = "call" to deny the call, or on = "request" to refuse only the forms`)
	}
}

func (l *linter) checkEffects(r *rules.Rule) {
	hasUnusedDefaults := r.Defaults && r.Action != mcp.Delegate && r.Remember == nil
	if r.Action != mcp.Accept && (r.Content != nil || r.Compute != nil || hasUnusedDefaults) {
		l.addWarning("action", "content, compute and defaults have no effect with action %q; remove them", r.Action)
	}
	if r.Limit != nil && r.Remember == nil && (r.Action == mcp.Ask || r.Action == mcp.Pass) {
		l.addWarning("limit", "limit has no effect with action %q; remove it", r.Action)
	}
	// Past its limit, an accept asks.
	if r.Reason != "" && !r.IsRestrictive() && r.Limit == nil {
		l.addWarning("reason", "reason has no effect with action %q, which neither refuses nor asks; make it a comment", r.Action)
	}
	if r.Remember != nil && !r.HasMode(mcp.FormMode) {
		l.addWarning("remember", "nothing is remembered from a URL request; remove remember")
	}
	if r.Action == mcp.Delegate && r.Command.Timeout > hookTimeout {
		l.addWarning("timeout", "timeout is longer than the 600 s that Claude Code waits for a hook; shorten it")
	}
	for _, key := range []string{"on_failure", "timeout"} {
		if r.Action != mcp.Delegate && r.Table()[key] != nil {
			l.addWarning(key, `%s has no effect without action = "delegate"; remove it`, key)
		}
	}
}

func (l *linter) checkContent(r *rules.Rule) {
	hasOnlyConsent := len(r.Compute) == 0
	isOnlyField := len(r.Content)+len(r.Compute) == 1 && r.HasStage(rules.OnRequest)
	for _, name := range r.ListLiteralFields() {
		value := r.Content[name]
		_, isString := value.(string)
		_, isBool := value.(bool)
		hasOnlyConsent = hasOnlyConsent && (isBool || rules.IsConsent(name, value))
		isDecisive := rules.IsConsentField(name) || isOnlyField && isString
		if isDecisive && (value == false || rules.IsRefusalWord(value)) {
			l.addWarning("content", "accepts although %s says no, and some servers read only the action; use action = \"decline\"", text.Quote(name))
		}
		hasCredentialName := !isBool && secret.IsCredentialName(name)
		hasCredentialValue := secret.ContainsCredential(value)
		if hasCredentialName || hasCredentialValue {
			l.addWarning("content", "%s looks sensitive, and this file contains its value in plaintext; use compute with env", text.Quote(name))
		}
	}
	if hasOnlyConsent && !r.HasSpecificCondition() && r.HasStage(rules.OnRequest) {
		l.addWarning("action", "accepts a confirmation on the server's name alone, whatever it is about; add message, tool or when")
	}
}

// checkResultScope warns about a result rule that sets fields in every answer to its server.
func (l *linter) checkResultScope(r *rules.Rule) {
	setsFields := len(r.Content)+len(r.Compute) > 0
	hasFieldsCondition := r.Table()["fields"] != nil
	if r.HasStage(rules.OnResult) && setsFields && !hasFieldsCondition && !r.HasSpecificCondition() {
		l.addWarning("action", "changes the answer to every form of its server, and cancels each form that lacks these fields; add message or fields")
	}
}

// checkArgumentSecrets warns about a credential that the rule's arguments spell out.
func (l *linter) checkArgumentSecrets(r *rules.Rule) {
	for _, key := range []string{"arguments", "other_arguments"} {
		arguments, _ := r.Table()[key].(tomlfile.Table)
		if input, isJSON := r.Table()[key].(string); isJSON {
			arguments = (&mcp.Call{Input: input}).Arguments()
		}
		if containsSecret(arguments) {
			l.addWarning(key, "%s has a value that looks sensitive, and this file contains it in plaintext; leave that argument out, or compare it in when with env", key)
		}
	}
}

// containsSecret reports whether a value at any depth of arguments is a credential. A glob for any value of one is not.
func containsSecret(arguments tomlfile.Table) (found bool) {
	rewriteStrings(arguments, "", func(name, value string) []string {
		isLiteral := value != "" && !strings.Contains(value, "*")
		found = found || isLiteral && (secret.IsCredentialName(name) || secret.ContainsCredential(value))
		return nil
	})
	return found
}

func (l *linter) checkCommand(c rules.Command) {
	if len(c.Args) != 1 {
		return
	}
	program := c.Args[0]
	isPath := strings.ContainsAny(program[:1], "./") || strings.Contains(program, `\`)
	if strings.Contains(program, " ") && !isPath {
		l.addWarning("command", `command runs with no shell, so this is read as one program's name; write ["program", "argument"]`)
	}
}
