package settings

import (
	"errors"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"elicit-hook/internal/shell"
)

// ErrUnsafeCommand means that an untrusted entry does more than test for the hook and run it.
var ErrUnsafeCommand = errors.New("a project could make it run anything")

// SanitizeCommand rebuilds an untrusted entry's shell command so that it is safe to run. resolveHook checks each call
// of the hook, and returns the words to run. Every word is quoted again, so the shell runs exactly what was checked.
func (h Handler) SanitizeCommand(variables map[string]string, resolveHook func(words []string) ([]string, error)) (string, error) {
	file, err := shell.Parse(h.Command)
	if err != nil {
		return "", err
	}
	for node := range syntax.Preorder(file) {
		if !isSafeNode(node) {
			return "", ErrUnsafeCommand
		}
		if call, ok := node.(*syntax.CallExpr); ok {
			quoted, err := sanitizeWords(shell.ExpandWords(environment(variables).getValue, call.Args...), resolveHook)
			if err != nil {
				return "", err
			}
			literal := &syntax.Lit{ValuePos: call.Pos(), ValueEnd: call.End(), Value: quoted}
			call.Args = []*syntax.Word{{Parts: []syntax.WordPart{literal}}}
		}
	}
	var line strings.Builder
	err = syntax.NewPrinter().Print(&line, file)
	return line.String(), err
}

// isSafeNode allows sequences, conditions, and redirections that discard output.
func isSafeNode(node syntax.Node) bool {
	switch node := node.(type) {
	case *syntax.File, *syntax.IfClause, *syntax.Block, *syntax.CallExpr, *syntax.Word, *syntax.Lit:
		return true
	case *syntax.Stmt:
		return !node.Background
	case *syntax.BinaryCmd:
		return node.Op == syntax.AndStmt || node.Op == syntax.OrStmt
	case *syntax.Redirect:
		isOutput := node.N == nil || node.N.Value == "1" || redirectsStderr(node)
		targets := []string{">/dev/null", ">>/dev/null", "&>/dev/null", ">&1"}
		return isOutput && slices.Contains(targets, node.Op.String()+node.Word.Lit())
	}
	return false
}

// sanitizeWords quotes a command that tests for a program, sets the exit code or runs the hook.
func sanitizeWords(words []string, resolveHook func([]string) ([]string, error)) (line string, err error) {
	if len(words) > 1 && words[0] == "exec" && isHookProgram(words[1]) {
		line = "exec"
		words = words[1:]
	}
	switch {
	case len(words) == 0:
		err = ErrUnsafeCommand
	case isHookProgram(words[0]):
		words, err = resolveHook(words)
	case findTestedProgram(words) == "" && !slices.Contains([]string{"true", "false", ":", "exit"}, words[0]):
		err = ErrUnsafeCommand
	}
	for _, word := range words {
		line += " " + shell.Quote(word)
	}
	return line, err
}
