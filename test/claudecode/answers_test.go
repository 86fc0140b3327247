//go:build integration

package claudecode_test

import (
	"encoding/json"
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"elicit-hook/test/claudetest"
	"elicit-hook/test/claudetest/scripted"
)

func TestEachKindOfAnswerReachesTheServer(t *testing.T) {
	const rules = betaRule + `
[[rule]]
name    = "no"
message = "Decline?"
action  = "decline"

[[rule]]
name    = "stop"
message = "Cancel?"
action  = "cancel"

[[rule]]
name    = "nightly"
server  = "desk"
message = "Invalid?"
action  = "accept"
content = { version = "2.4.0", channel = "nightly" }

[[rule]]
name   = "blocked-host"
mode   = "url"
host   = "blocked.example.com"
action = "decline"

[[rule]]
name    = "go"
server  = "desk"
message = "Go?"
action  = "accept"
`
	runOnEachRevision(t, rules, func(f *fixture) {
		releaseServer := f.addReleaseServer(
			scripted.NewFormRequest("Decline?", releaseForm),
			scripted.NewFormRequest("Cancel?", releaseForm),
			scripted.NewFormRequest("Invalid?", releaseForm),
			scripted.NewConfirmRequest("Go?"),
			scripted.NewURLRequest("Go?", "https://example.com/sign-in?code=1234"),
			scripted.NewURLRequest("Go?", "https://blocked.example.com/"),
		)
		f.RunTurn(releaseServer.NewCall("publish", nil))

		f.expectReplies(releaseServer, betaReply, "decline", hookCancelReply, "cancel", "accept {}", "cancel", "decline")
		log := f.expectLog(
			"request accept by rule beta",
			"request decline by rule no",
			"request cancel by rule stop",
			"request ask", "result of 4 cancel by client",
			"request accept by rule go",
			"request ask", "result of 7 cancel by client",
			"request decline by rule blocked-host",
		)
		f.expectEqual("the logged content", log[0].Content.String(), `channel="beta" version="2.4.0"`)
		f.expectContains("the validation error", log[3].Reason, `"nightly"`)
		f.expectEqual("the logged URL", log[6].URL, "https://example.com/sign-in")
	})
}

func TestTheReferenceServersFormIsFilled(t *testing.T) {
	f := newInstalledFixture(t, `
[[rule]]
name     = "everything"
server   = "everything"
action   = "accept"
defaults = true

[rule.content]
name                   = "Test"
check                  = true
email                  = "test@example.com"
homepage               = "https://example.com/"
birthdate              = 2000-01-02
integer                = 7
titledSingleSelectEnum = "Green Lantern"
titledMultipleSelectEnum = ["Salmon", "fish-3"]
legacyTitledEnum       = "Dogs"
`)
	results := f.RunTurn(f.AddReferenceServer().NewCall("trigger-elicitation-request", nil))

	f.expectResults(results, "Raw result: ")
	_, raw, _ := strings.Cut(results[0].Text, "Raw result: ")
	var actual scripted.Answer
	f.requireNoError(json.NewDecoder(strings.NewReader(raw)).Decode(&actual))
	f.expectEqual("what the server received", fmt.Sprint(actual), fmt.Sprint(scripted.Answer{Action: "accept", Content: map[string]any{
		"name": "Test", "check": true, "email": "test@example.com", "homepage": "https://example.com/", "birthdate": "2000-01-02",
		"integer": 7, "titledSingleSelectEnum": "hero-2", "titledMultipleSelectEnum": []string{"fish-2", "fish-3"}, "legacyTitledEnum": "pet-2",
		"firstLine": "It was a dark and stormy night.", "number": 3.14,
		"untitledSingleSelectEnum": "Monica", "untitledMultipleSelectEnum": []string{"Guitar"},
	}}))
	f.expectLog("request accept by rule everything")
}

func TestReleaseDeskFollowsItsOwnRulesOnceTrusted(t *testing.T) {
	runOnEachRevision(t, "", func(f *fixture) {
		const rules = ".claude/elicit-hook.toml"
		f.WriteFile(filepath.Join(f.ProjectDir, rules), f.readFile(f.resolveRepoPath("examples/release-desk/rules.toml")))
		f.Env["RELEASE_VERSION"] = "3.0.1"
		releaseServer := f.AddReleaseDesk()
		publish := releaseServer.NewCall("publish_release", nil)

		f.expectResults(f.RunTurn(publish), "Cancelled: nothing was published.")
		f.runHook("trust", "--yes")
		f.expectResults(f.RunTurn(
			publish,
			releaseServer.NewCall("delete_draft", claudetest.Arguments{"name": "tmp-1"}),
			releaseServer.NewCall("delete_draft", claudetest.Arguments{"name": "2.5.0"}),
			releaseServer.NewCall("request_signoff", nil),
		),
			"Accepted: published 3.0.1 to beta (notify: false).",
			`Accepted: deleted the draft "tmp-1"`,
			`Cancelled: the draft "2.5.0" was kept.`,
			"Declined: the sign-off was not started.",
		)

		log := f.expectLog(
			"request ask by rule beta-release", "result of 1 cancel by client",
			"trust",
			"request accept by rule beta-release",
			"request accept by rule scratch-drafts",
			"request ask", "result of 6 cancel by client",
			"request decline by rule no-sign-off-links",
		)
		f.expectEqual("the logged content", log[3].Content.String(), `channel="beta" notify=false version="3.0.1"`)
	})
}
