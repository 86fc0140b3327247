package correlation

import (
	"fmt"
	"strconv"
	"strings"

	"elicit-hook/internal/claudecode"
	"elicit-hook/internal/digest"
	"elicit-hook/internal/fsutil"
)

// checkpointPrefix starts a line of a call's file that continues with PATH_HASH:OFFSET:DIGEST.
const checkpointPrefix = "scanned:"

// parseCheckpoint ignores a line that a full disk has truncated.
func (c *openCall) parseCheckpoint(line string) {
	parts := strings.Split(strings.TrimPrefix(line, checkpointPrefix), ":")
	if len(parts) != 3 || !digest.IsHashKey(parts[2]) {
		return
	}
	if offset, err := strconv.ParseInt(parts[1], 10, 64); err == nil && offset >= 0 {
		c.checkpoints[parts[0]] = claudecode.TranscriptPosition{Offset: offset, Digest: parts[2]}
	}
}

// listScanStarts returns, by path, where each transcript may start to say something new about c.
func (c *openCall) listScanStarts(p *claudecode.Payload) map[string]claudecode.TranscriptPosition {
	ownPath := c.TranscriptPath
	if c.SessionID == p.SessionID { // Claude Code moves the file when the session enters or leaves a worktree
		ownPath = p.GetTranscriptPath(c.Call.AgentID)
	}
	starts := map[string]claudecode.TranscriptPosition{ownPath: {Offset: c.Offset}}
	if c.TaskID != "" && ownPath != p.TranscriptPath {
		starts[p.TranscriptPath] = claudecode.TranscriptPosition{}
	}
	for path := range starts {
		if checkpoint, found := c.checkpoints[digest.HashKey(path)]; found {
			starts[path] = checkpoint
		}
	}
	return starts
}

// saveCheckpoints makes later scans for c start where that of status ended. The file of c must reflect status.
func (c *openCall) saveCheckpoints(p *claudecode.Payload, status claudecode.TranscriptStatus) {
	for path, start := range c.listScanStarts(p) {
		if end, found := status.Ends[path]; found && end != start {
			line := fmt.Sprintf("\n%s%s:%d:%s", checkpointPrefix, digest.HashKey(path), end.Offset, end.Digest)
			_ = fsutil.AppendFile(c.path, 0, line) // without it, the same part is read again
		}
	}
}
