package report

import (
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"

	"elicit-hook/internal/text"
)

// Text is an untrusted string. It prints with control characters and direction overrides escaped,
// which html/template does not do.
type Text string

func (t Text) String() string { return text.EscapeControls(string(t)) }

const maxTextBytes = 300

// newText returns a truncated copy of s, which does not retain the log line in memory.
func newText(s string) Text { return Text(strings.Clone(text.Truncate(s, maxTextBytes))) }

// formatNumber adds thousands separators.
func formatNumber(n int64) string {
	digits := strconv.FormatInt(n, 10)
	for i := len(digits) - 3; i > 0; i -= 3 {
		digits = digits[:i] + "," + digits[i:]
	}
	return digits
}

func abbreviateNumber(n int64) string {
	switch {
	case n >= 1e6:
		return fmt.Sprintf("%gM", float64(n)/1e6)
	case n >= 1e3:
		return fmt.Sprintf("%gk", float64(n)/1e3)
	}
	return formatNumber(n)
}

// formatPercent returns 0% only if n is 0, and 100% only if n is total.
func formatPercent(n, total int64) string {
	rounded := math.Round(100 * float64(n) / float64(max(1, total)))
	switch {
	case rounded == 0 && n > 0:
		return "<1%"
	case rounded == 100 && n < total:
		return ">99%"
	}
	return fmt.Sprintf("%.0f%%", rounded)
}

func formatCount(n int64, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return formatNumber(n) + " " + noun
}

func formatDate(t time.Time) string { return formatTimestamp(t, "2 Jan 2006") }
func formatTime(t time.Time) string { return formatTimestamp(t, "2 Jan 2006, 15:04") }

func formatTimestamp(t time.Time, layout string) string {
	if t.IsZero() {
		return "an unknown time"
	}
	return t.Format(layout)
}
