package doctor

import (
	"fmt"
	"path/filepath"
	"runtime"

	"elicit-hook/internal/mcp"
	"elicit-hook/internal/subprocess"
	"elicit-hook/internal/text"
	"elicit-hook/internal/tomlfile"
	"elicit-hook/policy"
	"elicit-hook/rules"
)

func (d *Doctor) checkRuleFiles(ruleFiles []*policy.RuleFile) {
	if len(ruleFiles) == 0 {
		d.addFinding(Note, "write rules in "+d.Sources.UserPath, "there is no rule file, so every form goes to the dialog")
	}
	for _, ruleFile := range ruleFiles {
		fix := "run `elicit-hook check " + ruleFile.Path + "`"
		switch {
		case ruleFile.DryRun && ruleFile.ParseError != nil:
			d.addFinding(Note, fix, "broken rule file, which only observes: %v", ruleFile.ParseError)
		case ruleFile.DryRun:
			d.addFinding(OK, "", "%s in the %s file %s, which only observes", text.FormatCount(len(ruleFile.File.Rules()), "rule"), ruleFile.Scope, ruleFile.Path)
		case ruleFile.ParseError != nil:
			d.addFinding(Fail, fix, "broken rule file: %v", ruleFile.ParseError)
		case !ruleFile.Trusted:
			d.addFinding(Fail, d.StateDir.AppendStateFlag("review it with `elicit-hook trust`"), "%s is not trusted, so it can only restrict", ruleFile.Path)
		default:
			d.checkActiveFile(ruleFile, fix)
		}
		if ruleFile.Scope == policy.ScopeManaged {
			d.checkManagedPermissions(ruleFile.Path)
		}
	}
	for _, misplaced := range d.Sources.FindMisplacedFiles() {
		d.addFinding(Fail, "move its rules to "+misplaced.ExpectedPath, "%s looks like a rule file, but is never read", misplaced.Path)
	}
}

// checkActiveFile checks the rules and commands of a file that is in force. fix is for an error in a rule.
func (d *Doctor) checkActiveFile(ruleFile *policy.RuleFile, fix string) {
	compileErrors := ruleFile.File.ListCompileErrors()
	for _, compileErr := range compileErrors {
		d.addFinding(Fail, fix, "%v", compileErr)
	}
	if compileErrors == nil {
		d.addFinding(OK, "", "%s in the %s file %s", text.FormatCount(len(ruleFile.File.Rules()), "rule"), ruleFile.Scope, ruleFile.Path)
	}
	for _, r := range ruleFile.File.Rules() {
		if r.Action == mcp.Delegate {
			d.checkProgram(ruleFile, r.Command, r.Label(), ruleFile.File.FindLine(r, "command"))
		}
	}
	for _, n := range ruleFile.File.Notify {
		d.checkProgram(ruleFile, n.Command, fmt.Sprint("notify ", n.Position), 0)
		if failure := d.StateDir.ReadNotifyFailure(ruleFile.NotifyKey(n)); failure != "" {
			d.addFinding(Fail, "try the command by hand; this clears when it next succeeds", "%s: %s", ruleFile.Path, failure)
		}
	}
}

func (d *Doctor) checkProgram(ruleFile *policy.RuleFile, command rules.Command, label string, line int) {
	searchPath := d.getHookPath()
	if ruleFile.Scope == policy.ScopeManaged {
		searchPath = subprocess.GetSystemPath()
	}
	program := ruleFile.ResolveCommand(command).Args[0]
	if _, err := d.lookPath(program, searchPath); err != nil {
		message := label + ": command " + text.Quote(program) + " is not a program that can be run"
		d.addFinding(Fail, "install the program, or correct the command", "%v", &tomlfile.Error{Path: ruleFile.Path, Line: line, Message: message})
	}
}

// checkManagedPermissions reports a managed rule file that a user can change, or remove through its directory.
func (d *Doctor) checkManagedPermissions(rulePath string) {
	managedDir := filepath.Dir(d.Sources.ManagedPath)
	if runtime.GOOS == "windows" {
		d.addFinding(Note, "", "not checked: who may write in %s", managedDir)
	}
	for _, path := range []string{rulePath, filepath.Dir(rulePath), managedDir, filepath.Join(managedDir, "rules.d")} {
		if isUserWritable(path, filepath.Dir(managedDir)) {
			d.addFinding(Fail, "as an administrator, give it to root and run `chmod go-w` on it", "users can write %s, so the managed rules do not bind them", path)
		}
	}
}
