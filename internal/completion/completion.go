// Package completion writes the completion scripts of elicit-hook for bash, zsh and fish.
package completion

import (
	"fmt"
	"strings"
)

// Command is a subcommand.
type Command struct {
	Name, Summary string
	Flags         []Flag
	Argument      Value
}

// Flag is a flag of a Command.
type Flag struct {
	Name, Shorthand, Usage string
	TakesValue             bool
	Value                  Value
}

// Value says what completes an argument. The zero value completes nothing.
type Value struct {
	Choices       []string
	IsFile, IsDir bool
}

func (f Flag) listSpellings() []string {
	if f.Shorthand == "" {
		return []string{"--" + f.Name}
	}
	return []string{"--" + f.Name, "-" + f.Shorthand}
}

// format returns file, dir, none, or the choices in choicesFormat, whichever completes v.
func (v Value) format(file, dir, choicesFormat, none string) string {
	switch {
	case v.IsFile:
		return file
	case v.IsDir:
		return dir
	case v.Choices != nil:
		return fmt.Sprintf(choicesFormat, strings.Join(v.Choices, " "))
	}
	return none
}

// quote returns s as one word. All three shells read it alike, if s has no backslash.
func quote(s string) string { return "'" + strings.ReplaceAll(s, "'", `'\''`) + "'" }

const bashScript = `_elicit_hook() {
	local current=${COMP_WORDS[COMP_CWORD]} previous=${COMP_WORDS[COMP_CWORD-1]} candidate
	local -a spec=()
	# Bash splits --flag=value into three words.
	if [[ $current == = ]]; then
		current=
	elif [[ $previous == = ]]; then
		previous=${COMP_WORDS[COMP_CWORD-2]}
	fi
	case $COMP_CWORD:${COMP_WORDS[1]}:$previous:$current in
	1:*) spec=(-W '%s --help --version') ;;
%s	esac
	COMPREPLY=()
	((${#spec[@]})) || return 0
	[[ ${spec[0]} == -W ]] || compopt -o filenames 2>/dev/null
	while IFS= read -r candidate; do
		COMPREPLY+=("$candidate")
	done < <(compgen "${spec[@]}" -- "$current")
}
complete -F _elicit_hook elicit-hook
`

// FormatBash returns a script that does not need the bash-completion package.
func FormatBash(commands []Command) string {
	var cases strings.Builder
	var names []string
	addCase := func(pattern string, v Value) {
		fmt.Fprintf(&cases, "\t%s) spec=(%s) ;;\n", pattern, v.format("-f", "-d", "-W '%s'", ""))
	}
	for _, c := range commands {
		names = append(names, c.Name)
		prefix := "*:" + c.Name + ":"
		var spellings []string
		for _, f := range c.Flags {
			spellings = append(spellings, "--"+f.Name)
			if f.TakesValue {
				addCase(prefix+strings.Join(f.listSpellings(), ":*|"+prefix)+":*", f.Value)
			}
		}
		addCase(prefix+"*:-*", Value{Choices: spellings})
		addCase(prefix+"*", c.Argument)
	}
	return fmt.Sprintf(bashScript, strings.Join(names, " "), cases.String())
}

const zshScript = `#compdef elicit-hook
_elicit-hook() {
	if ((CURRENT == 2)); then
		local -a subcommands=(%s
		)
		_describe command subcommands
		return
	fi
	shift words
	((CURRENT--))
	case $words[1] in
%s	esac
}
if [[ $funcstack[1] == _elicit-hook ]]; then
	_elicit-hook "$@"
else
	compdef _elicit-hook elicit-hook
fi
`

// FormatZsh returns a script that works both from fpath and when it is sourced.
func FormatZsh(commands []Command) string {
	var summaries, cases strings.Builder
	formatAction := func(v Value) string { return v.format("_files", "_files -/", "(%s)", " ") }
	escapeUsage := strings.NewReplacer("[", `\[`, "]", `\]`).Replace
	for _, c := range commands {
		fmt.Fprintf(&summaries, "\n\t\t\t%s", quote(c.Name+":"+c.Summary))
		fmt.Fprintf(&cases, "\t%s) _arguments", c.Name)
		for _, f := range c.Flags {
			spec := "[" + escapeUsage(f.Usage) + "]"
			if f.TakesValue {
				spec = "=" + spec + ":value:" + formatAction(f.Value)
			}
			for _, spelling := range f.listSpellings() {
				fmt.Fprintf(&cases, " \\\n\t\t%s", quote("*"+spelling+spec))
			}
		}
		fmt.Fprintf(&cases, " %s ;;\n", quote("*:argument:"+formatAction(c.Argument)))
	}
	return fmt.Sprintf(zshScript, summaries.String(), cases.String())
}

const fishPrelude = `function __elicit_hook_has_command
	set -l words (commandline -opc)
	test "$words[2]" = "$argv[1]"
end
complete -c elicit-hook -f
`

// FormatFish returns the script for fish.
func FormatFish(commands []Command) string {
	var script strings.Builder
	script.WriteString(fishPrelude)
	formatValue := func(v Value) string {
		return v.format("-F", "-f -a '(__fish_complete_directories)'", "-f -a '%s'", "-f")
	}
	for _, c := range commands {
		fmt.Fprintf(&script, "complete -c elicit-hook -n __elicit_hook_has_command -a %s -d %s\n", c.Name, quote(c.Summary))
		prefix := "complete -c elicit-hook -n '__elicit_hook_has_command " + c.Name + "'"
		fmt.Fprintln(&script, prefix, formatValue(c.Argument))
		for _, f := range c.Flags {
			words := []string{prefix, "-l", f.Name, "-d", quote(f.Usage)}
			if f.Shorthand != "" {
				words = append(words, "-s", f.Shorthand)
			}
			if f.TakesValue {
				words = append(words, "-r", formatValue(f.Value))
			}
			fmt.Fprintln(&script, strings.Join(words, " "))
		}
	}
	return script.String()
}
