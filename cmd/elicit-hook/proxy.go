package main

import (
	"errors"
	"os"

	"github.com/spf13/pflag"

	"elicit-hook/internal/claudecode"
	"elicit-hook/internal/proxy"
	"elicit-hook/internal/ruleset"
)

var proxyCommand = &command{
	name: "proxy", arguments: "-- COMMAND...", summary: "apply the rules to one stdio server, in any MCP client", sharedFlags: "rules state",
	description: `Starts COMMAND as an MCP server, and decides and logs its tool calls and forms as the hook does.
Put this command in the client's configuration, in place of the server's. The project is found
from the working directory.`,
	examples: "elicit-hook proxy --name desk -- node desk-server.js",
	setup: func(a *app, flags *pflag.FlagSet) func([]string) error {
		flags.SetInterspersed(false)
		server := flags.String("name", "", "the server's `NAME` in rules and in the log")
		workerSession := flags.String("worker", "", "")
		flags.Lookup("worker").Hidden = true
		return func(serverCommand []string) error { return a.runProxy(*server, *workerSession, serverCommand) }
	},
}

// An exitCodeError ends the program with a code, and prints nothing.
type exitCodeError int

func (exitCodeError) Error() string { return "the server failed" }

// runProxy runs the proxy or, if workerSession is set, one of its workers.
func (a *app) runProxy(server, workerSession string, serverCommand []string) error {
	if server == "" || len(serverCommand) == 0 && workerSession == "" {
		return errors.New("proxy needs --name NAME and then -- COMMAND; see `elicit-hook proxy --help`")
	}
	program, programErr := os.Executable()
	projectDir, dirErr := os.Getwd()
	if err := errors.Join(programErr, dirErr); err != nil {
		return err
	}
	config := proxy.Config{
		Server: server, Sources: ruleset.LocateAt(a.managedRulesPath, a.rulePaths, projectDir), State: a.locateStateDir(),
		NewCall: claudecode.NewCall, Program: program, Stdin: a.stdin, Stdout: a.stdout, Stderr: a.stderr,
	}
	config.Sources.ListAliases = claudecode.ListAliases
	if workerSession != "" {
		return proxy.RunWorker(a.ctx, config, workerSession)
	}
	workerCommand := []string{program, "proxy", "--name", server, "--state", string(config.State)}
	for _, path := range a.rulePaths {
		workerCommand = append(workerCommand, "--rules", path)
	}
	exitCode, err := proxy.Run(config, serverCommand, append(workerCommand, "--worker"))
	if exitCode != 0 {
		return exitCodeError(exitCode)
	}
	return err
}
