package audit

import (
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/tidwall/gjson"
)

// MaxLineBytes is the maximum size of a record in bytes. Readers truncate a longer line.
const MaxLineBytes = 1 << 20

// Line is one line of a segment, without its newline.
type Line struct {
	Text         string
	Segment      string
	Offset, End  int64
	IsTerminated bool // it ends in a newline
}

// IsRecord reports whether the line is a JSON object with a valid seq. Any other line is corrupt.
func (l Line) IsRecord() bool {
	seq := l.Seq()
	return seq > 0 && seq <= maxSeq && strings.HasPrefix(l.Text, "{") && gjson.Valid(l.Text)
}

// Get returns the value at a gjson path. It is cheaper than Decode for a few fields.
func (l Line) Get(path string) gjson.Result { return gjson.Get(l.Text, path) }

// Seq returns the record's sequence number.
func (l Line) Seq() int64 {
	if seq, _, isStandard := l.cutSeq(); isStandard {
		return seq
	}
	return l.Get("seq").Int()
}

// cutSeq parses the start of a line whose keys are in the writer's order, and returns the rest from the value of time on.
// Every reader needs the seq and the event of every line, and gjson takes several times as long to find them.
func (l Line) cutSeq() (seq int64, rest string, isStandard bool) {
	rest, hasPrefix := strings.CutPrefix(l.Text, `{"v":1,"seq":`)
	digitCount := max(0, strings.IndexByte(rest, ','))
	seq, err := strconv.ParseInt(rest[:digitCount], 10, 64)
	rest, hasTime := strings.CutPrefix(rest[digitCount:], `,"time":"`)
	return seq, rest, hasPrefix && err == nil && hasTime
}

// Field returns the string at path, or "".
func (l Line) Field(path string) string { return l.Get(path).Str }

// Event returns the kind of the record.
func (l Line) Event() Event {
	_, rest, isStandard := l.cutSeq()
	timestamp, rest, _ := strings.Cut(rest, `"`)
	rest, hasEvent := strings.CutPrefix(rest, `,"event":"`)
	event, _, isClosed := strings.Cut(rest, `"`)
	if isStandard && hasEvent && isClosed && !strings.Contains(timestamp, `\`) && !strings.Contains(event, `\`) {
		return Event(event)
	}
	return Event(l.Field("event"))
}

// FormatLocation returns the line's segment and offset, for messages.
func (l Line) FormatLocation() string { return fmt.Sprintf("%s at byte %d", l.Segment, l.Offset) }

// parseTime returns the record's time, or the zero time if it is invalid.
func (l Line) parseTime() time.Time {
	t, _ := time.Parse(time.RFC3339, l.Field("time"))
	return t
}
