package tomlfile

import "strings"

// A Section is the text of one table, with its subtables and the comments that stand right above it.
type Section struct {
	// Table is the table's name, or "" for what comes before the first table.
	Table string
	Text  string
}

// SplitSections splits a file that Decode has accepted. The first section is always the top of the file,
// and keeps every comment above the first table.
func SplitSections(source string) []Section {
	var sections []Section
	table := ""
	start := 0
	_, _ = scanSource(source, func(token keyToken) {
		parent, _, isDotted := strings.Cut(token.text, ".")
		parent = strings.Trim(parent, " \t\"'")
		if !token.isHeader || isDotted && parent == table {
			return
		}
		end := findLineStart(source, token.offset)
		if sections != nil {
			end = findCommentsStart(source, end)
		}
		sections = append(sections, Section{table, source[start:end]})
		table = parent
		start = end
	})
	return append(sections, Section{table, source[start:]})
}

func findLineStart(source string, offset int) int {
	return strings.LastIndexByte(source[:offset], '\n') + 1
}

// findCommentsStart returns the start of the comments above the line that starts at an offset. They count only if
// a blank line sets them off from the table before. Otherwise it returns the offset itself.
func findCommentsStart(source string, offset int) int {
	for start := offset; start > 0; {
		previousStart := findLineStart(source, start-1)
		line := strings.TrimSpace(source[previousStart:start])
		if line == "" {
			return start
		}
		// A line with three quotes may be the end of a string.
		if line[0] != '#' || strings.Contains(line, `"""`) || strings.Contains(line, "'''") {
			break
		}
		start = previousStart
	}
	return offset
}
