package main

import (
	"github.com/spf13/pflag"

	"elicit-hook/internal/store"
)

var allowCommand = &command{
	name: "allow", summary: "save your last yes to a permission prompt as a rule", sharedFlags: "state",
	description: `Saves a rule that approves the last MCP call that met the permission prompt and then ran. With no flag, it holds only
for the same repository, server, tool and arguments. Rules that refuse or ask still win over it.
It shows the rule and asks first. Inside Claude Code, type /elicit allow.`,
	examples: "elicit-hook allow\nelicit-hook allow --match id='TMP-*' --for 8h\nelicit-hook allow --any-args --everywhere",
	setup: func(a *app, flags *pflag.FlagSet) func([]string) error {
		options := declareSaveFlags(flags, "approve this tool whatever its arguments are")
		return func([]string) error { return a.saveAnswer(store.AllowedCall, *options) }
	},
}
