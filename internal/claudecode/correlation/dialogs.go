package correlation

import (
	"cmp"
	"errors"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"elicit-hook/internal/digest"
	"elicit-hook/internal/engine"
	"elicit-hook/internal/fsutil"
	"elicit-hook/internal/mcp"
	"elicit-hook/internal/store"
	"elicit-hook/rules"
)

// An open request is a file called asked-SERVER-PROCESS-TIME-RANDOM-MODE.SEQ.KEY, so that identical
// requests are known without reading them. The lock file of an InFlightRequest has the same name up to the first dot.
const dialogFilePrefix = "asked-"

// A result reads no more different requests than this, and if there are several, no more bytes.
const (
	maxDialogCount = 100
	maxDialogBytes = 4 << 20
)

// notificationTimeout is far longer than a notification takes to follow its result, and shorter than servers wait for an answer.
const notificationTimeout = 30 * time.Second

// DialogStore stores the open dialogs of a session. A dialog ends with its process, so a resumed session has none.
type DialogStore struct{ session store.Session }

// NewDialogStore returns the dialogs of session.
func NewDialogStore(session store.Session) DialogStore { return DialogStore{session} }

func (d DialogStore) getDialogPrefix(server string) string {
	return dialogFilePrefix + digest.HashKey(server) + "-" + digest.HashKey(d.session.ProcessID()) + "-"
}

func (d DialogStore) getStatePath(server string) string {
	return d.session.Path("ledger-" + digest.HashKey(server, d.session.ProcessID()))
}

// listOpenRequests lists the requests of server without reading their files.
func (d DialogStore) listOpenRequests(server string) (open []openRequest) {
	prefix := d.getDialogPrefix(server)
	if d.session.ProcessID() == "" {
		prefix = dialogFilePrefix + digest.HashKey(server) + "-" // of any process
	}
	paths, _ := fsutil.ListDir(d.session.Path(""), prefix) // after an error, the request is not known
	for _, path := range paths {
		name, rest, _ := strings.Cut(filepath.Base(path), ".")
		if len(open) > 0 && open[len(open)-1].Name == name { // its lock file is not removed yet
			open = open[:len(open)-1]
		}
		digits, key, _ := strings.Cut(rest, ".")
		seq, _ := strconv.ParseInt(digits, 10, 64) // a lock file has none
		open = append(open, openRequest{Name: name, Seq: seq, Key: key, Path: path})
	}
	return open
}

func (d DialogStore) loadServerState(server string, open []openRequest) serverState {
	current, err := fsutil.ReadJSON[serverState](d.getStatePath(server))
	if err != nil && !fsutil.IsNotExist(err) {
		// Any request may have ended, and a notification may be due.
		return serverState{AmbiguousGroups: []ambiguousGroup{{Names: collectNames(open)}}, PendingNotificationCount: 1}
	}
	if current.PendingNotificationCount == 0 {
		return current
	}
	info, err := os.Stat(d.getStatePath(server))
	if err == nil && time.Since(info.ModTime()) > notificationTimeout {
		current.PendingNotificationCount = 0 // they were lost, and the next withdrawal must not be taken for one
	}
	return current
}

// loadDialogs sets Dialog for each request in open that a result in mode may answer.
func (d DialogStore) loadDialogs(open []openRequest, mode mcp.Mode) {
	modeSuffix := digest.HashKey(string(mode))
	unknownDialog := &engine.Dialog{Request: rules.Request{IsUnknown: true}}
	oldestPaths := map[string]string{}
	for i, request := range open {
		isLockFile := filepath.Base(request.Path) == request.Name
		if !strings.HasSuffix(request.Name, modeSuffix) || isLockFile && !d.mayBeShown(request.Path, len(open) == 1) {
			continue
		}
		open[i].Dialog = unknownDialog
		if request.Key != "" && oldestPaths[request.Key] == "" {
			oldestPaths[request.Key] = request.Path
		}
	}
	dialogs := readDialogFiles(oldestPaths)
	for i, request := range open {
		if request.Dialog != nil {
			open[i].Dialog = cmp.Or(dialogs[request.Key], unknownDialog)
		}
	}
}

// readDialogFiles reads the file of each key in paths, and omits an unreadable one. Past the limits it returns nil.
func readDialogFiles(paths map[string]string) map[string]*engine.Dialog {
	if len(paths) > maxDialogCount {
		return nil
	}
	var totalBytes int64
	dialogs := map[string]*engine.Dialog{}
	for key, path := range paths {
		if len(paths) > 1 {
			if info, err := os.Stat(path); err == nil {
				totalBytes += info.Size()
			}
		}
		if totalBytes > maxDialogBytes {
			return nil
		}
		if dialog, err := fsutil.ReadJSON[engine.Dialog](path); err == nil {
			dialogs[key] = &dialog
		}
	}
	return dialogs
}

// storeTransition requires that the caller has held the lock since it computed next.
func (d DialogStore) storeTransition(server string, next *transition) (err error) {
	closed := collectNames(next.Closed)
	for _, request := range d.listOpenRequests(server) { // a dialog file may have replaced a lock file meanwhile
		if closed[request.Name] {
			err = errors.Join(err, fsutil.RemoveIfExists(request.Path), fsutil.RemoveIfExists(d.session.Path(request.Name)))
		}
	}
	if len(next.State.AmbiguousGroups)+next.State.PendingNotificationCount+next.State.UnattributedCancelCount == 0 {
		return errors.Join(err, fsutil.RemoveIfExists(d.getStatePath(server)))
	}
	return errors.Join(err, fsutil.WriteJSONOrMarker(d.getStatePath(server), next.State))
}

// TruncateEarlierDialogs empties the requests that other processes left in the session, as they hold
// tool arguments in plaintext. The files stay, in case such a process still runs and shows the dialog.
func (d DialogStore) TruncateEarlierDialogs() error { return d.truncateDialogs(false) }

// TruncateOwnDialogs empties the requests that this process has open, when its session ends. The files
// stay, so that a late result is not attributed to another request.
func (d DialogStore) TruncateOwnDialogs() error { return d.truncateDialogs(true) }

// truncateDialogs truncates the dialog files of this process if isOwn is set, and otherwise those of other processes.
func (d DialogStore) truncateDialogs(isOwn bool) error {
	paths, err := fsutil.ListDir(d.session.Path(""), dialogFilePrefix)
	for _, path := range paths {
		belongsToProcess := d.session.ProcessID() == "" || strings.Contains(filepath.Base(path), digest.HashKey(d.session.ProcessID()))
		if belongsToProcess == isOwn {
			err = errors.Join(err, fsutil.TruncateFile(path))
		}
	}
	return err
}
