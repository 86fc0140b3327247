package audit

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"iter"
	"os"
	"slices"
	"time"

	"elicit-hook/internal/fsutil"
)

// Cursor reads lines in order. It holds a file until it reaches the end or is closed.
type Cursor struct {
	segments []string
	offset   int64
	file     *os.File
	reader   *bufio.Reader
	err      error
}

func newCursor(segments []string, offset int64) *Cursor {
	return &Cursor{segments: segments, offset: offset, reader: bufio.NewReaderSize(nil, 64<<10)}
}

// Position is an offset in a log. The zero value is its start.
type Position struct {
	Segment string
	Offset  int64
}

// OpenCursor returns a cursor at from. It skips the segments whose last record is before since. That record
// is a segment's latest, because the writer starts a new segment when the clock is set back.
func (l Log) OpenCursor(from Position, since time.Time) (*Cursor, error) {
	segments, err := l.ListSegments()
	segments = slices.DeleteFunc(segments, func(path string) bool {
		return path < from.Segment || !since.IsZero() && endsBefore(path, since)
	})
	if len(segments) == 0 || segments[0] != from.Segment {
		from.Offset = 0
	}
	return newCursor(segments, from.Offset), err
}

func endsBefore(segment string, t time.Time) bool {
	last, _ := findLastRecord(segment) // reading forward reports the error
	return last.IsRecord() && last.Field("time") < t.UTC().Format(TimeLayout)
}

// Next returns the next line, or false at the end or after an error.
func (c *Cursor) Next() (Line, bool) {
	for c.err == nil && len(c.segments) > 0 {
		if c.file == nil {
			c.file, _, c.err = fsutil.OpenRegular(c.segments[0], os.O_RDONLY)
			if c.err != nil {
				break
			}
			c.reader.Reset(io.NewSectionReader(c.file, c.offset, 1<<62))
		}
		line := c.readLine()
		if line.End > line.Offset {
			return line, true
		}
		c.Close()
		c.segments = c.segments[1:]
		c.offset = 0
	}
	c.Close()
	return Line{}, false
}

func (c *Cursor) readLine() Line {
	line := Line{Segment: c.segments[0], Offset: c.offset}
	for {
		chunk, err := c.reader.ReadSlice('\n')
		c.offset += int64(len(chunk))
		if len(line.Text) <= MaxLineBytes {
			line.Text += string(bytes.TrimSuffix(chunk, []byte{'\n'}))
		}
		if !errors.Is(err, bufio.ErrBufferFull) {
			line.End = c.offset
			line.IsTerminated = err == nil
			if !errors.Is(err, io.EOF) {
				c.err = err
			}
			if !line.IsTerminated { // bytes that a writer appends now must not become a separate line
				c.reader.Reset(bytes.NewReader(nil))
			}
			return line
		}
	}
}

// Err returns the error that stopped Next.
func (c *Cursor) Err() error { return c.err }

// Close releases the cursor's file.
func (c *Cursor) Close() {
	if c.file != nil {
		_ = c.file.Close()
		c.file = nil
	}
}

// ReadBackward returns the lines from the newest to the oldest. An error is the last item.
func (l Log) ReadBackward() iter.Seq2[Line, error] {
	return func(yield func(Line, error) bool) {
		segments, err := l.ListSegments()
		for i, hasMore := len(segments)-1, true; i >= 0 && hasMore; i-- {
			hasMore, err = readBackward(segments[i], func(line Line) bool { return yield(line, nil) })
		}
		if err != nil {
			yield(Line{}, err)
		}
	}
}

// findLastRecord returns the last line of segment that is a record, or the zero Line if there is none.
func findLastRecord(segment string) (last Line, err error) {
	_, err = readBackward(segment, func(line Line) bool {
		if line.IsRecord() {
			last = line
		}
		return last.Text == ""
	})
	return last, err
}

func readBackward(path string, yield func(Line) bool) (hasMore bool, err error) {
	f, end, err := fsutil.OpenRegular(path, os.O_RDONLY)
	if err != nil {
		return false, err
	}
	defer f.Close()
	var buffer []byte
	for windowBytes := int64(4 << 10); end > 0; windowBytes = min(windowBytes*4, MaxLineBytes+2) {
		start := max(0, end-windowBytes)
		buffer = slices.Grow(buffer[:0], int(end-start))[:end-start]
		if _, err := f.ReadAt(buffer, start); err != nil {
			return false, err
		}
		for rest := buffer; len(rest) > 0; {
			body, isTerminated := bytes.CutSuffix(rest, []byte{'\n'})
			lineStart := bytes.LastIndexByte(body, '\n') + 1
			if lineStart == 0 && start > 0 && len(rest) < MaxLineBytes+2 {
				break // the line starts before this window
			}
			line := Line{Text: string(body[lineStart:]), Segment: path, Offset: start + int64(lineStart), End: end, IsTerminated: isTerminated}
			if !yield(line) {
				return false, nil
			}
			rest = rest[:lineStart]
			end = line.Offset
		}
	}
	return true, nil
}
