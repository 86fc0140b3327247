package correlation

import (
	"maps"
	"slices"

	"elicit-hook/internal/engine"
	"elicit-hook/internal/mcp"
)

// serverState is what earlier results and notifications of one server left unresolved.
type serverState struct {
	// AmbiguousGroups have no request in common.
	AmbiguousGroups []ambiguousGroup `json:"doubts"`
	// PendingNotificationCount counts the results whose notification may still be due.
	PendingNotificationCount int `json:"echoes"`
	// UnattributedCancelCount counts the notifications that were attributed to a result, but may have been a withdrawal.
	UnattributedCancelCount int `json:"cancels"`
}

// ambiguousGroup is a group of requests of which it is known how many have ended, but not which.
type ambiguousGroup struct {
	Names          map[string]bool `json:"names"`
	AnsweredCount  int             `json:"answered"`
	WithdrawnCount int             `json:"withdrawn"`
}

// isWithdrawal counts a notification, and reports whether it proves a withdrawal. A withdrawal's says
// "cancel", but so may a result's, even an accept's if something overrode it. So each result is
// first given one notification, and only those that are left over count.
func (s *serverState) isWithdrawal(action mcp.Action) bool {
	switch {
	case s.PendingNotificationCount > 0:
		s.PendingNotificationCount--
		if action == mcp.Cancel {
			s.UnattributedCancelCount++
		}
		return false
	case action == mcp.Cancel:
		return true
	case s.UnattributedCancelCount > 0: // this one belongs to a result, so the cancel that preceded it did not
		s.UnattributedCancelCount--
		return true
	}
	return false
}

// transition is which request an event ended, and the state after it.
type transition struct {
	// Candidates has one request if that is certain, and none if no open request will do.
	Candidates  []openRequest
	IsAmbiguous bool
	// Closed lists the requests that are now known to have ended, and Withdrawn those of them that got no result.
	Closed, Withdrawn []openRequest
	State             serverState
	// open lists the requests that are not known to have ended, oldest first.
	open []openRequest
}

func (t *transition) toCorrelation() engine.Correlation {
	correlation := engine.Correlation{Dialogs: listDialogs(t.Candidates), IsAmbiguous: t.IsAmbiguous}
	for _, request := range t.Candidates {
		correlation.Seqs = append(correlation.Seqs, request.Seq)
	}
	return correlation
}

// endOneCandidate records that one of candidates has ended. group counts it as answered or as withdrawn.
func (t *transition) endOneCandidate(candidates []openRequest, group ambiguousGroup) {
	if len(candidates) == 0 {
		return
	}
	group.Names = collectNames(candidates)
	isInAmbiguousGroup := slices.ContainsFunc(t.State.AmbiguousGroups, group.overlaps)
	differsFromFirst := func(request openRequest) bool { return request.Key == "" || request.Key != candidates[0].Key }
	t.IsAmbiguous = len(candidates) > 1 && (isInAmbiguousGroup || slices.ContainsFunc(candidates, differsFromFirst))
	if t.IsAmbiguous {
		t.Candidates = candidates
		t.addAmbiguousGroup(group)
		return
	}
	t.Candidates = candidates[:1]
	t.closeRequests(t.Candidates, group)
}

func (g ambiguousGroup) overlaps(other ambiguousGroup) bool {
	for name := range g.Names {
		if other.Names[name] {
			return true
		}
	}
	return false
}

// addAmbiguousGroup merges added with the groups that share a request with it.
func (t *transition) addAmbiguousGroup(added ambiguousGroup) {
	for _, existing := range t.State.AmbiguousGroups {
		if existing.overlaps(added) {
			maps.Copy(added.Names, existing.Names)
			added.AnsweredCount += existing.AnsweredCount
			added.WithdrawnCount += existing.WithdrawnCount
		}
	}
	t.State.AmbiguousGroups = append(slices.DeleteFunc(t.State.AmbiguousGroups, added.overlaps), added)
}

// resolveGroups closes each group that has no request left open.
func (t *transition) resolveGroups() {
	var unresolved []ambiguousGroup
	for _, existing := range t.State.AmbiguousGroups {
		members := filterRequests(t.open, func(request openRequest) bool { return existing.Names[request.Name] })
		if existing.AnsweredCount+existing.WithdrawnCount >= len(members) {
			t.closeRequests(members, existing)
			continue
		}
		existing.Names = collectNames(members)
		unresolved = append(unresolved, existing)
	}
	t.State.AmbiguousGroups = unresolved
}

func (t *transition) closeRequests(requests []openRequest, group ambiguousGroup) {
	closed := collectNames(requests)
	t.open = filterRequests(t.open, func(request openRequest) bool { return !closed[request.Name] })
	t.Closed = append(t.Closed, requests...)
	if group.AnsweredCount == 0 {
		t.Withdrawn = append(t.Withdrawn, requests...)
	}
}
