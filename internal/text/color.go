package text

// Color is the parameter of an ANSI SGR escape sequence.
type Color string

// The colours and weights of terminal output.
const (
	Bold   Color = "1"
	Dim    Color = "2"
	Red    Color = "31"
	Green  Color = "32"
	Yellow Color = "33"
)

// Colorize returns s in color, with its own control characters escaped.
func Colorize(color Color, s string) string {
	return "\x1b[" + string(color) + "m" + EscapeControls(s) + "\x1b[0m"
}
