package correlation

import (
	"maps"
	"slices"

	"elicit-hook/internal/engine"
	"elicit-hook/internal/form"
	"elicit-hook/internal/mcp"
)

// applyResult matches a result with the open requests of its server, which come oldest first.
func applyResult(open []openRequest, current serverState, id string, content form.Content) *transition {
	next := &transition{State: current, open: open}
	next.State.PendingNotificationCount++
	next.resolveGroups()
	candidates := filterRequests(next.open, func(request openRequest) bool { return request.Dialog != nil })
	if id != "" {
		candidates = filterByID(candidates, id)
	}
	if content != nil {
		candidates = filterByContent(candidates, content)
	}
	next.endOneCandidate(candidates, ambiguousGroup{AnsweredCount: 1})
	next.resolveGroups()
	return next
}

// applyNotification applies the notification that follows every dialog, answered or not.
func applyNotification(open []openRequest, current serverState, action mcp.Action) *transition {
	next := &transition{State: current, open: open}
	next.resolveGroups()
	if next.State.isWithdrawal(action) {
		next.endOneCandidate(next.open, ambiguousGroup{WithdrawnCount: 1})
		next.resolveGroups()
	}
	if len(next.open) == 0 {
		next.State.UnattributedCancelCount = 0 // had one been a withdrawal, its request would still be open
	}
	return next
}

// filterByID returns the requests with an id, or if there are none, those whose id is not known.
func filterByID(candidates []openRequest, id string) []openRequest {
	exact := filterRequests(candidates, func(request openRequest) bool { return request.Dialog.ID == id })
	if len(exact) > 0 {
		return exact
	}
	return filterRequests(candidates, func(request openRequest) bool { return request.Dialog.Request.IsUnknown })
}

// filterByContent returns the forms that content could have come from: by its values if any match, else by its names.
func filterByContent(candidates []openRequest, content form.Content) []openRequest {
	byValues := map[*engine.Dialog]bool{}
	byNames := map[*engine.Dialog]bool{}
	names := slices.Collect(maps.Keys(content))
	for _, dialog := range listDialogs(candidates) {
		f := form.Parse(dialog.Request.Schema, "")
		switch {
		case dialog.Request.IsUnknown: // it is kept whatever else fits
		case f.MatchesLoosely(content):
			byValues[dialog] = true
		case f.CheckFieldNames(names) == nil:
			byNames[dialog] = true
		}
	}
	matching := byValues
	if len(matching) == 0 {
		matching = byNames
	}
	return filterRequests(candidates, func(request openRequest) bool { return matching[request.Dialog] || request.Dialog.Request.IsUnknown })
}

// openRequest is a request that is not known to have ended.
type openRequest struct {
	Name string // unique, and in the order of asking
	Seq  int64  // its record, or 0 if it has none
	Key  string // of its Dialog
	Path string // of its dialog file, or else of its lock file
	// Dialog is shared by the requests of one key. It is nil if the result at hand cannot be for this request.
	Dialog *engine.Dialog
}

// listDialogs returns what some requests asked, with identical ones listed once.
func listDialogs(requests []openRequest) []*engine.Dialog {
	var dialogs []*engine.Dialog
	for _, request := range requests {
		if !slices.Contains(dialogs, request.Dialog) {
			dialogs = append(dialogs, request.Dialog)
		}
	}
	return dialogs
}

func filterRequests(requests []openRequest, include func(openRequest) bool) []openRequest {
	return slices.DeleteFunc(slices.Clone(requests), func(request openRequest) bool { return !include(request) })
}

func collectNames(requests []openRequest) map[string]bool {
	names := make(map[string]bool, len(requests))
	for _, request := range requests {
		names[request.Name] = true
	}
	return names
}
