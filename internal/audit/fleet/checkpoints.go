package fleet

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"strings"

	"elicit-hook/internal/audit"
	"elicit-hook/internal/text"
)

// Checkpoint is one line of what verify prints.
type Checkpoint struct {
	Head audit.Head
	Dir  string // empty if verify was given only one log
}

func (c Checkpoint) String() string {
	if c.Dir == "" {
		return c.Head.String()
	}
	return c.Head.String() + "  " + text.EscapeControls(c.Dir)
}

// ReadCheckpoints reads what verify printed earlier.
func ReadCheckpoints(r io.Reader) (checkpoints []Checkpoint, err error) {
	heads := map[string]audit.Head{}
	lines := bufio.NewScanner(r)
	for lineNumber := 1; lines.Scan(); lineNumber++ {
		line := strings.TrimSpace(strings.TrimPrefix(lines.Text(), "\uFEFF"))
		if line == "" {
			continue
		}
		if strings.Contains(line, "\x00") {
			return nil, errors.New("the file looks like UTF-16; save it as UTF-8")
		}
		if strings.Contains(line, "\r") {
			return nil, fmt.Errorf("line %d has a carriage return inside; save the file with LF or CRLF line ends", lineNumber)
		}
		headText := strings.Fields(line)[0]
		head, err := audit.ParseHead(headText)
		if err != nil || head.Seq < 0 {
			return nil, fmt.Errorf("line %d does not start with SEQ:HASH; keep only what `elicit-hook verify` prints on stdout", lineNumber)
		}
		dir := strings.TrimSpace(line[len(headText):])
		previousHead, isDuplicate := heads[dir]
		if isDuplicate && previousHead != head {
			return nil, fmt.Errorf("line %d gives a second head for the same log; keep the output of one run", lineNumber)
		}
		if !isDuplicate {
			heads[dir] = head
			checkpoints = append(checkpoints, Checkpoint{head, dir})
		}
	}
	if checkpoints == nil && lines.Err() == nil {
		return nil, errors.New("the file holds no head; give what `elicit-hook verify` printed earlier, and send the new output to another file")
	}
	return checkpoints, lines.Err()
}

// matchByPath assigns each log the checkpoint with its path. The copies may have moved, so it compares the shortest
// path suffix that only one log and one checkpoint have, and that has at least Log.Depth elements.
func matchByPath(results []*LogResult, checkpoints []Checkpoint) {
	if len(results) == 1 && len(checkpoints) == 1 && checkpoints[0].Dir == "" {
		results[0].checkpoint = &checkpoints[0]
		return
	}
	checkpointsBySuffix := map[string][]*Checkpoint{}
	for i := range checkpoints {
		for _, suffix := range listPathSuffixes(checkpoints[i].Dir) {
			checkpointsBySuffix[suffix] = append(checkpointsBySuffix[suffix], &checkpoints[i])
		}
	}
	suffixes := make([][]string, len(results))
	logCounts := map[string]int{}
	for i, result := range results {
		path, _ := filepath.Abs(result.Log.Dir) // on an error, the log is matched by its records
		suffixes[i] = listPathSuffixes(text.EscapeControls(path))
		for _, suffix := range suffixes[i] {
			logCounts[suffix]++
		}
	}
	for i, result := range results {
		for j, suffix := range suffixes[i] {
			if j+1 >= result.Log.Depth && logCounts[suffix] == 1 && len(checkpointsBySuffix[suffix]) == 1 {
				result.checkpoint = checkpointsBySuffix[suffix][0]
				break
			}
		}
	}
}

// listPathSuffixes returns USER, HOST/USER and so on, for a log's directory with either path separator.
func listPathSuffixes(dir string) (suffixes []string) {
	elements := strings.FieldsFunc(dir, func(r rune) bool { return r == '/' || r == '\\' })
	if len(elements) > 0 && elements[len(elements)-1] == "audit" {
		elements = elements[:len(elements)-1]
	}
	for i := range slices.Backward(elements) {
		suffixes = append(suffixes, strings.Join(elements[i:], "/"))
	}
	return suffixes
}
