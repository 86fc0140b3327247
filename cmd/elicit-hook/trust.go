package main

import (
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/spf13/pflag"

	"elicit-hook/internal/audit"
	"elicit-hook/internal/explain"
	"elicit-hook/internal/ruleset"
	"elicit-hook/internal/trust"
	"elicit-hook/policy"
)

var trustCommand = &command{
	name: "trust", summary: "show and approve the project's rules", sharedFlags: "state",
	description: `Shows what each .claude/elicit-hook.toml of the project would approve, read and run, and what has
changed since you last trusted it, and asks whether to trust it. Until then the file can only restrict.
Trust covers the file and the scripts that it names, in every worktree of the repository.`,
	examples: "elicit-hook trust\nelicit-hook trust --yes\nelicit-hook trust --revoke",
	setup: func(a *app, flags *pflag.FlagSet) func([]string) error {
		isConfirmed := flags.BoolP("yes", "y", false, "trust it without asking")
		revoke := flags.Bool("revoke", false, "withdraw the trust in every version")
		return func([]string) error {
			if err := rejectFlagsIf(*revoke, flags, "with --revoke", "yes"); err != nil {
				return err
			}
			if *revoke {
				return a.revokeTrust()
			}
			return a.trustProjectFiles(*isConfirmed)
		}
	},
}

func (a *app) trustProjectFiles(isConfirmed bool) (err error) {
	sources := a.locateRules()
	ruleFiles := sources.ReadProjectFiles(a.locateStateDir())
	if ruleFiles == nil {
		return errors.New("this project has no .claude/" + ruleset.FileName + "; your own rules need no trust")
	}
	var displayedGrants []trust.Grant
	for i, ruleFile := range ruleFiles {
		if i > 0 {
			a.printLine("")
		}
		switch {
		case ruleFile.ParseError != nil:
			err = errors.Join(err, ruleFile.ParseError)
		case a.sessionID == "":
			err = errors.Join(err, a.trustInTerminal(sources, ruleFile, isConfirmed))
		case isConfirmed:
			err = errors.Join(err, a.trustIfShown(sources, ruleFile))
		default: // a session has no prompt, so a second command confirms
			grant := a.printTrustSummary(sources, ruleFile)
			if !ruleFile.Trusted && !a.reply.isTruncated() {
				displayedGrants = append(displayedGrants, grant)
			}
		}
	}
	if a.sessionID == "" || isConfirmed {
		return err
	}
	if recordErr := trust.RecordShown(a.locateStateDir().Session(a.sessionID), displayedGrants); recordErr != nil {
		return errors.Join(err, fmt.Errorf("%w; run `elicit-hook doctor`", recordErr))
	}
	if displayedGrants != nil {
		a.printLine("Not trusted yet. To trust what is shown here: /elicit trust --yes")
	}
	return err
}

// trustIfShown trusts ruleFile only in the version that this session displayed.
func (a *app) trustIfShown(sources ruleset.Sources, ruleFile *policy.RuleFile) error {
	if ruleFile.Trusted {
		a.printLine("%s is already trusted.", ruleFile.Path)
		return nil
	}
	grant := sources.Project().BuildGrant(ruleFile)
	isSameVersion, wasShown := trust.WasShown(a.locateStateDir().Session(a.sessionID), grant)
	switch {
	case isSameVersion:
		a.printLine("%s", ruleFile.Path)
		return a.grantTrust(sources, ruleFile, grant)
	case wasShown:
		return fmt.Errorf("not trusted, as %s or a file that it names has changed since it was shown; read it again with /elicit trust", ruleFile.Path)
	}
	return fmt.Errorf("not trusted, as %s was not shown in full in this session; read it with /elicit trust, or run `elicit-hook trust` in a terminal", ruleFile.Path)
}

func (a *app) trustInTerminal(sources ruleset.Sources, ruleFile *policy.RuleFile, isConfirmed bool) error {
	grant := a.printTrustSummary(sources, ruleFile)
	switch {
	case ruleFile.Trusted:
		return nil
	case !isConfirmed && !isTerminal(a.stdin):
		return errors.New("not trusted, as there is no terminal to ask on; to trust it, run `elicit-hook trust --yes`")
	case !isConfirmed && !a.promptForConfirmation("Trust this file?"):
		return errors.New("not trusted")
	}
	return a.grantTrust(sources, ruleFile, grant)
}

// printTrustSummary prints the capabilities of ruleFile, and returns the grant that would trust it.
func (a *app) printTrustSummary(sources ruleset.Sources, ruleFile *policy.RuleFile) trust.Grant {
	grant := sources.Project().BuildGrant(ruleFile)
	referencedFiles := sources.Project().FindReferencedFiles(ruleFile)
	explain.PrintCapabilities(a.stdout, ruleFile, slices.Sorted(maps.Keys(referencedFiles)))
	if ruleFile.Trusted {
		a.printLine("It is already trusted.")
	} else {
		explain.PrintChanges(a.stdout, a.locateStateDir(), ruleFile, grant, referencedFiles)
	}
	return grant
}

func (a *app) grantTrust(sources ruleset.Sources, ruleFile *policy.RuleFile, grant trust.Grant) error {
	record := &audit.Record{
		Event: audit.EventTrust, Code: audit.CodeTrusted, Reason: "trusted " + ruleFile.Path, Source: ruleFile.Path, SourceHash: ruleFile.Hash,
		ProjectDir: sources.ProjectDir, Session: a.sessionID, Client: a.getClient(),
	}
	if err := sources.Project().SaveGrant(a.locateStateDir(), ruleFile, grant, record); err != nil {
		return fmt.Errorf("not trusted: %w", err)
	}
	a.printLine("Trusted. After an edit to the file, or to a file that it names, it needs your trust again.")
	return nil
}

func (a *app) revokeTrust() error {
	sources := a.locateRules()
	revoked, err := trust.RevokeGrants(a.locateStateDir(), sources.ListTrustPaths())
	if revoked == nil && err == nil {
		a.printLine("No rule file of this project was trusted.")
	}
	for _, path := range revoked {
		a.printLine("Revoked the trust in %s", path)
		record := &audit.Record{Event: audit.EventTrust, Code: audit.CodeRevoked, Reason: "revoked the trust in " + path, Source: path, ProjectDir: sources.ProjectDir, Session: a.sessionID, Client: a.getClient()}
		err = errors.Join(err, a.locateStateDir().Append(record))
	}
	return err
}
