//go:build integration

// Package supabase_test runs recipes against Supabase's real MCP server, with a
// mock of the Management API.
package supabase_test

import (
	"bufio"
	"fmt"
	"path/filepath"
	"strings"

	"elicit-hook/test/claudetest"
	"elicit-hook/test/recipes/recipetest"
)

const token = "placeholder-for-the-mock"

// A supabaseServer is the real server, which the client knows as "supabase".
type supabaseServer struct {
	api *recipetest.Mock
	// runTurn plays one headless turn.
	runTurn func(...claudetest.Step)
}

func newCall(tool string, arguments claudetest.Arguments) claudetest.Call {
	return claudetest.Call{Tool: "mcp__supabase__" + tool, Arguments: arguments}
}

// prepareServer starts the mock, and returns the command of a server that uses it.
func prepareServer(c *recipetest.Client, flags ...string) (*recipetest.Mock, []string) {
	api := c.NewMock(map[string]string{
		"/v1/organizations/org": `{"id":"org","name":"org","plan":"free"}`,
		"/content":              `{"data":{"schema":""}}`,
	}, "[]")
	dir := claudetest.FindServerPackage(c.T, "supabase", "@supabase/mcp-server-supabase", "0.23.0")
	command := []string{
		claudetest.FindNode(c.T), filepath.Join(dir, "dist", "cli.js"),
		"--api-url", api.URL, "--content-api-url", api.URL + "/content",
	}
	return api, append(command, flags...)
}

// startStdioServer starts the server before the client, and checks the revision of each run.
func startStdioServer(c *recipetest.Client, flags ...string) supabaseServer {
	const startedMessage = "the server is loaded"
	api, command := prepareServer(c, append(flags, "--access-token", token)...)
	node, script, serverFlags := command[0], command[1], command[2:]
	// The server logs nothing on stdio, so Node.js does once it has imported the script.
	nodeFlags := []string{"--import", script, "--eval", fmt.Sprintf("console.error(%q)", startedMessage), "--"}
	server := recipetest.StartStdioServer(c.T, c.NewCommand(node, append(nodeFlags, serverFlags...)...))
	server.WaitForStderr(c.T, startedMessage)
	c.AddServer("supabase", node, server.RelayArguments()...)
	return supabaseServer{api: api, runTurn: func(steps ...claudetest.Step) {
		c.T.Logf("results: %+v", c.RunTurn(steps...))
		server.ExpectRevision(c.T, c.Revision)
	}}
}

// startHTTPServer starts the server before the client. Its URL requests name secretHost,
// which nothing opens.
func startHTTPServer(c *recipetest.Client, secretHost string) supabaseServer {
	api, command := prepareServer(c, "--http", "--port", "0",
		"--secret-url-template", "https://"+secretHost+"/secrets?ref={ref}&name={name}")
	config := filepath.Join(c.HomeDir, "supabase.json")
	c.WriteFile(config, fmt.Sprintf(
		`{"mcpServers":{"supabase":{"type":"http","url":%q,"headers":{"Authorization":"Bearer %s"},"alwaysLoad":true}}}`,
		startListener(c, command), token))
	c.AllowedTools = append(c.AllowedTools, "mcp__supabase")

	wrapper := filepath.Join(c.HomeDir, "claude-with-supabase")
	claudetest.WriteProgram(c.T, wrapper, []byte("#!/bin/sh\nexec claude --mcp-config \"$HOME/supabase.json\" \"$@\"\n"))
	return supabaseServer{api: api, runTurn: func(steps ...claudetest.Step) {
		results, err := c.RunWithWrapper(wrapper, steps...)
		c.RequireNoError(err)
		c.T.Logf("results: %+v", results)
	}}
}

// startListener starts the server for the length of the test, and returns its address.
func startListener(c *recipetest.Client, command []string) string {
	server := c.NewCommand(command[0], command[1:]...)
	stderr, err := server.StderrPipe()
	c.RequireNoError(err)
	c.RequireNoError(server.Start())
	c.T.Cleanup(func() {
		_ = server.Process.Kill()
		_ = server.Wait() // it reports the kill
	})
	line, err := bufio.NewReader(stderr).ReadString('\n')
	_, address, found := strings.Cut(line, "listening on ")
	if !found {
		c.T.Fatalf("the server did not start: %q, %v", line, err)
	}
	return strings.TrimSpace(address)
}
