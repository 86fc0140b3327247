// Package sample builds hook payloads from command-line arguments, for the test scripts and the manual's tests.
package sample

import (
	"encoding/json"
	"os"
	"strconv"
	"strings"
)

// schemasByName are the schemas that a script can name.
var schemasByName = map[string]string{
	"release": `{"type":"object","required":["version","channel"],"properties":{"version":{"type":"string"},` +
		`"channel":{"type":"string","enum":["beta","stable"]},"notify":{"type":"boolean","default":false}}}`,
	"empty":   `{"type":"object","properties":{}}`,
	"confirm": `{"type":"object","required":["confirm"],"properties":{"confirm":{"type":"boolean","default":true}}}`,
	"login":   `{"type":"object","properties":{"user":{"type":"string","default":"typed-before"},"password":{"type":"string"}}}`,
	"region": `{"type":"object","required":["region"],"properties":{"region":{"type":"string",` +
		`"oneOf":[{"const":"0","title":"Europe"},{"const":"1","title":"Asia"}]}}}`,
}

var eventsByKind = map[string]string{
	"request": "Elicitation", "result": "ElicitationResult", "start": "SessionStart", "ended": "Notification",
	"pre": "PreToolUse", "post": "PostToolUse", "failure": "PostToolUseFailure", "batch": "PostToolBatch", "stop": "Stop",
	"slash": "UserPromptExpansion", "end": "SessionEnd", "resource": "PreToolUse", "prompt": "PermissionRequest",
}

// BuildPayload reads KIND [NAME=VALUE]... [FLAG]..., and returns the payload and the flags.
// A NAME is one of the aliases below, or else a field of the payload.
// A value in double quotes is a Go string, and one that starts with a bracket is JSON.
func BuildPayload(args []string) (payload []byte, flags []string, err error) {
	kind := args[0]
	fields := map[string]any{
		"hook_event_name": eventsByKind[kind], "session_id": "s1", "prompt_id": "p1",
		"cwd": os.Getenv("PWD"), "transcript_path": os.Getenv("WORK") + "/transcript",
	}
	aliases := map[string]string{
		"server": "desk", "message": "Go?", "form": "release", "action": "accept",
		"id": "t1", "tool": "sql", "input": "{}", "typed": "", "from": "userSettings", "scope": "user",
	}
	for args = args[1:]; len(args) > 0 && args[0][0] != '-'; args = args[1:] {
		name, value, _ := strings.Cut(args[0], "=")
		if unquoted, err := strconv.Unquote(value); err == nil {
			value = unquoted
		}
		_, isAlias := aliases[name]
		switch {
		case isAlias:
			aliases[name] = value
		case strings.IndexAny(value, "{[") == 0:
			fields[name] = json.RawMessage(value)
		default:
			fields[name] = value
		}
	}
	expandAliases(kind, aliases, fields)
	payload, err = json.Marshal(fields)
	return payload, args, err
}

// expandAliases sets the payload fields that aliases map to for this kind of event.
func expandAliases(kind string, aliases map[string]string, fields map[string]any) {
	switch kind {
	case "request":
		fields["mcp_server_name"] = aliases["server"]
		fields["message"] = aliases["message"]
		schema, isNamed := schemasByName[aliases["form"]]
		if !isNamed {
			schema = aliases["form"]
		}
		if fields["url"] == nil {
			fields["requested_schema"] = json.RawMessage(schema)
		}
	case "resource":
		fields["tool_name"] = "ReadMcpResourceTool"
		fields["tool_input"] = map[string]string{"server": aliases["server"], "uri": "db://prod"}
	case "slash":
		fields["command_name"] = "elicit"
		fields["command_args"] = aliases["typed"]
		fields["command_source"] = aliases["from"]
	case "result":
		fields["mcp_server_name"] = aliases["server"]
		fields["action"] = aliases["action"]
	case "ended":
		fields["notification_type"] = "elicitation_response"
		fields["message"] = `Elicitation response for server "` + aliases["server"] + `": ` + aliases["action"]
	case "pre", "prompt", "post", "failure":
		fields["tool_name"] = "mcp__" + strings.NewReplacer(" ", "_", ".", "_", ":", "_").Replace(aliases["server"]) + "__" + aliases["tool"]
		if kind != "prompt" {
			fields["tool_use_id"] = aliases["id"]
		}
		fields["tool_input"] = json.RawMessage(aliases["input"])
		fields["mcp_server"] = map[string]string{"name": aliases["server"], "source": aliases["scope"]}
	}
}
