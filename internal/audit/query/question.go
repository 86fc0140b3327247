package query

import (
	"slices"
	"strings"

	"github.com/rivo/uniseg"

	"elicit-hook/internal/audit"
)

// A question is the table's last cell, in the pieces that can go on lines of their own. Its text is escaped for a terminal.
type question struct {
	prefix, tool, message   string
	arguments               audit.Pairs
	answer, outcome, reason string
}

// maxLines is how many lines one piece of a question can take.
const maxLines = 3

// String returns the whole on one line.
func (q *question) String() string {
	call := q.tool
	if q.arguments != nil {
		call += "(" + q.arguments.String() + ")"
	}
	return q.prefix + joinNonEmpty(" ", joinNonEmpty(": ", call, q.message), q.answer, q.outcome, q.reason)
}

// formatLines fits the question in a cell. The overflow goes on indented lines. A tableWidth of zero is unlimited.
func (q *question) formatLines(cellWidth, tableWidth int) (cell string, lines []string) {
	singleLine := q.String()
	lineWidth := max(1, tableWidth-len(indent))
	if tableWidth == 0 || measureWidth(singleLine) <= cellWidth {
		return singleLine, nil
	}
	cell = q.prefix + joinNonEmpty(": ", q.tool, q.message)
	message := ""
	if measureWidth(cell) > cellWidth && q.prefix+q.tool != "" {
		cell = q.prefix + q.tool
		message = truncateToWidth(q.message, lineWidth)
	}
	if cell == "" {
		return truncateToWidth(singleLine, cellWidth), nil
	}
	arguments := q.arguments.Truncate(maxLines*lineWidth - lineWidth/4) // wrapping at spaces loses some room
	for _, part := range []string{message, arguments, q.answer, q.outcome, truncateToWidth(q.reason, lineWidth)} {
		last := len(lines) - 1
		switch {
		case part == "":
		case last >= 0 && measureWidth(lines[last])+columnGap+measureWidth(part) <= lineWidth:
			lines[last] += strings.Repeat(" ", columnGap) + part
		default:
			lines = append(lines, wrapText(part, lineWidth)...)
		}
	}
	return truncateToWidth(cell, cellWidth), lines
}

// wrapText breaks s into at most maxLines lines of maxWidth, and truncates the last.
func wrapText(s string, maxWidth int) (lines []string) {
	for measureWidth(s) > maxWidth && len(lines) < maxLines-1 {
		line := strings.TrimSuffix(truncateToWidth(s, maxWidth), ellipsis)
		if spaceIndex := strings.LastIndexByte(line, ' '); spaceIndex > len(line)/2 {
			line = line[:spaceIndex+1]
		}
		lines = append(lines, line)
		s = s[len(line):]
	}
	return append(lines, truncateToWidth(s, maxWidth))
}

// joinNonEmpty puts a separator between the pieces that are not empty.
func joinNonEmpty(separator string, parts ...string) string {
	return strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part == "" }), separator)
}

// encloseNonEmpty returns s between two marks, or "" if it is empty.
func encloseNonEmpty(prefix, s, suffix string) string {
	if s == "" {
		return ""
	}
	return prefix + s + suffix
}

func measureWidth(s string) int {
	if !strings.ContainsFunc(s, func(r rune) bool { return r > '~' }) {
		return len(s)
	}
	return uniseg.StringWidth(s)
}

// truncateToWidth truncates s to maxWidth terminal cells.
func truncateToWidth(s string, maxWidth int) string {
	if maxWidth <= 0 {
		return ""
	}
	if measureWidth(s) <= maxWidth {
		return s
	}
	rest := s
	state := -1
	for {
		_, after, w, next := uniseg.FirstGraphemeClusterInString(rest, state)
		maxWidth -= w
		if maxWidth < 1 || after == "" {
			return s[:len(s)-len(rest)] + ellipsis
		}
		rest = after
		state = next
	}
}
