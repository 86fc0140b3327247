package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"runtime/debug"
	"slices"
	"strings"

	"github.com/spf13/pflag"
	"golang.org/x/term"

	"elicit-hook/internal/audit"
	"elicit-hook/internal/audit/progress"
	"elicit-hook/internal/claudecode"
	"elicit-hook/internal/claudecode/settings"
	"elicit-hook/internal/engine"
	"elicit-hook/internal/ruleset"
	"elicit-hook/internal/store"
	"elicit-hook/internal/subprocess"
	"elicit-hook/internal/text"
	"elicit-hook/internal/tomlfile"
	"elicit-hook/policy"
)

// An app is one run of the program.
type app struct {
	ctx context.Context
	// commandLine is the program and the arguments that this process was started with.
	commandLine                          []string
	stdin                                io.Reader
	stdout, stderr                       io.Writer
	managedRulesPath, managedSettingsDir string

	// sessionID is the ID of the session in which /elicit was typed, or "" in a terminal.
	sessionID string
	// sessionDirs are that session's directories.
	sessionDirs claudecode.SessionDirs
	// reply is both stdout and stderr in a session.
	reply *replyBuffer

	// The shared flags.
	rulePaths []string
	stateFlag string
	showHelp  bool
}

// run returns the exit code. Unless it is a proxied server's, it is never 2, which Claude Code would take for a decline.
func (a *app) run(args []string) (code int) {
	subprocess.DisableExitCode2()
	audit.Release = getVersion()
	a.ctx = context.Background()
	a.commandLine = append([]string{os.Args[0]}, args...)
	defer func() {
		if r := recover(); r != nil {
			fmt.Fprintf(a.stderr, "elicit-hook: internal error: %v\n%s", r, debug.Stack())
			code = 1
		}
	}()
	err := a.dispatch(args)
	if serverCode, ok := errors.AsType[exitCodeError](err); ok {
		return int(serverCode)
	}
	if err != nil {
		a.printError(err)
		return 1
	}
	return 0
}

func (a *app) printError(err error) {
	a.printWarning(err.Error())
	if parseErr, ok := errors.AsType[*tomlfile.Error](err); ok {
		printExcerpt(a.stderr, parseErr)
	}
}

func (a *app) dispatch(args []string) error {
	if len(args) == 0 {
		return a.runHook()
	}
	flags := a.newSharedFlagSet()
	showVersion := flags.Bool("version", false, "print the version")
	flags.Bool(strings.TrimPrefix(settings.ManagedFlag, "--"), false, "mark the managed entry, which the hook finds in its command")
	flags.SetInterspersed(false)
	if err := flags.Parse(args); err != nil {
		return fmt.Errorf("%w; see `elicit-hook --help`", err)
	}
	leadingFlags := args[:len(args)-flags.NArg()]
	args = flags.Args()
	switch {
	case *showVersion && (flags.NFlag() > 1 || len(args) > 0):
		return errors.New("--version takes no command and no other flag; give it alone")
	case *showVersion:
		return a.printVersion(nil)
	case len(args) == 0 && a.showHelp, len(args) == 1 && args[0] == "help":
		a.printOverview()
		return nil
	case len(args) == 0:
		return a.runHook()
	case args[0] == engine.NotificationWorkerCommand:
		return engine.RunNotifications(a.ctx, os.Environ(), a.stdin)
	case args[0] == "help":
		args = []string{args[1], "--help"}
	}
	a.rulePaths = nil // the command parses leadingFlags again, to refuse those that it does not use
	return a.runCommand(args[0], slices.Concat(leadingFlags, args[1:]))
}

// newFlagSet returns a set that prints nothing by itself, and lists its flags in the order of their declaration.
func newFlagSet(name string) *pflag.FlagSet {
	flags := pflag.NewFlagSet(name, pflag.ContinueOnError)
	flags.SetOutput(io.Discard)
	flags.SortFlags = false
	return flags
}

// newSharedFlagSet returns the shared flags. Values that an earlier set has parsed are kept.
func (a *app) newSharedFlagSet() *pflag.FlagSet {
	flags := newFlagSet("")
	flags.Func("rules", "read this `FILE` in place of the project's and your rules (repeatable)", func(path string) error {
		a.rulePaths = append(a.rulePaths, path)
		return nil
	})
	flags.StringVar(&a.stateFlag, "state", a.stateFlag, "keep the log and other state in this `DIR`")
	flags.BoolVarP(&a.showHelp, "help", "h", a.showHelp, "print this help")
	return flags
}

// printLine writes one line to stdout, with control characters escaped.
func (a *app) printLine(format string, args ...any) {
	fmt.Fprintln(a.stdout, text.EscapeControls(fmt.Sprintf(format, args...)))
}

// printWarning writes message to stderr as one line, with control characters escaped.
func (a *app) printWarning(message string) {
	fmt.Fprintln(a.stderr, "elicit-hook:", text.EscapeControls(strings.ReplaceAll(message, "\n", "; ")))
}

// promptForConfirmation prompts with question, and reports whether the reply is "y" or "yes".
func (a *app) promptForConfirmation(question string) bool {
	fmt.Fprint(a.stderr, question, " [y/N] ")
	var answer string
	_, _ = fmt.Fscanln(a.stdin, &answer)
	return strings.EqualFold(answer, "y") || strings.EqualFold(answer, "yes")
}

func printExcerpt(w io.Writer, parseErr *tomlfile.Error) {
	for _, line := range parseErr.Excerpt {
		fmt.Fprintln(w, "    "+line)
	}
}

func (a *app) locateStateDir() store.Dir {
	dir, _ := settings.LocateState(a.stateFlag, a.sessionDirs) // runCommand reports a variable that is ignored
	return dir
}

func (a *app) locateRules() ruleset.Sources {
	return a.sessionDirs.LocateRules(a.managedRulesPath, a.rulePaths)
}

func (a *app) loadPolicy() *policy.Policy { return a.locateRules().Load(a.locateStateDir()) }

// getLocalLog returns this machine's log.
func (a *app) getLocalLog() (audit.Log, error) {
	if a.locateStateDir() == "" {
		return audit.Log{}, store.ErrNoStateDir
	}
	return a.locateStateDir().Log(), nil
}

// findLogs returns the logs in dirs, or this machine's log if dirs is empty.
func (a *app) findLogs(dirs []string) ([]audit.Log, error) {
	if len(dirs) == 0 {
		log, err := a.getLocalLog()
		return []audit.Log{log}, err
	}
	return audit.FindLogs(dirs)
}

// newProgressBar returns a progress bar, or nil if stderr is not a terminal.
func (a *app) newProgressBar(logs ...audit.Log) *progress.Bar {
	if !isTerminal(a.stderr) {
		return nil
	}
	return progress.New(a.stderr, logs)
}

func isTerminal[Stream any](stream Stream) bool {
	f, ok := any(stream).(*os.File)
	return ok && term.IsTerminal(int(f.Fd()))
}
