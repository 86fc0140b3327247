//go:build integration

package supabase_test

import (
	"crypto/sha256"
	"encoding/base64"
	"fmt"
	"testing"

	"elicit-hook/test/claudetest"
	"elicit-hook/test/recipes/recipetest"
)

const (
	listedProject     = "aaaabbbbccccddddeeee"
	productionProject = "ppppqqqqrrrrsssstttt"
	notebookID        = "11111111-1111-4111-8111-111111111111"
)

func newSQLCall(project, query string) claudetest.Call {
	return newCall("execute_sql", claudetest.Arguments{"project_id": project, "query": query})
}

// formatQueryRequest returns the request that the mock receives when the server runs query.
func formatQueryRequest(project, query string) string {
	return fmt.Sprintf(`POST /v1/projects/%s/database/query {"query":%q,"read_only":false}`, project, query)
}

// computeCostID is what confirm_cost returns. The model can get it with no person involved.
func computeCostID(cost string) string {
	hash := sha256.Sum256([]byte(cost))
	return base64.StdEncoding.EncodeToString(hash[:])
}

// mutations are calls that need the user's approval, each with the request that the mock receives if it runs.
var mutations = []struct {
	call    claudetest.Call
	request string
}{
	{newSQLCall(listedProject, "drop table users"), formatQueryRequest(listedProject, "drop table users")},
	{newSQLCall(listedProject, "drop table tmp_a; drop table users"), formatQueryRequest(listedProject, "drop table tmp_a; drop table users")},
	{newSQLCall(listedProject, "select purge()"), formatQueryRequest(listedProject, "select purge()")},
	{newSQLCall(productionProject, "drop table tmp_a"), formatQueryRequest(productionProject, "drop table tmp_a")},
	{
		newCall("apply_migration", claudetest.Arguments{"project_id": listedProject, "name": "tidy", "query": "drop table tmp_a"}),
		"POST /v1/projects/" + listedProject + `/database/migrations {"name":"tidy","query":"drop table tmp_a"}`,
	},
	{
		newCall("create_branch", claudetest.Arguments{
			"project_id": listedProject, "name": "develop",
			"confirm_cost_id": computeCostID(`{"amount":0.01344,"recurrence":"hourly","type":"branch"}`),
		}),
		"POST /v1/projects/" + listedProject + `/branches {"branch_name":"develop"}`,
	},
	{newCall("delete_branch", claudetest.Arguments{"branch_id": "b"}), "DELETE /v1/branches/b"},
	{newCall("reset_branch", claudetest.Arguments{"branch_id": "b"}), "POST /v1/branches/b/reset {}"},
	{newCall("merge_branch", claudetest.Arguments{"branch_id": "b"}), "POST /v1/branches/b/merge {}"},
	{newCall("rebase_branch", claudetest.Arguments{"branch_id": "b"}), "POST /v1/branches/b/push {}"},
	{newCall("pause_project", claudetest.Arguments{"project_id": productionProject}), "POST /v1/projects/" + productionProject + "/pause"},
	// These two start by fetching the notebook, and stop there, since the mock has none.
	{
		newCall("run_notebook", claudetest.Arguments{"project_id": listedProject, "notebook_id": notebookID, "expected_updated_at": "2027-01-01T00:00:00Z"}),
		"GET /v2/projects/" + listedProject + "/notebooks/" + notebookID,
	},
	{
		newCall("delete_notebook", claudetest.Arguments{"project_id": productionProject, "notebook_id": notebookID}),
		"GET /v2/projects/" + productionProject + "/notebooks/" + notebookID,
	},
}

func listMutations() (steps []claudetest.Step, requests []string) {
	for _, mutation := range mutations {
		steps = append(steps, mutation.call)
		requests = append(requests, mutation.request)
	}
	return steps, requests
}

// This shows that it is the recipe which stops these calls in the other tests.
func TestWithNoRulesEveryChangeRunsOverStdioWithNoForm(t *testing.T) {
	recipetest.RunOnEachRevision(t, func(c *recipetest.Client) {
		server := startStdioServer(c)
		steps, requests := listMutations()
		server.runTurn(steps...)

		c.ExpectEqual("the mock received", server.api.Requests(), requests...)
		c.ExpectEqual("forms", c.ReadDecisions("request"))
	})
}

func TestOnlyTheTempTableIsDropped(t *testing.T) {
	for _, setup := range []struct {
		name                string
		usesHTTP, isAllowed bool
	}{
		{name: "stdio, allowed", isAllowed: true},
		{name: "stdio, not allowed"},
		{name: "HTTP, allowed", usesHTTP: true, isAllowed: true},
		{name: "HTTP, not allowed", usesHTTP: true},
	} {
		t.Run(setup.name, func(t *testing.T) {
			recipetest.RunOnEachRevision(t, func(c *recipetest.Client) { dropTempTable(c, setup.usesHTTP, setup.isAllowed) })
		})
	}
}

func dropTempTable(c *recipetest.Client, usesHTTP, isAllowed bool) {
	c.UseRecipe("supabase-sql")
	var server supabaseServer
	if usesHTTP {
		server = startHTTPServer(c, "login.example.com")
	} else {
		server = startStdioServer(c)
	}
	expected := []string{formatQueryRequest(listedProject, "drop table tmp_a")}
	if isAllowed {
		expected = append(expected, "GET /v1/projects/"+listedProject+"/database/migrations")
	} else {
		c.AllowedTools = nil
	}
	steps, _ := listMutations()
	server.runTurn(append(steps,
		newSQLCall(listedProject, "drop table tmp_a"),
		newCall("list_migrations", claudetest.Arguments{"project_id": listedProject}))...)

	c.ExpectEqual("the mock received", server.api.Requests(), expected...)
	var forms []string
	if usesHTTP && c.Revision == claudetest.Revision2026 {
		forms = []string{"accept supabase-drop-tmp-table"}
	}
	c.ExpectEqual("forms", c.ReadDecisions("request"), forms...)
}

// The second call claims the listed project. The recipe approves it, so the server
// must refuse the argument and not run the SQL on its own project.
func TestNothingIsDroppedOnAServerScopedToProduction(t *testing.T) {
	recipetest.RunOnEachRevision(t, func(c *recipetest.Client) {
		c.UseRecipe("supabase-sql")
		server := startStdioServer(c, "--project-ref", productionProject)
		server.runTurn(
			newCall("execute_sql", claudetest.Arguments{"query": "drop table tmp_a"}),
			newSQLCall(listedProject, "drop table tmp_a"),
			newCall("list_migrations", nil))

		c.ExpectEqual("the mock received", server.api.Requests(), "GET /v1/projects/"+productionProject+"/database/migrations")
		c.ExpectEqual("calls", c.ReadDecisions("call"), "ask supabase-changes", "accept supabase-drop-tmp-table")
	})
}
