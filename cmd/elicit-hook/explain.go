package main

import (
	"encoding/json"
	"errors"
	"os"
	"strings"
	"time"

	"github.com/spf13/pflag"

	"elicit-hook/internal/claudecode"
	"elicit-hook/internal/explain"
	"elicit-hook/internal/mcp"
	"elicit-hook/internal/text"
)

var explainCommand = &command{
	name: "explain", arguments: "[PAYLOAD]", summary: "show rule by rule what happens to a request or a call", sharedFlags: "rules state",
	description: `Shows what each rule makes of a hook payload, from a file or stdin, and what the hook would print.
With --server and --tool it explains that call, and needs no payload. It writes nothing and runs no command.
With --last it says what happened to the last form or call, and runs it again through today's rules.
Inside Claude Code, type /elicit why.`,
	examples: "elicit-hook explain --last\nelicit-hook explain --server db --tool drop_table --input '{\"name\":\"users\"}'\n" +
		"elicit-hook explain payload.json --tool execute_sql --input '{\"query\":\"drop table tmp_a\"}'",
	setup: func(a *app, flags *pflag.FlagSet) func([]string) error {
		last := flags.Bool("last", false, "explain the last form or call, and run it again")
		server := flags.String("server", "", "explain a call to the server with this `NAME`, with no payload")
		tool := flags.String("tool", "", "the `NAME` of the tool that is called, or that raised the payload's form")
		input := flags.String("input", "{}", "that tool's arguments, as a `JSON` object")
		isReadOnly := flags.Bool("read-only", false, "that tool declares readOnlyHint, or with =false does not; otherwise it is unknown")
		return func(args []string) error {
			newCall := func(server string) *mcp.Call {
				call := claudecode.NewCall(server, *tool, *input)
				if flags.Changed("read-only") {
					call.IsReadOnly = isReadOnly
				}
				return call
			}
			hasExtraArgs := len(args) > 1 || (*last || *server != "") && len(args) > 0
			hasNoPayload := !*last && *server == "" && len(args) == 0 && isTerminal(a.stdin)
			switch {
			case hasExtraArgs, hasNoPayload, *last && *server+*tool != "":
				return errors.New("give one payload, as a file or on stdin, or --server and --tool, or else --last")
			case *tool == "" && (*server != "" || flags.Changed("input")):
				return errors.New("--server and --input describe a call; add --tool NAME")
			case *tool == "" && flags.Changed("read-only"):
				return errors.New("--read-only describes a tool; add --tool NAME")
			case *last:
				return a.explainLastExchange()
			case !json.Valid([]byte(*input)) || !strings.HasPrefix(strings.TrimSpace(*input), "{"):
				return errors.New(`--input is not a JSON object; write one such as '{"name":"value"}'`)
			case *server != "":
				return a.explainPayload(&claudecode.Payload{Event: claudecode.PreToolUse, Server: *server, Call: newCall(*server)}, nil)
			}
			return a.explainPayloadFile(args, *tool, newCall)
		}
	},
}

func (a *app) explainPayloadFile(args []string, tool string, newCall func(server string) *mcp.Call) error {
	source := a.stdin
	if len(args) == 1 && args[0] != "-" {
		f, err := os.Open(args[0])
		if err != nil {
			return err
		}
		defer f.Close()
		source = f
	}
	payload, err := claudecode.ReadPayload(source)
	if err != nil {
		return err
	}
	if tool == "" {
		return a.explainPayload(payload, nil)
	}
	if payload.Event == claudecode.PreToolUse {
		return errors.New("this payload names its own tool; leave out --tool")
	}
	call := newCall(payload.Server)
	if payload.Event == claudecode.Elicitation {
		callPayload := &claudecode.Payload{Event: claudecode.PreToolUse, SessionID: payload.SessionID, Dirs: payload.Dirs, Server: payload.Server, Call: call}
		if err := a.explainPayload(callPayload, nil); err != nil {
			return err
		}
		a.printLine("")
		a.printLine("If the call runs and raises the form:")
		a.printLine("")
	}
	return a.explainPayload(payload, call)
}

func (a *app) explainPayload(payload *claudecode.Payload, call *mcp.Call) error {
	decision, err := a.newHook().Preview(a.ctx, payload, call)
	if err != nil {
		return err
	}
	switch payload.Event {
	case claudecode.PreToolUse:
		a.printLine("Call of %s on %s", payload.Call.Tool, payload.Server)
	case claudecode.Elicitation:
		a.printLine("Request from %s: %s", payload.Server, text.Quote(payload.Message))
	default:
		a.printLine("Result for %s: %s", payload.Server, payload.Action)
	}
	output, err := claudecode.FormatDecision(payload.Event, decision)
	explain.PrintDecision(a.stdout, decision, output, time.Now())
	return err
}
