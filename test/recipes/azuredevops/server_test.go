//go:build integration

// Package azuredevops_test runs recipes against the real Azure DevOps MCP server,
// with a mock of the REST API.
package azuredevops_test

import (
	"fmt"
	"os"
	"path/filepath"

	"elicit-hook/test/claudetest"
	"elicit-hook/test/recipes/recipetest"
)

// formatLocation returns the route of one resource, for the server's client library.
func formatLocation(id, route string) string {
	return fmt.Sprintf(
		`{"id":%q,"routeTemplate":%q,"resourceVersion":9,"minVersion":"1.0","maxVersion":"7.2","releasedVersion":"7.1"}`,
		id, route)
}

var lookupResponses = map[string]string{
	"/org/_apis/Location": `{"value":[` + formatLocation("e81700f7-3be2-46de-8624-2eb35882fcaa", "_apis/areas") + `]}`,
	"/org/_apis/core": `{"value":[` + formatLocation("603fe2ac-9723-48b9-88ad-09305aa6c6e1", "_apis/projects") + "," +
		formatLocation("d30a3dd1-f8ba-442a-b86a-bd0c0c383e59", "_apis/projects/{projectId}/teams") + `]}`,
	"/org/_apis/wit": `{"value":[` + formatLocation("62d3d110-0047-428c-ad3c-4fe872c91c74", "{project}/_apis/wit/workitems/${type}") + `]}`,

	"/org/_apis/areas":    `{"count":0,"value":null}`,
	"/org/_apis/projects": `{"value":[{"name":"Platform"},{"name":"Web Shop"}]}`,
}

type azureDevOps struct {
	claudetest.Server
	api *recipetest.Mock
}

// addServer adds the real server as "azure-devops". Naming a tenant keeps it from
// looking one up.
func addServer(c *recipetest.Client) azureDevOps {
	api := c.NewMock(lookupResponses, `{"value":[{"name":"Checkout"}]}`)
	c.Env["MOCK_URL"] = api.URL
	c.Env["ADO_MCP_AUTH_TOKEN"] = "placeholder-for-the-mock"

	script, err := os.ReadFile(filepath.Join("testdata", "preload.mjs"))
	c.RequireNoError(err)
	preload := filepath.Join(c.HomeDir, "preload.mjs")
	c.WriteFile(preload, string(script))

	dir := claudetest.FindServerPackage(c.T, "azure-devops", "@azure-devops/mcp", "2.10.0")
	server := c.AddServer("azure-devops", claudetest.FindNode(c.T), "--import", preload, filepath.Join(dir, "dist", "index.js"),
		"org", "--authentication", "envvar", "--tenant", "placeholder")
	return azureDevOps{Server: server, api: api}
}

// newListTeamsCall returns a call that sends the project selection form.
func (a azureDevOps) newListTeamsCall() claudetest.Call {
	return a.NewCall("core_list_project_teams", nil)
}

func formatListTeamsRequest(project string) string {
	return "GET /org/_apis/projects/" + project + "/teams"
}

// newCreateBugCall returns a call that sends the project selection form if project is empty.
func (a azureDevOps) newCreateBugCall(project string) claudetest.Call {
	arguments := claudetest.Arguments{
		"action":       "create",
		"workItemType": "Bug",
		"fields":       []map[string]string{{"name": "System.Title", "value": "Broken"}},
	}
	if project != "" {
		arguments["project"] = project
	}
	return a.NewCall("wit_work_item_write", arguments)
}

func formatCreateBugRequest(project string) string {
	return "POST /org/" + project + `/_apis/wit/workitems/$Bug [{"op":"add","path":"/fields/System.Title","value":"Broken"}]`
}
