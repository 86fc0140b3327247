package main

import (
	"github.com/spf13/pflag"

	"elicit-hook/internal/store"
)

var alwaysCommand = &command{
	name: "always", summary: "save your last answer as a rule", sharedFlags: "state",
	description: `Saves your last answer to a form, an accept or a decline, so that it is given for you from now on.
With no flag, the rule holds only for that question: the same repository, server, message, fields, tool and arguments.
It shows the rule and asks first. Inside Claude Code, type /elicit always.`,
	examples: "elicit-hook always\nelicit-hook always --match id='TMP-*' --for 8h\nelicit-hook always --any-args --everywhere",
	setup: func(a *app, flags *pflag.FlagSet) func([]string) error {
		options := declareSaveFlags(flags, "answer whatever the tool and its arguments are")
		flags.BoolVar(&options.AnyCall, "any-call", false, "answer whatever the message, tool and arguments are; for a selection or a decline")
		return func([]string) error { return a.saveAnswer(store.FormExchange, *options) }
	},
}
