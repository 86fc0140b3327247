package main

import (
	"fmt"
	"os"

	"elicit-hook/internal/text"
)

// usesColor reports whether stdout takes colour. The reply to /elicit is not a terminal, so it never does.
func (a *app) usesColor() bool {
	return isTerminal(a.stdout) && os.Getenv("NO_COLOR") == "" && os.Getenv("TERM") != "dumb"
}

// printLabeledLine is printLine with label in front, which is in color if stdout takes colour.
func (a *app) printLabeledLine(color text.Color, label, format string, args ...any) {
	if a.usesColor() {
		fmt.Fprint(a.stdout, text.Colorize(color, label))
	} else {
		fmt.Fprint(a.stdout, text.EscapeControls(label))
	}
	a.printLine(format, args...)
}
