package tomlfile

import "strings"

// FindBrokenValue returns the value of key in table, in a file that does not decode. It decodes each line alone, below its
// table's header. The result is nil if no line sets the key, if several do, or if that line may belong to a string.
func FindBrokenValue(data []byte, table, key string) (value any) {
	var header string
	var headerCount, valueHeaderCount int
	for _, line := range splitLines(NormalizeSource(data)) {
		if line.hasStrayDelimiter && value != nil && valueHeaderCount > 1 {
			return nil // it ends a string whose opening delimiter is broken
		}
		if line.mayStartTable() {
			header = line.text
			headerCount++
			continue
		}
		if !strings.Contains(line.text, key) {
			continue
		}
		doc, err := Decode("", []byte(header+"\n"+line.text))
		if err != nil {
			continue
		}
		members, _ := doc.Root[table].(Table)
		switch {
		case members[key] == nil:
		case value != nil:
			return nil
		default:
			value, valueHeaderCount = members[key], headerCount
		}
	}
	return value
}

// A logicalLine ends at a newline that is outside a string.
type logicalLine struct {
	text string
	// structure is text without its strings and its comment.
	structure string
	// hasStrayDelimiter is set if a multi-line string opens where no value can start.
	hasStrayDelimiter bool
}

// mayStartTable reports whether the line is a header, even a broken one, or opens an inline table that it does not close.
func (line logicalLine) mayStartTable() bool {
	key, value, _ := strings.Cut(line.structure, "=")
	endsList := strings.Trim(key, " \t,") == "]"
	return strings.ContainsAny(key, "[]") && !endsList || strings.Count(value, "{") > strings.Count(value, "}")
}

func splitLines(source string) (lines []logicalLine) {
	source += "\n"
	var line logicalLine
	var structure []byte
	for i, start := 0, 0; i < len(source); i++ {
		switch source[i] {
		case '#':
			i += strings.IndexByte(source[i:], '\n') - 1
		case '"', '\'':
			if strings.HasPrefix(source[i:], strings.Repeat(source[i:i+1], 3)) {
				followsAssignment := strings.HasSuffix(strings.TrimRight(source[start:i], " \t"), "=")
				line.hasStrayDelimiter = line.hasStrayDelimiter || !followsAssignment
			}
			i = min(findStringEnd(source, i), len(source)-2)
		case '\n':
			line.text, line.structure = source[start:i], string(structure)
			lines = append(lines, line)
			line, structure, start = logicalLine{}, nil, i+1
		default:
			structure = append(structure, source[i])
		}
	}
	return lines
}
