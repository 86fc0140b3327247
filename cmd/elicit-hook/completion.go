package main

import (
	"errors"
	"fmt"
	"regexp"
	"strings"

	"github.com/spf13/pflag"

	"elicit-hook/internal/completion"
)

var completionCommand = &command{
	name: "completion", arguments: "bash|zsh|fish", summary: "print the completion script for a shell",
	description: "Prints a script that completes commands, flags and their values. The deb and the rpm install these scripts.",
	examples:    "source <(elicit-hook completion bash)\nelicit-hook completion fish > ~/.config/fish/completions/elicit-hook.fish",
}

// init sets what the declaration cannot, as the scripts are made from the table that holds this command.
func init() {
	completionCommand.setup = func(a *app, _ *pflag.FlagSet) func([]string) error { return a.printCompletion }
}

func (a *app) printCompletion(args []string) error {
	formatters := map[string]func([]completion.Command) string{"bash": completion.FormatBash, "zsh": completion.FormatZsh, "fish": completion.FormatFish}
	if len(args) != 1 || formatters[args[0]] == nil {
		return errors.New("name one shell: bash, zsh or fish")
	}
	_, err := fmt.Fprint(a.stdout, formatters[args[0]](a.listCompletions()))
	return err
}

func (a *app) listCompletions() (commands []completion.Command) {
	help := completion.Command{Name: "help", Summary: "print the help of a command"}
	for _, group := range commandGroups {
		for _, c := range group.commands {
			entry := completion.Command{Name: c.name, Summary: c.summary, Argument: parsePlaceholder(c.arguments)}
			flags, _ := a.declareFlags(c)
			flags.VisitAll(func(f *pflag.Flag) {
				if !f.Hidden || f.Name == "help" {
					entry.Flags = append(entry.Flags, describeFlag(f))
				}
			})
			commands = append(commands, entry)
			help.Argument.Choices = append(help.Argument.Choices, c.name)
		}
	}
	return append(commands, help)
}

// describeFlag takes the choices of an enumerated flag from its usage, which lists them as in "the `FORMAT`: a, b (remark) or c".
func describeFlag(f *pflag.Flag) completion.Flag {
	placeholder, usage := pflag.UnquoteUsage(f)
	flag := completion.Flag{Name: f.Name, Shorthand: f.Shorthand, Usage: usage, TakesValue: f.NoOptDefVal == "", Value: parsePlaceholder(placeholder)}
	if _, choices, isEnum := strings.Cut(f.Usage, "`: "); isEnum {
		flag.Value.Choices = strings.Fields(regexp.MustCompile(`\(.*?\)|,| or `).ReplaceAllString(choices, " "))
	}
	return flag
}

// parsePlaceholder returns what completes a placeholder of the help, such as "[FILE...]" or "bash|zsh|fish".
func parsePlaceholder(placeholder string) completion.Value {
	switch name := strings.Trim(placeholder, "[.]"); {
	case name == "FILE", name == "PAYLOAD":
		return completion.Value{IsFile: true}
	case name == "DIR", name == "DIRECTORY":
		return completion.Value{IsDir: true}
	case strings.Contains(name, "|"):
		return completion.Value{Choices: strings.Split(name, "|")}
	}
	return completion.Value{}
}
