package hook

import (
	"os"
	"slices"
	"time"

	"elicit-hook/internal/claudecode"
	"elicit-hook/internal/claudecode/settings"
	"elicit-hook/internal/digest"
)

// managedHookTimeout is how long a user's hook waits, once in a session, to see that the managed one runs.
const managedHookTimeout = 2 * time.Second

// isDuplicate reports whether another registration of the hook decides this event. Claude Code runs
// every distinct command, such as a user's beside a managed one, in parallel.
//
// The user can write to the state directory, so nothing in it makes a hook yield that may be the managed one.
func (e *event) isDuplicate() bool {
	command := e.hook.Command
	hookID := digest.HashKey(command...)
	if !slices.Contains(command, settings.ManagedFlag) {
		managed := settings.ListManagedHandlers(e.hook.ManagedSettingsDir, e.payload.Event)
		if len(managed) == 0 {
			return e.yieldsToPeer(hookID)
		}
		if !slices.ContainsFunc(managed, func(h settings.Handler) bool { return h.MayHaveStarted(command) }) {
			return e.yieldsToManagedHook(hookID, managed[0])
		}
	}
	e.session.RegisterHook(hookID) // this process may be the managed hook
	return false
}

// yieldsToPeer lets the first of several unmanaged hooks decide. One with rules of its own is no
// duplicate. Where there are managed rules, any hook may be one that a console or a plugin of the
// administrator registers.
func (e *event) yieldsToPeer(hookID string) bool {
	if os.Getenv(claudecode.ProcessVariable) == "" || len(e.hook.ExplicitRulePaths) > 0 {
		return false
	}
	isFirstEvent, hasPeers := e.session.RegisterHook(hookID)
	isOnlyHook := !isFirstEvent && !hasPeers
	if isOnlyHook || e.sources().HasManagedRules() {
		return false
	}
	// After /cd, the new project's own hooks get another start directory, and so other guards.
	eventKey := digest.HashKey(e.payload.Raw, os.Getenv(claudecode.ProjectVariable))
	return !e.session.ClaimEvent(eventKey, hookID)
}

// yieldsToManagedHook requires proof that the managed hook runs, as Claude Code ignores the files of
// managed settings where a console or a device profile supplies them.
func (e *event) yieldsToManagedHook(hookID string, managed settings.Handler) bool {
	if !managed.CanReplace(e.hook.Command[1:]) {
		return false
	}
	var timeout time.Duration
	if isFirstEvent, _ := e.session.RegisterHook(hookID); isFirstEvent {
		timeout = managedHookTimeout
	}
	return e.session.WaitForHook(digest.HashKey(append([]string{managed.Command}, managed.Args...)...), timeout)
}
