package main

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/pflag"

	"elicit-hook/internal/claudecode/settings"
	"elicit-hook/internal/text"
)

// A command is a subcommand. Its setup declares the flags, and returns the function to run after they are parsed.
type command struct {
	name, arguments, summary string
	description, examples    string
	// sharedFlags lists the shared flags that it uses. It refuses the others.
	sharedFlags string
	setup       func(*app, *pflag.FlagSet) func(args []string) error
}

func (a *app) runCommand(name string, args []string) error {
	c, err := findCommand(name)
	if err != nil {
		return err
	}
	flags, run := a.declareFlags(c)
	err = flags.Parse(args)
	if err == nil && c.arguments == "" && flags.NArg() > 0 {
		err = fmt.Errorf("%s takes no argument such as %s", name, text.Quote(flags.Arg(0)))
	}
	if err != nil {
		return fmt.Errorf("%w; see `elicit-hook %s --help`", err, name)
	}
	if a.showHelp {
		a.printHelp(c, flags)
		return nil
	}
	if err := checkSharedFlags(c, flags); err != nil {
		return err
	}
	if _, ignored := settings.LocateState(a.stateFlag, a.sessionDirs); ignored != nil {
		a.printWarning(ignored.Error())
	}
	return run(flags.Args())
}

// checkSharedFlags returns an error if a shared flag is set that c does not use.
func checkSharedFlags(c *command, flags *pflag.FlagSet) error {
	if c.name == "log" && flags.Changed("rules") {
		return errors.New("log does not take --rules; to see what a draft would change, run `elicit-hook test --replay --rules FILE`")
	}
	for _, name := range []string{"rules", "state"} {
		if flags.Changed(name) && !strings.Contains(c.sharedFlags, name) {
			return fmt.Errorf("%[1]s does not take --%[2]s; see `elicit-hook %[1]s --help`", c.name, name)
		}
	}
	return nil
}

// rejectFlagsIf returns an error if isActive and one of names is set. mode completes "has no effect", as in "with --last".
func rejectFlagsIf(isActive bool, flags *pflag.FlagSet, mode string, names ...string) error {
	if index := slices.IndexFunc(names, flags.Changed); isActive && index >= 0 {
		return fmt.Errorf("--%s has no effect %s; leave it out", names[index], mode)
	}
	return nil
}

// declareFlags returns the flags of c with the shared ones, and the function to run after they are parsed.
func (a *app) declareFlags(c *command) (flags *pflag.FlagSet, run func(args []string) error) {
	flags = newFlagSet(c.name)
	run = c.setup(a, flags)
	a.newSharedFlagSet().VisitAll(func(f *pflag.Flag) {
		f.Hidden = !strings.Contains(c.sharedFlags, f.Name)
		flags.AddFlag(f)
	})
	return flags, run
}

func findCommand(name string) (*command, error) {
	var names []string
	for _, group := range commandGroups {
		for _, c := range group.commands {
			if c.name == name {
				return c, nil
			}
			names = append(names, c.name)
		}
	}
	if s, err := findSlashSubcommand(name); err == nil {
		return nil, fmt.Errorf("in Claude Code that is /elicit %s; here, run `elicit-hook %s`", s.name, strings.TrimSpace(s.command.name+" "+s.impliedFlag))
	}
	return nil, fmt.Errorf("unknown command %s; %s", text.Quote(name), suggestCommandName(name, names))
}

// suggestCommandName is text.FormatSuggestion, which also knows the synonyms of "rules".
func suggestCommandName(name string, names []string) string {
	if strings.EqualFold(name, "list") || strings.EqualFold(name, "ls") {
		name = rulesCommand.name
	}
	return text.FormatSuggestion(name, names)
}

func (a *app) printHelp(c *command, flags *pflag.FlagSet) {
	fmt.Fprintf(a.stdout, "Usage: %s\n\n%s\n\nFlags:\n%s\nExamples:\n",
		strings.TrimSpace("elicit-hook "+c.name+" [flags] "+c.arguments), c.description, formatFlagUsages(flags, 100))
	for example := range strings.SplitSeq(c.examples, "\n") {
		a.printLine("  %s", example)
	}
}

// formatFlagUsages lists flags without the value that pflag shows after each switch, as nobody needs to type it.
func formatFlagUsages(flags *pflag.FlagSet, width int) string {
	const switchValue = "[=true|false]"
	return strings.ReplaceAll(flags.FlagUsagesWrapped(width), switchValue, strings.Repeat(" ", len(switchValue)))
}

func (a *app) printOverview() {
	fmt.Fprint(a.stdout, `elicit-hook answers the forms that MCP servers show in Claude Code, from your rules,
and logs every decision.

To begin, run "elicit-hook install" and start Claude Code. Answer a form once, then type
/elicit always. From then on that answer is given for you.

Usage: elicit-hook COMMAND [flags]                   see elicit-hook COMMAND --help
       elicit-hook [--rules FILE]... [--state DIR]   the hook; reads an event on stdin
`)
	for _, group := range commandGroups {
		fmt.Fprintf(a.stdout, "\n%s:\n", group.title)
		for _, c := range group.commands {
			a.printLine("  %-10s %s", c.name, c.summary)
		}
	}
}
