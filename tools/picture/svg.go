package main

import (
	"fmt"
	"html"
	"strings"
)

// These sizes are in pixels.
const (
	cellWidth = 8
	rowHeight = 17
	margin    = 14
	width     = columnCount*cellWidth + 2*margin
)

// A panel is a part of a screen, under a caption.
type panel struct {
	caption string
	rows    []row
}

// renderSVG puts the panels one below the other.
func renderSVG(panels []panel) string {
	var body strings.Builder
	y := 0
	for _, p := range panels {
		fmt.Fprintf(&body, `<rect y="%d" width="%d" height="28" fill="#343a46"/>`+"\n", y, width)
		fmt.Fprintf(&body, `<text x="%d" y="%d" font-family="sans-serif" font-size="14" font-weight="bold">%s</text>`+"\n",
			margin, y+19, html.EscapeString(p.caption))
		y += 32
		for _, r := range p.rows {
			y += rowHeight
			fmt.Fprintf(&body, `<text x="%d" y="%d" xml:space="preserve">%s</text>`+"\n", margin, y, renderRow(r))
		}
		y += margin
	}
	return fmt.Sprintf(`<svg xmlns="http://www.w3.org/2000/svg" width="%[1]d" height="%[2]d" viewBox="0 0 %[1]d %[2]d" `+
		`font-family="Menlo,Consolas,'DejaVu Sans Mono',monospace" font-size="13" fill="#eee">
<rect width="%[1]d" height="%[2]d" fill="#16181d"/>
%[3]s</svg>
`, width, y, &body)
}

func renderRow(r row) string {
	var out strings.Builder
	for _, s := range r {
		attributes := ""
		if s.color != "" {
			attributes += ` fill="` + s.color + `"`
		}
		if s.bold {
			attributes += ` font-weight="bold"`
		}
		if attributes == "" || strings.TrimSpace(s.text) == "" {
			out.WriteString(html.EscapeString(s.text))
		} else {
			fmt.Fprintf(&out, "<tspan%s>%s</tspan>", attributes, html.EscapeString(s.text))
		}
	}
	return strings.TrimRight(out.String(), " ")
}
