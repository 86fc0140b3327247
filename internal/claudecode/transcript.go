package claudecode

import (
	"bufio"
	"bytes"
	"io"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"elicit-hook/internal/digest"
	"elicit-hook/internal/fsutil"
)

// TranscriptStatus is what a transcript says about calls, some of which get no hook event at their end. The
// format is not documented, so whatever is not found here simply stays open.
type TranscriptStatus struct {
	Started   map[string]bool               // by call id: the model has made it
	Failed    map[string]time.Time          // by call id: when Claude Code stopped waiting for it
	Denied    map[string]bool               // by call id: it failed because it was refused, so it never ran
	TasksDone map[string]bool               // by background task id
	Ends      map[string]TranscriptPosition // by path: the end of the last complete line that was read
}

// GetTranscriptPath returns the file that holds the calls of a subagent, or with none, of the main conversation.
func (p *Payload) GetTranscriptPath(agentID string) string {
	if agentID == "" || p.TranscriptPath == "" {
		return p.TranscriptPath
	}
	return filepath.Join(strings.TrimSuffix(p.TranscriptPath, ".jsonl"), "subagents", "agent-"+filepath.Base(agentID)+".jsonl")
}

// TranscriptPosition is a byte offset in a transcript.
type TranscriptPosition struct {
	Offset int64
	// Digest, unless it is "", covers the bytes just before Offset, and so shows whether the file was replaced.
	Digest string
}

// ScanTranscripts reads each transcript in starts from the earliest of its positions, or whole if it was truncated or replaced.
func ScanTranscripts(starts map[string][]TranscriptPosition) TranscriptStatus {
	status := TranscriptStatus{map[string]bool{}, map[string]time.Time{}, map[string]bool{}, map[string]bool{}, map[string]TranscriptPosition{}}
	for path, positions := range starts {
		status.scanFile(path, positions)
	}
	return status
}

func (s TranscriptStatus) scanFile(path string, starts []TranscriptPosition) {
	const maxScanBytes = 256 << 20
	file, size, err := fsutil.OpenRegular(path, os.O_RDONLY)
	if err != nil {
		return
	}
	defer file.Close()
	offset := size
	for _, start := range starts {
		if start.Offset > size || start.Digest != "" && start.Digest != hashPrecedingBytes(file, start.Offset) {
			start.Offset = 0
		}
		offset = min(offset, start.Offset)
	}
	lines := bufio.NewScanner(io.NewSectionReader(file, offset, min(size-offset, maxScanBytes)))
	lines.Buffer(make([]byte, min(size-offset+1, 64<<10)), maxScanBytes)
	lines.Split(func(data []byte, atEOF bool) (int, []byte, error) {
		advance, line, err := bufio.ScanLines(data, atEOF)
		if bytes.HasSuffix(data[:advance], []byte("\n")) { // a line that is still being written is read again
			offset += int64(advance)
		}
		return advance, line, err
	})
	contains := func(marker string) bool { return bytes.Contains(lines.Bytes(), []byte(marker)) }
	for lines.Scan() {
		if contains(`"tool_use"`) || contains(`"tool_result"`) || contains("<task-id>") {
			s.addEntry(gjson.Parse(lines.Text()))
		}
	}
	s.Ends[path] = TranscriptPosition{offset, hashPrecedingBytes(file, offset)}
}

// hashPrecedingBytes hashes the 4 KiB before offset. After a read error, the hash differs from that of the content.
func hashPrecedingBytes(file *os.File, offset int64) string {
	start := max(0, offset-4<<10)
	data, _ := io.ReadAll(io.NewSectionReader(file, start, offset-start))
	return digest.HashKey(string(data))
}

func (s TranscriptStatus) addEntry(entry gjson.Result) {
	if entry.Get("message.role").Str == "assistant" { // its "type" comes after the message, which can be long
		for _, block := range entry.Get("message.content").ForEach {
			s.Started[block.Get("id").Str] = true
		}
		return
	}
	switch entry.Get("type").Str {
	case "queue-operation":
		if rest, ok := strings.CutPrefix(entry.Get("content").Str, "<task-notification>\n<task-id>"); ok {
			task, _, _ := strings.Cut(rest, "<")
			s.TasksDone[task] = true
		}
	case "user":
		timestamp, err := time.Parse(time.RFC3339, entry.Get("timestamp").Str)
		// The first marks a plain No or Escape at the permission prompt, and the second every other refusal.
		isDenied := entry.Get("toolDenialBeforeRun").Bool() || entry.Get("permissionDecision.decision").Str == "reject"
		for _, block := range entry.Get("message.content").ForEach {
			if block.Get("type").Str != "tool_result" || !block.Get("is_error").Bool() || err != nil {
				continue
			}
			id := block.Get("tool_use_id").Str
			s.Failed[id] = timestamp
			s.Denied[id] = isDenied
		}
	}
}
