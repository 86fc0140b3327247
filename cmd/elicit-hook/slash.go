package main

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/kballard/go-shellquote"
	"github.com/spf13/pflag"

	"elicit-hook/internal/claudecode"
	"elicit-hook/internal/text"
)

// A slashSubcommand follows /elicit, and runs command for one session.
type slashSubcommand struct {
	name, arguments, summary string
	command                  *command
	// impliedFlag is always passed to command.
	impliedFlag string
	// allowedFlags may be typed. None of them blocks, or accesses another session.
	allowedFlags []string
}

var slashSubcommands = []slashSubcommand{
	{
		name: "always", summary: "save your last answer, so that it is given for you", command: alwaysCommand,
		allowedFlags: []string{"match", "any-args", "any-call", "everywhere", "for"},
	},
	{
		name: "allow", summary: "save your last yes to a permission prompt", command: allowCommand,
		allowedFlags: []string{"match", "any-args", "everywhere", "for"},
	},
	{name: "undo", summary: "drop what this session last saved or remembered", command: forgetCommand, impliedFlag: "--last"},
	{name: "why", summary: "say what happened to the last form or call, and why", command: explainCommand, impliedFlag: "--last"},
	{name: "rules", summary: "list the rules and saved answers in force", command: rulesCommand},
	{name: "pause", arguments: "[DURATION]", summary: "approve nothing, for an hour by default", command: pauseCommand},
	{name: "resume", summary: "end the pause", command: resumeCommand},
	{
		name: "log", summary: "show what was asked in this session", command: logCommand,
		allowedFlags: []string{"server", "tool", "action", "by", "outcome", "repository", "rule", "event", "grep", "since", "until", "limit", "show"},
	},
	{
		name: "forget", arguments: "[ID...]", summary: "list or drop saved and remembered answers", command: forgetCommand,
		allowedFlags: []string{"last", "all", "server", "rule"},
	},
	{name: "trust", summary: "show the project's rules; --yes then trusts them", command: trustCommand, allowedFlags: []string{"yes", "revoke"}},
}

func findSlashSubcommand(name string) (slashSubcommand, error) {
	var names []string
	for _, s := range slashSubcommands {
		if strings.EqualFold(s.name, name) {
			return s, nil
		}
		names = append(names, s.name)
	}
	return slashSubcommand{}, fmt.Errorf("/elicit has no %s; %s", text.Quote(name), suggestCommandName(name, names))
}

// runSlashCommand runs the arguments of /elicit for the session of payload, and returns all output.
// The receiver is a copy, so the caller's streams stay as they are.
func (a app) runSlashCommand(payload *claudecode.Payload) string {
	a.sessionID = payload.SessionID
	a.sessionDirs = payload.Dirs
	a.reply = &replyBuffer{}
	a.stdin = strings.NewReader("")
	a.stdout = a.reply
	a.stderr = a.reply
	if err := a.dispatchSlashCommand(payload.Command.Args); err != nil {
		a.printError(err)
	}
	return a.reply.String()
}

func (a *app) dispatchSlashCommand(argLine string) error {
	args, err := shellquote.Split(argLine)
	switch {
	case err != nil:
		return fmt.Errorf("cannot parse the arguments: %s; close the quote, or put a backslash before it", strings.ToLower(err.Error()))
	case len(args) == 0:
		return a.printStatus()
	case len(args) == 2 && args[0] == "help":
		args = []string{args[1], "--help"}
	case slices.Contains([]string{"help", "--help", "-h"}, args[0]):
		a.printSlashSubcommands()
		return nil
	}
	s, err := findSlashSubcommand(args[0])
	if err != nil {
		return err
	}
	return a.runSlashSubcommand(s, args[1:])
}

func (a *app) runSlashSubcommand(s slashSubcommand, args []string) error {
	flags, run := a.declareFlags(s.command)
	flags.VisitAll(func(f *pflag.Flag) { f.Hidden = f.Name != "help" && !slices.Contains(s.allowedFlags, f.Name) })
	err := flags.Parse(args)
	var disallowedFlag string
	flags.Visit(func(f *pflag.Flag) {
		if f.Hidden {
			disallowedFlag = cmp.Or(disallowedFlag, f.Name)
		}
	})
	switch {
	case err != nil:
		return fmt.Errorf("%w; see `/elicit %s --help`", err, s.name)
	case disallowedFlag != "":
		return fmt.Errorf("/elicit %s does not take --%s; for that, run `elicit-hook %s` in a terminal", s.name, disallowedFlag, s.command.name)
	case s.arguments == "" && flags.NArg() > 0:
		return fmt.Errorf("/elicit %[1]s takes no argument such as %[2]s; see `/elicit %[1]s --help`", s.name, text.Quote(flags.Arg(0)))
	case a.showHelp:
		a.printLine("%s: %s", s.formatUsage(), s.summary)
		fmt.Fprint(a.stdout, "\nFlags:\n", formatFlagUsages(flags, replyWidth))
		return nil
	case s.impliedFlag != "":
		_ = flags.Parse([]string{s.impliedFlag}) // s.command declares it
	}
	return run(flags.Args())
}

func (s slashSubcommand) formatUsage() string {
	return strings.TrimSpace("/elicit " + s.name + " " + s.arguments)
}

func (a *app) printSlashSubcommands() {
	for _, s := range slashSubcommands {
		a.printLine("%-25s %s", s.formatUsage(), s.summary)
	}
}

const (
	maxReplyBytes = 9000
	replyWidth    = 120 // the payload does not have the terminal's width
)

// A replyBuffer buffers the output of a slash command, up to maxReplyBytes.
type replyBuffer struct{ content []byte }

func (r *replyBuffer) Write(p []byte) (int, error) {
	remainingBytes := maxReplyBytes + 1 - len(r.content) // one byte more marks truncation
	r.content = append(r.content, p[:min(len(p), remainingBytes)]...)
	return len(p), nil
}

func (r *replyBuffer) isTruncated() bool { return len(r.content) > maxReplyBytes }

func (r *replyBuffer) String() string {
	if r.isTruncated() {
		return text.Truncate(string(r.content), maxReplyBytes) + "\nThe rest is too long for here. To see it all, run elicit-hook in a terminal."
	}
	return strings.TrimRight(string(r.content), "\n")
}
