package claudetest

import (
	"bytes"
	"encoding/json"
	"os"
	"path/filepath"
	"regexp"

	"elicit-hook/test/claudetest/scripted"
)

type serverConfig struct {
	Command string   `json:"command"`
	Args    []string `json:"args,omitempty"`
	// AlwaysLoad makes the client connect before it takes the first prompt.
	AlwaysLoad bool `json:"alwaysLoad"`
}

// A Server is an MCP server that a client starts.
type Server struct {
	toolPrefix string
}

var invalidToolNameCharacter = regexp.MustCompile(`[^\w-]`)

// NewCall returns a call to one of the server's tools. The arguments may be nil.
func (s Server) NewCall(tool string, arguments Arguments) Call {
	return Call{Tool: s.toolPrefix + "__" + tool, Arguments: arguments}
}

// AddServer configures a stdio server and allows its tools.
func (c *Client) AddServer(name, command string, args ...string) Server {
	server := Server{toolPrefix: "mcp__" + invalidToolNameCharacter.ReplaceAllString(name, "_")}
	c.servers[name] = serverConfig{Command: command, Args: args, AlwaysLoad: true}
	c.AllowedTools = append(c.AllowedTools, server.toolPrefix)
	return server
}

// AddReleaseDesk adds the demo server, as "release-desk".
func (c *Client) AddReleaseDesk() Server {
	c.t.Helper()
	return c.AddServer("release-desk", c.BuildProgram("elicit-hook/examples/release-desk"))
}

// AddReferenceServer adds the MCP project's reference server, as "everything".
func (c *Client) AddReferenceServer() Server {
	c.t.Helper()
	dir := findPackage(c.t, "@modelcontextprotocol/server-everything", ReferenceServerVersion)
	return c.AddServer("everything", findProgram(c.t, "node"), filepath.Join(dir, "dist", "index.js"), "stdio")
}

// A ScriptedServer is a Server that records the replies to its requests.
type ScriptedServer struct {
	Server
	// Command starts the server.
	Command []string

	t           TB
	repliesPath string
}

// BuildScriptedServer prepares a server that follows script, and adds it to no client.
func (w *Workspace) BuildScriptedServer(script scripted.Script) *ScriptedServer {
	w.t.Helper()
	dir, err := os.MkdirTemp(w.rootDir, "server")
	requireNoError(w.t, err)
	scriptFile, replies := filepath.Join(dir, "script.json"), filepath.Join(dir, "replies.jsonl")
	w.writeJSON(scriptFile, script)
	w.WriteFile(replies, "")
	program := w.BuildProgram("elicit-hook/test/claudetest/scripted/scripted-server")
	return &ScriptedServer{Command: []string{program, scriptFile, replies}, t: w.t, repliesPath: replies}
}

// AddScriptedServer adds a server that follows a script.
func (c *Client) AddScriptedServer(name string, script scripted.Script) *ScriptedServer {
	c.t.Helper()
	server := c.BuildScriptedServer(script)
	server.Server = c.AddServer(name, server.Command[0], server.Command[1:]...)
	return server
}

// ReadReplies returns what the server has received so far, oldest first.
func (s *ScriptedServer) ReadReplies() []scripted.Reply {
	s.t.Helper()
	lines, err := os.ReadFile(s.repliesPath)
	requireNoError(s.t, err)
	var replies []scripted.Reply
	for line := range bytes.Lines(lines) {
		if !bytes.HasSuffix(line, []byte("\n")) {
			break // still being written
		}
		var reply scripted.Reply
		requireNoError(s.t, json.Unmarshal(line, &reply))
		replies = append(replies, reply)
	}
	return replies
}
