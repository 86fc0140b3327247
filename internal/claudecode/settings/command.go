package settings

import (
	"os"
	"os/exec"
	"path"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"elicit-hook/internal/claudecode"
	"elicit-hook/internal/fsutil"
	"elicit-hook/internal/shell"
)

var (
	// launchers run the program that follows their own options.
	launchers = []string{"env", "exec", "nice", "nohup", "stdbuf", "time", "timeout"}
	// nonLaunchers take a program's name without running it.
	nonLaunchers = []string{"[", "test", "which", "type", "hash", "echo", "printf", "tee", "cat", "ls", "cd", "chmod", "make", "go"}
)

// A simpleCommand is a program and its arguments, after expansion.
type simpleCommand struct {
	words []string
	// isDetached is set if it runs in the background, or redirects any stream but stderr.
	isDetached bool
}

// listCommands returns what the entry runs. An entry with "args" has no shell, and so is a single command.
func (h Handler) listCommands(projectDir string) []simpleCommand {
	if h.Args == nil {
		return parseCommands(h.Command, projectDir)
	}
	program := strings.ReplaceAll(h.Command, "${"+claudecode.ProjectVariable+"}", projectDir)
	return []simpleCommand{{words: append([]string{program}, h.Args...)}}
}

func parseCommands(script, projectDir string) (commands []simpleCommand) {
	// An entry for Windows must still be recognized, with PowerShell's call operator or an unquoted path.
	script = strings.ReplaceAll(strings.TrimPrefix(script, "& "), `\`+ProgramName, `\\`+ProgramName)
	file, _ := shell.Parse(script) // a shell also runs the lines before a syntax error
	variables := environment{claudecode.ProjectVariable: projectDir}
	for node := range syntax.Preorder(file) {
		switch node := node.(type) {
		case *syntax.Assign:
			if node.Name != nil && node.Value != nil {
				variables[node.Name.Value] = strings.Join(shell.ExpandWords(variables.getValue, node.Value), " ")
			}
		case *syntax.Stmt:
			if call, ok := node.Cmd.(*syntax.CallExpr); ok {
				isDetached := node.Background || slices.ContainsFunc(node.Redirs, func(r *syntax.Redirect) bool { return !redirectsStderr(r) })
				commands = append(commands, simpleCommand{shell.ExpandWords(variables.getValue, call.Args...), isDetached})
			}
		}
	}
	return commands
}

func redirectsStderr(r *syntax.Redirect) bool { return r.N != nil && r.N.Value == "2" }

// An environment has the variables that differ from this process's.
type environment map[string]string

func (e environment) getValue(name string) string {
	if value, isSet := e[name]; isSet {
		return value
	}
	return os.Getenv(name)
}

// findHookCall returns the first command that runs this program as a hook, and the program's index among its words, or -1.
func findHookCall(commands []simpleCommand, projectDir string) (call simpleCommand, index int) {
	return findProgramCall(commands, projectDir, areHookArguments)
}

// findProgramCall is findHookCall for any arguments that areExpected accepts. It also looks inside `sh -c`.
func findProgramCall(commands []simpleCommand, projectDir string, areExpected func(arguments []string) bool) (call simpleCommand, index int) {
	for _, c := range commands {
		if script := findInlineScript(c.words); script != "" {
			if call, index := findProgramCall(parseCommands(script, projectDir), projectDir, areExpected); index >= 0 {
				return call, index
			}
		}
		index := slices.IndexFunc(c.words, isHookProgram)
		if index >= 0 && mayRunNextWord(c.words[:index]) && areExpected(c.words[index+1:]) {
			return c, index
		}
	}
	return simpleCommand{}, -1
}

// findInlineScript returns the argument of a shell's -c, or "".
func findInlineScript(words []string) string {
	start := slices.IndexFunc(words, isShell)
	for i := start + 1; start >= 0 && i+1 < len(words) && strings.HasPrefix(words[i], "-"); i++ {
		if strings.HasSuffix(words[i], "c") {
			return words[i+1]
		}
	}
	return ""
}

// runsNextWord reports whether prefix is empty, or is a known way to start the program that follows it.
func runsNextWord(prefix []string) bool {
	return len(prefix) == 0 || slices.Contains(launchers, getProgramName(prefix[0])) ||
		slices.Contains([]string{"--", "exec", "command"}, prefix[len(prefix)-1])
}

// mayRunNextWord also allows an unknown program, unless the next word is an option's value, as in `command -v NAME`.
func mayRunNextWord(prefix []string) bool {
	return runsNextWord(prefix) ||
		!strings.HasPrefix(prefix[len(prefix)-1], "-") && !slices.Contains(nonLaunchers, getProgramName(prefix[0]))
}

// areHookArguments reports whether this program acts as a hook when it gets arguments.
func areHookArguments(arguments []string) bool {
	return len(arguments) == 0 ||
		strings.HasPrefix(arguments[0], "-") && !slices.Contains([]string{"--version", "--help", "-h"}, arguments[0])
}

// isHookProgram reports whether word is this program, by name or as a file. `env NAME=path` does not run it.
func isHookProgram(word string) bool {
	self, _ := os.Executable()
	name, _, hasValue := strings.Cut(word, "=")
	isAssignment := hasValue && syntax.ValidName(name)
	return !isAssignment && getProgramName(word) == ProgramName || fsutil.IsSameFile(word, self)
}

func isShell(word string) bool {
	return slices.Contains([]string{"sh", "bash", "dash", "zsh"}, getProgramName(word))
}

func getProgramName(word string) string {
	return strings.TrimSuffix(path.Base(strings.ReplaceAll(word, `\`, "/")), ".exe")
}

// RunsHook reports whether the entry runs this program as a hook. A subcommand, such as "elicit-hook verify", does not count.
func (h Handler) RunsHook() bool {
	commands := h.listCommands("")
	call, index := findHookCall(commands, "")
	// In a longer line, an unknown program before the name is as likely to build or copy the hook.
	isWholeLine := h.Args == nil && len(commands) == 1
	return index >= 0 && (isWholeLine || runsNextWord(call.words[:index]))
}

// FindProgram returns the file of the hook that the entry runs, or "" if it cannot run it or would lose its answer.
func (h Handler) FindProgram(projectDir string) string {
	commands := h.listCommands(projectDir)
	call, index := findHookCall(commands, projectDir)
	if index < 0 || call.isDetached {
		return ""
	}
	isMissing := func(program string) bool {
		_, err := exec.LookPath(program)
		return err != nil && program != "exec" && program != "command"
	}
	testsMissingHook := func(c simpleCommand) bool {
		tested := findTestedProgram(c.words)
		return isHookProgram(tested) && isMissing(tested)
	}
	_, hasUnknown := parseFlags(call.words[index+1:])
	program, err := exec.LookPath(call.words[index])
	if err != nil || hasUnknown || isMissing(call.words[0]) || slices.ContainsFunc(commands, testsMissingHook) {
		return ""
	}
	return program
}

// ListFlags returns each --rules and --state that the entry gives the hook, followed by its value.
func (h Handler) ListFlags(projectDir string) []string {
	call, index := findHookCall(h.listCommands(projectDir), projectDir)
	flags, _ := parseFlags(call.words[index+1:])
	return flags
}

func parseFlags(arguments []string) (flags []string, hasUnknown bool) {
	for i := 0; i < len(arguments); i++ {
		name, value, hasValue := strings.Cut(arguments[i], "=")
		isFlag := name == "--rules" || name == "--state"
		switch {
		case isFlag && hasValue:
			flags = append(flags, name, value)
		case isFlag && i+1 < len(arguments):
			i++
			flags = append(flags, name, arguments[i])
		case arguments[i] != ManagedFlag:
			hasUnknown = true
		}
	}
	return flags, hasUnknown
}

// findTestedProgram returns the program that a command such as `[ -x PROGRAM ]` tests for, or "".
func findTestedProgram(words []string) string {
	if len(words) == 4 && words[0] == "[" && words[3] == "]" {
		words = []string{"test", words[1], words[2]}
	}
	tests := []string{"test -x", "test -f", "test -e", "command -v", "which", "type"}
	for _, test := range tests {
		if len(words) > 1 && slices.Equal(strings.Fields(test), words[:len(words)-1]) {
			return words[len(words)-1]
		}
	}
	return ""
}
