package settings

import (
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"elicit-hook/internal/claudecode"
	"elicit-hook/internal/fsutil"
)

const maxScriptBytes = 64 << 10

// FindWrappers returns the entries that run the hook through the user's own script or program. The command must be
// registered for Elicitation, since one on other events alone is more likely to build or test the hook.
func (f *File) FindWrappers(projectDir string) []Handler {
	handlers := f.ListHandlers()
	isWrapper := map[string]bool{}
	for _, h := range handlers {
		if h.Event == claudecode.Elicitation && !h.RunsHook() {
			isWrapper[h.String()] = h.mayWrapHook(projectDir)
		}
	}
	return slices.DeleteFunc(handlers, func(h Handler) bool { return !isWrapper[h.String()] })
}

// mayWrapHook reports whether the entry passes the hook to another program, or names a shell script that runs it.
func (h Handler) mayWrapHook(projectDir string) bool {
	_, index := findHookCall(appendScriptCommands(h.listCommands(projectDir), projectDir), projectDir)
	return index >= 0
}

// RunsProxy reports whether a server's program and arguments start `elicit-hook proxy`, directly or through a shell script.
func RunsProxy(words []string, projectDir string) bool {
	_, index := findProgramCall(appendScriptCommands([]simpleCommand{{words: words}}, projectDir), projectDir, areProxyArguments)
	return index >= 0
}

// areProxyArguments reports whether the subcommand in arguments, which may follow --rules and --state, is proxy.
func areProxyArguments(arguments []string) bool {
	index := slices.Index(arguments, "proxy")
	_, hasUnknown := parseFlags(arguments[:max(index, 0)])
	return index >= 0 && !hasUnknown
}

// appendScriptCommands returns commands, followed by those in the shell scripts that they name.
func appendScriptCommands(commands []simpleCommand, projectDir string) []simpleCommand {
	for _, c := range slices.Clone(commands) {
		for _, word := range c.words {
			commands = append(commands, parseCommands(readScript(word, projectDir), projectDir)...)
		}
	}
	return commands
}

// readScript returns the content of the shell script that word names, or "".
func readScript(word, projectDir string) string {
	path, err := exec.LookPath(word)
	if err != nil {
		path = word
	}
	if !filepath.IsAbs(path) {
		path = filepath.Join(projectDir, path)
	}
	content, _ := fsutil.ReadFile(path, maxScriptBytes) // most words name no file
	firstLine, _, _ := strings.Cut(string(content), "\n")
	hasShebang := strings.HasPrefix(firstLine, "#!") && slices.ContainsFunc(strings.Fields(firstLine), isShell)
	if !hasShebang && filepath.Ext(path) != ".sh" {
		return ""
	}
	return string(content)
}
