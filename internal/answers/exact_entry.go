package answers

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"elicit-hook/internal/mcp"
	"elicit-hook/internal/text"
	"elicit-hook/internal/tomlfile"
	"elicit-hook/rules"
)

// Decoding 1,000 answers takes about 0.1 s. Most are exact accepts, which concern only calls with the same
// arguments, so a command decodes such an entry only if it needs it.

// scanExactAccept returns an undecoded entry if source is an accept as formatTOML writes it, for one repository and
// exact arguments, with no expiry. Otherwise it returns nil. source must be part of a valid file.
func scanExactAccept(source string) *entry {
	body, hasHeader := strings.CutPrefix(strings.TrimSpace(source), ruleHeader+timestampPrefix)
	if !hasHeader || strings.Contains(body, `"""`) || strings.Contains(body, "'''") {
		return nil
	}
	_, body, _ = strings.Cut(body, "\n")
	values := map[string]string{}
	for line := range strings.SplitSeq(body, "\n") {
		key, value, _ := strings.Cut(line, " = ")
		key, _, _ = strings.Cut(strings.TrimRight(key, " "), ".")
		isKnownKey := slices.Contains([]string{"name", "on", "repository", "server", "message", "fields", "tool", "arguments", "action", "content", "form"}, key)
		isCompleteValue := value != "" && strings.Contains(`"']}`, value[len(value)-1:]) && (value[0] != '{' || strings.HasSuffix(value, "}"))
		if !isKnownKey || !isCompleteValue {
			return nil
		}
		values[key] = value
	}
	name, nameErr := strconv.Unquote(values["name"])
	arguments, hasArguments := strings.CutPrefix(values["arguments"], "'")
	isAccept := values["action"] == `"accept"` && (values["on"] == "" || values["on"] == `"call"`)
	if nameErr != nil || !hasArguments || !isAccept || values["repository"] == "" {
		return nil
	}
	e := newEntry(name, source)
	e.arguments, _, _ = strings.Cut(arguments, "'")
	return e
}

// decodeEntries decodes each undecoded entry that satisfies isNeeded. The other methods of f treat the rest as not matching.
func (f *File) decodeEntries(isNeeded func(*entry) bool) error {
	for _, e := range f.entries {
		if e.rule != nil || !isNeeded(e) {
			continue
		}
		parsed, parseErr := rules.Parse(f.path, []byte(e.text))
		if parseErr != nil {
			return fmt.Errorf("%s: rule %s: %s; `elicit-hook check` shows what to fix", f.path, text.Quote(e.name), parseErr.Message)
		}
		e.rule = parsed.Rules()[0]
	}
	return nil
}

// mayInteract reports whether the undecoded entry e may answer the exchange of a, or be covered by a.
func (a *Answer) mayInteract(e *entry) bool {
	call, _ := mcp.GetSingleCall(a.exchange.Calls)
	if call == nil {
		return true
	}
	pinnedCall := call.WithInput(e.arguments)
	if pinnedCall.CanonicalInput() == call.CanonicalInput() {
		return true
	}
	sample := *a.exchange
	sample.Calls = []*mcp.Call{pinnedCall}
	return a.rule.Match(sample.ToSubjects()[0], &rules.EvalContext{Now: sample.Time}).Condition != "arguments"
}

// A section has scanned set if it needs no decoding.
type section struct {
	tomlfile.Section
	scanned *entry
}

// splitSections is tomlfile.SplitSections that does not tokenize the rules for which scanRule returns an entry.
func splitSections(source string, scanRule func(string) *entry) (sections []section) {
	const separator = "\n\n" + ruleHeader + timestampPrefix
	hasMultilineString := strings.Contains(source, `"""`) || strings.Contains(source, "'''") // it may contain separator
	for source != "" {
		end := len(source)
		if index := strings.Index(source, separator); index >= 0 && !hasMultilineString {
			end = index + len("\n\n")
		}
		if e := scanRule(source[:end]); e != nil {
			sections = append(sections, section{scanned: e})
		} else {
			for _, unscanned := range tomlfile.SplitSections(source[:end]) {
				sections = append(sections, section{Section: unscanned})
			}
		}
		source = source[end:]
	}
	return sections
}
