package main

import (
	"errors"
	"time"

	"elicit-hook/internal/audit"
	"elicit-hook/internal/audit/query"
	"elicit-hook/internal/explain"
	"elicit-hook/internal/store"
)

func (a *app) explainLastExchange() error {
	log, err := a.getLocalLog()
	if err != nil {
		return err
	}
	last := a.findLastExchange(store.FormExchange, store.DecidedCall)
	newest := a.findLastExchange(store.FormExchange, store.DecidedCall, store.UndecidedCall)
	records, logErr := query.FindLastExchange(log, a.newScopeFilter(newest))
	isOutdated := func(x *store.LastExchange) bool { return x == nil || records != nil && isLaterRecord(records[0], x) }
	if isOutdated(last) {
		last = nil
	}
	skipReason := findReplaySkipReason(last, records)
	switch {
	case !isOutdated(newest) && newest.Kind == store.UndecidedCall:
		if skipReason == "" && (a.sessionID != "" || last.Request.Repository == newest.Request.Repository) {
			err = a.printReplay(log, last) // the model often makes another call after the one in question
			a.printLine("")
		}
		return errors.Join(logErr, err, a.printReplay(log, newest))
	case skipReason == "":
		return errors.Join(logErr, a.printReplay(log, last))
	case records != nil:
		query.PrintDetails(a.stdout, records)
		a.printLine("")
		a.printLine("That is what the log says. It cannot be run again, as %s.", skipReason)
	case logErr == nil && a.sessionID != "":
		return errors.New("no forms or calls in this session yet; `elicit-hook log` shows every session")
	case logErr == nil:
		return errors.New("the log has no request yet; let a server ask something, or run `elicit-hook doctor`")
	}
	return logErr
}

// printReplay prints what became of last, and what the current rules decide on it.
func (a *app) printReplay(log audit.Log, last *store.LastExchange) (err error) {
	a.warnIfFromOtherRepository(last)
	replay := explain.Replay{Exchange: last, Now: time.Now()}
	if last.Seq != 0 {
		replay.Records, err = query.FindExchangeRecords(log, last.Seq) // the replay works without them
	}
	if a.sessionID == "" && replay.Records != nil {
		query.PrintDetails(a.stdout, replay.Records)
		a.printLine("")
	}
	replay.RequestDecision, replay.ResultDecision = a.newEngine(last, nil).ReplayExchange(a.ctx, last)
	if last.Kind == store.FormExchange {
		explain.PrintLastExchange(a.stdout, replay)
	} else {
		explain.PrintLastCall(a.stdout, replay)
	}
	return err
}

// newScopeFilter matches the records of this session. In a terminal it matches those of this project, if that
// has a last exchange, and otherwise all.
func (a *app) newScopeFilter(last *store.LastExchange) func(audit.Line) bool {
	switch {
	case a.sessionID != "":
		return func(line audit.Line) bool { return line.Field("session") == a.sessionID }
	case last != nil && !a.isFromOtherRepository(last):
		return func(line audit.Line) bool { return line.Field("project_dir") == last.Request.ProjectDir }
	}
	return func(audit.Line) bool { return true }
}

// isLaterRecord compares sequence numbers, or timestamps if last was not logged.
func isLaterRecord(r *audit.Record, last *store.LastExchange) bool {
	if last.Seq != 0 {
		return r.Seq > last.Seq
	}
	return r.Time > last.Time.UTC().Format(audit.TimeLayout)
}

// findReplaySkipReason returns why last cannot be replayed, or "".
func findReplaySkipReason(last *store.LastExchange, records []*audit.Record) string {
	switch {
	case last == nil && records != nil && records[0].Event == audit.EventCall:
		return "the call is no longer kept; a session keeps its last one for an hour"
	case last == nil:
		return "the form is no longer kept; a session keeps its last one for an hour"
	case last.Kind != store.FormExchange:
		return ""
	case last.IsTooLarge:
		return "the form and its tool call are larger than the limit of 256 KiB"
	case last.IsAmbiguous:
		return "several forms were open, and it is not certain which one the last answer was for"
	case last.Request.IsUnknown:
		return "the form behind the last answer is not known"
	}
	return ""
}
