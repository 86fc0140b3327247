package property

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"pgregory.net/rapid"

	"elicit-hook/internal/mcp"
	"elicit-hook/policy"
)

const (
	accept, decline, cancel = mcp.Accept, mcp.Decline, mcp.Cancel
	ask, delegate, pass     = mcp.Ask, mcp.Delegate, mcp.Pass

	remember mcp.Action = "remember" // an ask that remembers
	fail     mcp.Action = "fail"     // an approver that gives no answer
	notRun   mcp.Action = "not run"  // an approver that is disabled
)

// A match is the conditions of a rule, named for their result on the test form.
type match string

const (
	fullMatch    match = `message = "deploy now"`
	noMatch      match = `message = "another"`
	partialMatch match = `message_regex = "deploy"`
	missingCall  match = fullMatch + "\ntool = 'read'"
	// These two are true only by an absent value, and by a comparison across types.
	absentValue match = fullMatch + "\nwhen = '.schema.title != 1'"
	mixedTypes  match = fullMatch + "\nwhen = '.message > 1'"
	evalError   match = fullMatch + "\nwhen = 'error'"
)

// A limit is the state of a rule's limit, and is empty if it has none.
type limit string

const (
	belowLimit   limit = "within"
	limitReached limit = "reached"
)

// fields is the content of an answer.
type fields map[string]string

var fieldNames = []string{"x", "y"}

const twoChoiceSchema = `{"type":"object","properties":{"x":{"type":"string","enum":["a","b"]},"y":{"type":"string","enum":["a","b"]}}}`

type rule struct {
	name      string
	action    mcp.Action
	match     match
	limit     limit
	content   fields // its own, or its approver's
	reply     mcp.Action
	onFailure mcp.Action
}

// A file is one version of a rule file.
type file struct {
	scope                                             policy.Scope
	path                                              string
	rules                                             []rule
	resultRules                                       string // as TOML; the model knows of none
	isTrusted, isBroken, isLastGood, commandsDisabled bool
}

// A scenario is the rule files in order of precedence, the user's answer and the cached answer.
type scenario struct {
	files         []file
	userAction    mcp.Action
	userContent   fields
	cachedContent fields
}

// getFailureAction returns the action that applies when the approver of r fails or is disabled.
func (f file) getFailureAction(r rule) mcp.Action {
	switch {
	case r.onFailure != "":
		return r.onFailure
	case f.scope == policy.ScopeUser:
		return ask
	}
	return cancel
}

func (f file) getReply(r rule) mcp.Action {
	if f.commandsDisabled {
		return notRun
	}
	return r.reply
}

// listVersionsAfterParseError returns the versions that apply once a file has broken. Only a trusted one has a last good version.
func (f file) listVersionsAfterParseError() []file {
	current := file{scope: f.scope, path: f.path, isTrusted: f.scope != policy.ScopeProject, isBroken: true}
	if !f.isTrusted {
		return []file{current}
	}
	f.isLastGood = true
	return []file{f, current}
}

// listVersionsAfterTrustLoss returns the versions that apply once a trusted file has become the untrusted current one.
func (f file) listVersionsAfterTrustLoss(current file) []file {
	f.isLastGood = true
	f.commandsDisabled = true
	current.isTrusted = false
	return []file{f, current}
}

func (f file) toRuleFile(t *rapid.T) *policy.RuleFile {
	source := "[["
	if !f.isBroken {
		source = f.resultRules
	}
	for _, r := range f.rules {
		source += r.formatTOML()
	}
	ruleFile := policy.NewRuleFile(f.scope, f.path, []byte(source))
	if f.isBroken != (ruleFile.ParseError != nil) {
		t.Fatalf("%v in\n%s", ruleFile.ParseError, source)
	}
	ruleFile.Trusted = f.isTrusted
	ruleFile.IsLastGood = f.isLastGood
	if f.commandsDisabled {
		ruleFile.CommandsDisabledErr = errors.New("the file has lost its trust")
	}
	return ruleFile
}

func (r rule) formatTOML() string {
	lines := []string{"[[rule]]", fmt.Sprintf("name = %q", r.name), "server = 's'", string(r.match)}
	action := r.action
	switch r.action {
	case remember:
		action = ask
		lines = append(lines, "remember = '1h'", "remember_by = '1'")
	case delegate:
		lines = append(lines, "command = ['approve']")
	case accept:
		for _, name := range slices.Sorted(maps.Keys(r.content)) {
			lines = append(lines, fmt.Sprintf("content.%s = %q", name, r.content[name]))
		}
	}
	if r.onFailure != "" {
		lines = append(lines, fmt.Sprintf("on_failure = %q", r.onFailure))
	}
	if r.limit != "" {
		lines = append(lines, "limit = { count = 1, per = '1h' }")
	}
	return strings.Join(lines, "\n") + fmt.Sprintf("\naction = %q\n", action)
}

func drawFields(t *rapid.T) fields {
	return drawOneOf(t, "fields", fields{"x": "a"}, fields{"x": "b"}, fields{"y": "a"}, fields{"x": "a", "y": "a"}, fields{"x": "b", "y": "b"})
}

func drawRule(t *rapid.T, name string) rule {
	r := rule{name: name, content: drawFields(t)}
	r.action = drawOneOf(t, "action", delegate, delegate, remember, accept, delegate, accept, remember, ask, pass, decline, cancel)
	r.match = drawOneOf(t, "match", fullMatch, fullMatch, fullMatch, fullMatch, fullMatch, fullMatch, fullMatch, noMatch, partialMatch, missingCall, evalError, absentValue, mixedTypes)
	if r.action != ask && r.action != pass {
		r.limit = drawOneOf(t, "limit", "", "", "", belowLimit, limitReached)
	}
	if r.action == delegate {
		r.reply = drawOneOf(t, "reply", accept, accept, accept, accept, fail, decline, ask, cancel)
		r.onFailure = drawOneOf(t, "on_failure", "", "", ask, cancel, decline)
		r.content = drawOneOf(t, "approver's fields", r.content, r.content, nil)
	}
	return r
}

// drawApprovingRule returns a rule that approves. Without these, few scenarios with several files reach an accept.
func drawApprovingRule(t *rapid.T, name string) rule {
	r := rule{name: name, match: fullMatch, content: drawFields(t), action: drawOneOf(t, "action", delegate, accept, remember)}
	if r.action == delegate {
		r.reply = accept
		r.onFailure = drawOneOf(t, "on_failure", "", ask)
		r.content = drawOneOf(t, "approver's fields", r.content, nil)
	}
	return r
}

// drawFile returns an intact file. Its rules are named after version, so that no two share a name.
func drawFile(t *rapid.T, scope policy.Scope, path, version string) file {
	f := file{scope: scope, path: path, isTrusted: scope != policy.ScopeProject || drawOneOf(t, "trusted", true, true, false)}
	draw := drawOneOf(t, "generator", drawRule, drawApprovingRule)
	for i := range drawOneOf(t, "rules", 1, 2, 3, 0) {
		f.rules = append(f.rules, draw(t, fmt.Sprintf("%s-%s-%d", path, version, i)))
	}
	return f
}

// drawScopes returns the scopes of up to four rule files, in order of precedence.
func drawScopes(t *rapid.T) []policy.Scope {
	order := []policy.Scope{policy.ScopeManaged, policy.ScopeProject, policy.ScopeUser}
	var scopes []policy.Scope
	for range drawOneOf(t, "files", 2, 3, 4, 1) {
		scopes = append(scopes, drawOneOf(t, "kind", order...))
	}
	slices.SortFunc(scopes, func(a, b policy.Scope) int { return slices.Index(order, a) - slices.Index(order, b) })
	return scopes
}

// drawVersions returns the versions of a file that apply. Most files are left as they are.
func drawVersions(t *rapid.T, f file) []file {
	history := drawOneOf(t, "history", "kept", "kept", "kept", "kept", "kept", "kept", "edited", "edited", "broken", "never good")
	switch {
	case history == "broken":
		return f.listVersionsAfterParseError()
	case history == "never good":
		return []file{{scope: f.scope, path: f.path, isTrusted: f.isTrusted, isBroken: true}}
	case history == "edited" && f.scope == policy.ScopeProject && f.isTrusted:
		return f.listVersionsAfterTrustLoss(drawFile(t, f.scope, f.path, "edited"))
	}
	return []file{f}
}

// drawUserAnswers returns a scenario with no files yet.
func drawUserAnswers(t *rapid.T) scenario {
	s := scenario{userAction: drawOneOf(t, "person", accept, accept, accept, decline, cancel)}
	if s.userAction == accept {
		s.userContent = drawFields(t)
	}
	s.cachedContent = drawOneOf(t, "remembered", drawFields(t), drawFields(t), nil)
	return s
}
