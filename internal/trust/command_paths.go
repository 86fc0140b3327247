package trust

import (
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"elicit-hook/internal/shell"
)

// In a candidate path, these represent the start directory and the checkout's root, so that the path is
// the same in every worktree. Stored trust contains them.
const (
	projectVariable = "CLAUDE_PROJECT_DIR"
	startVariable   = "$" + projectVariable
	rootVariable    = "$REPOSITORY_ROOT"
)

// listCandidatePaths returns every part of a command that could name a file which it runs or reads:
// each argument, and each word inside one, as in --config=FILE or a script for `sh -c` or `node -e`.
func listCandidatePaths(args []string) []string {
	if slices.Contains([]string{"tee", "touch"}, args[0]) {
		return nil // these write their files, so each run would withdraw the trust
	}
	var lines, paths []string
	for _, arg := range args {
		line := normalizeDirs(arg)
		lines = append(lines, line)
		paths = append(paths, resolveChdir(splitAtPunctuation(line))...)
		paths = append(paths, resolveChdir(listShellWords(line))...)
	}
	return append(paths, addImpliedPaths(slices.Concat(args, lines))...)
}

// normalizeDirs writes each directory that a shell can name in one way.
func normalizeDirs(line string) string {
	const rootCommand = "git rev-parse --show-toplevel"
	if !strings.ContainsAny(line, "$`") {
		return line
	}
	return strings.NewReplacer(
		"${"+projectVariable+"}", startVariable, "$("+rootCommand+")", rootVariable, "`"+rootCommand+"`", rootVariable,
		"$PWD", ".", "${PWD}", ".", "$(pwd)", ".", "`pwd`", ".",
	).Replace(line)
}

// splitAtPunctuation finds names in an argument in any language. It ignores quotes, and omits the word after ">".
func splitAtPunctuation(line string) (words []string) {
	spaced := strings.NewReplacer(`"`, "", "'", "", ">", " > ").Replace(line)
	previous := ""
	for word := range strings.FieldsFuncSeq(spaced, func(r rune) bool { return strings.ContainsRune(" \t\r\n;|&<()`=", r) }) {
		if word != ">" && previous != ">" {
			words = append(words, word)
		}
		previous = word
	}
	return words
}

// listShellWords returns the words of line as a shell reads them, which keeps a quoted name whole. It omits output files.
func listShellWords(line string) (words []string) {
	file, _ := shell.Parse(line) // the argument need not be a shell script
	syntax.Walk(file, func(node syntax.Node) bool {
		switch node := node.(type) {
		case *syntax.Word:
			words = append(words, shell.ExpandWords(func(name string) string { return "$" + name }, node)...)
		case *syntax.Redirect:
			return !strings.Contains(node.Op.String(), ">")
		case *syntax.ParamExp:
			return false // stored trust does not include a variable's default
		}
		return true
	})
	return words
}

// resolveChdir returns the paths in words, both as they are and relative to the directory of a preceding `cd`.
func resolveChdir(words []string) []string {
	const maxDirLength = 1024
	paths := addImpliedPaths(words)
	dir := ""
	for i := 1; i < len(words) && len(dir) < maxDirLength; i++ {
		switch {
		case words[i-1] == "cd" && strings.IndexAny(words[i], "/$") == 0:
			dir = words[i] + "/"
		case words[i-1] == "cd":
			dir += words[i] + "/"
		case dir != "":
			for _, path := range addImpliedPaths(words[i-1 : i+1])[1:] {
				paths = append(paths, dir+path)
			}
		}
	}
	return paths
}

// addImpliedPaths returns words, followed by the files that Python and Node find for a word with no extension.
func addImpliedPaths(words []string) []string {
	paths := slices.Clone(words)
	for i := 1; i < len(words); i++ {
		switch words[i-1] {
		case "-m":
			module := strings.ReplaceAll(words[i], ".", "/")
			paths = append(paths, module+".py", module+"/__init__.py", module+"/__main__.py")
		case "python", "python3":
			paths = append(paths, words[i]+"/__main__.py")
		case "node":
			paths = append(paths, words[i]+".js", words[i]+"/index.js")
		}
	}
	return paths
}
