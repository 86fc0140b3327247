package audit

import (
	"strconv"
	"strings"

	"elicit-hook/internal/digest"
)

// maxCorruptCount caps the count of consecutive corrupt lines, which recovery records store.
const maxCorruptCount = 1000

// A chain validates the lines of a log. Appending and verifying both use it, so they agree on
// what a crash can leave behind.
type chain struct {
	head Head // the last valid record
	// These describe the corrupt lines since head.
	corruptCount    int
	firstCorrupt    Line
	lastCorruptHash string
	isSuspicious    bool // an interrupted write cannot have left one of them
}

// A ChainLink is a line with the parts that link it into the chain. They are zero if it is not a record.
type ChainLink struct {
	line       Line
	seq        int64
	prev, hash string
	event      Event
}

// ComputeLink validates and hashes the line. That is most of the work of verifying, and needs no other line.
func (l Line) ComputeLink() ChainLink {
	if !l.IsRecord() {
		return ChainLink{line: l}
	}
	return ChainLink{line: l, seq: l.Seq(), prev: l.findPrev(), hash: digest.SHA256(l.Text), event: l.Event()}
}

// findPrev returns the record's prev. The writer puts it last, and trying the suffix first saves a pass over the line.
func (l Line) findPrev() string {
	const key = `,"prev":"`
	suffix := l.Text[max(0, len(l.Text)-len(key)-len(genesisHash)-len(`"}`)):]
	if hash := strings.TrimSuffix(strings.TrimPrefix(suffix, key), `"}`); len(hash) == len(genesisHash) && !strings.ContainsAny(hash, `"\`) {
		return hash
	}
	return l.Field("prev")
}

// IsRecord reports whether the line is a record, and not a corrupt line.
func (l ChainLink) IsRecord() bool { return l.seq > 0 }

// Head returns the record's number and hash.
func (l ChainLink) Head() Head { return Head{l.seq, l.hash} }

// Event returns the kind of the record.
func (l ChainLink) Event() Event { return l.event }

func (c *chain) addCorruptLine(line Line) {
	if !c.isTornWrite(line) {
		c.isSuspicious = true
	}
	c.lastCorruptHash = digest.SHA256(line.Text)
	if c.corruptCount == 0 {
		c.firstCorrupt = line
	}
	c.corruptCount = min(c.corruptCount+1, maxCorruptCount)
}

// isTornWrite reports whether an interrupted write could have left a line. That leaves the start
// of the next record or, after a power cut, zeros.
func (c *chain) isTornWrite(line Line) bool {
	if !line.IsTerminated {
		return true
	}
	start := `{"v":` + strconv.Itoa(FormatVersion) + `,"seq":` + strconv.FormatInt(c.head.Seq+1, 10) + `,`
	return line.Text != "" &&
		(strings.HasPrefix(line.Text, start) || strings.HasPrefix(start, line.Text) || strings.Contains(line.Text, "\x00"))
}

// isNextRecord reports whether a record is the next in the chain. After corrupt lines, only a recovery
// record that describes exactly those lines is.
func (c *chain) isNextRecord(link ChainLink) bool {
	if link.seq != c.head.Seq+1 {
		return false
	}
	if c.corruptCount == 0 {
		return link.prev == c.head.Hash
	}
	recovered := link.line.Get("recovered")
	return link.event == EventRecovery && link.prev == c.lastCorruptHash &&
		recovered.Get("after").Str == c.head.Hash && recovered.Get("lines").Int() == int64(c.corruptCount)
}

// advanceHead makes a record the head of the chain.
func (c *chain) advanceHead(link ChainLink) { *c = chain{head: Head{link.seq, link.hash}} }
