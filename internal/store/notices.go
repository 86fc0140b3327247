package store

import (
	"os"
	"strings"
	"time"

	"elicit-hook/internal/digest"
	"elicit-hook/internal/fsutil"
	"elicit-hook/internal/mcp"
)

// A server's notices are queued in one file, a line each. A problem's line starts with problemPrefix, and
// an empty line stands for an answer that exceeded the size limit. A line about a call starts with its key and a tab.
const (
	noticePrefix  = "receipts-"
	problemPrefix = "!"
)

// Notices are the queued lines to show to the person.
type Notices struct {
	Problems, Answers []string
	// OmittedCount counts further answers, whose lines were not kept.
	OmittedCount int
	// IsIncomplete says that a line could not be stored, or cannot be read.
	IsIncomplete bool
}

func (s Session) getNoticePath(server string) string {
	return s.Path(noticePrefix + digest.HashKey(mcp.NormalizeToolName(server)))
}

// AddAnswerNotice queues a line about a successful answer. Past maxFileBytes, it is only counted.
func (s Session) AddAnswerNotice(server, line string) error {
	const maxFileBytes = 64 << 10
	path := s.getNoticePath(server)
	if info, err := os.Lstat(path); err == nil && info.Size() >= maxFileBytes {
		line = ""
	}
	return fsutil.AppendFile(path, os.O_CREATE, line+"\n")
}

// SetCallNotice is AddAnswerNotice for a line that replaces any that is queued for the same call.
func (s Session) SetCallNotice(server, callID, line string) error {
	return s.AddAnswerNotice(server, digest.HashKey(callID)+"\t"+line)
}

// AddProblemNotice queues a line that the person must see, whatever the size of the queue.
func (s Session) AddProblemNotice(server, line string) error {
	return fsutil.AppendFile(s.getNoticePath(server), os.O_CREATE, problemPrefix+line+"\n")
}

// DrainNotices returns and deletes the notices queued for server.
func (s Session) DrainNotices(server string) Notices {
	path := s.getNoticePath(server)
	if !fsutil.Exists(path) {
		return Notices{}
	}
	return s.drainNoticeFiles([]string{path})
}

// DrainAllNotices returns and deletes the notices queued for all servers.
func (s Session) DrainAllNotices() Notices {
	paths, err := fsutil.ListDir(s.Path(""), noticePrefix)
	if len(paths) == 0 {
		return Notices{IsIncomplete: err != nil}
	}
	return s.drainNoticeFiles(paths)
}

func (s Session) drainNoticeFiles(paths []string) (notices Notices) {
	const timeout = 100 * time.Millisecond
	// Without the lock a line might be shown twice or lost, which is better than delaying a tool call.
	if unlock, err := s.dir.LockWithin(timeout); err == nil {
		defer unlock()
	}
	indexByCall := map[string]int{}
	for _, path := range paths {
		data, err := fsutil.ReadStateFile(path)
		if fsutil.IsNotExist(err) { // another hook has just taken it
			continue
		}
		removeErr := fsutil.RemoveIfExists(path)
		isComplete := strings.HasSuffix(string(data), "\n") // a full disk leaves an empty file, or part of a line
		notices.IsIncomplete = notices.IsIncomplete || !isComplete || removeErr != nil
		for line := range strings.Lines(string(data)) {
			line = strings.TrimSuffix(line, "\n")
			callKey, callLine, isAboutCall := strings.Cut(line, "\t")
			index, isReplacement := indexByCall[callKey]
			switch problem, isProblem := strings.CutPrefix(line, problemPrefix); {
			case isProblem:
				notices.Problems = append(notices.Problems, problem)
			case line == "":
				notices.OmittedCount++
			case isReplacement:
				notices.Answers[index] = callLine
			case isAboutCall:
				indexByCall[callKey] = len(notices.Answers)
				notices.Answers = append(notices.Answers, callLine)
			default:
				notices.Answers = append(notices.Answers, line)
			}
		}
	}
	return notices
}
