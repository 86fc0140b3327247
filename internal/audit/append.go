package audit

import (
	"errors"
	"fmt"
	"os"
	"os/user"
	"path/filepath"
	"strconv"
	"time"

	"elicit-hook/internal/digest"
	"elicit-hook/internal/fsutil"
	"elicit-hook/internal/text"
)

// Release is the version of the program, for its records. The program sets it when it starts.
var Release string

// Writer appends to a log. Its owner must hold the state directory's lock from Open to Close.
type Writer struct {
	log      Log
	now      func() time.Time
	headFile *os.File
	segment  *os.File // nil if the next record starts a new one
	state    headState
	// pendingRecovery is the recovery record that the log needs before any other.
	pendingRecovery *Record
	// needsSegmentCheck says that the segment may end in the middle of a line, or be missing from its directory on disk.
	needsSegmentCheck bool
	user, hostname    string
}

// OpenWriter prepares to append, and recovers from a crash if there was one.
func (l Log) OpenWriter(now func() time.Time) (*Writer, error) {
	headFile, _, err := fsutil.OpenRegular(l.HeadPath, os.O_RDWR|os.O_CREATE)
	if err != nil {
		return nil, err
	}
	w := &Writer{log: l, now: now, headFile: headFile}
	w.user, w.hostname = LookupAuthor()
	if err := w.seekEnd(); err != nil {
		w.Close()
		return nil, err
	}
	return w, nil
}

// seekEnd finds where the log ends. That is where the head says, unless there was a crash.
func (w *Writer) seekEnd() error {
	state, isReadable := readHeadState(w.headFile)
	if !isReadable {
		return w.resetHead()
	}
	w.state = state
	size, isOpen := w.openSegment()
	_, err := os.Lstat(w.log.getSegmentPath(state.head.Seq + 1))
	hasNextSegment := err == nil
	if !isOpen || size != state.segmentBytes || hasNextSegment {
		return w.replayTail()
	}
	w.needsSegmentCheck = !w.endsWithNewline()
	return nil
}

// LookupAuthor returns the user and the machine that this process's records name.
func LookupAuthor() (name, hostname string) {
	hostname, _ = os.Hostname() // on an error, records have an empty hostname
	if u, err := user.Current(); err == nil {
		return u.Username, hostname
	}
	return strconv.Itoa(os.Getuid()), hostname
}

func (w *Writer) openSegment() (size int64, ok bool) {
	w.closeSegment()
	f, size, err := fsutil.OpenRegular(w.log.getSegmentPath(w.state.segmentSeq), os.O_RDWR|os.O_APPEND)
	w.segment = f
	return size, err == nil
}

// endsWithNewline reports whether the segment is empty or ends with a newline.
func (w *Writer) endsWithNewline() bool {
	var last [1]byte
	_, err := w.segment.ReadAt(last[:], max(0, w.state.segmentBytes-1))
	return w.state.segmentBytes == 0 || err == nil && last[0] == '\n'
}

func (w *Writer) closeSegment() {
	if w.segment != nil {
		_ = w.segment.Close() // every record was synced
		w.segment = nil
	}
}

// Close releases the files.
func (w *Writer) Close() {
	w.closeSegment()
	_ = w.headFile.Close()
}

// Append completes records, and returns the last one's line once all are on disk.
func (w *Writer) Append(records ...*Record) (line string, err error) {
	if w.pendingRecovery != nil {
		if _, err := w.writeRecord(w.pendingRecovery); err != nil {
			return "", err
		}
		w.pendingRecovery = nil
	}
	for _, r := range records {
		r.PrevHash = ""
		if line, err = w.writeRecord(r); err != nil {
			return "", err
		}
	}
	return line, w.sync()
}

// sync makes the written records durable, and only then moves the head past them.
func (w *Writer) sync() error {
	if err := w.segment.Sync(); err != nil {
		return &UnsyncedError{w.state.head.Seq, err}
	}
	_, _ = w.headFile.WriteAt(w.state.encode(), 0) // if this fails, the next writer replays the log after the old head
	return nil
}

func (w *Writer) writeRecord(r *Record) (string, error) {
	now := w.now()
	r.FormatVersion = FormatVersion
	r.Seq = w.state.head.Seq + 1
	r.Time = now.UTC().Format(TimeLayout)
	r.Version = Release
	r.User = w.user
	r.Hostname = w.hostname
	if r.PrevHash == "" {
		r.PrevHash = w.state.head.Hash
	}
	line, err := text.EncodeJSON(r)
	if err != nil {
		return "", err
	}
	if r.Seq > maxSeq {
		return "", fmt.Errorf("the log has reached the maximum seq %d; move %s to another path", int64(maxSeq), w.log.Dir)
	}
	if len(line) > MaxLineBytes {
		return "", fmt.Errorf("the record is larger than the limit of %d MiB", MaxLineBytes>>20)
	}
	// A clock that was set back also starts a segment, so that times never decrease within one.
	if w.segment == nil || w.state.segmentBytes >= w.log.MaxSegmentBytes || now.UnixMilli() < w.state.unixMillis {
		if w.segment != nil {
			if err := w.segment.Sync(); err != nil {
				return "", err
			}
		}
		w.closeSegment()
		w.segment, w.state.segmentBytes, err = fsutil.OpenRegular(w.log.getSegmentPath(r.Seq), os.O_RDWR|os.O_APPEND|os.O_CREATE)
		if err != nil {
			return "", err
		}
		w.state.segmentSeq = r.Seq
		w.needsSegmentCheck = true
	}
	data := line + "\n"
	if w.needsSegmentCheck {
		if !w.endsWithNewline() {
			data = "\n" + data
		}
		if err := errors.Join(fsutil.SyncDir(w.log.Dir), fsutil.SyncDir(filepath.Dir(w.log.Dir))); err != nil {
			return "", err
		}
	}
	writtenBytes, err := w.segment.WriteString(data)
	if writtenBytes < len(data)-1 { // all but the newline is still a whole record
		return "", err
	}
	if err != nil {
		return "", &UnsyncedError{r.Seq, err}
	}
	w.needsSegmentCheck = false
	w.state = headState{head: Head{r.Seq, digest.SHA256(line)}, segmentSeq: w.state.segmentSeq, segmentBytes: w.state.segmentBytes + int64(len(data)), unixMillis: now.UnixMilli()}
	return line, nil
}

// UnsyncedError says that a record is in the log, but may not be on disk.
type UnsyncedError struct {
	Seq int64
	Err error
}

func (e *UnsyncedError) Error() string { return e.Err.Error() }
