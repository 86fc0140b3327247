// Package progress shows how far a long read has come.
package progress

import (
	"fmt"
	"io"
	"time"

	"elicit-hook/internal/audit"
)

// Bar draws one line on a terminal, once a run has lasted long enough to need it. A nil Bar draws nothing.
type Bar struct {
	terminal              io.Writer
	readBytes, totalBytes int64
	lineCount             int
	nextDrawTime          time.Time
	isDrawn               bool
}

// New returns a bar for reading logs.
func New(terminal io.Writer, logs []audit.Log) *Bar {
	b := &Bar{terminal: terminal, nextDrawTime: time.Now().Add(500 * time.Millisecond)}
	for _, log := range logs {
		b.totalBytes += log.ComputeSize()
	}
	return b
}

// Add counts a line as read.
func (b *Bar) Add(line audit.Line) {
	if b == nil {
		return
	}
	b.readBytes += line.End - line.Offset
	b.lineCount++
	if b.lineCount%1024 != 0 || time.Now().Before(b.nextDrawTime) {
		return
	}
	fmt.Fprintf(b.terminal, "\rreading the log: %d%% (%d records)", min(100, 100*b.readBytes/max(1, b.totalBytes)), b.lineCount)
	b.isDrawn = true
	b.nextDrawTime = time.Now().Add(100 * time.Millisecond)
}

// Clear erases the line, so that other output starts on a clean one.
func (b *Bar) Clear() {
	if b != nil && b.isDrawn {
		fmt.Fprint(b.terminal, "\r\x1b[K")
		b.isDrawn = false
	}
}
