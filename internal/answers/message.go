package answers

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"elicit-hook/internal/rulegen"
	"elicit-hook/rules"
)

// An occurrence is the byte range of an argument's value in a message.
type occurrence struct {
	start, end int
	// isEscaped is set if the server put backslashes in the value, as for Markdown or JSON.
	isEscaped bool
	// globs are those of --match, or nil for an argument that stays pinned.
	globs []string
}

// findOccurrences returns the places where value stands in message as a whole, and not as part of a longer word.
func findOccurrences(message, value string) (found []occurrence) {
	if strings.TrimSpace(value) == "" || len(value) > len(message) {
		return nil
	}
	for start := 0; start < len(message); start++ {
		end, isEscaped := start+len(value), false
		if !strings.HasPrefix(message[start:], value) {
			end, isEscaped = findEscapedEnd(message, start, value), true
		}
		if end > 0 && isWordBoundary(message, start) && isWordBoundary(message, end) {
			found = append(found, occurrence{start: start, end: end, isEscaped: isEscaped})
			start = end - 1
		}
	}
	return found
}

// findEscapedEnd returns where value ends if message has it at start with a backslash before some punctuation, or else 0.
func findEscapedEnd(message string, start int, value string) (end int) {
	end = start
	for i := range len(value) {
		if i > 0 && isEscapable(rune(value[i])) && strings.HasPrefix(message[end:], `\`+value[i:i+1]) {
			end++
		}
		if end == len(message) || message[end] != value[i] {
			return 0
		}
		end++
	}
	return end
}

func isEscapable(r rune) bool {
	return r <= unicode.MaxASCII && (unicode.IsPunct(r) || unicode.IsSymbol(r))
}

// isWordBoundary is false between two characters of one word. Chinese and Japanese put no spaces around a name.
func isWordBoundary(s string, offset int) bool {
	isInWord := func(r rune) bool {
		return (r == '_' || unicode.IsLetter(r) || unicode.IsDigit(r)) && !unicode.In(r, unicode.Han, unicode.Hiragana, unicode.Katakana)
	}
	before, _ := utf8.DecodeLastRuneInString(s[:offset])
	after, _ := utf8.DecodeRuneInString(s[offset:])
	return !isInWord(before) || !isInWord(after)
}

// listMatchedOccurrences returns, in order, where the values of matches stand in message. Of overlapping values the
// longest counts, so that the "1" of an argument is not taken from another's "prod-1".
func listMatchedOccurrences(message string, arguments []*argument, matches []*argumentMatch) (matched []occurrence) {
	const maxSearchCount = 200 // for each of the matched and the pinned values
	var all []occurrence
	addOccurrences := func(values, globs []string) {
		for _, value := range values[:min(len(values), maxSearchCount)] {
			for _, o := range findOccurrences(message, value) {
				o.globs = globs
				all = append(all, o)
			}
		}
	}
	for _, m := range matches {
		addOccurrences(m.listTexts(), m.globs)
	}
	var allValues []string
	for _, arg := range arguments {
		allValues = append(allValues, arg.listTexts()...)
	}
	addOccurrences(allValues, nil)
	slices.SortStableFunc(all, func(a, b occurrence) int { return cmp.Or(a.start-b.start, b.end-a.end) })
	end := 0
	for _, o := range all {
		if o.start >= end && o.globs != nil {
			matched = append(matched, o)
		}
		end = max(end, o.end)
	}
	return matched
}

// widenMessage puts the globs of matches where their values stand in q.Message. That gives a message_glob, or a
// message_regex where no glob says exactly that, as after a backslash or for a choice of globs.
func widenMessage(q *rulegen.Question, arguments []*argument, matches []*argumentMatch) {
	message := *q.Message
	occurrences := listMatchedOccurrences(message, arguments, matches)
	if occurrences == nil {
		return
	}
	var glob, regex strings.Builder
	end := 0
	for _, o := range occurrences {
		glob.WriteString(rules.EscapeGlob(message[end:o.start]) + o.globs[0])
		regex.WriteString(regexp.QuoteMeta(message[end:o.start]) + formatRegex(o.globs, o.isEscaped))
		end = o.end
	}
	glob.WriteString(rules.EscapeGlob(message[end:]))
	regex.WriteString(regexp.QuoteMeta(message[end:]))
	q.Message = nil
	if formatRegex([]string{glob.String()}, false) == regex.String() && rules.MatchApprovalGlob(glob.String(), message) {
		q.MessageGlob = glob.String()
	} else {
		q.MessageRegex = `\A` + regex.String() + `\z`
	}
}

// formatRegex returns the regex for what any of globs approves. With isEscaped, punctuation may follow a backslash.
func formatRegex(globs []string, isEscaped bool) string {
	quote, word := regexp.QuoteMeta, `[\pL\p{Nd}_.@-]+`
	if isEscaped {
		quote, word = quoteWithOptionalEscapes, `(?:[\pL\p{Nd}]|\\?[_.@-])+`
	}
	var alternatives []string
	for _, glob := range globs {
		alternatives = append(alternatives, rules.ExpandGlob(glob, quote, word, `(?s:.*)`))
	}
	if len(alternatives) == 1 {
		return alternatives[0]
	}
	return "(?:" + strings.Join(alternatives, "|") + ")"
}

func quoteWithOptionalEscapes(literal string) string {
	var regex strings.Builder
	for _, r := range literal {
		if isEscapable(r) {
			regex.WriteString(`\\?`)
		}
		regex.WriteString(regexp.QuoteMeta(string(r)))
	}
	return regex.String()
}
