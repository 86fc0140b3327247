// Package install registers the hook in Claude Code's settings, and removes it again.
package install

import (
	"errors"
	"fmt"
	"io"
	"os/exec"
	"slices"
	"strings"

	"elicit-hook/internal/claudecode"
	"elicit-hook/internal/claudecode/settings"
	"elicit-hook/internal/fsutil"
)

// An Installer changes the settings of one scope.
type Installer struct {
	Scope                                                   settings.Scope
	ProjectDir, ManagedDir, ManagedRulesPath, UserRulesPath string
	// Printf writes one line of output, and Warn writes one diagnostic.
	Printf func(format string, args ...any)
	Warn   func(message string)
}

// Options has the flags of the install command.
type Options struct {
	RulePaths                []string
	StateDir                 string
	KeepFlags, NoTranscripts bool
	// OnlyManagedHooks is nil to leave that setting as it is.
	OnlyManagedHooks *bool
}

// Install registers the hook, and adds /elicit and a starter rule file where the scope has them.
func (in Installer) Install(options Options) error {
	file, err := in.loadSettings(in.Scope)
	if err != nil {
		return err
	}
	previousFlags := in.findRegisteredFlags(file)
	registerOptions, err := in.buildRegisterOptions(options, file)
	if err != nil {
		return err
	}
	if err := in.checkPrerequisites(registerOptions.Command); err != nil {
		return err
	}
	changes, err := registerHook(file, registerOptions, options)
	if err != nil {
		return err
	}
	if err := in.saveSettings(file); err != nil {
		return err
	}
	in.reportChanges(changes)
	in.reportOtherHooks(file)
	if previousFlags != nil && !slices.Equal(previousFlags, registerOptions.Flags) {
		in.Warn("the hook no longer gets " + strings.Join(previousFlags, " ") + "; to keep that, install with those flags again")
	}
	if in.Scope == settings.Managed {
		return in.finishManagedInstall()
	}
	return in.finishUserInstall(options, registerOptions)
}

// PrintSettings writes the hook's own settings and no others, which may hold secrets.
// They may be for another machine, so an unmet prerequisite is only a warning.
func (in Installer) PrintSettings(output io.Writer, options Options) (err error) {
	outputFile, _ := settings.Parse("", nil) // an empty file is valid
	previous := outputFile
	if options.KeepFlags {
		if previous, err = in.loadSettings(in.Scope); err != nil {
			return err
		}
	}
	registerOptions, err := in.buildRegisterOptions(options, previous)
	if err != nil {
		return err
	}
	if err := in.checkPrerequisites(registerOptions.Command); err != nil {
		in.Warn(err.Error())
	}
	if _, err := registerHook(outputFile, registerOptions, options); err != nil {
		return err
	}
	_, err = output.Write(outputFile.Bytes())
	return err
}

func (in Installer) loadSettings(scope settings.Scope) (*settings.File, error) {
	if scope == settings.Managed {
		return settings.Load(settings.GetDropInPath(in.ManagedDir))
	}
	path, err := scope.GetFilePath(in.ProjectDir)
	if err != nil {
		return nil, err
	}
	if userPath, _ := settings.User.GetFilePath(""); scope != settings.User && path == userPath {
		return nil, fmt.Errorf("%s is your home directory, not a project; run this in the project, or use --scope user", in.ProjectDir)
	}
	return settings.Load(path)
}

// checkPrerequisites refuses a Claude Code that is too old, and for the managed scope, a program that users could replace.
func (in Installer) checkPrerequisites(program string) error {
	version, err := claudecode.GetInstalledVersion()
	if err != nil && !errors.Is(err, claudecode.ErrNotInstalled) { // an editor or a desktop app has its own
		in.Warn(fmt.Sprintf("%v; make sure that Claude Code is %s or later", err, claudecode.MinVersion))
	}
	if err == nil && version.Before(claudecode.MinVersion) {
		return fmt.Errorf("the Claude Code on PATH is %s, and the hook needs %s or later; run `claude update`, then install again", version, claudecode.MinVersion)
	}
	if in.Scope != settings.Managed {
		return nil
	}
	if err := fsutil.CheckPublic(program); err != nil {
		return fmt.Errorf("every user must be able to run the hook, and none to replace it, but %w; "+
			"install a package, or run: sudo ./install.sh --scope managed", err)
	}
	return nil
}

func registerHook(file *settings.File, registerOptions settings.RegisterOptions, options Options) ([]settings.Change, error) {
	switch {
	case options.OnlyManagedHooks == nil || !registerOptions.IsManaged:
	case *options.OnlyManagedHooks:
		file.Enable(settings.OnlyManagedHooksSetting)
	default:
		file.Unset(settings.OnlyManagedHooksSetting)
	}
	return file.Register(registerOptions)
}

func (in Installer) saveSettings(file *settings.File) error {
	if in.Scope == settings.Managed {
		if err := writePublicFile(file.Path, file.Bytes()); err != nil {
			return fmt.Errorf("%w; correct that as an administrator, or add --print to get the file's JSON", err)
		}
	} else if err := file.Save(); err != nil {
		return fmt.Errorf("%w; add --print to get the JSON, and merge it in wherever that file is generated", err)
	}
	if file.IsChanged() {
		in.Printf("Registered the hook in %s", file.Path)
	} else {
		in.Printf("The hook is already registered in %s", file.Path)
	}
	return nil
}

func (in Installer) reportChanges(changes []settings.Change) {
	isPrinted := map[string]bool{}
	for _, c := range changes {
		line := fmt.Sprintf("Repaired the %s entry, whose %q kept the hook from working.", c.Event, c.Member)
		switch {
		case c.Member == "":
			line = "The hook no longer runs after every step. If you start Claude Code with --no-session-persistence, install with --no-transcripts."
		case c.Member == "command":
			line = "Replaced the earlier command: " + c.Command
		case c.Member == "matcher" && c.HasCustomMatcher():
			in.Warn(fmt.Sprintf("the %s entry is no longer limited to %q; to keep that, put the matcher back, and install with --keep-flags from now on", c.Event, c.Matcher))
			continue
		}
		if !isPrinted[line] {
			isPrinted[line] = true
			in.Printf("%s", line)
		}
	}
}

// reportOtherHooks names the Elicitation entries whose command does not show the hook, since they may still run it.
func (in Installer) reportOtherHooks(file *settings.File) {
	wrappers := file.FindWrappers(in.ProjectDir)
	for _, h := range file.ListHandlers() {
		switch {
		case h.Event != claudecode.Elicitation || h.RunsHook():
		case h.IsIn(wrappers):
			in.Printf("Kept the command that runs the hook: %s", h)
		default:
			in.Printf("Another Elicitation hook is registered there: %s. If it runs elicit-hook too, remove one of the two.", h)
		}
	}
}

// finishUserInstall gives one user /elicit and a rule file. A project's scope adds no skill to the home directory.
func (in Installer) finishUserInstall(options Options, registerOptions settings.RegisterOptions) error {
	if in.Scope == settings.User {
		if err := in.AddSkill(false); err != nil {
			return err
		}
	} else if !claudecode.FindUserSkill().IsStandalone {
		in.Printf("For the /elicit command, which must be in your home directory, run: elicit-hook install --slash-only")
	}
	if _, err := exec.LookPath(registerOptions.Command); err != nil {
		in.Warn("elicit-hook is not on PATH, so Claude Code cannot run it from the shared file; add its directory to PATH")
	}
	if options.StateDir != "" {
		in.Printf("Pass --state %s to log and the other commands too.", makeAbsolute(options.StateDir))
	}
	rulePaths := options.RulePaths
	if !slices.Contains(registerOptions.Flags, "--rules") && in.UserRulesPath != "" {
		rulePaths = []string{in.UserRulesPath}
	}
	for _, path := range rulePaths {
		if err := in.addStarterFile(path); err != nil {
			return err
		}
	}
	for _, path := range in.listRulePaths(registerOptions.Flags) {
		in.updateSchema(path)
	}
	return nil
}

// finishManagedInstall adds /elicit for every user, and prints what is left to do. It writes nothing in a home directory.
func (in Installer) finishManagedInstall() error {
	if err := in.AddSkill(false); err != nil {
		return err
	}
	hasOnlyManagedHooks := false
	for _, path := range settings.ListManagedPaths(in.ManagedDir) {
		file, err := settings.Load(path)
		if err != nil {
			continue // doctor reports it
		}
		if path != settings.GetDropInPath(in.ManagedDir) && file.HasHook() {
			in.Warn(path + " registers the hook too; remove its entries there")
		}
		hasOnlyManagedHooks = hasOnlyManagedHooks || file.Value(settings.OnlyManagedHooksSetting).Bool()
	}
	if !hasOnlyManagedHooks {
		in.Printf("Users' own hooks still run, and one could answer a form that your rules leave to a person. To turn them all off, add --only-managed-hooks.")
	}
	in.Printf("Managed rules go in %s, or in rules.d beside it.", in.ManagedRulesPath)
	return nil
}
