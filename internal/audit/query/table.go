package query

import (
	"bufio"
	"cmp"
	"io"
	"slices"
	"strings"
	"time"

	"elicit-hook/internal/audit"
	"elicit-hook/internal/text"
)

// Table prints exchanges in columns. It sizes them by the first rows, so that it can stream.
type Table struct {
	Width         int // of the terminal; zero is unlimited
	UseColor      bool
	ShowHostnames bool // there are several logs
	RowCount      int  // printed so far

	filter      *Filter
	out         *bufio.Writer
	joiner      *rowJoiner
	exchanges   tailBuffer[*audit.Exchange]
	pendingRows []row // buffered until the columns are sized
	widths      []int
}

// A row is the cells of an exchange, escaped for a terminal.
type row struct {
	cells    []string // all but the last
	question question
	color    text.Color
}

const (
	sizingRowCount = 200
	columnGap      = 2
	indent         = "    " // of the lines that continue a row
	ellipsis       = "…"
)

// OpenSink prepares the table to print the rows of search to w. If limit is not zero, it starts with only the last limit rows.
func (t *Table) OpenSink(search *Search, w io.Writer, limit int) Sink {
	t.filter = &search.Filter
	t.out = bufio.NewWriterSize(w, bufferSize)
	t.joiner = newRowJoiner(search.Follow, t.addExchange)
	t.exchanges = tailBuffer[*audit.Exchange]{limit: limit, emit: t.addRow}
	return t
}

// Add implements Sink.
func (t *Table) Add(entry *audit.Entry) error { return t.joiner.Add(entry) }

// Flush implements Sink.
func (t *Table) Flush() error {
	return cmp.Or(t.joiner.flushAt(time.Now()), t.exchanges.flush(), t.printPending())
}

func (t *Table) addExchange(x *audit.Exchange) error {
	// Among the last rows, an outcome may be an orphan only because reading began after its request.
	if !t.exchanges.isBuffering() {
		t.filter.markOrphanOutcome(x)
	}
	for _, selected := range t.filter.SelectRows(x) {
		if t.joiner.follow && !updatePrintedState(selected) {
			continue
		}
		if err := t.exchanges.add(selected); err != nil {
			return err
		}
	}
	return nil
}

func (t *Table) addRow(x *audit.Exchange) error {
	t.RowCount++
	if t.widths != nil {
		return t.printRow(t.formatRow(x))
	}
	t.pendingRows = append(t.pendingRows, t.formatRow(x))
	if len(t.pendingRows) == sizingRowCount {
		return t.printPending()
	}
	return nil
}

func (t *Table) newRow(color text.Color, q question, cells ...string) row {
	const hostnameColumn = 2
	if !t.ShowHostnames {
		cells = slices.Delete(cells, hostnameColumn, hostnameColumn+1)
	}
	for i, cell := range cells {
		cells[i] = text.EscapeControls(cell)
	}
	return row{cells, q, color}
}

func (t *Table) printPending() error {
	if len(t.pendingRows) > 0 {
		header := t.newRow(text.Bold, question{message: "QUESTION"}, "#", "TIME", "HOST", "SERVER", "ANSWER", "BY")
		rows := slices.Insert(t.pendingRows, 0, header)
		t.pendingRows = nil
		t.sizeColumns(rows)
		for _, r := range rows {
			_ = t.printRow(r) // Flush repeats the error
		}
	}
	return t.out.Flush()
}

// sizeColumns gives each column what it needs, then takes from the widest until the question has room.
func (t *Table) sizeColumns(rows []row) {
	const maxWidth, minWidth, minQuestionWidth = 32, 6, 20
	const firstShrinkableColumn, minFollowWidth = 2, 14
	questionColumn := len(rows[0].cells)
	byColumn := questionColumn - 1
	answerColumn := questionColumn - 2
	t.widths = make([]int, questionColumn+1)
	for _, r := range rows {
		for i, cell := range r.cells {
			t.widths[i] = max(t.widths[i], min(maxWidth, measureWidth(cell)))
		}
	}
	t.widths[answerColumn] = max(t.widths[answerColumn], len("cancelled"))
	if t.joiner.follow { // later rows may be wider than the first
		for i := firstShrinkableColumn; i <= byColumn; i++ {
			t.widths[i] = max(t.widths[i], minFollowWidth)
		}
		t.widths[0] += 2
	}
	if t.Width == 0 {
		return
	}
	for {
		t.widths[questionColumn] = t.Width
		for _, w := range t.widths[:questionColumn] {
			t.widths[questionColumn] -= w + columnGap
		}
		widestColumn := byColumn
		for i := firstShrinkableColumn; i < answerColumn; i++ {
			if t.widths[i] > t.widths[widestColumn] {
				widestColumn = i
			}
		}
		if t.widths[questionColumn] >= minQuestionWidth || t.widths[widestColumn] <= minWidth {
			return
		}
		t.widths[widestColumn]--
	}
}

func (t *Table) printRow(r row) error {
	answerColumn := len(r.cells) - 2
	remainingWidth := t.Width
	var out strings.Builder
	for i, cell := range r.cells {
		if t.Width > 0 && i == 0 { // a number may be wider than its column
			cell = truncateToWidth(cell, remainingWidth)
		} else if t.Width > 0 {
			cell = truncateToWidth(cell, min(remainingWidth, t.widths[i]))
		}
		cellWidth := measureWidth(cell)
		if r.color == text.Bold || i == answerColumn {
			cell = t.colorize(cell, r.color)
		}
		paddedWidth := max(cellWidth, t.widths[i]) + columnGap
		out.WriteString(cell)
		out.WriteString(strings.Repeat(" ", paddedWidth-cellWidth))
		remainingWidth -= paddedWidth
		if t.Width > 0 && remainingWidth <= 0 {
			break
		}
	}
	cell, continuation := r.question.formatLines(remainingWidth, t.Width)
	if r.color == text.Bold {
		cell = t.colorize(cell, text.Bold)
	}
	out.WriteString(cell)
	err := t.printLine(out.String())
	for _, line := range continuation {
		err = t.printLine(indent + line) // the writer repeats an earlier error
	}
	return err
}

func (t *Table) colorize(cell string, color text.Color) string {
	if !t.UseColor {
		return cell
	}
	return text.Colorize(color, cell)
}

func (t *Table) printLine(line string) error {
	_, err := t.out.WriteString(strings.TrimRight(line, " ") + "\n")
	return err
}
