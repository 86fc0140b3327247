package hook

import (
	"elicit-hook/internal/claudecode"
	"elicit-hook/internal/names"
	"elicit-hook/internal/store"
)

// learnNames stores eventNames, and queues a notice for a rule that misspells one. It runs after the answer is printed.
func (e *event) learnNames(eventNames []store.SeenName) {
	learner := names.Learner{
		Session:               e.session,
		Policy:                e.policy(),
		ListConfiguredServers: func() names.Servers { return claudecode.ListConfiguredServers(e.sources().ProjectDir) },
	}
	e.hook.warn(learner.Learn(eventNames))
}
