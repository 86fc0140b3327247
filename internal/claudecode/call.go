package claudecode

import (
	"fmt"
	"strings"

	"elicit-hook/internal/mcp"
)

// ToolPrefix starts the qualified name of every MCP tool.
const ToolPrefix = "mcp__"

// ResourceTool is Claude Code's own tool for reading a resource of an MCP server.
const ResourceTool = "ReadMcpResourceTool"

func (p *Payload) readToolEvent(fields payloadFields) error {
	qualifiedName := fields["tool_name"].Str
	if qualifiedName == ResourceTool {
		p.ResourceServer = fields["tool_input"].Get("server").Str
	}
	if !strings.HasPrefix(qualifiedName, ToolPrefix) {
		return nil
	}
	p.Server = fields["mcp_server"].Get("name").Str
	p.Continuation = readContinuation(p.Event, fields)
	p.Call = &mcp.Call{
		ID:             fields["tool_use_id"].Str,
		Tool:           trimToolPrefix(qualifiedName, p.Server),
		QualifiedName:  qualifiedName,
		Server:         p.Server,
		Source:         fields["mcp_server"].Get("source").Str,
		AgentID:        p.AgentID,
		PermissionMode: fields["permission_mode"].Str,
		Input:          fields["tool_input"].Raw,
	}
	if p.AgentID != "" {
		p.Call.AgentType = fields["agent_type"].Str
	}
	if p.Server == "" {
		return fmt.Errorf("the payload has no mcp_server.name; update Claude Code to %s or later", MinVersion)
	}
	return nil
}

// NewCall returns the call that Claude Code would make to a server's tool.
func NewCall(server, tool, input string) *mcp.Call {
	call := mcp.NewCall(server, tool, input)
	call.QualifiedName = getToolPrefix(server) + call.Tool
	return call
}

func getToolPrefix(server string) string {
	return ToolPrefix + mcp.NormalizeToolName(server) + nameSeparator
}

// trimToolPrefix returns the tool's name in mcp__server__tool.
func trimToolPrefix(qualifiedName, server string) string {
	if tool, found := strings.CutPrefix(qualifiedName, getToolPrefix(server)); found {
		return tool
	}
	_, tool, _ := strings.Cut(strings.TrimPrefix(qualifiedName, ToolPrefix), nameSeparator)
	return tool
}
