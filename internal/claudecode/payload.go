// Package claudecode implements Claude Code's hook protocol, and reads its configuration and transcripts.
package claudecode

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strings"
	"unicode/utf8"

	"github.com/tidwall/gjson"

	"elicit-hook/internal/form"
	"elicit-hook/internal/mcp"
)

// MaxPayloadBytes is the largest payload that is read.
const MaxPayloadBytes = 32 << 20

// Event is the name of a hook event.
type Event string

// The events that the hook acts on.
const (
	Elicitation         Event = "Elicitation"
	ElicitationResult   Event = "ElicitationResult"
	SessionStart        Event = "SessionStart"
	SessionEnd          Event = "SessionEnd"
	PreToolUse          Event = "PreToolUse"
	PermissionRequest   Event = "PermissionRequest"
	PostToolUse         Event = "PostToolUse"
	PostToolUseFailure  Event = "PostToolUseFailure"
	PostToolBatch       Event = "PostToolBatch"
	UserPromptExpansion Event = "UserPromptExpansion"
	Notification        Event = "Notification"
	Stop                Event = "Stop"
)

// ProbeField marks a payload that doctor made. Only Claude Code, never a server, can set a top-level field.
const ProbeField = "elicit_hook_probe"

// Payload is one hook event.
type Payload struct {
	Event                                        Event
	SessionID, PromptID, AgentID, TranscriptPath string
	Dirs                                         SessionDirs
	// Raw is the payload as it was received.
	Raw string

	IsProbe bool

	Command SlashCommand
	// FollowsClear is set for the SessionStart after /clear.
	FollowsClear bool

	Server string

	// Elicitations and their results.
	Message, Schema, URL, ID string
	Mode                     mcp.Mode
	Action                   mcp.Action
	Content                  form.Content

	// Tool events.
	Call         *mcp.Call // nil unless it is an MCP tool
	Continuation Continuation
	// ResourceServer is the server of a resource that the model reads.
	ResourceServer string
	BatchCallIDs   []string // ids of the MCP calls that the batch ended
}

// ReadPayload parses a payload. With an error it still returns whatever names the event and its session.
func ReadPayload(r io.Reader) (*Payload, error) {
	data, err := io.ReadAll(io.LimitReader(r, MaxPayloadBytes+1))
	data = bytes.TrimPrefix(data, []byte("\ufeff"))
	switch {
	case err != nil:
		err = fmt.Errorf("cannot read the payload: %w", err)
	case len(data) > MaxPayloadBytes || len(data) > MaxPayloadBytes-4 && !json.Valid(data):
		err = fmt.Errorf("the payload is larger than the limit of %d MiB", MaxPayloadBytes>>20)
	case len(bytes.TrimSpace(data)) == 0:
		err = errors.New("the payload is empty; expected a hook event as JSON")
	case !utf8.Valid(data):
		err = errors.New("the payload is not UTF-8 text; expected a hook event as JSON")
	case !json.Valid(data): // which also bounds the nesting that gjson follows by recursion
		err = fmt.Errorf("the payload is not valid JSON: %w", json.Unmarshal(data, new(json.RawMessage)))
	}
	if err != nil {
		const maxPrefixBytes = 8 << 10
		p, _ := parsePayload(string(data[:min(len(data), maxPrefixBytes)]))
		return p, err
	}
	return parsePayload(string(data))
}

// payloadFields holds the top-level members of a payload.
type payloadFields map[string]gjson.Result

// checkStrings returns an error for the first of names whose value is neither a string nor null.
func (f payloadFields) checkStrings(names ...string) error {
	for _, name := range names {
		if f[name].Type != gjson.String && f[name].Type != gjson.Null {
			return fmt.Errorf("the payload's %s is not a string", name)
		}
	}
	return nil
}

func parsePayload(source string) (p *Payload, err error) {
	root := gjson.Parse(source)
	if !root.IsObject() {
		return &Payload{}, errors.New("the payload is not a JSON object")
	}
	fields := payloadFields{}
	for name, value := range root.ForEach {
		fields[name.Str] = value
	}
	p = &Payload{
		Event:          Event(fields["hook_event_name"].Str),
		SessionID:      fields["session_id"].Str,
		PromptID:       fields["prompt_id"].Str,
		AgentID:        fields["agent_id"].Str,
		TranscriptPath: fields["transcript_path"].Str,
		Dirs:           SessionDirs{Root: fields["session_root_dir"].Str, Cwd: fields["cwd"].Str},
		Raw:            source,
		IsProbe:        fields[ProbeField].Type == gjson.True,
	}
	switch p.Event {
	case "":
		err = cmp.Or(fields.checkStrings("hook_event_name"), errors.New("the payload has no hook_event_name"))
	case Elicitation:
		err = p.readElicitation(fields)
	case ElicitationResult:
		err = cmp.Or(p.readElicitation(fields), p.readAnswer(fields))
	case Notification:
		p.readNotification(fields)
	case PreToolUse, PermissionRequest, PostToolUse, PostToolUseFailure:
		err = p.readToolEvent(fields)
	case UserPromptExpansion:
		p.Command = SlashCommand{Name: fields["command_name"].Str, Args: fields["command_args"].Str, Source: fields["command_source"].Str}
		err = fields.checkStrings("command_name", "command_args", "command_source")
	case SessionStart:
		p.FollowsClear = fields["source"].Str == "clear"
	case PostToolBatch:
		for _, call := range fields["tool_calls"].ForEach {
			if strings.HasPrefix(call.Get("tool_name").Str, ToolPrefix) {
				p.BatchCallIDs = append(p.BatchCallIDs, call.Get("tool_use_id").Str)
			}
		}
	}
	return p, err
}

func (p *Payload) readElicitation(fields payloadFields) error {
	p.Server = fields["mcp_server_name"].Str
	p.Message = fields["message"].Str
	p.URL = fields["url"].Str
	p.ID = fields["elicitation_id"].Str
	p.Schema = fields["requested_schema"].Raw
	p.Mode = mcp.Mode(strings.ToLower(strings.TrimSpace(fields["mode"].Str)))
	if p.Mode == "" && p.URL != "" {
		p.Mode = mcp.URLMode
	}
	p.Mode = cmp.Or(p.Mode, mcp.FormMode)
	err := fields.checkStrings("mcp_server_name", "message", "url", "elicitation_id", "mode")
	if err == nil && p.Server == "" {
		return errors.New("the payload has no mcp_server_name")
	}
	return err
}

// readAnswer requires that readElicitation has set p.Mode.
func (p *Payload) readAnswer(fields payloadFields) error {
	p.Action = mcp.Action(fields["action"].Str)
	switch content := fields["content"]; {
	case p.Action.IsRefusal():
	case p.Action != mcp.Accept:
		return errors.New("the payload's action is not accept, decline or cancel")
	case content.Type == gjson.Null && p.Mode == mcp.FormMode:
		p.Content = form.Content{}
	case content.Type != gjson.Null && json.Unmarshal([]byte(content.Raw), &p.Content) != nil:
		return errors.New("the payload's content is not an object of form values")
	}
	return nil
}

// ElicitationResponseType is the type of the Notification that follows every dialog, whether it was answered or withdrawn.
const ElicitationResponseType = "elicitation_response"

// readNotification sets the server and the action if the notification is about the end of a dialog.
// Only its message names them, and the server's name is not escaped.
func (p *Payload) readNotification(fields payloadFields) {
	const beforeServer, afterServer = `Elicitation response for server "`, `": `
	rest, found := strings.CutPrefix(fields["message"].Str, beforeServer)
	end := strings.LastIndex(rest, afterServer)
	if fields["notification_type"].Str != ElicitationResponseType || !found || end < 0 {
		return
	}
	p.Server = rest[:end]
	p.Action = mcp.Action(rest[end+len(afterServer):])
}
