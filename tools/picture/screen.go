package main

import (
	"fmt"
	"strconv"
	"strings"
)

// A style is how text looks. An empty colour is the terminal's own.
type style struct {
	color string
	bold  bool
}

// A span is text in one style.
type span struct {
	style
	text string
}

// A row is one line of the screen.
type row []span

func (r row) contains(text string) bool {
	var plain strings.Builder
	for _, s := range r {
		plain.WriteString(s.text)
	}
	return strings.Contains(plain.String(), text)
}

// parseRows reads what tmux captured. A style lasts across the end of a line.
func parseRows(screen string) (rows []row) {
	var current style
	for line := range strings.SplitSeq(screen, "\n") {
		fragments := strings.Split(line, "\x1b[")
		r := row{{current, fragments[0]}}
		for _, fragment := range fragments[1:] {
			codes, text, _ := strings.Cut(fragment, "m")
			current = current.applyCodes(codes)
			r = append(r, span{current, text})
		}
		rows = append(rows, r)
	}
	return rows
}

// applyCodes applies one escape sequence. Only bold and the colour of text are drawn.
func (s style) applyCodes(codes string) style {
	number, isColor := strings.CutPrefix(codes, "38;5;")
	switch {
	case isColor:
		s.color = formatXtermColor(number)
	case codes == "39":
		s.color = ""
	case codes == "1":
		s.bold = true
	case codes == "0":
		return style{}
	case codes == "0;1":
		return style{bold: true}
	}
	return s
}

// formatXtermColor looks a number up in xterm's colour cube and grey ramp. The first 16 depend on the theme, and get none.
func formatXtermColor(number string) string {
	n, err := strconv.Atoi(number)
	if err != nil || n < 16 {
		return ""
	}
	if n >= 232 {
		grey := 8 + 10*(n-232)
		return fmt.Sprintf("#%02x%02x%02x", grey, grey, grey)
	}
	levels := [6]string{"00", "5f", "87", "af", "d7", "ff"}
	n -= 16
	return "#" + levels[n/36] + levels[n/6%6] + levels[n%6]
}
