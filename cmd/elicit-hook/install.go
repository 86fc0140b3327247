package main

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/spf13/pflag"

	"elicit-hook/internal/claudecode"
	"elicit-hook/internal/claudecode/install"
	"elicit-hook/internal/claudecode/settings"
)

var installCommand = &command{
	name: "install", summary: "register the hook in Claude Code's settings", sharedFlags: "rules state",
	description: `Registers the hook in Claude Code's settings, and writes a starter rule file if there is none.
In the user and managed scopes it also adds the /elicit command. Every other setting stays as it is.
--rules and --state are passed on to the hook.`,
	examples: "elicit-hook install\nelicit-hook install --scope local --rules ci/rules.toml\nsudo elicit-hook install --scope managed",
	setup: func(a *app, flags *pflag.FlagSet) func([]string) error {
		var options install.Options
		scope := addScopeFlag(flags)
		printOnly := flags.Bool("print", false, "write the JSON to stdout, and change nothing")
		flags.BoolVar(&options.KeepFlags, "keep-flags", false, "keep the --rules, --state, --no-transcripts and matchers of an earlier install")
		flags.BoolVar(&options.NoTranscripts, "no-transcripts", false, "for a Claude Code that saves no sessions: run after every step, to learn of denied calls")
		onlyManagedHooks := flags.Bool("only-managed-hooks", false, "with --scope managed, turn off all hooks of users and projects")
		slashOnly := flags.Bool("slash-only", false, "only add /elicit, for a hook that is not in your user settings")
		return func([]string) error {
			options.RulePaths = a.rulePaths
			options.StateDir = a.stateFlag
			if flags.Changed("only-managed-hooks") {
				options.OnlyManagedHooks = onlyManagedHooks
			}
			installer, err := a.newInstaller(settings.Scope(*scope), *slashOnly, flags)
			switch {
			case err != nil:
				return err
			case *onlyManagedHooks && installer.Scope != settings.Managed:
				return errors.New("--only-managed-hooks is a managed setting; add --scope managed")
			case a.stateFlag != "" && installer.Scope == settings.Managed:
				return errors.New("a state directory is private to one user, so all users cannot share one; leave out --state")
			case *slashOnly:
				return installer.AddSkill(true)
			case *printOnly:
				return installer.PrintSettings(a.stdout, options)
			}
			return installer.Install(options)
		}
	},
}

func addScopeFlag(flags *pflag.FlagSet) *string {
	return flags.String("scope", "user", "the settings `SCOPE`: user, project (shared with the team), local or managed (every user)")
}

// newInstaller validates the flags that install and uninstall share.
func (a *app) newInstaller(scope settings.Scope, slashOnly bool, flags *pflag.FlagSet) (install.Installer, error) {
	if slashOnly && flags.NFlag() > 1 {
		return install.Installer{}, errors.New("--slash-only concerns only the /elicit command in your home directory; give it alone")
	}
	if !slices.Contains([]settings.Scope{settings.User, settings.Project, settings.Local, settings.Managed}, scope) {
		return install.Installer{}, fmt.Errorf("unknown scope %q; use user, project, local or managed", scope)
	}
	return install.Installer{
		Scope: scope, ProjectDir: getProjectDir(), ManagedDir: a.managedSettingsDir,
		ManagedRulesPath: a.managedRulesPath, UserRulesPath: a.locateRules().UserPath, Printf: a.printLine, Warn: a.printWarning,
	}, nil
}

// getProjectDir returns the project of a Claude Code that is started in the working directory.
func getProjectDir() string {
	dir, _ := filepath.Abs(cmp.Or(os.Getenv(claudecode.ProjectVariable), "."))
	return dir
}

var uninstallCommand = &command{
	name: "uninstall", summary: "remove the hook from Claude Code's settings",
	description: "Removes the hook's entries from Claude Code's settings, and in the user and managed scopes the /elicit command.\nYour rules and the log stay.",
	examples:    "elicit-hook uninstall\nelicit-hook uninstall --scope project",
	setup: func(a *app, flags *pflag.FlagSet) func([]string) error {
		scope := addScopeFlag(flags)
		slashOnly := flags.Bool("slash-only", false, "only remove /elicit")
		return func([]string) error {
			installer, err := a.newInstaller(settings.Scope(*scope), *slashOnly, flags)
			if err != nil {
				return err
			}
			if *slashOnly {
				return installer.RemoveSkill()
			}
			return installer.Uninstall()
		}
	},
}
