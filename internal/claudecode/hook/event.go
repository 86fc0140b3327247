package hook

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"sync"

	"elicit-hook/internal/audit"
	"elicit-hook/internal/claudecode"
	"elicit-hook/internal/claudecode/correlation"
	"elicit-hook/internal/claudecode/settings"
	"elicit-hook/internal/engine"
	"elicit-hook/internal/mcp"
	"elicit-hook/internal/ruleset"
	"elicit-hook/internal/store"
	"elicit-hook/internal/text"
	"elicit-hook/policy"
	"elicit-hook/rules"
)

// An event is one payload being handled.
type event struct {
	ctx     context.Context
	hook    *Hook
	payload *claudecode.Payload
	state   store.Dir
	session store.Session
	dialogs correlation.DialogStore
	calls   correlation.Tracker
	// stateOverrideErr says why the state directory is not the one that the environment names, or is nil.
	stateOverrideErr error
	// sources and policy are loaded on first use, as most tool events need neither.
	sources func() ruleset.Sources
	policy  func() *policy.Policy
}

func (h *Hook) newEvent(ctx context.Context, p *claudecode.Payload) *event {
	e := &event{ctx: ctx, hook: h, payload: p}
	e.state, e.stateOverrideErr = settings.LocateState(h.StateFlag, p.Dirs)
	e.session = e.state.Session(p.SessionID).WithProcess(os.Getenv(claudecode.ProcessVariable))
	e.calls = correlation.NewTracker(e.state, p.SessionID, e.session.ProcessID(), e.logOutcome)
	e.calls.ReportsPrompts = func() bool {
		return settings.IsRegistered(claudecode.PermissionRequest, h.ManagedSettingsDir, os.Getenv(claudecode.ProjectVariable))
	}
	e.dialogs = correlation.NewDialogStore(e.session)
	e.sources = sync.OnceValue(func() ruleset.Sources { return p.Dirs.LocateRules(h.ManagedRulesPath, h.ExplicitRulePaths) })
	e.policy = sync.OnceValue(func() *policy.Policy { return e.sources().Load(e.state) })
	return e
}

// saveVersions stores the rule files that are about to take part in a decision.
func (e *event) saveVersions() { e.hook.warn(e.sources().SaveVersions(e.state, e.policy())) }

func (e *event) newEngine() *engine.Engine {
	return &engine.Engine{
		Policy:         e.policy(),
		Store:          e.state,
		Session:        e.session,
		Now:            e.hook.Now,
		Env:            os.Environ(),
		Program:        e.hook.Program,
		CommandPrefix:  claudecode.CommandPrefix,
		TranscriptPath: e.payload.TranscriptPath,
		Send:           e.sendDecision,
		Warn:           func(message string) { e.hook.warn(errors.New(message)) },
	}
}

func (e *event) sendDecision(d policy.Decision, _ int64) error {
	output, err := claudecode.FormatDecision(e.payload.Event, d)
	if err != nil {
		return err
	}
	return e.hook.print(output)
}

// buildOrigin returns where the event happened, without anything that a server asked.
func (e *event) buildOrigin() *rules.Request {
	p := e.payload
	return &rules.Request{
		Server:          p.Server,
		Mode:            p.Mode,
		ProjectDir:      e.sources().ProjectDir,
		Repository:      e.sources().Repository(),
		MainCheckoutDir: e.sources().MainCheckoutDir(),
		HomeDir:         ruleset.ResolveHomeDir(),
		Cwd:             p.Dirs.Cwd,
		GuardDir:        e.sources().GuardDir,
		Session:         p.SessionID,
		Client:          claudecode.ClientName,
		IsUnknown:       true,
	}
}

// logOutcome adds a notice if the call overrode a rule, or if outcome cannot be logged, as the call can no longer be denied.
func (e *event) logOutcome(outcome engine.CallOutcome) {
	outcome.Client = claudecode.ClientName
	if outcome.ApprovedBy == audit.ApprovedByOverride {
		e.addProblemNotice(outcome.Server, fmt.Sprintf("the call of %s on %s %s; a mod can do that, and `elicit-hook doctor` names each",
			text.Truncate(outcome.Call.Tool, 60), text.Truncate(outcome.Server, 60), strings.TrimPrefix(outcome.Reason, "it ")))
	}
	if err := engine.LogOutcomes(e.state, outcome); err != nil {
		e.addProblemNotice(outcome.Server, fmt.Sprintf("the end of a call was not logged (%v); run `elicit-hook doctor`", err))
	}
}

func (e *event) addProblemNotice(server, problem string) {
	e.hook.warn(e.session.AddProblemNotice(server, text.EscapeControls(problem)))
}

// logProblem adds a record about the event that is not its decision.
func (e *event) logProblem(r *audit.Record) error {
	return engine.LogProblem(e.state, e.buildOrigin(), r)
}

// setServerSource sets where the request's server is configured, and whether it shadows a server of
// the user. calls are the open calls to that server, whose payloads name the source.
func setServerSource(request *rules.Request, calls ...*mcp.Call) *rules.Request {
	index := slices.IndexFunc(calls, func(call *mcp.Call) bool { return call != nil && call.Source != "" })
	if index >= 0 {
		request.Source = calls[index].Source
	} else {
		request.Source = claudecode.FindServerSource(request.Server, request.ProjectDir, request.GuardDir)
	}
	request.ShadowsUserServer = request.Source == mcp.SourceProject && claudecode.IsUserServerName(request.Server)
	return request
}
