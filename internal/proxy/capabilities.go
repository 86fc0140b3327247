package proxy

import (
	"cmp"
	"strings"
	"time"

	"elicit-hook/internal/mcp"
)

const unknownClientName = "mcp-client"

// clientInfo is what the client has said about itself.
type clientInfo struct {
	name                  string
	showsForms, showsURLs bool
	// isStateless is set on MCP 2026-07-28, where a server asks for input in its result and sends no request.
	isStateless bool
}

func (c *clientInfo) supportsMode(mode mcp.Mode) bool {
	return mode == mcp.FormMode && c.showsForms || mode == mcp.URLMode && c.showsURLs
}

// negotiateCapabilities stores the capabilities that request declares, and edits them in request.raw.
func (p *proxy) negotiateCapabilities(request *message) {
	isStateless := request.method != "initialize"
	capabilitiesPath, namePath := "params.capabilities", "params.clientInfo.name"
	if isStateless {
		capabilitiesPath, namePath = metaPrefix+"clientCapabilities", metaPrefix+"clientInfo.name"
	}
	capabilities := request.get(capabilitiesPath)
	if !capabilities.IsObject() {
		return
	}
	elicitation := capabilities.Get("elicitation")
	client := &clientInfo{name: strings.Clone(cmp.Or(request.get(namePath).Str, unknownClientName)), isStateless: isStateless}
	client.showsURLs = elicitation.Get("url").IsObject()
	client.showsForms = elicitation.Get("form").IsObject() || elicitation.IsObject() && !client.showsURLs
	p.clientInfo.Store(client)
	if capabilities.Get("tasks.requests.elicitation").Exists() { // an answer inside a task would bypass the result rules
		request.raw = setMember(request.raw, capabilitiesPath+".tasks.requests.elicitation", "")
	}
	if !client.showsForms && p.session.loadPolicy().CanAnswerForms(p.Server, time.Now()) {
		request.raw = setMember(request.raw, capabilitiesPath+".elicitation.form", "{}")
	}
}
