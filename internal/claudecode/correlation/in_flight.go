package correlation

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"sync"
	"time"

	"elicit-hook/internal/digest"
	"elicit-hook/internal/engine"
	"elicit-hook/internal/fsutil"
	"elicit-hook/internal/store"
	"elicit-hook/rules"
)

// lockFileDelay is how long a request is decided before it gets a lock file. Most are answered sooner, and
// making a file would be a good part of their time.
const lockFileDelay = 10 * time.Millisecond

// An InFlightRequest is a request that is being decided. The client may stop the hook meanwhile, and
// then shows the dialog or reports a withdrawal. The lock file prevents either from being attributed to another request.
// The file is empty, and is locked for as long as its hook runs.
type InFlightRequest struct {
	session    store.Session
	name       string
	lockFile   *os.File // nil unless one was made
	timer      *time.Timer
	createOnce sync.Once
}

// BeginRequest starts tracking request, and creates its lock file if its decision takes a while.
func (d DialogStore) BeginRequest(request *rules.Request, now time.Time) *InFlightRequest {
	name := fmt.Sprintf("%s%019d-%x-%s", d.getDialogPrefix(request.Server), now.UnixNano(), rand.Uint32(), digest.HashKey(string(request.Mode)))
	r := &InFlightRequest{session: d.session, name: name}
	r.timer = time.AfterFunc(lockFileDelay, r.Persist)
	return r
}

func (r *InFlightRequest) path() string { return r.session.Path(r.name) }

// Persist makes the lock file now, unless the decision is over. Where it cannot be made, the record will fail too.
func (r *InFlightRequest) Persist() {
	r.createOnce.Do(func() {
		r.lockFile, _ = fsutil.CreateLockFile(r.path())
	})
}

// finishLockFile ends the time in which a lock file can be made, and reports whether one was.
func (r *InFlightRequest) finishLockFile() bool {
	r.timer.Stop()
	r.createOnce.Do(func() {})
	return r.lockFile != nil
}

// Close removes the lock file.
func (r *InFlightRequest) Close() error {
	if !r.finishLockFile() {
		return nil
	}
	err := errors.Join(r.lockFile.Close(), fsutil.RemoveIfExists(r.path()))
	r.lockFile = nil
	return err
}

// OpenDialog stores dialog in place of its lock file, until it ends. After an error, the dialog must not be shown.
func (r *InFlightRequest) OpenDialog(dialog *engine.Dialog) error {
	defer func() { _ = r.Close() }()                    // a lock file that stays is hidden by the stored request, or counts as unknown
	if r.finishLockFile() && !fsutil.Exists(r.path()) { // it was withdrawn while it was being decided
		return nil
	}
	return fsutil.WriteJSON(r.session.Path(fmt.Sprintf("%s.%d.%s", r.name, dialog.Seq, dialog.Key())), dialog)
}

// mayBeShown reports whether a lock file may represent a dialog, because its hook was stopped. A withdrawal
// stops the hook too, and only its notification clears the lock file. So until the session has had one,
// a lock file counts only if it is alone: where none ever comes, it would make every later result ambiguous.
func (d DialogStore) mayBeShown(lockPath string, isOnlyRequest bool) bool {
	return !fsutil.IsLocked(lockPath) && (isOnlyRequest || fsutil.Exists(d.session.Path(notifiedFile)))
}

// notifiedFile shows that the hook is registered for notifications.
const notifiedFile = "notified"
