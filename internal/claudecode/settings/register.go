package settings

import (
	"fmt"
	"slices"

	"github.com/tailscale/hujson"

	"elicit-hook/internal/claudecode"
)

// RegisterOptions says how to register the hook.
type RegisterOptions struct {
	Command    string
	Flags      []string
	ProjectDir string
	// IsManaged adds ManagedFlag, and makes Claude Code refuse a form or a call on which the hook fails.
	IsManaged bool
	// RunsOnEveryStep adds the PostToolBatch entry.
	RunsOnEveryStep bool
	// KeepsFlags lets each existing entry keep its own flags in place of Flags.
	KeepsFlags bool
	// KeepsMatchers keeps the matcher of an entry that the user limited to some servers or tools.
	KeepsMatchers bool
	// CanKeepProgram reports whether an existing entry that runs program may keep its command. It may be nil.
	CanKeepProgram func(program string) bool
	// Wrappers are existing entries that run the hook through a script. They keep their command and matcher.
	Wrappers []Handler
}

// A Change is what Register altered in an existing entry. Handler has the earlier command and matcher.
type Change struct {
	Handler
	// Member is "command", "matcher", "async" or "if". It is "" for a PostToolBatch entry that was removed.
	Member string
}

// Register leaves a working entry of the hook on every event. It edits an existing entry in place,
// so that the keys that the user added to it stay.
func (f *File) Register(s RegisterOptions) (changes []Change, err error) {
	hooks := castValue[*hujson.Object](f.layout.ensureMember(f.rootObject, 0, "hooks", &hujson.Object{}))
	if hooks == nil {
		return nil, fmt.Errorf(`%s: "hooks" is not an object; fix or remove it`, f.Path)
	}
	existing := slices.DeleteFunc(f.ListHandlers(), func(h Handler) bool { return !h.RunsHook() && !s.isCurrent(h) })
	template := s.buildTemplate(existing)
	for _, r := range AllRegistrations {
		handlers := slices.DeleteFunc(slices.Clone(existing), func(h Handler) bool { return h.Event != r.Event })
		if r.Event == claudecode.PostToolBatch && !s.RunsOnEveryStep {
			for _, h := range handlers {
				f.removeHandler(h)
				changes = append(changes, Change{Handler: h})
			}
			continue
		}
		list := castValue[*hujson.Array](f.layout.ensureMember(hooks, 1, string(r.Event), &hujson.Array{}))
		if list == nil {
			return nil, fmt.Errorf(`%s: "hooks.%s" is not a list; fix or remove it`, f.Path, r.Event)
		}
		expected := template
		expected.Async = r.Event == claudecode.PostToolBatch
		if s.IsManaged && slices.Contains([]claudecode.Event{claudecode.Elicitation, claudecode.ElicitationResult, claudecode.PreToolUse}, r.Event) {
			expected.OnFailure = "block"
		}
		for _, h := range handlers {
			changes = append(changes, s.repairEntry(h, expected)...)
		}
		if len(handlers) == 0 {
			_, err = f.layout.appendGroup(list, r.Matcher, expected)
		} else {
			err = f.mergeEntries(s, r, list, slices.DeleteFunc(handlers, s.keepsMatcher))
		}
		if err != nil {
			return nil, err
		}
	}
	return changes, nil
}

// mergeEntries keeps one of an event's handlers, with a matcher that covers r. Other programs' entries keep their matcher.
func (f *File) mergeEntries(s RegisterOptions, r Registration, list *hujson.Array, handlers []Handler) error {
	if len(handlers) == 0 {
		return nil
	}
	preferred := slices.MaxFunc(handlers, func(a, b Handler) int { return s.getPriority(a) - s.getPriority(b) })
	for _, h := range handlers {
		if h.node != preferred.node {
			f.removeHandler(h)
		}
	}
	switch {
	case preferred.hasFullMatcher():
	case len(getElements(getMember(preferred.group, "hooks"))) > 1:
		added, err := f.layout.appendGroup(list, r.Matcher, entry{})
		if err != nil {
			return err
		}
		added.Value = preferred.node
		f.removeHandler(preferred)
	case r.Matcher == "":
		deleteMembers(preferred.group, "matcher")
	default:
		setMember(preferred.group, "matcher", hujson.String(r.Matcher))
	}
	return nil
}

// getPriority prefers an entry that may name stricter rules.
func (s RegisterOptions) getPriority(h Handler) int {
	switch {
	case h.IsIn(s.Wrappers):
		return 3
	case s.KeepsFlags && h.ListFlags(s.ProjectDir) != nil:
		return 2
	case h.hasFullMatcher():
		return 1
	}
	return 0
}

// isCurrent reports whether h is a wrapper, or has exactly the command that s registers.
func (s RegisterOptions) isCurrent(h Handler) bool {
	return h.IsIn(s.Wrappers) || h.Command == s.Command && h.Args != nil && slices.Equal(h.Args, s.buildArgs(s.Flags))
}

func (s RegisterOptions) keepsCommand(h Handler) bool {
	hasExpectedFlags := s.KeepsFlags || !s.hasOtherFlags(h)
	return s.isCurrent(h) || hasExpectedFlags && s.CanKeepProgram != nil && s.CanKeepProgram(h.FindProgram(s.ProjectDir))
}

func (s RegisterOptions) keepsMatcher(h Handler) bool {
	return h.HasCustomMatcher() && (s.KeepsMatchers || h.IsIn(s.Wrappers))
}

func (s RegisterOptions) hasOtherFlags(h Handler) bool {
	return !slices.Equal(h.ListFlags(s.ProjectDir), s.Flags)
}

// buildTemplate returns the entry for an event that has none. It has the command of an existing entry, if one stays.
func (s RegisterOptions) buildTemplate(existing []Handler) entry {
	for _, h := range slices.Concat(s.Wrappers, existing) {
		if h.IsIn(s.Wrappers) || s.keepsCommand(h) && !s.hasOtherFlags(h) {
			return entry{Type: "command", Command: h.Command, Args: h.Args}
		}
	}
	return entry{Type: "command", Command: s.Command, Args: s.buildArgs(s.Flags)}
}

// buildArgs never returns nil, as an entry without "args" runs through a shell.
func (s RegisterOptions) buildArgs(flags []string) []string {
	if s.IsManaged {
		return append([]string{ManagedFlag}, flags...)
	}
	return append([]string{}, flags...)
}

// repairEntry edits h so that it works like expected. It reports a matcher that mergeEntries is going to replace.
func (s RegisterOptions) repairEntry(h Handler, expected entry) (changes []Change) {
	setMember(h.node, "type", hujson.String(expected.Type))
	if h.IsResponseIgnored() {
		deleteMembers(h.node, "async", "asyncRewake")
		changes = append(changes, Change{h, "async"})
	}
	if h.IsConditional() {
		changes = append(changes, Change{h, "if"})
	}
	deleteMembers(h.node, "if")
	if !h.hasFullMatcher() && !h.HasLegacyMatcher() && !s.keepsMatcher(h) {
		changes = append(changes, Change{h, "matcher"})
	}
	if expected.Async {
		setMember(h.node, "async", hujson.Bool(true))
	}
	if expected.OnFailure != "" {
		setMember(h.node, "onFailure", hujson.String(expected.OnFailure))
	}
	if s.keepsCommand(h) {
		return changes
	}
	if s.KeepsFlags && s.hasOtherFlags(h) {
		expected.Command = s.Command
		expected.Args = s.buildArgs(h.ListFlags(s.ProjectDir))
	}
	setCommand(h.node, expected)
	if h.Command != expected.Command {
		changes = append(changes, Change{h, "command"})
	}
	return changes
}

func setCommand(node *hujson.Object, e entry) {
	setMember(node, "command", hujson.String(e.Command))
	if e.Args == nil {
		deleteMembers(node, "args")
		return
	}
	args := &hujson.Array{}
	for _, arg := range e.Args {
		args.Elements = append(args.Elements, hujson.Value{Value: hujson.String(arg)})
	}
	setMember(node, "args", args)
}

// Unregister removes the hook's entries.
func (f *File) Unregister() {
	for _, h := range f.ListHandlers() {
		if h.RunsHook() {
			f.removeHandler(h)
		}
	}
}

// removeHandler deletes h, and each group, event and "hooks" that this leaves empty.
func (f *File) removeHandler(h Handler) {
	isGroupEmpty := deleteElement(getMember(h.group, "hooks"), h.node)
	isEventEmpty := isGroupEmpty && deleteElement(getMember(f.getHooks(), string(h.Event)), h.group)
	if isEventEmpty && deleteUniqueMember(f.getHooks(), string(h.Event)) {
		deleteUniqueMember(f.rootObject, "hooks")
	}
}
