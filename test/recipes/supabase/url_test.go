//go:build integration

package supabase_test

import (
	"testing"

	"elicit-hook/test/claudetest"
	"elicit-hook/test/recipes/recipetest"
)

func TestOnlyAListedHostReachesTheDialog(t *testing.T) {
	for secretHost, decision := range map[string]string{
		"login.example.com": "ask listed-hosts",
		"other.example.com": "decline other-urls",
	} {
		t.Run(secretHost, func(t *testing.T) {
			recipetest.RunOnEachRevision(t, func(c *recipetest.Client) {
				c.UseRecipe("url-allowlist")
				server := startHTTPServer(c, secretHost)
				server.runTurn(newCall("create_edge_function_secret", claudetest.Arguments{"project_id": listedProject, "name": "MAILER"}))

				var expected []string
				if c.Revision == claudetest.Revision2026 {
					expected = []string{decision}
				}
				c.ExpectEqual("URL requests", c.ReadDecisions("request"), expected...)
			})
		})
	}
}
