package settings

import (
	"os"
	"path/filepath"
	"slices"

	"elicit-hook/internal/claudecode"
)

// OnlyManagedHooksSetting is the managed setting that turns off the hooks of users and projects.
const OnlyManagedHooksSetting = "allowManagedHooksOnly"

// ManagedFlag marks the managed entries. Nothing else distinguishes their process from that of a user's entry.
const ManagedFlag = "--managed"

// GetDropInPath returns the hook's own file in a directory of managed settings.
func GetDropInPath(managedDir string) string {
	return filepath.Join(managedDir, "managed-settings.d", ProgramName+".json")
}

// ListManagedPaths returns the files that Claude Code reads in managedDir, in order. Later ones override earlier ones.
func ListManagedPaths(managedDir string) []string {
	if _, err := os.Stat(managedDir); err != nil {
		return nil
	}
	dropIns, _ := filepath.Glob(filepath.Join(managedDir, "managed-settings.d", "[^.]*.json")) // the pattern is valid
	return slices.Insert(dropIns, 0, filepath.Join(managedDir, "managed-settings.json"))
}

// ListManagedHandlers returns the hook's entries for event in the readable files of managedDir.
func ListManagedHandlers(managedDir string, event claudecode.Event) []Handler {
	return listHookHandlers(ListManagedPaths(managedDir), event)
}

func listHookHandlers(paths []string, event claudecode.Event) (handlers []Handler) {
	for _, path := range paths {
		if file, err := Load(path); err == nil {
			handlers = append(handlers, file.ListHandlers()...)
		}
	}
	return slices.DeleteFunc(handlers, func(h Handler) bool { return h.Event != event || !h.RunsHook() })
}

// MayHaveStarted reports whether the entry may be what started a process with command. A shell line may start anything.
func (h Handler) MayHaveStarted(command []string) bool {
	return h.Args == nil || h.Command == command[0] && slices.Equal(h.Args, command[1:])
}

// CanReplace reports whether the entry decides everything that another hook with flags would on its event.
func (h Handler) CanReplace(flags []string) bool {
	ownFlags := slices.DeleteFunc(slices.Clone(h.Args), func(arg string) bool { return arg == ManagedFlag })
	return h.Args != nil && slices.Equal(ownFlags, flags) && h.hasFullMatcher() && !h.IsConditional() && !h.IsResponseIgnored()
}
