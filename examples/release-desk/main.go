// Release-desk is a demo MCP server to try rules on. Its tools ask the kinds
// of question that real servers ask, and change nothing outside its memory.
package main

import (
	"context"
	"fmt"
	"os"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

func main() {
	if err := newServer().Run(context.Background(), &mcp.StdioTransport{}); err != nil {
		fmt.Fprintln(os.Stderr, "release-desk:", err)
		os.Exit(1)
	}
}

func newServer() *mcp.Server {
	server := mcp.NewServer(&mcp.Implementation{Name: "release-desk", Version: "1.0.0"}, nil)
	releases := new(releaseStore)
	addTools(server, releases)
	addResources(server, releases)
	addPrompt(server)
	return server
}
