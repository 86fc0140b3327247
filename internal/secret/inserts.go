package secret

import "strings"

// findInInserts pairs the columns of each INSERT with the quoted values of its rows.
func findInInserts(s string) (found []Span) {
	const (
		// A row may hold quoted text, and calls such as md5('…').
		row    = `\((?:'[^']*'|\((?:'[^']*'|[^()'])*\)|[^()'])*\)`
		insert = `(?i)\(([^()]*)\)\s*values\s*((?:` + row + `[\s,]*)+)`
	)
	for _, match := range compilePattern(insert).FindAllStringSubmatchIndex(s, -1) {
		columns := s[match[2]:match[3]]
		rows := Span{match[4], match[5]}
		var isSecret []bool
		for column := range strings.SplitSeq(columns, ",") {
			isSecret = append(isSecret, IsCredentialName(column))
		}
		found = append(found, findInRows(s, rows, isSecret)...)
	}
	return found
}

// findInRows finds the quoted values in those columns for which isSecret holds.
func findInRows(s string, rows Span, isSecret []bool) (found []Span) {
	const betweenRows, inRow = 0, 1
	column := 0
	depth := betweenRows
	for i := rows.start; i < rows.end; i++ {
		switch {
		case s[i] == '(':
			depth++
		case s[i] == ')':
			depth--
		case s[i] == ',' && depth == betweenRows:
			column = 0
		case s[i] == ',' && depth == inRow:
			column++
		case s[i] == '\'':
			start := i + 1
			end := start + strings.IndexByte(s[start:], '\'') // the pattern saw the closing quote
			if column < len(isSecret) && isSecret[column] && !isPlaceholder(s[start:end]) {
				found = append(found, Span{start, end})
			}
			i = end
		}
	}
	return found
}
