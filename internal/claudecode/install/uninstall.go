package install

import (
	"fmt"
	"slices"

	"elicit-hook/internal/claudecode"
	"elicit-hook/internal/claudecode/settings"
	"elicit-hook/internal/fsutil"
)

// Uninstall removes the hook's entries, and /elicit and the JSON Schema unless another registration may need them.
func (in Installer) Uninstall() error {
	file, err := in.loadSettings(in.Scope)
	if err != nil {
		return err
	}
	flags := in.findRegisteredFlags(file)
	if err := in.unregisterHook(file); err != nil {
		return err
	}
	if wrappers := file.FindWrappers(in.ProjectDir); len(wrappers) > 0 {
		return fmt.Errorf("%s still runs the hook through %s, which may do other work too; take the hook out of that script, or remove its entries",
			file.Path, wrappers[0])
	}
	if file.IsChanged() {
		in.Printf("Removed the hook from %s. Your rules and the log stay.", file.Path)
	} else {
		in.Printf("The hook is not registered in %s", file.Path)
	}
	in.removeSchemas(flags)
	projectScopes := []settings.Scope{settings.Project, settings.Local}
	skill := in.findSkill()
	if skill.State == claudecode.SkillMissing || slices.Contains(projectScopes, in.Scope) {
		return nil
	}
	if in.Scope == settings.User && skill.State != claudecode.SkillThirdParty && (skill.IsStandalone || slices.ContainsFunc(projectScopes, in.isRegistered)) {
		in.Printf("The /elicit command stays, for the hook in other settings. To remove it: elicit-hook uninstall --slash-only")
		return nil
	}
	return in.RemoveSkill()
}

// unregisterHook deletes the managed drop-in, unless an administrator has put other settings in it.
func (in Installer) unregisterHook(file *settings.File) (err error) {
	file.Unregister()
	fix := "remove the entries that run elicit-hook wherever that file is generated"
	if in.Scope == settings.Managed {
		file.Unset(settings.OnlyManagedHooksSetting)
		fix = "run this as an administrator"
	}
	if in.Scope == settings.Managed && file.IsChanged() && file.ListNames() == nil {
		err = fsutil.RemoveIfExists(file.Path)
	} else {
		err = file.Save()
	}
	if err != nil {
		return fmt.Errorf("%w; %s", err, fix)
	}
	return nil
}

func (in Installer) isRegistered(scope settings.Scope) bool {
	file, err := in.loadSettings(scope)
	return err == nil && file.HasHook()
}
