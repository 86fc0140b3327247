// Package rules is the rule language: it parses, validates and matches one file.
package rules

import (
	"strconv"
	"strings"
	"time"

	"elicit-hook/internal/form"
	"elicit-hook/internal/mcp"
	"elicit-hook/internal/text"
	"elicit-hook/internal/tomlfile"
)

// File is a valid rule file.
type File struct {
	Notify  []*Notify
	Notices Notices // empty if the file does not say
	// Record lists the values that are logged in plaintext for every decision.
	Record []string
	// LogCalls says that a tool call gets a record even if no rule decides on it.
	LogCalls bool
	// Observe says that the file has no effect, and that its decisions are only recorded.
	Observe  bool
	Document *tomlfile.Document

	// In a file with an index, entries has one item for each rule, and a rule is nil until it is decoded.
	rules   []*Rule
	entries []indexEntry
}

// Notices selects the notices that are shown.
type Notices string

// The values of settings.notices.
const (
	AllNotices   Notices = "all"
	OnlyProblems Notices = "problems"
)

// Rule is one [[rule]].
type Rule struct {
	Name     string // its position, if it has none
	Position int    // from 1

	Action mcp.Action
	// Reason is shown to the model and the person when the rule refuses or asks.
	Reason     string
	Content    form.Content
	Compute    map[string]*JQ
	Env        []string
	Defaults   bool
	Limit      *Limit
	Remember   *Remember
	RememberBy *JQ
	Command    Command
	OnFailure  mcp.Action // empty for the default of its rule file
	Record     []string

	// conditions has one entry for each of ruleKeys, which is nil unless the rule has that condition.
	conditions []condition
	stages     []Stage
	isNamed    bool
	table      tomlfile.Table
}

// Limit bounds how often a rule answers.
type Limit struct {
	Count  int64
	Window time.Duration
}

// Remember says how long a person's answer is repeated. Zero means for the session.
type Remember struct{ TTL time.Duration }

// Command is a program to run, with no shell.
type Command struct {
	Args    []string
	Timeout time.Duration
}

// Notify is one [[notify]].
type Notify struct {
	Position int
	Command  Command
	When     *JQ
}

// Label names the rule in a sentence.
func (r *Rule) Label() string {
	if r.isNamed {
		return "rule " + text.Quote(r.Name)
	}
	return "rule " + strconv.Itoa(r.Position)
}

// CanAccept reports whether a match can end in an automatic accept. A pass can, by lifting a guard.
func (r *Rule) CanAccept() bool {
	return r.Action == mcp.Accept || r.Action == mcp.Delegate || r.Action == mcp.Pass || r.Remember != nil
}

// IsRestrictive reports whether the rule can refuse, ask, or require an approver.
func (r *Rule) IsRestrictive() bool { return r.Action != mcp.Accept && r.Action != mcp.Pass }

// An Expression is a rule's jq, with the key that holds it.
type Expression struct {
	JQ         *JQ
	Key, Label string
}

// ListExpressions returns all of the rule's jq.
func (r *Rule) ListExpressions() []Expression {
	var all []Expression
	if when := r.When(); when != nil {
		all = append(all, Expression{when, "when", "when"})
	}
	for _, name := range r.listComputedFields() {
		all = append(all, Expression{r.Compute[name], "compute", formatComputeLabel(name)})
	}
	if r.RememberBy != nil {
		all = append(all, Expression{r.RememberBy, "remember_by", "remember_by"})
	}
	return all
}

// ListCommands returns every command that the file could run.
func (f *File) ListCommands() []Command {
	var commands []Command
	for r := range f.SelectRules(Query{Kinds: ApproverKind}) {
		if r.Action == mcp.Delegate {
			commands = append(commands, r.Command)
		}
	}
	for _, n := range f.Notify {
		commands = append(commands, n.Command)
	}
	return commands
}

// FindLine returns the line of one of the rule's keys, or of its header if key is "".
func (f *File) FindLine(r *Rule, key string) int {
	return f.Document.FindLine(tomlfile.KeyPosition{Table: "rule", Index: r.Position - 1, Key: key})
}

// Table returns the rule as it is written. The caller must not change it.
func (r *Rule) Table() tomlfile.Table { return r.table }

// IsSavedAnswer reports whether r has a name that the command "always" or "allow" generated. Such a rule is about one question, so it
// matches exactly even if it refuses.
func (r *Rule) IsSavedAnswer() bool {
	const idLength = 12
	id, hasPrefix := strings.CutPrefix(r.Name, "saved-")
	return hasPrefix && len(id) == idLength && strings.Trim(id, "0123456789abcdef") == ""
}

// requiresExactServer reports whether r was written for one server's form. "db" and "DB" can be two servers.
func (r *Rule) requiresExactServer() bool {
	return r.IsSavedAnswer() || r.Action == mcp.Accept && r.table["form"] != nil
}

// IsSavedEverywhere reports whether r is a saved answer for every repository. One from format version 2 names its repository in jq.
func (r *Rule) IsSavedEverywhere() bool {
	return r.IsSavedAnswer() && r.Repositories() == nil && !r.When().referencesKey("repository")
}
