package install

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"elicit-hook/internal/claudecode"
	"elicit-hook/internal/claudecode/settings"
	"elicit-hook/internal/fsutil"
)

func (in Installer) findSkill() claudecode.Skill {
	if in.Scope == settings.Managed {
		return claudecode.FindManagedSkill(in.ManagedDir)
	}
	return claudecode.FindUserSkill()
}

// AddSkill writes the skill that declares /elicit, unless the name is taken. A standalone skill stays after Uninstall.
func (in Installer) AddSkill(isStandalone bool) (err error) {
	skill := in.findSkill()
	content := claudecode.BuildSkillText(isStandalone || skill.IsStandalone)
	switch {
	case skill.State == claudecode.SkillThirdParty:
		conflict := "/elicit was not added, as " + skill.Path + " has that name and is not elicit-hook's; rename it, and install again"
		if isStandalone {
			return errors.New(conflict)
		}
		in.Warn(conflict) // the hook works without it
		return nil
	case skill.Content == content:
		in.Printf("The /elicit command is in %s", skill.Path)
		return nil
	case skill.Path == "":
		err = claudecode.ErrNoHome
	case in.Scope == settings.Managed:
		err = writePublicFile(fsutil.ResolveSymlinks(skill.Path), []byte(content))
	default:
		err = fsutil.WriteDurable(fsutil.ResolveSymlinks(skill.Path), []byte(content), fsutil.PrivateFileMode)
	}
	if err != nil {
		return fmt.Errorf("cannot add the /elicit command: %w", err)
	}
	in.Printf("Added the /elicit command: %s", skill.Path)
	return nil
}

// RemoveSkill deletes the skill that AddSkill wrote, and its directory unless that is a link or has other files.
func (in Installer) RemoveSkill() error {
	switch skill := in.findSkill(); skill.State {
	case claudecode.SkillMissing:
		in.Printf("There is no /elicit command in your home directory.")
	case claudecode.SkillThirdParty:
		in.Printf("Left %s alone, as it is not elicit-hook's.", skill.Path)
	default:
		if err := fsutil.RemoveIfExists(skill.Path); err != nil {
			return fmt.Errorf("cannot remove the /elicit command: %w", err)
		}
		if info, err := os.Lstat(filepath.Dir(skill.Path)); err == nil && info.IsDir() {
			_ = os.Remove(filepath.Dir(skill.Path)) // fails if it is not empty
		}
		in.Printf("Removed the /elicit command.")
	}
	return nil
}

// writePublicFile writes a file that every user can read, in a directory that only root can change.
func writePublicFile(path string, content []byte) error {
	if err := fsutil.MakePublicDir(filepath.Dir(path)); err != nil {
		return err
	}
	if err := fsutil.CheckPublic(filepath.Dir(path)); err != nil {
		return err
	}
	previous, _ := os.ReadFile(path) // an unreadable file is replaced
	if info, err := os.Stat(path); err == nil && info.Mode().Perm() == fsutil.PublicFileMode && string(previous) == string(content) {
		return nil
	}
	return fsutil.WriteDurable(path, content, fsutil.PublicFileMode)
}
