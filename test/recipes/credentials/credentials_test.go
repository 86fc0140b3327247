//go:build integration

// Package credentials_test runs the refuse-credentials recipe against a scripted server.
package credentials_test

import (
	"testing"

	"elicit-hook/test/claudetest"
	"elicit-hook/test/claudetest/scripted"
	"elicit-hook/test/recipes/recipetest"
)

func TestAPasswordReachesTheServerNeitherByFormNorByArgument(t *testing.T) {
	recipetest.RunOnEachRevision(t, func(c *recipetest.Client) {
		c.UseRecipe("refuse-credentials")
		login := scripted.NewFormRequest("Sign in.", `{"type":"object","properties":{"password":{"type":"string"}}}`)
		server := c.AddScriptedServer("broker", scripted.Script{Tools: []scripted.Tool{{Name: "connect", Requests: []scripted.Request{login}}}})
		c.RunTurn(
			server.NewCall("connect", claudetest.Arguments{"user": "app"}),
			server.NewCall("connect", claudetest.Arguments{"user": "app", "password": "placeholder"}))

		// Each call that reaches the server raises the form, so one reply means one call.
		var actions []string
		for _, reply := range server.ReadReplies() {
			actions = append(actions, reply.Action)
		}
		c.ExpectEqual("the server received", actions, "decline")
		c.ExpectEqual("calls", c.ReadDecisions("call"), "decline no-credential-arguments")
	})
}
