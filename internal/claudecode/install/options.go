package install

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"elicit-hook/internal/claudecode"
	"elicit-hook/internal/claudecode/settings"
	"elicit-hook/internal/fsutil"
)

// buildRegisterOptions returns how to register the hook, given the settings of a previous install.
func (in Installer) buildRegisterOptions(options Options, previous *settings.File) (registerOptions settings.RegisterOptions, err error) {
	registerOptions = settings.RegisterOptions{
		Flags: in.buildFlags(options), ProjectDir: in.ProjectDir, IsManaged: in.Scope == settings.Managed,
		KeepsMatchers: options.KeepFlags, Wrappers: previous.FindWrappers(in.ProjectDir),
	}
	if len(registerOptions.Wrappers) > 0 && (registerOptions.Flags != nil || registerOptions.IsManaged) {
		return registerOptions, fmt.Errorf("%s runs the hook through %s, which install cannot edit; change that script, or remove its entries and install again",
			previous.Path, registerOptions.Wrappers[0])
	}
	if options.KeepFlags && registerOptions.Flags == nil {
		registerOptions.KeepsFlags = true
		registerOptions.Flags = in.findRegisteredFlags(previous)
	}
	isStepEntry := func(h settings.Handler) bool {
		return h.Event == claudecode.PostToolBatch && h.IsAsync() && h.RunsHook()
	}
	registerOptions.RunsOnEveryStep = options.NoTranscripts || options.KeepFlags && slices.ContainsFunc(previous.ListHandlers(), isStepEntry)
	if in.Scope == settings.Project {
		registerOptions.Command = settings.ProgramName
		registerOptions.CanKeepProgram = func(program string) bool { return program != "" } // the team's choice need not be this copy
		return registerOptions, nil
	}
	self, err := findExecutable()
	registerOptions.Command = self
	if registerOptions.IsManaged {
		return registerOptions, err // a shim, a shell or a variable would let users choose the program
	}
	shim := findShim(self)
	registerOptions.Command = shim
	registerOptions.CanKeepProgram = func(program string) bool {
		survivesUpgrade := filepath.IsAbs(program) && findShim(program) == program
		return survivesUpgrade && (fsutil.IsSameFile(program, shim) || fsutil.IsSameFile(program, self))
	}
	return registerOptions, err
}

// buildFlags makes each path absolute. In the shared file, a path inside the project is relative to the project's variable.
func (in Installer) buildFlags(options Options) (flags []string) {
	addFlag := func(name, path string) {
		path = makeAbsolute(path)
		relative, err := filepath.Rel(in.ProjectDir, path)
		if in.Scope == settings.Project && err == nil && filepath.IsLocal(relative) {
			path = "${" + claudecode.ProjectVariable + "}/" + filepath.ToSlash(relative)
		}
		flags = append(flags, name, path)
	}
	for _, path := range options.RulePaths {
		addFlag("--rules", path)
	}
	if options.StateDir != "" {
		addFlag("--state", options.StateDir)
	}
	return flags
}

func makeAbsolute(path string) string {
	absolute, _ := filepath.Abs(path) // fails only without a working directory
	return absolute
}

// findRegisteredFlags returns the first --rules and --state that the hook gets in file.
func (in Installer) findRegisteredFlags(file *settings.File) []string {
	for _, h := range file.ListHandlers() {
		if flags := h.ListFlags(in.ProjectDir); flags != nil && h.RunsHook() {
			return flags
		}
	}
	return nil
}

// findExecutable prefers the link that this program was started through, which survives an upgrade of its target.
func findExecutable() (string, error) {
	self, err := os.Executable()
	dir := filepath.ToSlash(filepath.Dir(self))
	if strings.Contains(dir, "/go-build") && (strings.HasSuffix(dir, "/exe") || strings.HasSuffix(dir, "-d")) {
		return "", errors.New("`go run` does not keep the program, so Claude Code could not run it; use ./install.sh")
	}
	if link, err := exec.LookPath(os.Args[0]); err == nil && fsutil.IsSameFile(link, self) {
		return filepath.Abs(link)
	}
	return self, err
}

// findShim returns the stable path that a package manager provides for a path in a version's directory, or else path.
func findShim(path string) string {
	const nixStore = "/nix/store/"
	name := filepath.Base(path)
	// asdf and mise, Scoop, and Homebrew keep a directory of shims beside the directory of versions.
	for _, dirs := range [][2]string{{"/installs/", "shims"}, {"/apps/", "shims"}, {"/Cellar/", "bin"}, {"/Caskroom/", "bin"}} {
		if root, _, found := strings.CutLast(filepath.ToSlash(path), dirs[0]); found {
			if shim, err := exec.LookPath(filepath.Join(root, dirs[1], name)); err == nil {
				return shim
			}
		}
	}
	if !strings.Contains(path, nixStore) {
		return path
	}
	profileDir := filepath.Join(os.Getenv("HOME"), ".nix-profile", "bin")
	for _, dir := range slices.Insert(filepath.SplitList(os.Getenv("PATH")), 0, profileDir) {
		if link := filepath.Join(dir, name); filepath.IsAbs(link) && !strings.Contains(link, nixStore) && fsutil.IsSameFile(link, path) {
			return link
		}
	}
	return path
}
