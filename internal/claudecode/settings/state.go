package settings

import (
	"fmt"
	"os"
	"strings"

	"elicit-hook/internal/claudecode"
	"elicit-hook/internal/fsutil"
	"elicit-hook/internal/gitrepo"
	"elicit-hook/internal/store"
)

// LocateState returns the state directory of a session. A project must
// not choose it, because it holds the user's pause and trust. If the variable that names it may be a
// project's, ignored says so, and the directory is the one in the user's settings or the default.
func LocateState(flag string, dirs claudecode.SessionDirs) (dir store.Dir, ignored error) {
	dir = store.Locate(flag)
	value, isSet := os.LookupEnv(store.EnvVariable)
	if flag != "" || !isSet {
		return dir, nil
	}
	projectDir, guardDir := dirs.ResolveProjects()
	for _, projectDir := range []string{projectDir, guardDir} {
		cause := findProjectOverride(value, projectDir)
		if cause == "" {
			continue
		}
		userPath, _ := User.GetFilePath("") // without a home, there are no settings to read
		userValue, _ := readStateVariable(userPath)
		userDir := store.LocateAt(userValue)
		if userDir == dir {
			return dir, nil
		}
		return userDir, fmt.Errorf("%s is ignored, because %s, and a project must not supply your trust, pause or log; "+
			"%s is used, and to choose another directory, run `elicit-hook install --state DIR`", store.EnvVariable, cause, userDir)
	}
	return dir, nil
}

// findProjectOverride says why a project controls the variable, which has value, or returns "".
func findProjectOverride(value, projectDir string) (cause string) {
	if projectDir == "" {
		return ""
	}
	repository, inRepository := gitrepo.Find(fsutil.ResolveSymlinks(projectDir))
	for _, projectDir := range claudecode.ListProjectDirs(projectDir, repository) {
		for _, scope := range []Scope{Project, Local} {
			path, _ := scope.GetFilePath(projectDir) // only the user's scope can fail
			if projectValue, isSet := readStateVariable(path); isSet && projectValue == value {
				return path + " sets it"
			}
		}
	}
	containsConfigDir := isInside(claudecode.GetConfigDir(), repository.Root) // as a repository of dotfiles does
	if inRepository && !containsConfigDir && isInside(string(store.LocateAt(value)), repository.Root) {
		return "it names a directory in the repository " + repository.Root
	}
	return ""
}

func isInside(path, dir string) bool {
	return claudecode.ContainsPath(dir, path) || claudecode.ContainsPath(dir, fsutil.ResolveSymlinks(path))
}

// readStateVariable returns the value that a settings file gives the variable.
func readStateVariable(path string) (value string, isSet bool) {
	file, err := Load(path)
	if err != nil {
		return "", false // Claude Code drops such a file too
	}
	for name, setting := range file.Value("env").ForEach {
		if strings.EqualFold(name.Str, store.EnvVariable) { // Windows ignores the letter case
			value = setting.String()
			isSet = true
		}
	}
	return value, isSet
}
