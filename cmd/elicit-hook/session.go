package main

import (
	"os"
	"slices"
	"time"

	"elicit-hook/internal/answers"
	"elicit-hook/internal/claudecode"
	"elicit-hook/internal/engine"
	"elicit-hook/internal/ruleset"
	"elicit-hook/internal/store"
	"elicit-hook/policy"
)

// formatCommand returns the command line for args, as it is typed in a session or else in a terminal.
func (a *app) formatCommand(args string) string {
	if a.sessionID != "" {
		return "/elicit " + args
	}
	return "elicit-hook " + args
}

// findLastExchange returns the session's newest exchange of any of kinds, or nil. In a terminal it
// returns the newest of this repository, or failing that the newest of all.
func (a *app) findLastExchange(kinds ...store.ExchangeKind) *store.LastExchange {
	listExchanges := a.locateStateDir().ListLastExchanges
	if a.sessionID != "" {
		listExchanges = a.locateStateDir().Session(a.sessionID).ListLastExchanges
	}
	exchanges := listExchanges(time.Now(), kinds...)
	if exchanges == nil {
		return nil
	}
	currentRepository := a.locateRules().Repository()
	i := slices.IndexFunc(exchanges, func(last *store.LastExchange) bool {
		return a.sessionID != "" || last.Request.Repository == currentRepository
	})
	return exchanges[max(i, 0)]
}

func (a *app) isFromOtherRepository(last *store.LastExchange) bool {
	return a.sessionID == "" && last.Request.Repository != a.locateRules().Repository()
}

func (a *app) warnIfFromOtherRepository(last *store.LastExchange) {
	noun := "call"
	if last.Kind == store.FormExchange {
		noun = "form"
	}
	if a.isFromOtherRepository(last) {
		a.printWarning("this " + noun + " is from another project, " + last.Request.Repository)
	}
}

func (a *app) newAnswerStore() answers.Store {
	return answers.Store{Path: a.locateRules().SavedAnswersPath(), StateDir: a.locateStateDir(), SessionID: a.sessionID, Client: a.getClient()}
}

// newEngine returns an engine with the rule files and the session of last's request. preloadedFile may be nil.
func (a *app) newEngine(last *store.LastExchange, preloadedFile *policy.RuleFile) *engine.Engine {
	sources := ruleset.LocateAt(a.managedRulesPath, a.rulePaths, last.Request.ProjectDir)
	sources.GuardDir = last.Request.GuardDir
	sources.ListAliases = claudecode.ListAliases
	sources.PreloadedFile = preloadedFile
	return &engine.Engine{
		Policy:        sources.Load(a.locateStateDir()),
		Store:         a.locateStateDir(),
		Session:       a.locateStateDir().Session(last.Request.Session),
		Now:           time.Now,
		Env:           os.Environ(),
		CommandPrefix: a.formatCommand(""),
		Warn:          a.printWarning,
	}
}

// getClient returns the client in which the command was typed, or "" in a terminal.
func (a *app) getClient() string {
	if a.sessionID == "" {
		return ""
	}
	return claudecode.ClientName
}
