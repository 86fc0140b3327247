package correlation

import (
	"errors"
	"slices"
	"time"

	"elicit-hook/internal/audit"
	"elicit-hook/internal/engine"
	"elicit-hook/internal/form"
	"elicit-hook/internal/fsutil"
	"elicit-hook/internal/mcp"
	"elicit-hook/internal/store"
	"elicit-hook/rules"
)

// NewCorrelator returns what finds the request that a result answers. origin has the result's server,
// mode and project, and id is the server's ID for the request, if it has one.
func (d DialogStore) NewCorrelator(origin *rules.Request, id string, content form.Content) engine.Correlator {
	return &resultCorrelator{dialogs: d, origin: origin, id: id, content: content}
}

type resultCorrelator struct {
	dialogs DialogStore
	origin  *rules.Request
	id      string
	content form.Content
	latest  *transition
}

func (c *resultCorrelator) Correlate() engine.Correlation {
	open := c.dialogs.listOpenRequests(c.origin.Server)
	c.dialogs.loadDialogs(open, c.origin.Mode)
	c.latest = applyResult(open, c.dialogs.loadServerState(c.origin.Server, open), c.id, c.content)
	return c.latest.toCorrelation()
}

func (c *resultCorrelator) Commit() error { return c.dialogs.commit(c.origin, c.latest) }

// HandleNotification handles the notification that one of a server's dialogs has closed, and logs the
// dialog if it was withdrawn. origin has the server and the project.
func (d DialogStore) HandleNotification(origin *rules.Request, action mcp.Action) error {
	unlock, err := d.session.Dir().Lock(store.LockTimeout)
	if err != nil {
		return err
	}
	defer unlock()
	open := d.listOpenRequests(origin.Server)
	next := applyNotification(open, d.loadServerState(origin.Server, open), action)
	if next.IsAmbiguous && !slices.Contains(next.Withdrawn, next.Candidates[0]) {
		record := &audit.Record{Reason: "different requests were open at once, and it is not known which was withdrawn"}
		next.toCorrelation().Annotate(record)
		err = d.logWithdrawal(origin, record)
	}
	if path := d.session.Path(notifiedFile); !fsutil.Exists(path) {
		err = errors.Join(err, fsutil.WriteAtomic(path, nil))
	}
	return errors.Join(err, d.commit(origin, next))
}

// commit stores next, and logs each request that it shows to have been withdrawn. The caller holds the lock.
func (d DialogStore) commit(origin *rules.Request, next *transition) error {
	storeErr := d.storeTransition(origin.Server, next)
	for _, request := range next.Withdrawn {
		record := &audit.Record{RequestSeq: request.Seq}
		if request.Seq == 0 {
			record.Reason = "a request was withdrawn before it was logged"
		}
		if err := d.logWithdrawal(origin, record); err != nil {
			return errors.Join(storeErr, err)
		}
	}
	return storeErr
}

func (d DialogStore) logWithdrawal(origin *rules.Request, record *audit.Record) error {
	record.Event = audit.EventWithdrawal
	engine.SetOrigin(record, origin)
	_, err := d.session.Dir().AppendLocked(record, time.Now)
	return err
}
