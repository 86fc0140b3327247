package main

import (
	"fmt"
	"os"
	"os/exec"
	"strings"
)

// findProgram returns "" if a program that is only for comparison is missing, and says so.
func findProgram(name string) string {
	path, err := exec.LookPath(name)
	if err != nil {
		fmt.Printf("\nThere is no %s here, so a comparison is left out.\n", name)
	}
	return path
}

// writeBashHook writes the hook that one would write without this project: it looks the server up
// among some rules, checks nothing and keeps no log. It returns "" without bash or jq.
func (b *bench) writeBashHook(count int) string {
	bash, jq := findProgram("bash"), findProgram("jq")
	if bash == "" || jq == "" {
		return ""
	}
	var rules strings.Builder
	for i := range count - 1 {
		fmt.Fprintf(&rules, `{"server":%q,"action":"accept","content":{"confirm":true}},`, getOtherServer(i))
	}
	h := b.newHome().writeFile("rules.json", fmt.Sprintf(`[%s{"server":%q,"action":"accept","content":%s}]`, &rules, server, content))
	h.writeFile("hook", fmt.Sprintf(`#!%s
input=$(cat)
server=$(%[2]q -r .mcp_server_name <<<"$input")
%[2]q -c --arg server "$server" 'first(.[] | select(.server == $server))
  | {hookSpecificOutput: {hookEventName: "Elicitation", action, content}}' %q
`, bash, jq, h.resolvePath("rules.json")))
	b.requireNoError(os.Chmod(h.resolvePath("hook"), 0o700))
	return h.resolvePath("hook")
}
