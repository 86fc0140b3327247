package lint

import (
	"regexp"
	"slices"
	"strings"
	"sync"

	"elicit-hook/internal/text"
	"elicit-hook/rules"
)

// The regexes that recognise other pattern languages in a rule's text.
const (
	// groupRegex matches (a|b), (?:a|b) or {a,b}.
	groupRegex = `\((?:\?:)?([\w.*/-]+(?:\|[\w.*/-]+)+)\)|\{([\w.*/-]+(?:, ?[\w.*/-]+)+)\}`
	// rangeRegex matches a range such as [a-z].
	rangeRegex = `\[_?(?:[a-z]-[a-z]|[A-Z]-[A-Z]|\d-\d)+[_.-]*\]`
	// classRegex matches \d, \w, \S or a range, with its repetition.
	classRegex = `(?:\\[dwS]|` + rangeRegex + `)(?:[*+]|\{\d+,?\d*\})`
	// anyTextRegex matches a .* or .+ that no file name or sentence would have.
	anyTextRegex = `(?:^|[\w][_ -])\.[*+]|\w/?\.\+`
	// anchorRegex matches ^ before a word or a path, \A, (?i), or $ after a word.
	anchorRegex = `^(?:\^[A-Za-z/(]|\\A|\(\?i\))|(?:[a-z*+?)]\$|\\z)$`
	// literalStarRegex matches the stars of SQL, of Markdown emphasis and of bullets.
	literalStarRegex = `(?i)\bselect\s+(?:\w+\.)?\*|\(\*\)|\*\*\w[^*]*\*\*|\s\*\w[^*]*\*[\s.,?!]|\n\s*\* `
)

// compiledRegexes maps a pattern to its *regexp.Regexp.
var compiledRegexes sync.Map

// compileRegex compiles pattern on its first use, which keeps that out of the hook's start-up.
func compileRegex(pattern string) *regexp.Regexp {
	compiled, isCached := compiledRegexes.Load(pattern)
	if !isCached {
		compiled = regexp.MustCompile(pattern)
		compiledRegexes.Store(pattern, compiled)
	}
	return compiled.(*regexp.Regexp)
}

func matchesRegex(pattern, s string) bool { return compileRegex(pattern).MatchString(s) }

// hasRegexSyntax reports whether free text, such as a message or an argument, is evidently a regex.
func hasRegexSyntax(s string) bool {
	return matchesRegex(classRegex+"|"+anyTextRegex+"|"+anchorRegex, s)
}

// isPatternName reports whether an argument of this name takes a pattern itself, so that its value may have any syntax.
func isPatternName(name string) bool {
	return slices.ContainsFunc([]string{"pattern", "regex", "glob", "filter", "include", "exclude", "cron"}, func(word string) bool {
		return strings.Contains(strings.ToLower(name), word)
	})
}

// escapeEvidentStars escapes the stars in literal that are evidently not wildcards.
func escapeEvidentStars(literal string) string {
	return compileRegex(literalStarRegex).ReplaceAllStringFunc(literal, rules.EscapeGlob)
}

// hasOnlyOperatorStars reports whether each star may be an operator or a mask, as in "2 * 3" and "****1234".
// In a message, a star between words is more likely a wildcard.
func hasOnlyOperatorStars(name, s string) bool {
	operand := `\S`
	if name == "message" {
		operand = `\d`
	}
	return !strings.Contains(compileRegex(operand+`(?: \*)+(?: |$)|\*{3,}`).ReplaceAllString(s, ""), "*")
}

// expandGroups returns one text for each choice among the alternatives of the groups in source.
func expandGroups(source string) []string {
	const maxResultCount = 64
	results := []string{source}
	group := compileRegex(groupRegex)
	for i := 0; i < len(results) && len(results) < maxResultCount; {
		span := group.FindStringIndex(results[i])
		if span == nil {
			i++
			continue
		}
		var expanded []string
		for choice := range strings.FieldsFuncSeq(results[i][span[0]:span[1]], func(r rune) bool { return strings.ContainsRune("(?:|){, }", r) }) {
			expanded = append(expanded, results[i][:span[0]]+choice+results[i][span[1]:])
		}
		results = slices.Replace(results, i, i+1, expanded...)
	}
	return results
}

// convertRegex returns the glob that comes closest to a regex with no alternatives. anyText is the wildcard for .*.
func convertRegex(source, anyText string) string {
	glob := strings.NewReplacer(`\A`, "^", `\z`, "$", "(?i)", "").Replace(source)
	glob, isStartAnchored := strings.CutPrefix(glob, "^")
	glob, isEndAnchored := strings.CutSuffix(glob, "$")
	glob = compileRegex(classRegex+`|\.[*+]|\\[.?()\[\]/-]`).ReplaceAllStringFunc(glob, func(token string) string {
		switch {
		case token[0] == '.':
			return anyText
		case len(token) == 2: // an escaped character
			return token[1:]
		}
		return "*"
	})
	if isStartAnchored && !isEndAnchored {
		glob = strings.TrimRight(glob, "*") + anyText
	}
	if isEndAnchored && !isStartAnchored {
		glob = anyText + strings.TrimLeft(glob, "*")
	}
	return glob
}

// rewriteName converts a server, tool or host that is written as a regex, a shell pattern or several names.
func (w *rewriter) rewriteName(key, source string) (names []string) {
	if parts := strings.SplitN(source, "__", 3); key == "tool" && w.isApproval && len(parts) == 3 && parts[0] == "mcp" {
		w.recordChange(true, "an approval never matches with the mcp__server__ prefix")
		source = parts[2]
	}
	if !strings.ContainsAny(source, `|,^$?\[{+%`) && !strings.Contains(source, ".*") {
		return []string{source}
	}
	withoutClasses := compileRegex(classRegex).ReplaceAllString(source, ".*") // {1,3} would count as a group
	for _, expanded := range expandGroups(withoutClasses) {
		for name := range strings.FieldsFuncSeq(expanded, func(r rune) bool { return r == '|' || r == ',' }) {
			name = convertRegex(strings.TrimSpace(name), "*")
			name = compileRegex(`(?:\([\w-]+\)\?|[*?%]|\\[dw]|\[[\w-]+\])+`).ReplaceAllString(name, "*")
			if key == "host" && strings.Contains(strings.TrimPrefix(name, "*."), "*") {
				name = strings.Trim(name, "*.") // a host takes a wildcard only for subdomains
			}
			names = append(names, name)
		}
	}
	if !slices.Equal(names, []string{source}) && names != nil {
		// A dot can separate the words of a tool's name, and claude.ai has one.
		mayHaveDot := matchesRegex(`^[\w.-]*[A-Za-z\d]\.\*$`, source) && (key == "tool" || strings.HasPrefix(source, "claude."))
		w.recordChange(!mayHaveDot, text.Quote(source)+" is read as one name, in which only * is a wildcard")
	}
	return names
}

// rewriteGlob converts a glob that is written as a regex or with alternatives, or whose * cannot match what it stands for.
func (w *rewriter) rewriteGlob(name, source string) []string {
	anyText := "*"
	if w.isApproval {
		anyText = "**"
	}
	globs := expandGroups(compileRegex(classRegex).ReplaceAllString(source, "*"))
	// A pipe with anything but names around it may be a shell's.
	if strings.Contains(source, "|") && matchesRegex(`^(?:[\w./-]+(?:[_/-]\*)?(?:\||$))+$`, source) {
		globs = strings.Split(source, "|")
	}
	// A guard of "/.*" may be about hidden files, which an approval hardly is.
	isRegex := hasRegexSyntax(source) || w.isApproval && strings.Contains(source, "/.*") || matchesRegex(`^\S*`+rangeRegex+`\S*$`, source)
	if !isRegex && len(globs) == 1 && !strings.Contains(source, ".*") {
		return []string{w.widenStar(source)}
	}
	// Among other words, {a,b} and (y|n) may be part of a command or a question.
	hasAlternatives := len(globs) > 1 && !strings.Contains(strings.ReplaceAll(source, ", ", ","), " ")
	w.recordChange((isRegex || hasAlternatives) && !isPatternName(name), "a glob has only the wildcards * and **")
	for i, glob := range globs {
		globs[i] = convertRegex(compileRegex(rangeRegex).ReplaceAllString(glob, "*"), anyText)
	}
	return globs
}

// widenStar corrects a * in an approval that stands for something other than one word.
func (w *rewriter) widenStar(glob string) string {
	if !w.isApproval || !strings.Contains(glob, "*") || strings.Contains(glob, "**") {
		return glob
	}
	isWholeMessage := w.key == "message_glob" && matchesRegex(`^[\w*-]+$`, glob)
	switch {
	case isWholeMessage || matchesRegex(`(?i)^(?:(?:select|explain|with|insert|update) ?|https?://)\*$`, glob):
		w.recordChange(true, "in an approval, * is one word")
		w.advice = " if any text may stand there, even a second command"
		return strings.ReplaceAll(glob, "*", "**")
	case matchesRegex(`(?i)\bselect \* from\b|\(\*\)`, glob):
		w.recordChange(true, "in an approval, * is one word and does not match a star")
		return escapeEvidentStars(glob)
	}
	return glob
}
