// Package tomlfile decodes TOML within limits, keeps the case of keys, and knows their lines.
package tomlfile

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/BurntSushi/toml"

	"elicit-hook/internal/text"
)

// MaxFileBytes is the largest file that is read.
const MaxFileBytes = 4 << 20

// Table is a decoded TOML table.
type Table = map[string]any

// Error is an error at a line of a file.
type Error struct {
	Path    string
	Line    int // 0 if it concerns the whole file
	Message string
	// Detail and Excerpt may quote the file, secrets included, so they stay out of the log.
	Detail  string
	Excerpt []string
}

// FormatSummary is the error without anything that quotes the file.
func (e *Error) FormatSummary() string {
	if e.Line == 0 {
		return e.Path + ": " + e.Message
	}
	return fmt.Sprintf("%s:%d: %s", e.Path, e.Line, e.Message)
}

func (e *Error) Error() string {
	if e.Detail == "" {
		return e.FormatSummary()
	}
	return e.FormatSummary() + ": " + e.Detail
}

// SortByLine puts errs in line order. Those on one line keep their order.
func SortByLine(errs []*Error) {
	slices.SortStableFunc(errs, func(a, b *Error) int { return a.Line - b.Line })
}

// Document is a decoded file.
type Document struct {
	Path  string
	Root  Table
	data  []byte
	lines map[KeyPosition]int
}

// KeyPosition names a key in the Index-th table of a name. An empty Key is the table's header,
// and an empty Table is the top of the file.
type KeyPosition struct {
	Table string
	Index int
	Key   string
}

// NormalizeSource returns a file's text without a byte order mark, and with LF line ends.
func NormalizeSource(data []byte) string {
	return strings.ReplaceAll(strings.TrimPrefix(string(data), "\ufeff"), "\r\n", "\n")
}

// Decode parses data. A byte order mark and CRLF line ends make no difference.
// It refuses escapes that are valid TOML but hardly ever meant, as in "\bprod\b" and "C:\tools".
func Decode(path string, data []byte) (*Document, *Error) {
	source := NormalizeSource(data)
	scanResult, fileErr := scanSource(source, nil)
	if fileErr != nil {
		fileErr.Path = path
		return nil, fileErr
	}
	// Given an interface to fill, the library returns its own tables, with no reflection or case folding.
	var decoded any
	if _, err := toml.Decode(source, &decoded); err != nil {
		return nil, newSyntaxError(path, source, err)
	}
	if scanResult.escapeOffset > 0 {
		return nil, newEscapeError(path, source, scanResult.escapeOffset)
	}
	root, _ := decoded.(Table)
	// After `a.b = 1`, the library drops `a = 2` silently.
	if countValues(root) != scanResult.valueCount {
		return nil, &Error{Path: path, Message: "a key is set both whole and in dotted parts, as in a = 1 and a.b = 2; keep one"}
	}
	return &Document{Path: path, Root: root, data: data}, nil
}

// NewUndecodedDocument returns a document with no Root, for FindLine. Decode must have accepted data.
func NewUndecodedDocument(path string, data []byte) *Document {
	return &Document{Path: path, data: data}
}

func newSyntaxError(path, source string, err error) *Error {
	fileErr := &Error{Path: path, Message: "not valid TOML", Detail: err.Error()}
	if parseErr, ok := errors.AsType[toml.ParseError](err); ok {
		fileErr.Line = getLineNumber(source, max(0, parseErr.Position.Start))
		fileErr.Detail = text.Truncate(parseErr.Message, 200)
		fileErr.Excerpt = text.FormatCaret(source, parseErr.Position.Start)
		if fix := suggestSyntaxFix(source, parseErr); fix != "" {
			fileErr.Detail += "; " + fix
		}
		for _, literal := range []string{"true", "false"} {
			if strings.EqualFold(parseErr.Message, `expected value but found "`+literal+`" instead`) {
				fileErr.Message = "write " + literal + " in lower case"
				fileErr.Detail = ""
			}
		}
	}
	return fileErr
}

// suggestSyntaxFix returns the likely fix of a syntax error, or "".
func suggestSyntaxFix(source string, err toml.ParseError) string {
	start := min(max(0, err.Position.Start), len(source))
	// The library points at the offending character, or at the one before it.
	nearbyText := source[start:min(start+utf8.UTFMax, len(source))]
	spaceIndex := strings.IndexFunc(nearbyText, isLookalikeSpace)
	switch {
	case strings.Contains(nearbyText, "\r"):
		return "save the file with LF or CRLF line ends"
	case spaceIndex >= 0:
		return fmt.Sprintf("%U only looks like white space, so delete it or type a plain space", []rune(nearbyText[spaceIndex:])[0])
	case strings.HasPrefix(source[findLineStart(source, start):], "```"):
		return "delete the lines of the Markdown code fence"
	case strings.Contains(err.Message, "escape"):
		return "put text with backslashes in 'single quotes'"
	case strings.HasPrefix(err.Message, "expected value"), strings.HasPrefix(err.Message, "Invalid float"):
		return `put text in straight "quotes"`
	}
	return ""
}

// isLookalikeSpace finds the blank or invisible characters that come with text from a web page.
func isLookalikeSpace(r rune) bool { return r != ' ' && unicode.In(r, unicode.Zs, unicode.Cf) }

// countValues counts the keys, at any depth, whose value is not a table.
func countValues(v any) (count int) {
	switch v := v.(type) {
	case Table:
		for _, child := range v {
			switch child.(type) {
			case Table, []Table:
			default:
				count++
			}
			count += countValues(child)
		}
	case []Table:
		for _, child := range v {
			count += countValues(child)
		}
	case []any:
		for _, child := range v {
			count += countValues(child)
		}
	}
	return count
}

// FindLine returns the line of a key, or else of its table, or 0.
func (d *Document) FindLine(position KeyPosition) int {
	d.buildLineIndex()
	for _, p := range []KeyPosition{position, {position.Table, position.Index, ""}, {Key: position.Table}} {
		if line, ok := d.lines[p]; ok {
			return line
		}
	}
	return 0
}

// Errorf returns an error at the line of position.
func (d *Document) Errorf(position KeyPosition, format string, args ...any) *Error {
	return &Error{Path: d.Path, Line: d.FindLine(position), Message: fmt.Sprintf(format, args...)}
}

// buildLineIndex finds the line of each key on first use. The library cannot help: for a key that is in
// several tables of one name, it knows only the last line.
func (d *Document) buildLineIndex() {
	if d.lines != nil {
		return
	}
	d.lines = map[KeyPosition]int{}
	source := NormalizeSource(d.data)
	counts := map[string]int{}
	var table KeyPosition
	line, offset := 1, 0
	recordLine := func(position KeyPosition) {
		if _, ok := d.lines[position]; !ok {
			d.lines[position] = line
		}
	}
	_, _ = scanSource(source, func(token keyToken) {
		line += strings.Count(source[offset:token.offset], "\n")
		offset = token.offset
		first, rest, isDotted := strings.Cut(token.text, ".")
		switch {
		case !token.isHeader:
			recordLine(KeyPosition{table.Table, table.Index, strings.TrimSpace(first)})
			return
		case isDotted:
			recordLine(KeyPosition{first, counts[first] - 1, rest})
			table = KeyPosition{Table: token.text}
		default:
			table = KeyPosition{Table: first, Index: counts[first]}
			counts[first]++
			recordLine(table)
		}
		recordLine(KeyPosition{Key: first})
	})
}
