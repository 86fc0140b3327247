package main

import (
	"context"
	"crypto/rand"
	"fmt"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

type draft struct {
	Name string `json:"name" jsonschema:"the draft to delete"`
}

type confirmation struct {
	Confirm bool `json:"confirm"`
}

type rollout struct {
	Region string `json:"region"`
}

func addTools(server *mcp.Server, releases *releaseStore) {
	mcp.AddTool(server, &mcp.Tool{
		Name:        "publish_release",
		Description: "Publish a pretend release. The user gives its version and channel in a form.",
	}, releases.publishRelease)
	mcp.AddTool(server, &mcp.Tool{
		Name:        "request_signoff",
		Description: "Send the user to a web page to sign off the next release.",
	}, requestSignoff)
	mcp.AddTool(server, &mcp.Tool{
		Name:        "delete_draft",
		Description: "Delete a pretend draft, once the user has confirmed.",
	}, deleteDraft)
	mcp.AddTool(server, &mcp.Tool{
		Name:        "pick_region",
		Description: "Ask the user which region gets the release first.",
	}, pickRegion)
}

func (s *releaseStore) publishRelease(_ context.Context, req *mcp.CallToolRequest, _ struct{}) (*mcp.CallToolResult, any, error) {
	return question[release]{
		params:      mcp.ElicitParams{Mode: "form", Message: "Confirm the release details", RequestedSchema: releaseForm},
		refusalText: "nothing was published",
		onAccept: func(r release) string {
			s.add(r)
			return "published " + r.String()
		},
	}.elicit(req)
}

func requestSignoff(_ context.Context, req *mcp.CallToolRequest, _ struct{}) (*mcp.CallToolResult, any, error) {
	return question[struct{}]{
		params: mcp.ElicitParams{
			Mode:          "url",
			Message:       "Sign off the next release",
			URL:           "https://signoff.example.com/releases/next",
			ElicitationID: rand.Text(),
		},
		refusalText: "the sign-off was not started",
		onAccept:    func(struct{}) string { return "the sign-off continues in the browser" },
	}.elicit(req)
}

func deleteDraft(_ context.Context, req *mcp.CallToolRequest, d draft) (*mcp.CallToolResult, any, error) {
	return question[confirmation]{
		params:      mcp.ElicitParams{Mode: "form", Message: fmt.Sprintf("Delete the draft %q?", d.Name), RequestedSchema: deleteForm},
		refusalText: fmt.Sprintf("the draft %q was kept", d.Name),
		onAccept: func(c confirmation) string {
			if !c.Confirm {
				return fmt.Sprintf("kept the draft %q (confirm: false)", d.Name)
			}
			return fmt.Sprintf("deleted the draft %q (confirm: true)", d.Name)
		},
	}.elicit(req)
}

func pickRegion(_ context.Context, req *mcp.CallToolRequest, _ struct{}) (*mcp.CallToolResult, any, error) {
	return question[rollout]{
		params:      mcp.ElicitParams{Mode: "form", Message: "Which region gets the release first?", RequestedSchema: regionForm},
		refusalText: "no region was picked",
		onAccept:    func(r rollout) string { return r.Region + " gets the release first" },
	}.elicit(req)
}
