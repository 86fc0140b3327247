//go:build integration

package azuredevops_test

import (
	"testing"

	"elicit-hook/test/claudetest"
	"elicit-hook/test/recipes/recipetest"
)

// This shows that it is the recipe which stops the write in the other tests.
func TestWithNoRulesAWriteThatNamesItsProjectRunsWithNoForm(t *testing.T) {
	recipetest.RunOnEachRevision(t, func(c *recipetest.Client) {
		server := addServer(c)
		c.T.Logf("results: %+v", c.RunTurn(server.newCreateBugCall("Platform")))

		c.ExpectEqual("the mock received", server.api.Requests(), formatCreateBugRequest("Platform"))
		c.ExpectEqual("forms", c.ReadDecisions("request"))
	})
}

func TestTheFixedProjectIsSelectedAndNothingIsWritten(t *testing.T) {
	recipetest.RunOnEachRevision(t, func(c *recipetest.Client) {
		c.UseRecipe("azure-devops-fixed")
		server := addServer(c)
		c.T.Logf("results: %+v", c.RunTurn(server.newListTeamsCall(), server.newCreateBugCall(""), server.newCreateBugCall("Platform")))

		c.ExpectEqual("the mock received", server.api.Requests(), formatListTeamsRequest("Web Shop"))
		c.ExpectEqual("forms", c.ReadDecisions("request"), "accept ado-project")
		c.ExpectEqual("calls", c.ReadDecisions("call"), "ask ado-writes", "ask ado-writes")
	})
}

func TestTheFixedProjectAllowsNoTool(t *testing.T) {
	recipetest.RunOnEachRevision(t, func(c *recipetest.Client) {
		c.UseRecipe("azure-devops-fixed")
		server := addServer(c)
		c.AllowedTools = nil
		c.RunTurn(server.newListTeamsCall(), server.newCreateBugCall("Web Shop"))

		c.ExpectEqual("the mock received", server.api.Requests())
		c.ExpectEqual("calls", c.ReadDecisions("call"), "ask ado-writes")
	})
}

func TestASelectionIsCachedAndAWriteStillNeedsApproval(t *testing.T) {
	recipetest.RunOnEachRevision(t, func(c *recipetest.Client) {
		c.UseRecipe("azure-devops-remember")
		server := addServer(c)
		term := c.StartTerminal()
		term.StartTurn(server.newListTeamsCall(), server.newListTeamsCall(), server.newCreateBugCall(""))
		term.WaitForText(claudetest.DialogText)
		term.PressKeys("Right", "Space", "Enter", "Enter") // the first project

		term.WaitForText(claudetest.PermissionPromptText)
		teams := formatListTeamsRequest("Platform")
		c.ExpectEqual("before the prompt, the mock received", server.api.Requests(), teams, teams)

		term.PressKeys("Enter")
		term.WaitForTurnEnd()
		c.ExpectEqual("the mock received", server.api.Requests(), teams, teams, formatCreateBugRequest("Platform"))
	})
}
