package proxy

import (
	"os"
	"slices"
	"strings"
	"time"

	"elicit-hook/internal/engine"
	"elicit-hook/internal/mcp"
	"elicit-hook/internal/names"
	"elicit-hook/internal/ruleset"
	"elicit-hook/internal/store"
	"elicit-hook/policy"
	"elicit-hook/rules"
)

// A session is what one process keeps between decisions: a worker, or the proxy's reader of the client. It is not safe for concurrent use.
type session struct {
	Config
	stored store.Session
	origin rules.Request
	env    []string
	// learnedKeys has each set of names that was compared with a set of rule files.
	learnedKeys map[string]bool
	warnings    []string
}

func newSession(config Config, id string) *session {
	sources := &config.Sources
	sources.Cache = ruleset.Cache{}
	origin := rules.Request{
		Server: config.Server, Session: id, HomeDir: ruleset.ResolveHomeDir(), IsUnknown: true,
		ProjectDir: sources.ProjectDir, Cwd: sources.ProjectDir, Repository: sources.Repository(), MainCheckoutDir: sources.MainCheckoutDir(),
	}
	return &session{Config: config, stored: config.State.Session(id), origin: origin, env: os.Environ(), learnedKeys: map[string]bool{}}
}

// loadPolicy reads the rule files again, so that an edit applies to the next message.
func (s *session) loadPolicy() *policy.Policy { return s.Sources.Load(s.State) }

func (s *session) buildOrigin(client string) *rules.Request {
	origin := s.origin
	origin.Client = client
	return &origin
}

// newEngine also stores the versions of the rule files in current.
func (s *session) newEngine(current *policy.Policy) *engine.Engine {
	s.warnOnError(s.Sources.SaveVersions(s.State, current))
	return &engine.Engine{
		Policy: current, Store: s.State, Session: s.stored, Now: time.Now, Env: s.env, Program: s.Program,
		CommandPrefix:     "elicit-hook ",
		ShowsOnlyProblems: true, // an answer's notice may quote saved values, and clients store stderr
		Warn:              func(warning string) { s.warnings = append(s.warnings, warning) },
	}
}

// storeSecrets lets later records mask the sensitive arguments of call, which a form may repeat.
func (s *session) storeSecrets(call *mcp.Call) {
	if secrets := call.ListSecrets(); secrets != nil {
		_, err := s.stored.LoadSecrets(secrets...)
		s.warnOnError(err)
	}
}

// recordIgnoredCall stores what a decision would have, for a call that current ignores.
func (s *session) recordIgnoredCall(current *policy.Policy, subject *rules.Subject) {
	s.storeSecrets(subject.Call)
	s.newEngine(current).SaveIgnoredCall(subject)
	s.learnNames(current, names.ListCallNames(subject.Call))
	s.printProblems()
}

func (s *session) learnNames(current *policy.Policy, eventNames []store.SeenName) {
	const maxKeyCount = 1000
	key := names.HashNames(eventNames, current.RuleFiles...)
	if s.learnedKeys[key] {
		return
	}
	if len(s.learnedKeys) < maxKeyCount {
		s.learnedKeys[key] = true
	}
	learner := names.Learner{Session: s.stored, Policy: current, ListConfiguredServers: func() names.Servers { return names.Servers{ListAliases: s.Sources.ListAliases} }}
	s.warnOnError(learner.Learn(eventNames))
}

// printProblems prints the queued problems, and each warning that is not part of one.
func (s *session) printProblems() {
	lines := s.stored.DrainNotices(s.Server).Problems
	for _, warning := range s.warnings {
		if !slices.ContainsFunc(lines, func(line string) bool { return strings.Contains(line, warning) }) && warning != "" {
			lines = append(lines, warning)
		}
	}
	for _, line := range lines {
		s.warn(line)
	}
	s.warnings = nil
}
