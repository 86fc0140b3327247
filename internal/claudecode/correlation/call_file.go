package correlation

import (
	"encoding/json"
	"errors"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"elicit-hook/internal/audit"
	"elicit-hook/internal/claudecode"
	"elicit-hook/internal/digest"
	"elicit-hook/internal/fsutil"
	"elicit-hook/internal/mcp"
	"elicit-hook/internal/secret"
	"elicit-hook/internal/store"
)

// openCall is a call's file: one line of JSON, then a line for each record whose decision rests on it, for the rules' action on the call,
// for promptMarker, and for each checkpoint.
type openCall struct {
	Call           mcp.Call `json:"call"` // its Input is empty if the arguments are not known
	SessionID      string   `json:"session"`
	PromptID       string   `json:"prompt"`
	TranscriptPath string   `json:"transcript"`
	Offset         int64    `json:"offset"` // the transcript's size when the call opened
	store.CallLifetime
	TaskID     string `json:"task"`
	IsRedacted bool   `json:"partial"` // sensitive arguments were taken out
	recordSeqs []int64
	action     mcp.Action     // of the call rules, or "" if the call has no record
	approval   audit.Approval // set once it is known to have run
	path       string
	// checkpoints has, by the hash of a transcript's path, the position before which it says nothing new about the call.
	checkpoints map[string]claudecode.TranscriptPosition
}

// promptMarker says that the permission prompt opened for the call.
const promptMarker = "prompted"

func getCallFileName(call *mcp.Call) string {
	if call.ID == "" {
		return store.CallPrefix + call.Identity()
	}
	return store.CallPrefix + digest.HashKey(call.ID)
}

func (t Tracker) getFallbackPath(call *mcp.Call) string {
	return filepath.Join(t.fallbackDir, getCallFileName(call))
}

func loadCall(path string) (*openCall, error) {
	c := &openCall{path: path, checkpoints: map[string]claudecode.TranscriptPosition{}}
	data, err := fsutil.ReadStateFile(path)
	if err != nil {
		return c, err
	}
	header, rest, _ := strings.Cut(string(data), "\n")
	for field := range strings.FieldsSeq(rest) {
		switch seq, err := strconv.ParseInt(field, 10, 64); {
		case err == nil:
			c.recordSeqs = append(c.recordSeqs, seq)
		case field == promptMarker:
			c.Call.WasPrompted = true
		case strings.HasPrefix(field, checkpointPrefix):
			c.parseCheckpoint(field)
		default:
			c.action = mcp.Action(field)
		}
	}
	return c, json.Unmarshal([]byte(header), c)
}

// findCall loads call from the session's directory, or else from the fallback directory or the denied calls.
func (t Tracker) findCall(call *mcp.Call) (*openCall, error) {
	c, err := loadCall(t.session.Path(getCallFileName(call)))
	if err == nil {
		return c, nil
	}
	for _, path := range []string{t.getFallbackPath(call), t.getDeniedPath(call)} {
		if other, otherErr := loadCall(path); otherErr == nil {
			return other, nil
		}
	}
	return c, err
}

// storeRedacted stores the call without its sensitive arguments. It is for a call whose file no
// later event is sure to delete.
func (c *openCall) storeRedacted() error {
	redacted, dropped := c.Call.WithoutSensitive()
	if secret.ExtractCredentials(redacted.Arguments()) != nil { // such as the password in a connection string
		redacted.Input = ""
	}
	c.IsRedacted = c.IsRedacted || dropped != nil || redacted.Input == ""
	c.Call = *redacted
	err := fsutil.WriteJSON(c.path, c)
	if err != nil && c.IsRedacted {
		return errors.Join(err, fsutil.TruncateFile(c.path)) // an empty file represents a call that is not known
	}
	return err
}

// loadCalls returns the open calls that include selects, and whether there are files that cannot be read.
func (t Tracker) loadCalls(include func(*openCall) bool) (open []*openCall, hasUnreadable bool) {
	for _, dir := range slices.Compact([]string{t.session.Path(""), t.background.Path(""), t.fallbackDir}) {
		paths, err := fsutil.ListDir(dir, store.CallPrefix)
		hasUnreadable = hasUnreadable || err != nil
		for _, path := range paths {
			c, err := loadCall(path)
			switch {
			case fsutil.IsNotExist(err): // it ended just now
			case err != nil, c.Call.Tool == "":
				hasUnreadable = true
			case include(c):
				open = append(open, c)
			}
		}
	}
	return open, hasUnreadable
}
