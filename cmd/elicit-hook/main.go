// Command elicit-hook answers MCP elicitations in Claude Code from rules, and logs every decision.
package main

import (
	"os"
	"time"

	"elicit-hook/internal/claudecode"
	"elicit-hook/internal/claudecode/hook"
	"elicit-hook/internal/ruleset"
)

func main() {
	a := &app{stdin: os.Stdin, stdout: os.Stdout, stderr: os.Stderr, managedRulesPath: ruleset.GetManagedPath(), managedSettingsDir: claudecode.GetManagedDir()}
	os.Exit(a.run(os.Args[1:]))
}

func (a *app) newHook() *hook.Hook {
	program, _ := os.Executable() // without it, only notifications fail, and the log says so
	return &hook.Hook{
		Program: program,
		Command: a.commandLine, ManagedRulesPath: a.managedRulesPath, ManagedSettingsDir: a.managedSettingsDir, ExplicitRulePaths: a.rulePaths, StateFlag: a.stateFlag,
		Stdout: a.stdout, Stderr: a.stderr, Now: time.Now, Version: getVersion,
	}
}

func (a *app) runHook() error {
	if isTerminal(a.stdin) {
		a.printOverview()
		return nil
	}
	h := a.newHook()
	h.RunSlashCommand = a.runSlashCommand
	return h.Run(a.ctx, a.stdin)
}
