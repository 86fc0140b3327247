package explain

import (
	"fmt"
	"io"
	"maps"
	"slices"

	"elicit-hook/internal/mcp"
	"elicit-hook/internal/text"
	"elicit-hook/policy"
	"elicit-hook/rules"
)

// PrintCapabilities prints everything that ruleFile could do once it is trusted. It truncates nothing, so that nothing is
// hidden. referencedFiles lists the project files that its commands reference.
func PrintCapabilities(w io.Writer, ruleFile *policy.RuleFile, referencedFiles []string) {
	p := printer{w}
	p.printLine("%s", ruleFile.Path)
	if ruleFile.DryRun {
		p.printLine("It only observes: it has no effect and runs no command, and the log notes what it would have done.")
		p.printLine("What follows is what it would do without observe = true, a change that needs your trust again.")
	}
	var env []string
	for _, r := range ruleFile.File.Rules() {
		p.printRuleCapabilities(r)
		env = append(env, r.Env...)
	}
	for _, n := range ruleFile.File.Notify {
		p.printLine("")
		p.printLine("notify %d gives log records to a command", n.Position)
		if n.When != nil {
			p.printLine("  %-13s %q", "when", n.When.Source)
		}
	}
	p.printCallCapabilities(ruleFile.File)
	p.printLine("")
	if ruleFile.File.Notices == rules.OnlyProblems {
		p.printLine("It turns off the notices for answers that it gives.")
	}
	if ruleFile.File.LogCalls {
		p.printLine("It logs every MCP tool call.")
	}
	slices.Sort(env)
	if len(env) == 0 {
		p.printLine("It reads nothing from the environment.")
	} else {
		p.printLine("It reads from the environment: %s", joinQuoted(slices.Compact(env)))
	}
	p.printCommandCapabilities(ruleFile, referencedFiles)
}

// printRuleCapabilities prints the effect of r and each of its keys.
func (p printer) printRuleCapabilities(r *rules.Rule) {
	p.printLine("")
	p.printLine("%s %s", r.Label(), describeEffect(r))
	for _, key := range slices.Sorted(maps.Keys(r.Table())) {
		if key == "name" || key == "action" {
			continue
		}
		value, err := text.EncodeJSON(r.Table()[key])
		if err != nil {
			value = "(not representable as JSON)"
		}
		p.printLine("  %-13s %s", key, value)
	}
}

// printCommandCapabilities lists the commands that ruleFile runs, and the files that trust covers.
func (p printer) printCommandCapabilities(ruleFile *policy.RuleFile, referencedFiles []string) {
	commands := ruleFile.File.ListCommands()
	if len(commands) == 0 {
		p.printLine("It runs no commands.")
		return
	}
	p.printLine("It runs these commands as you, with your whole environment, in %s:", ruleFile.Dir())
	for _, command := range commands {
		p.printLine("  %s", joinQuoted(command.Args))
	}
	if len(referencedFiles) > 0 {
		p.printLine("Trust also covers these files, which the commands name: %s", joinQuoted(referencedFiles))
	}
	p.printLine("It does not cover programs on PATH, or what a script loads or runs in its turn.")
}

// joinQuoted quotes each of values and joins them with spaces.
func joinQuoted(values []string) string {
	list := fmt.Sprintf("%q", values)
	return list[len("[") : len(list)-len("]")]
}

func describeEffect(r *rules.Rule) string {
	switch {
	case r.Action == mcp.Accept && !appliesToForms(r):
		return "APPROVES calls for you"
	case r.Action == mcp.Accept && r.HasStage(rules.OnResult):
		return "CHANGES your accepted answers"
	case r.Action == mcp.Accept:
		return "ACCEPTS for you"
	case r.Action == mcp.Delegate:
		return "lets a command ACCEPT for you"
	case r.Remember != nil:
		return "asks once, then REPEATS your accept"
	case r.Action == mcp.Pass:
		return "passes"
	}
	return string(r.Action) + "s"
}

// printCallCapabilities lists the calls that file allows, denies or prompts for, in rule order.
func (p printer) printCallCapabilities(file *rules.File) {
	verbs := map[mcp.Action]string{
		mcp.Accept:   "lets these calls RUN WITH NO PERMISSION PROMPT",
		mcp.Delegate: "lets a command decide whether these calls RUN WITH NO PERMISSION PROMPT",
		mcp.Ask:      "opens the permission prompt for these calls",
		mcp.Decline:  "denies these calls",
		mcp.Cancel:   "denies these calls",
		mcp.Pass:     "exempts these calls from the rules below it",
	}
	for _, r := range file.Rules() {
		if !r.HasStage(rules.OnCall) {
			continue
		}
		p.printLine("")
		verb := verbs[r.Action]
		if r.ApprovesOnlyForm() {
			if r.Action != mcp.Delegate {
				p.printLine("%s approves no call, as it has a condition on the form and none on the arguments.", r.Label())
				continue
			}
			verb = "lets a command deny these calls"
		}
		p.printLine("%s %s:", r.Label(), verb)
		p.printLine("  %s on %s,", describePatterns("tool", r.Tools()), describePatterns("server", r.Servers()))
		if r.Arguments() != "" {
			p.printLine("  with exactly these arguments: %s", r.Arguments())
		}
		for _, key := range []string{"arguments", "other_arguments", "read_only", "repository"} {
			if value := r.Table()[key]; value != nil && (key != "arguments" || r.Arguments() == "" && r.HasArgumentCondition()) {
				encoded, _ := text.EncodeJSON(value) // printRuleCapabilities reports what it cannot encode
				p.printLine("  with %s matching %s", key, encoded)
			}
		}
		if r.When() != nil {
			p.printLine("  whenever this holds: %s", r.When().Source)
		}
		if !r.HasArgumentCondition() && r.When() == nil {
			p.printLine("  with any arguments.")
		}
		if appliesToForms(r) {
			p.printLine("  Conditions on the form, such as message and fields, do not narrow the call.")
		}
	}
}

func appliesToForms(r *rules.Rule) bool {
	return r.HasStage(rules.OnRequest) || r.HasStage(rules.OnResult)
}

func describePatterns(kind string, patterns []string) string {
	switch len(patterns) {
	case 0:
		return "any " + kind
	case 1:
		return "the " + kind + " " + joinQuoted(patterns)
	}
	return "the " + kind + "s " + joinQuoted(patterns)
}
