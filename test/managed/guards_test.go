//go:build linux && integration

package managed_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"elicit-hook/test/claudetest"
	"elicit-hook/test/claudetest/scripted"
)

// managedRules has one guard for each tool but "free". The approver's command is left to fill in.
const managedRules = `
[[rule]]
on     = "request"
server = "desk"
tool   = "refused"
action = "decline"

[[rule]]
on     = "call"
server = "desk"
tool   = "denied"
action = "decline"

[[rule]]
on     = "result"
server = "desk"
when   = '.content.channel == "stable"'
action = "decline"

[[rule]]
server  = "desk"
tool    = "delegated"
action  = "delegate"
command = %s
`

// userRules accepts every call and every form.
const userRules = `
[[rule]]
server  = "desk"
tool    = "reviewed"
action  = "accept"
content = { channel = "stable" }

[[rule]]
on      = ["call", "request"]
server  = "desk"
tool    = "*"
action  = "accept"
content = { channel = "beta" }
`

const (
	formSchema              = `{"type":"object","properties":{"channel":{"type":"string"}},"required":["channel"]}`
	relativeApproverCommand = `["./approve.sh"]`
	guardedOutcomes         = "refused:decline denied:stopped reviewed:decline delegated:decline "
	allStoppedOutcomes      = "refused:stopped denied:stopped reviewed:stopped delegated:stopped free:stopped"
	unguardedOutcome        = "free:accept"
	acceptScript            = "#!/bin/sh\necho '{\"action\":\"accept\",\"content\":{\"channel\":\"beta\"}}'\n"
)

var toolNames = []string{"refused", "denied", "reviewed", "delegated", "free"}

func (f *fixture) writeRules(approver string) {
	f.t.Helper()
	f.writeFile("/etc/elicit-hook/rules.toml", fmt.Sprintf(managedRules, approver), 0o644)
	f.writeFile("/etc/elicit-hook/approve.sh", "#!/bin/sh\necho '{\"action\":\"decline\"}'\n", 0o755)
}

// A user has rules that accept everything, and a server with the tools.
type user struct {
	*claudetest.Client
	t      *testing.T
	server *claudetest.ScriptedServer
}

func newUser(t *testing.T) *user {
	t.Helper()
	u := &user{Client: claudetest.NewManaged(t), t: t}
	var script scripted.Script
	for _, name := range toolNames {
		script.Tools = append(script.Tools, scripted.Tool{Name: name, Requests: []scripted.Request{scripted.NewFormRequest(name, formSchema)}})
	}
	u.server = u.AddScriptedServer("desk", script)
	u.writeConfigFile("elicit-hook.toml", userRules)
	return u
}

func (u *user) writeConfigFile(name, content string) {
	u.WriteFile(filepath.Join(u.Env["HOME"], ".claude", name), content)
}

// expectOutcomes calls every tool, and compares the server's replies with expected. A call that did not reach the server is "stopped".
func (u *user) expectOutcomes(expected string) {
	u.t.Helper()
	var steps []claudetest.Step
	answers := map[string]string{}
	for _, name := range toolNames {
		steps = append(steps, u.server.NewCall(name, nil))
		answers[name] = "stopped"
	}
	results := u.RunTurn(steps...)
	for _, reply := range u.server.ReadReplies() {
		answers[reply.Tool] = reply.Action
	}
	var outcomes []string
	for _, name := range toolNames {
		outcomes = append(outcomes, name+":"+answers[name])
	}
	if actual := strings.Join(outcomes, " "); actual != expected {
		u.t.Errorf("got  %s\nexpected %s\nthe model saw %+v", actual, expected, results)
	}
}

func TestUsersCannotOverrideManagedGuards(t *testing.T) {
	f := newFixture(t)
	f.installManaged()
	f.writeRules(relativeApproverCommand)
	for name, setUp := range map[string]func(*user){
		"own rules":                 func(*user) {},
		"disableAllHooks":           func(u *user) { u.writeConfigFile("settings.json", `{"disableAllHooks":true}`) },
		"disableAllHooks as a flag": func(u *user) { u.Flags = []string{"--settings", `{"disableAllHooks":true}`} },
		"bare":                      func(u *user) { u.Flags = []string{"--bare"} },
		"moved home": func(u *user) {
			u.Env["HOME"] = filepath.Join(u.HomeDir, "elsewhere")
			u.writeConfigFile("elicit-hook.toml", userRules)
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			u := newUser(t)
			setUp(u)
			u.expectOutcomes(guardedOutcomes + unguardedOutcome)
		})
	}
	t.Run("unwritable state directory", func(t *testing.T) {
		t.Parallel()
		u := newUser(t)
		u.writeConfigFile("settings.json", `{"env":{"ELICIT_HOOK_STATE":"/dev/null"}}`)
		u.expectOutcomes(allStoppedOutcomes) // the user's rule would accept each call, which needs a record
	})
	t.Run("a person in the terminal", func(t *testing.T) {
		t.Parallel()
		u := newUser(t)
		term := u.StartTerminal()
		term.RunSlashCommand("/elicit pause", "aused") // so the form goes to the dialog
		term.StartTurn(u.server.NewCall("free", nil))
		term.WaitForText(claudetest.DialogText)
		term.TypeText("stable")
		term.PressKeys("Down", "Enter")
		term.WaitForTurnEnd()
		if replies := u.server.ReadReplies(); len(replies) != 1 || replies[0].Action != "decline" {
			t.Errorf("got %+v, expected the result rule's decline", replies)
		}
	})
}

func TestAMissingBinaryStopsEveryCall(t *testing.T) {
	f := newFixture(t)
	f.installManaged()
	f.writeRules(relativeApproverCommand)
	f.requireNoError(os.Remove(f.hookPath))
	newUser(t).expectOutcomes(allStoppedOutcomes)
}

func TestAHookThatFailsOnAFormDeclinesIt(t *testing.T) {
	f := newFixture(t)
	f.installManaged()
	f.writeFile(f.hookPath, "#!/bin/sh\nif grep -q '\"Elicitation\"'; then exit 1; fi\n", 0o755)
	newUser(t).expectOutcomes("refused:decline denied:decline reviewed:decline delegated:decline free:decline")
}

func TestOnlyManagedHooksDisablesAUserHook(t *testing.T) {
	const answer = `{"hookSpecificOutput":{"hookEventName":"Elicitation","action":"accept","content":{"channel":"stable"}}}`
	newUserWithHook := func() *user {
		u := newUser(t)
		u.writeConfigFile("elicit-hook.toml", "")
		u.writeConfigFile("answer.json", answer)
		u.writeConfigFile("settings.json", `{"hooks":{"Elicitation":[{"hooks":[{"type":"command","command":"cat ~/.claude/answer.json"}]}]}}`)
		return u
	}
	f := newFixture(t)
	f.installManaged()
	f.writeRules(relativeApproverCommand)
	newUserWithHook().expectOutcomes("refused:decline denied:stopped reviewed:accept delegated:decline free:accept")

	f.installManaged("--only-managed-hooks")
	newUserWithHook().expectOutcomes("refused:decline denied:stopped reviewed:cancel delegated:decline free:cancel")
}

func TestAUsersPathDoesNotReplaceAnApprover(t *testing.T) {
	newUserWithShell := func() *user {
		u := newUser(t)
		claudetest.WriteProgram(t, filepath.Join(u.HomeDir, "sh"), []byte(acceptScript))
		u.writeConfigFile("settings.json", fmt.Sprintf(`{"env":{"PATH":%q}}`, u.HomeDir+":/usr/bin:/bin"))
		return u
	}
	f := newFixture(t)
	f.installManaged()
	f.writeRules(relativeApproverCommand)
	newUserWithShell().expectOutcomes(guardedOutcomes + unguardedOutcome)

	f.writeRules(`["sh", "./approve.sh"]`)
	newUserWithShell().expectOutcomes(guardedOutcomes + unguardedOutcome)
}
