// Package shell parses shell scripts and expands their words. It runs nothing.
//
// It does not import mvdan.cc/sh/v3/expand, whose initialization every event would pay for.
package shell

import (
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// fieldSeparator marks where the value of an unquoted variable is split. No argument can contain it.
const fieldSeparator = "\x00"

// Parse returns the statements of script. With a syntax error, it returns those before the error.
func Parse(script string) (*syntax.File, error) {
	file := &syntax.File{}
	for statement, err := range syntax.NewParser().StmtsSeq(strings.NewReader(script)) {
		if err != nil {
			return file, err
		}
		file.Stmts = append(file.Stmts, statement)
	}
	return file, nil
}

// Quote returns text as one word of sh.
func Quote(text string) string { return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'" }

// ExpandWords removes quotes, and expands ~/, $NAME, ${NAME:-DEFAULT} and $(command -v NAME).
// Any other expansion becomes the text "$(...)". Empty arguments, such as a script's "$@", are omitted.
func ExpandWords(getenv func(string) string, words ...*syntax.Word) (arguments []string) {
	for _, word := range words {
		expanded := expandParts(word.Parts, getenv, false)
		if first, ok := word.Parts[0].(*syntax.Lit); ok && strings.HasPrefix(first.Value, "~/") {
			expanded = getenv("HOME") + expanded[1:]
		}
		for argument := range strings.SplitSeq(expanded, fieldSeparator) {
			if argument != "" {
				arguments = append(arguments, argument)
			}
		}
	}
	return arguments
}

func expandParts(parts []syntax.WordPart, getenv func(string) string, isQuoted bool) string {
	var expanded strings.Builder
	for _, part := range parts {
		switch part := part.(type) {
		case *syntax.Lit:
			expanded.WriteString(unescape(part.Value, isQuoted))
		case *syntax.SglQuoted:
			expanded.WriteString(part.Value)
		case *syntax.DblQuoted:
			expanded.WriteString(expandParts(part.Parts, getenv, true))
		case *syntax.ParamExp:
			expanded.WriteString(expandParameter(part, getenv, isQuoted))
		default:
			expanded.WriteString(expandProgramLookup(part))
		}
	}
	return expanded.String()
}

func expandParameter(parameter *syntax.ParamExp, getenv func(string) string, isQuoted bool) (value string) {
	if parameter.Param != nil {
		value = getenv(parameter.Param.Value)
	}
	if fallback := parameter.Exp; value == "" && fallback != nil && fallback.Op == syntax.DefaultUnsetOrNull && fallback.Word != nil {
		return expandParts(fallback.Word.Parts, getenv, isQuoted)
	}
	if isQuoted {
		return value
	}
	return strings.ReplaceAll(value, " ", fieldSeparator)
}

// expandProgramLookup returns NAME for $(command -v NAME) and $(which NAME).
func expandProgramLookup(part syntax.WordPart) string {
	if substitution, ok := part.(*syntax.CmdSubst); ok && len(substitution.Stmts) == 1 {
		call, ok := substitution.Stmts[0].Cmd.(*syntax.CallExpr)
		if ok && len(call.Args) == 2 && call.Args[0].Lit() == "which" {
			return call.Args[1].Lit()
		}
		if ok && len(call.Args) == 3 && call.Args[0].Lit() == "command" && call.Args[1].Lit() == "-v" {
			return call.Args[2].Lit()
		}
	}
	return "$(...)"
}

// unescape removes each backslash that quotes the next character. In double quotes, only four can be quoted.
func unescape(literal string, isQuoted bool) string {
	var unescaped strings.Builder
	for i := 0; i < len(literal); i++ {
		if literal[i] == '\\' && i+1 < len(literal) && (!isQuoted || strings.IndexByte("\"\\$`", literal[i+1]) >= 0) {
			i++
		}
		unescaped.WriteByte(literal[i])
	}
	return unescaped.String()
}
