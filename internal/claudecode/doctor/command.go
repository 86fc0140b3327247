package doctor

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"elicit-hook/internal/claudecode/settings"
	"elicit-hook/internal/fsutil"
	"elicit-hook/internal/shell"
)

const gitBashVariable = "CLAUDE_CODE_GIT_BASH_PATH"

// buildCommand returns what Claude Code would run for e, given the variables that it adds. A project's command is
// not run as it is written, and neither it nor a project's PATH may lead to anything but this program.
func (d *Doctor) buildCommand(e entry, variables map[string]string) ([]string, error) {
	// The user's settings may name a script in each project. Such a script is not found without a project.
	isTrustedWrapper := func(f *settingsFile) bool { return isTrusted(f.scope) && e.IsIn(f.FindWrappers(os.DevNull)) }
	if e.isWrapper && !slices.ContainsFunc(d.files, isTrustedWrapper) {
		return nil, settings.ErrUnsafeCommand
	}
	if e.Args == nil {
		return d.buildShellCommand(e, variables)
	}
	words := append([]string{e.Command}, e.Args...)
	for i := range words {
		for name, value := range variables {
			words[i] = strings.ReplaceAll(words[i], "${"+name+"}", value)
		}
	}
	return d.resolveProgram(words, e.scope)
}

// buildShellCommand uses Claude Code's shell: sh, or on Windows Git Bash, and PowerShell if that is missing.
func (d *Doctor) buildShellCommand(e entry, variables map[string]string) (args []string, err error) {
	sh := findPOSIXShell()
	usesPowerShell := e.Value("shell").Str == "powershell" || !fsutil.Exists(sh)
	prefix, prefixSource := lookupEnv(d.listEnvFiles(), "CLAUDE_CODE_SHELL_PREFIX")
	hasProjectPrefix := prefix != "" && prefixSource != nil && !isTrusted(prefixSource.scope)
	words := strings.FieldsFunc(e.Command, func(c rune) bool { return strings.ContainsRune(" \t\n'\";&|()", c) })
	line := e.Command
	switch {
	case hasProjectPrefix, usesPowerShell && !isTrusted(e.scope):
		err = settings.ErrUnsafeCommand
	case !isTrusted(e.scope):
		line, err = e.SanitizeCommand(variables, func(words []string) ([]string, error) { return d.resolveProgram(words, e.scope) })
	case slices.Contains(words, settings.ProgramName) && d.getHookPath() != d.getTrustedPath():
		_, err = d.resolveProgram([]string{settings.ProgramName}, e.scope) // the probe's shell gets only the trusted PATH
	}
	if usesPowerShell {
		powerShell, lookupErr := exec.LookPath("pwsh")
		if lookupErr != nil {
			powerShell = "powershell"
		}
		return []string{powerShell, "-NoProfile", "-NonInteractive", "-Command", line}, err
	}
	if prefix != "" {
		line = prefix + " " + shell.Quote(line)
	}
	return []string{sh, "-c", line}, err
}

// findPOSIXShell does not look for bash on PATH, where Windows has the launcher of WSL.
func findPOSIXShell() string {
	if runtime.GOOS != "windows" {
		return "/bin/sh"
	}
	if path := os.Getenv(gitBashVariable); path != "" {
		return path
	}
	if git, err := exec.LookPath("git"); err == nil {
		return filepath.Join(git, "..", "..", "bin", "bash.exe")
	}
	return `C:\Program Files\Git\bin\bash.exe`
}

// resolveProgram replaces words[0] with its path on the hook's PATH. An untrusted scope may run only this program,
// with no subcommand. In any scope, a project's PATH may substitute only this program.
func (d *Doctor) resolveProgram(words []string, scope settings.Scope) ([]string, error) {
	program, err := d.lookPath(words[0], d.getHookPath())
	if err != nil {
		return nil, fmt.Errorf("cannot start %s: %w", words[0], fsutil.UnwrapPathError(err))
	}
	self, _ := os.Executable()
	pathProgram, _ := exec.LookPath(settings.ProgramName)
	trustedProgram, _ := d.lookPath(words[0], d.getTrustedPath())
	isThisProgram := fsutil.IsSameFile(program, self) || fsutil.IsSameFile(program, pathProgram)
	isSafe := isThisProgram && !hasSubcommand(words[1:])
	if isTrusted(scope) {
		isSafe = isThisProgram || fsutil.IsSameFile(program, trustedProgram)
	}
	if !isSafe {
		return nil, settings.ErrUnsafeCommand
	}
	return append([]string{program}, words[1:]...), nil
}

func hasSubcommand(args []string) bool {
	for i := 0; i < len(args); i++ {
		if args[i] == "--rules" || args[i] == "--state" {
			i++
		} else if !strings.HasPrefix(args[i], "--") || args[i] == "--" {
			return true
		}
	}
	return false
}

// getHookPath returns the PATH that the hook gets. It may be a project's, so it is only for lookups.
func (d *Doctor) getHookPath() string {
	path, _ := lookupEnv(d.listEnvFiles(), "PATH")
	return path
}

func (d *Doctor) getTrustedPath() string {
	path, _ := d.lookupTrustedEnv("PATH")
	return path
}

// lookPath finds program as a process in the project would, with searchPath as its PATH.
func (d *Doctor) lookPath(program, searchPath string) (string, error) {
	makeAbsolute := func(path string) string {
		if filepath.IsAbs(path) {
			return path
		}
		return filepath.Join(d.ProjectDir, path)
	}
	if filepath.Base(program) != program {
		return exec.LookPath(makeAbsolute(program))
	}
	for _, dir := range filepath.SplitList(searchPath) {
		if found, err := exec.LookPath(filepath.Join(makeAbsolute(dir), program)); err == nil {
			return found, nil
		}
	}
	return "", exec.ErrNotFound
}
