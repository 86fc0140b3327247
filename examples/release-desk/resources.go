package main

import (
	"context"
	"fmt"
	"net/url"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

const notesPrefix = "release://notes/"

func addResources(server *mcp.Server, releases *releaseStore) {
	server.AddResource(&mcp.Resource{
		URI:         "release://status",
		Name:        "status",
		Description: "The MCP revision in use, and what has been published.",
		MIMEType:    "text/plain",
	}, releases.readStatus)
	server.AddResourceTemplate(&mcp.ResourceTemplate{
		URITemplate: notesPrefix + "{version}",
		Name:        "notes",
		Description: "The notes of a published release.",
		MIMEType:    "text/plain",
	}, releases.readNotes)
}

func (s *releaseStore) readStatus(_ context.Context, req *mcp.ReadResourceRequest) (*mcp.ReadResourceResult, error) {
	releases := s.listNewestFirst()
	lines := []string{"MCP revision: " + req.ProtocolVersion(), fmt.Sprintf("Releases: %d", len(releases))}
	for _, r := range releases {
		lines = append(lines, "- "+r.String())
	}
	return newTextResource(req.Params.URI, strings.Join(lines, "\n")), nil
}

func (s *releaseStore) readNotes(_ context.Context, req *mcp.ReadResourceRequest) (*mcp.ReadResourceResult, error) {
	version, err := url.PathUnescape(strings.TrimPrefix(req.Params.URI, notesPrefix))
	if err != nil {
		return nil, err
	}
	for _, r := range s.listNewestFirst() {
		if r.Version == version {
			return newTextResource(req.Params.URI, fmt.Sprintf("Version %s is out on the %s channel.", r.Version, r.Channel)), nil
		}
	}
	return nil, mcp.ResourceNotFoundError(req.Params.URI)
}

func newTextResource(uri, text string) *mcp.ReadResourceResult {
	return &mcp.ReadResourceResult{Contents: []*mcp.ResourceContents{{URI: uri, MIMEType: "text/plain", Text: text}}}
}
