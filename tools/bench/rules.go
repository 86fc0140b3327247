package main

import (
	"fmt"
	"strings"
)

// lastRule is the name of the rule that answers.
const lastRule = "beta-release"

// The bodies of that rule.
const (
	literalAccept = `message = "` + message + `"
action  = "accept"
content = { version = "` + releaseVersion + `", channel = "beta", notify = false }
`
	computedAccept = `message_regex = 'Confirm the (?P<kind>release|hotfix) details'
when    = '$match.kind == "release" and .schema.properties.channel.enum[0] == "beta"'
action  = "accept"
content = { channel = "beta", notify = false }
compute = { version = "$ENV.RELEASE_VERSION" }
env     = ["RELEASE_VERSION"]
`
	toolAccept = "tool    = \"publish_release\"\n" + literalAccept
	callAccept = `on      = "call"
tool    = "publish_release"
when    = '.tool.input.branch == "main"'
action  = "accept"
`
)

// nonMatchingBodies are the bodies of rules that do not match. A # stands for the rule's number.
var nonMatchingBodies = []string{
	`message = "Deploy service # to staging?"
action  = "accept"
content = { environment = "staging", confirm = true }
`, `message_regex = '(?i)drop (table|database) prod_#\b'
action  = "decline"
`, `fields  = ["project_#"]
action  = "accept"
content = { project_# = "Website" }
`, `tool    = "delete_branch_#"
when    = '.tool.input.name | startswith("tmp-#-")'
action  = "accept"
content = { confirm = true }
`, `message = "Rotate the signing key of team #?"
action  = "decline"
`, `mode    = "url"
host    = "*.team#.example.com"
action  = "cancel"
`, `message = "Which region gets build #?"
action  = "ask"
remember = "8h"
`, `message = "Restart worker pool #?"
action  = "accept"
content = { confirm = true }
limit   = { count = 5, per = "1h" }
`,
}

func getOtherServer(i int) string {
	kinds := []string{"github", "postgres", "deploy", "tracker", "billing", "search", "storage"}
	return fmt.Sprintf("%s-%d", kinds[i%len(kinds)], i)
}

func getSameServer(int) string { return server }

func formatRule(name, server, body string) string {
	return fmt.Sprintf("[[rule]]\nname    = %q\nserver  = %q\n%s\n", name, server, body)
}

// buildRuleFile returns a number of rules, of which only the last can match.
func buildRuleFile(count int, getServer func(int) string, last string) string {
	var file strings.Builder
	for i := range count - 1 {
		file.WriteString(formatRule(fmt.Sprint("rule-", i), getServer(i), strings.ReplaceAll(nonMatchingBodies[i%len(nonMatchingBodies)], "#", fmt.Sprint(i))))
	}
	return file.String() + formatRule(lastRule, server, last)
}

func buildTypicalRules(count int) string { return buildRuleFile(count, getOtherServer, literalAccept) }
