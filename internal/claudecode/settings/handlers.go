package settings

import (
	"fmt"
	"slices"
	"strings"

	"github.com/tailscale/hujson"
	"github.com/tidwall/gjson"

	"elicit-hook/internal/claudecode"
)

// ProgramName is the hook's name on PATH.
const ProgramName = "elicit-hook"

// mcpToolMatcher matches every MCP tool and no built-in one.
const mcpToolMatcher = "mcp__.*"

// Registration is an event that the hook needs, with the matcher that it is registered under.
type Registration struct {
	Event   claudecode.Event
	Matcher string
}

// RequiredRegistrations is what the hook always needs.
var RequiredRegistrations = []Registration{
	{claudecode.Elicitation, ""}, {claudecode.ElicitationResult, ""}, {claudecode.SessionStart, ""},
	{claudecode.PreToolUse, mcpToolMatcher + "|" + claudecode.ResourceTool}, {claudecode.PostToolUse, mcpToolMatcher}, {claudecode.PostToolUseFailure, mcpToolMatcher},
	{claudecode.PermissionRequest, mcpToolMatcher}, {claudecode.Notification, claudecode.ElicitationResponseType},
	{claudecode.Stop, ""}, {claudecode.SessionEnd, ""},
	{claudecode.UserPromptExpansion, claudecode.SlashName},
}

// AllRegistrations adds PostToolBatch, which reports denied calls where no transcript does. Claude Code ignores
// matchers on that event, so the hook runs after every step. It prints nothing there, so it runs asynchronously.
var AllRegistrations = append(slices.Clip(RequiredRegistrations), Registration{claudecode.PostToolBatch, ""})

// Handler is one hook entry.
type Handler struct {
	Event   claudecode.Event
	Matcher string
	Command string
	Args    []string // nil if the command goes through a shell
	// Key is the entry's path in Claude Code's messages, such as hooks.Stop.0.hooks.1.
	Key string
	// node is the entry in the file, and group is the object around it, which has the matcher.
	node, group *hujson.Object
}

// ListHandlers returns the entries of all programs for the events in AllRegistrations.
func (f *File) ListHandlers() (handlers []Handler) {
	for _, r := range AllRegistrations {
		for i, element := range getElements(getMember(f.getHooks(), string(r.Event))) {
			group := castValue[*hujson.Object](&element)
			for j, entry := range getElements(getMember(group, "hooks")) {
				h := readHandler(r.Event, group, castValue[*hujson.Object](&entry))
				h.Key = fmt.Sprintf("hooks.%s.%d.hooks.%d", r.Event, i, j)
				handlers = append(handlers, h)
			}
		}
	}
	return handlers
}

func readHandler(event claudecode.Event, group, node *hujson.Object) Handler {
	h := Handler{Event: event, Matcher: getValue(group, "matcher").Str, Command: getValue(node, "command").Str, node: node, group: group}
	if args := h.Value("args"); args.IsArray() {
		h.Args = []string{}
		for _, arg := range args.Array() {
			h.Args = append(h.Args, arg.Str)
		}
	}
	if h.Command == "" {
		h.Command = "(a " + h.Value("type").Str + " hook)"
	}
	return h
}

// Value returns a member of the entry.
func (h Handler) Value(name string) gjson.Result { return getValue(h.node, name) }

// IsAsync reports whether the entry has "async" or "asyncRewake".
func (h Handler) IsAsync() bool {
	return h.Value("async").Type == gjson.True || h.Value("asyncRewake").Type == gjson.True
}

// IsResponseIgnored reports whether Claude Code continues without a response that it should wait for.
func (h Handler) IsResponseIgnored() bool { return h.IsAsync() && h.Event != claudecode.PostToolBatch }

// IsConditional reports whether the entry has "if". It then runs only for the tool calls that match, and on no other event.
func (h Handler) IsConditional() bool { return h.Value("if").Str != "" }

// IsIn reports whether the entry is one of handlers, which come from the same File.
func (h Handler) IsIn(handlers []Handler) bool {
	return slices.ContainsFunc(handlers, func(other Handler) bool { return other.node == h.node })
}

func (h Handler) String() string { return strings.Join(append([]string{h.Command}, h.Args...), " ") }

// IsRegistered reports whether a managed, user or project settings file runs the hook on every event of a kind.
func IsRegistered(event claudecode.Event, managedDir, projectDir string) bool {
	paths := ListManagedPaths(managedDir)
	for _, scope := range []Scope{User, Project, Local} {
		path, _ := scope.GetFilePath(projectDir) // without a home, there is no file to load
		paths = append(paths, path)
	}
	return slices.ContainsFunc(listHookHandlers(paths, event), Handler.hasFullMatcher)
}
