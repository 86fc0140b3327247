package store

import (
	"os"
	"strings"

	"elicit-hook/internal/digest"
	"elicit-hook/internal/fsutil"
)

func (s Session) getReasonPath(callID string) string {
	return s.Path("reasons-" + digest.HashKey(callID))
}

// AddReason queues a line for the model, which receives it when the call ends.
func (s Session) AddReason(callID, line string) error {
	const maxFileBytes = 4 << 10
	queued, _ := fsutil.ReadStateFile(s.getReasonPath(callID)) // usually there is none
	if len(queued) >= maxFileBytes || strings.Contains(string(queued), line+"\n") {
		return nil
	}
	return fsutil.AppendFile(s.getReasonPath(callID), os.O_CREATE, line+"\n")
}

// DrainReasons returns and deletes the lines that are queued for a call, or "".
func (s Session) DrainReasons(callID string) string {
	queued, err := fsutil.ReadStateFile(s.getReasonPath(callID))
	if err != nil {
		return ""
	}
	_ = fsutil.RemoveIfExists(s.getReasonPath(callID)) // otherwise it expires with the session
	return strings.TrimSpace(string(queued))
}
