package secret

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
	"sync"
)

// A detectionLevel selects detectors. Each level includes those before it.
type detectionLevel int

const (
	levelToken detectionLevel = iota
	levelStrict
	levelProse
)

// A detector is one section of data/detectors.txt, which describes the fields.
type detector struct {
	level                        detectionLevel
	keywords, substring, pattern string
	filter                       func(value string) bool
	scanner                      DetectFunc
}

var loadDetectors = sync.OnceValue(func() []detector {
	detectors := make([]detector, 0, strings.Count(detectorsFile, "\n["))
	for _, body := range parseSections(detectorsFile) {
		detectors = append(detectors, parseDetector(body))
	}
	return detectors
})

func parseDetector(body string) (d detector) {
	fields, _, _ := strings.Cut(body, "\nexample: ")
	for line := range strings.SplitSeq(fields, "\n") {
		switch key, value, _ := strings.Cut(line, ": "); key {
		case "level":
			d.level = map[string]detectionLevel{"token": levelToken, "strict": levelStrict, "prose": levelProse}[value]
		case "keywords":
			d.keywords = value
		case "substring":
			d.substring = strings.Trim(value, `"`)
		case "pattern":
			d.pattern = value
		case "filter":
			d.filter = map[string]func(string) bool{
				"hasLongAlphanumericRun": hasLongAlphanumericRun, "isLongAndSecret": isLongAndSecret, "isNotPortMapping": isNotPortMapping, "isSecretLike": isSecretLike,
			}[value]
		case "scanner":
			d.scanner = map[string]DetectFunc{
				"findCards": findCards, "findCodes": findCodes, "findInInserts": findInInserts,
				"findInURLs": findInURLs, "findLabelledValues": findLabelledValues, "findRandomWords": findRandomWords,
			}[value]
		}
	}
	return d
}

// detectSecrets runs the detectors of up to maxLevel whose substring and keywords are in s.
func detectSecrets(s string, detectors []detector, maxLevel detectionLevel) (found []Span) {
	lower := foldASCII(s)
	var isInitial [256]bool // which bytes start a word; it rules out most keywords without a search
	for i := range len(lower) {
		isInitial[lower[i]] = isInitial[lower[i]] || isWordStart(lower, i)
	}
	hasKeyword := func(lower, keyword string) bool { return isInitial[keyword[0]] && hasWordPrefix(lower, keyword) }
	for _, d := range detectors {
		if d.level <= maxLevel && strings.Contains(lower, d.substring) && (d.keywords == "" || matchesAnyEntry(lower, hasKeyword, d.keywords)) {
			found = append(found, d.findSecrets(s)...)
		}
	}
	return found
}

func (d detector) findSecrets(s string) (found []Span) {
	if d.scanner != nil {
		return d.scanner(s)
	}
	for _, match := range compilePattern(d.pattern).FindAllStringSubmatchIndex(s, -1) {
		for group := range slices.Chunk(match[2:], 2) {
			if group[0] < 0 { // the group took no part in the match
				continue
			}
			value := s[group[0]:group[1]]
			if !isPlaceholder(value) && (d.filter == nil || d.filter(value)) {
				found = append(found, Span{group[0], group[1]})
			}
		}
	}
	return found
}

// regexpCache holds each regular expression that has been compiled, by its pattern.
var regexpCache sync.Map

// compilePattern expands the macros in pattern and compiles it, once.
func compilePattern(pattern string) *regexp.Regexp {
	// quotedPattern has a group for text in single quotes, and one for text in double quotes, which may be escaped.
	const quotedPattern = `'([^']*)'|\\?"((?:[^"\\]|\\[^"])*)\\?"`
	re, isCached := regexpCache.Load(pattern)
	if !isCached {
		macros := strings.NewReplacer(
			"{argument}", `(?:`+quotedPattern+"|([^\\s'\"`-](?:[^\\s'\"`]*[^\\s'\"`?.,;])?))", // one word, without punctuation after it
			"{skip_arguments}", "\\b(?:[^|;&`\\n]|\\\\\\n)*?\\s", // up to a later word of the same command
			"{skip_word}", `[^\s-]\S* +`, // one word that is not a flag
		)
		re = regexp.MustCompile(macros.Replace(pattern))
		regexpCache.Store(pattern, re)
	}
	return re.(*regexp.Regexp)
}

// MaskMarker replaces a masked credential.
const MaskMarker = "[masked]"

// A Span is the byte range of a secret in a text.
type Span struct{ start, end int }

func (s Span) overlaps(other Span) bool { return s.start < other.end && other.start < s.end }

// A DetectFunc finds what looks like a credential in a text.
type DetectFunc func(text string) []Span

// DetectAll finds what is probably a credential in a message or other prose.
func DetectAll(s string) []Span { return detectSecrets(s, loadDetectors(), levelProse) }

// DetectStrict is for a value that a rule records in plain text, where a random word may be legitimate.
func DetectStrict(s string) []Span { return detectSecrets(s, loadDetectors(), levelStrict) }

// DetectTokens is for text that is made of names. It finds only a token in its issuer's exact shape.
func DetectTokens(s string) []Span { return detectSecrets(s, loadDetectors(), levelToken) }

// DetectInURLPath is for the path of a URL.
func DetectInURLPath(path string) []Span { return append(findInPath(path, 0), DetectTokens(path)...) }

// MaskStrict masks what DetectStrict finds in s.
func MaskStrict(s string) string { return maskSpans(s, DetectStrict(s)) }

// maskSpans replaces each run of overlapping or adjacent spans in s with one MaskMarker.
func maskSpans(s string, spans []Span) string {
	if len(spans) == 0 {
		return s
	}
	slices.SortFunc(spans, func(a, b Span) int { return cmp.Compare(a.start, b.start) })
	var b strings.Builder
	copiedEnd := 0
	for i, secret := range spans {
		if i == 0 || secret.start > copiedEnd {
			b.WriteString(s[copiedEnd:secret.start])
			b.WriteString(MaskMarker)
		}
		copiedEnd = max(copiedEnd, secret.end)
	}
	return b.String() + s[copiedEnd:]
}
