package tomlfile

import (
	"fmt"
	"strings"
)

const (
	// MaxDepth bounds nesting and dotted keys, which the TOML library follows by recursion.
	MaxDepth = 64
	// The library copies a key's whole path for each key, so a long table name above many keys
	// takes gigabytes. maxCopiedBytes bounds those bytes; a full-size file of rules needs a quarter of it.
	maxCopiedBytes = 48 << 20
	segmentBytes   = 16
)

// A keyPath is the depth and cost of the key that the scan is in.
type keyPath struct{ depth, bytes int }

func (p keyPath) addSegment() keyPath { return keyPath{p.depth + 1, p.bytes + segmentBytes} }

// A bracket opens a list or an inline table.
type bracket struct {
	path    keyPath
	isTable bool
}

// A keyToken is a table header, or a key that starts a line.
type keyToken struct {
	text     string
	offset   int
	isHeader bool
}

// scanner measures TOML before the library sees it. It distinguishes structure from strings and
// comments, and leaves every question of validity to the library.
type scanner struct {
	source       string
	onToken      func(keyToken)
	openBrackets []bracket // the lists and inline tables that are not closed yet
	tablePath    keyPath   // of the latest header
	currentPath  keyPath   // of the current key
	inKey        bool
	inHeader     bool
	startOffset  int // the offset of the current line or header
	copiedBytes  int // the bytes of paths that the library would copy

	valueCount   int // the assignments of anything but an inline table
	escapeOffset int // the offset of the first escape that was probably meant as a backslash, or 0
}

func scanSource(source string, onToken func(keyToken)) (*scanner, *Error) {
	s := &scanner{source: source, onToken: onToken, inKey: true}
	for i := 0; i < len(source); i++ {
		i = s.consumeToken(i)
		switch {
		case s.currentPath.depth > MaxDepth || len(s.openBrackets) > MaxDepth:
			return nil, &Error{Line: getLineNumber(source, i), Message: fmt.Sprintf("nested deeper than the limit of %d levels", MaxDepth)}
		case s.copiedBytes > maxCopiedBytes:
			return nil, &Error{Line: getLineNumber(source, i), Message: "too many keys under long or deep table names; flatten the file"}
		}
	}
	return s, nil
}

// consumeToken consumes the token at i and returns the index of its last byte.
func (s *scanner) consumeToken(i int) int {
	switch c := s.source[i]; c {
	case '#':
		if newlineIndex := strings.IndexByte(s.source[i:], '\n'); newlineIndex >= 0 {
			return i + newlineIndex - 1
		}
		return len(s.source) - 1
	case '"', '\'':
		end := findStringEnd(s.source, i)
		if s.inKey {
			s.currentPath.bytes += end - i
		}
		if c == '"' && s.escapeOffset == 0 {
			if offset := findUnintendedEscape(s.source[i : end+1]); offset >= 0 {
				s.escapeOffset = i + offset
			}
		}
		return end
	case '\n':
		if len(s.openBrackets) == 0 {
			s.startLine(i + 1)
		}
	case '[', '{':
		if c == '[' && s.inKey && len(s.openBrackets) == 0 {
			s.startHeader(i + 1)
		} else {
			s.openBracket(c == '{')
		}
	case ']', '}':
		s.closeBracket(i)
	case ',':
		if count := len(s.openBrackets); count > 0 {
			s.currentPath = s.openBrackets[count-1].path
			s.inKey = s.openBrackets[count-1].isTable
		}
	case '.':
		if s.inKey {
			s.currentPath = s.currentPath.addSegment()
			s.copiedBytes += s.currentPath.bytes
		}
	case '=':
		s.inKey = false
		s.copiedBytes += s.currentPath.bytes
		if !strings.HasPrefix(strings.TrimLeft(s.source[i+1:], " \t"), "{") {
			s.valueCount++
		}
		if len(s.openBrackets) == 0 {
			s.emitToken(i, false)
		}
	case ' ', '\t':
	default:
		if s.inKey {
			s.currentPath.bytes++
		}
	}
	return i
}

func (s *scanner) startLine(offset int) {
	s.currentPath = s.tablePath.addSegment()
	s.inKey = true
	s.inHeader = false
	s.startOffset = offset
}

func (s *scanner) startHeader(offset int) {
	s.currentPath = keyPath{}.addSegment()
	s.inHeader = true
	s.startOffset = offset
}

func (s *scanner) openBracket(isTable bool) {
	s.copiedBytes += s.currentPath.bytes
	s.currentPath = s.currentPath.addSegment()
	s.inKey = isTable
	s.openBrackets = append(s.openBrackets, bracket{path: s.currentPath, isTable: isTable})
}

// closeBracket ends the header, or else the innermost list or inline table.
func (s *scanner) closeBracket(offset int) {
	if s.inHeader {
		s.tablePath = s.currentPath
		s.inHeader = false
		s.emitToken(offset, true)
	} else if len(s.openBrackets) > 0 {
		s.openBrackets = s.openBrackets[:len(s.openBrackets)-1]
	}
	s.inKey = false
}

func (s *scanner) emitToken(end int, isHeader bool) {
	if s.onToken != nil {
		s.onToken(keyToken{strings.Trim(s.source[s.startOffset:end], " \t\"'"), s.startOffset, isHeader})
	}
}

// findStringEnd returns the index of the last quote of the string that opens at start.
func findStringEnd(source string, start int) int {
	quote := source[start]
	delimiter := source[start : start+1]
	if rest := source[start:]; len(rest) >= 3 && rest[1] == quote && rest[2] == quote {
		delimiter = rest[:3]
	}
	for i := start + len(delimiter); i < len(source); i++ {
		switch c := source[i]; {
		case c == '\\' && quote == '"':
			i++
		case c == '\n' && len(delimiter) == 1:
			return i - 1
		case c == quote && strings.HasPrefix(source[i:], delimiter):
			for len(delimiter) == 3 && i+1 < len(source) && source[i+1] == quote {
				i++
			}
			return i
		}
	}
	return len(source) - 1
}

func getLineNumber(source string, offset int) int {
	return strings.Count(source[:min(offset, len(source))], "\n") + 1
}
