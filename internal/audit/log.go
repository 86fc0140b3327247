package audit

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
)

const (
	// DefaultMaxSegmentBytes is the size past which a new segment starts.
	DefaultMaxSegmentBytes = 8 << 20
	// maxSeq is the largest seq that fits in a segment's name.
	maxSeq         = 999_999_999_999
	segmentSuffix  = ".jsonl"
	segmentDirName = "audit"
	headFileName   = "head"
)

// Log is a directory of segments, and the head file outside it.
type Log struct {
	Dir             string
	HeadPath        string // empty for a copy that came without its head
	MaxSegmentBytes int64
	Depth           int // directory levels below the path given to FindLogs
}

// NewLog returns the log of a state directory.
func NewLog(stateDir string) Log {
	return Log{Dir: filepath.Join(stateDir, segmentDirName), HeadPath: filepath.Join(stateDir, headFileName), MaxSegmentBytes: DefaultMaxSegmentBytes}
}

// ListSegments returns the paths of the segments, oldest first.
func (l Log) ListSegments() ([]string, error) {
	entries, err := os.ReadDir(l.Dir)
	if err != nil && !errors.Is(err, os.ErrNotExist) {
		return nil, err
	}
	var paths []string
	for _, entry := range entries {
		if isSegment(entry) {
			paths = append(paths, filepath.Join(l.Dir, entry.Name()))
		}
	}
	return paths, nil
}

func isSegment(entry os.DirEntry) bool {
	return strings.HasSuffix(entry.Name(), segmentSuffix) && !strings.HasPrefix(entry.Name(), ".")
}

// ComputeSize returns the bytes in all segments.
func (l Log) ComputeSize() (totalBytes int64) {
	segments, _ := l.ListSegments() // the reader reports the error
	for _, path := range segments {
		if info, err := os.Stat(path); err == nil {
			totalBytes += info.Size()
		}
	}
	return totalBytes
}

// getSegmentPath returns the path of the segment that starts with the record firstSeq.
func (l Log) getSegmentPath(firstSeq int64) string {
	return filepath.Join(l.Dir, fmt.Sprintf("%012d%s", firstSeq, segmentSuffix))
}

// parseFirstSeq returns the seq in a segment's file name, or 0 if the name has none.
func parseFirstSeq(path string) int64 {
	seq, _ := strconv.ParseInt(strings.TrimSuffix(filepath.Base(path), segmentSuffix), 10, 64)
	return seq
}

// IsSavedAnswersFile reports whether path, which may be from another operating system, is that of the saved answers.
func IsSavedAnswersFile(path string) bool {
	return strings.HasSuffix(strings.ReplaceAll(path, `\`, "/"), "/elicit-hook.d/always.toml")
}
