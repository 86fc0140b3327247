package policy

import (
	"cmp"
	"path/filepath"
	"strings"

	"elicit-hook/internal/digest"
	"elicit-hook/internal/mcp"
	"elicit-hook/internal/tomlfile"
	"elicit-hook/rules"
)

// Scope is where a rule file comes from.
type Scope string

// The scopes, the highest first. Explicit files replace the project's and the user's.
const (
	ScopeManaged  Scope = "managed"
	ScopeProject  Scope = "project"
	ScopeUser     Scope = "user"
	ScopeExplicit Scope = "named"
)

// RuleFile is one rule file. It has either File or ParseError.
type RuleFile struct {
	Scope Scope
	Path  string
	// MainPath is the file's path in the main checkout, if it is a project's.
	MainPath   string
	Source     []byte
	Hash       string // of Source
	File       *rules.File
	ParseError *tomlfile.Error
	// Trusted is set if the file's jq may run, and its rules are enforced.
	Trusted bool
	// DryRun marks a file that is evaluated and logged, but not enforced. Even broken, it has no effect.
	DryRun bool
	// HoldsSavedAnswers marks the file of answers that a person saved. What they typed stays out of the log.
	HoldsSavedAnswers bool
	// IsLastGood marks the last good version of a file that has since broken or lost its trust.
	// It restricts as it did, and approves nothing.
	IsLastGood bool
	// GuardOnly marks a file of a project that the session has left, or that only its shell has entered.
	GuardOnly bool
	// CommandsDisabledErr, if it is set, says why the commands of a last good version may not be run.
	CommandsDisabledErr error
}

// NewRuleFile parses a rule file. A project's file starts without trust.
func NewRuleFile(scope Scope, path string, data []byte) *RuleFile {
	return NewIndexedRuleFile(scope, path, data, func(string, string) []byte { return nil })
}

// NewIndexedRuleFile is NewRuleFile that uses the index which readIndex returns, unless that is nil.
func NewIndexedRuleFile(scope Scope, path string, data []byte, readIndex func(path, contentHash string) []byte) *RuleFile {
	file := &RuleFile{Scope: scope, Path: path, Source: data, Hash: digest.SHA256(data), Trusted: scope != ScopeProject}
	if file.IsIndexable() {
		if index := readIndex(path, file.Hash); index != nil {
			file.File = rules.ParseIndexed(path, data, index)
		}
	}
	if file.File == nil {
		file.File, file.ParseError = rules.Parse(path, data)
	}
	if file.File != nil {
		file.DryRun = file.File.Observe
	} else {
		file.DryRun, _ = rules.ReadObserveSetting(data)
	}
	return file
}

// IsIndexable reports whether the file is large enough to gain from an index. A managed one has none, since a user can write an index.
func (file *RuleFile) IsIndexable() bool {
	const minBytes = 1 << 10
	return file.Scope != ScopeManaged && len(file.Source) >= minBytes
}

// Identity returns the path by which the file is known, which is the same in every worktree.
func (file *RuleFile) Identity() string { return cmp.Or(file.MainPath, file.Path) }

// IsActive reports whether the file is intact and trusted, and its commands may run.
func (file *RuleFile) IsActive() bool {
	return file.File != nil && file.Trusted && file.CommandsDisabledErr == nil
}

// Status says why the file is not fully enforced, or is empty.
func (file *RuleFile) Status() string {
	switch {
	case file.DryRun:
		return "observing"
	case file.IsLastGood:
		return "last good"
	case file.ParseError != nil:
		return "broken"
	case !file.Trusted:
		return "untrusted"
	case file.GuardOnly:
		return "guards only"
	}
	return ""
}

// isRuleEnforced reports whether a rule is enforced. In a file that is not trusted, only a refusal
// without jq is.
func (file *RuleFile) isRuleEnforced(rule *rules.Rule) bool {
	return file.Trusted || rule.Action.IsRefusal() && rule.When() == nil
}

// isShared reports whether the file is written for other people than its author.
func (file *RuleFile) isShared() bool {
	return file.Scope == ScopeManaged || file.Scope == ScopeProject
}

// cancelsIfInvalid reports whether a request is cancelled, and not only blocked, while the file is broken.
func (file *RuleFile) cancelsIfInvalid(mode mcp.Mode) bool {
	return file.Scope == ScopeManaged && mode == mcp.FormMode
}

// DescribeInvalidEffect says what it means for a request that the file is broken.
func (file *RuleFile) DescribeInvalidEffect(mode mcp.Mode) string {
	if file.DryRun {
		return "nothing is observed while the observing rule file is broken"
	}
	if file.cancelsIfInvalid(mode) {
		return "forms are cancelled while the managed rule file is broken"
	}
	return "nothing is accepted automatically while a rule file is broken"
}

// NotifyKey names one of the file's notifications across runs.
func (file *RuleFile) NotifyKey(notify *rules.Notify) string {
	return digest.HashKey(append([]string{file.Path}, notify.Command.Args...)...)
}

// Dir returns the directory in which the file's commands run.
func (file *RuleFile) Dir() string { return filepath.Dir(file.Path) }

// ResolveCommand returns a command of this file as it is run: a relative path starts at the file.
func (file *RuleFile) ResolveCommand(command rules.Command) rules.Command {
	program := command.Args[0]
	if !filepath.IsAbs(program) && strings.ContainsAny(program, "/"+string(filepath.Separator)) {
		command.Args = append([]string{filepath.Join(file.Dir(), program)}, command.Args[1:]...)
	}
	return command
}

// RuleRef is a rule in its file. Rule is nil for a file that does not parse.
type RuleRef struct {
	RuleFile *RuleFile
	Rule     *rules.Rule
}

// Key names the rule across runs and sessions.
func (ruleRef RuleRef) Key() string {
	return digest.HashKey(ruleRef.RuleFile.Identity(), ruleRef.Rule.ID())
}

// WorktreeKey is the key that the rule has in its own worktree, which format version 1 stored things under.
func (ruleRef RuleRef) WorktreeKey() string {
	return digest.HashKey(ruleRef.RuleFile.Path, ruleRef.Rule.ID())
}

func (ruleRef RuleRef) String() string {
	switch {
	case ruleRef.Rule == nil:
		return ruleRef.RuleFile.Path
	case ruleRef.RuleFile.IsLastGood:
		return ruleRef.Rule.Label() + " of the last good " + string(ruleRef.RuleFile.Scope) + " file"
	case ruleRef.RuleFile.isShared():
		return string(ruleRef.RuleFile.Scope) + " " + ruleRef.Rule.Label()
	}
	return ruleRef.Rule.Label()
}

// listLiteralFields returns the fields whose values the log may show because they are literals in the rule.
func (ruleRef RuleRef) listLiteralFields() []string {
	if ruleRef.RuleFile.HoldsSavedAnswers {
		return nil
	}
	return ruleRef.Rule.ListLiteralFields()
}

// hasLimit reports whether the rule's answers are counted.
func (ruleRef RuleRef) hasLimit() bool {
	return ruleRef.Rule != nil && ruleRef.Rule.Limit != nil && ruleRef.RuleFile.Trusted
}
