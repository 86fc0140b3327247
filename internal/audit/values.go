package audit

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"elicit-hook/internal/text"
)

// Values maps names to JSON values in plaintext, or to placeholders for redacted ones.
type Values map[string]any

// NewFingerprintValue returns the placeholder for a value of which only mac is stored.
func NewFingerprintValue(mac string) any { return map[string]any{"fingerprint": mac} }

// NewRedactedValue returns the placeholder for a sensitive value, of which nothing is stored.
func NewRedactedValue() any { return map[string]any{"withheld": "sensitive"} }

// FormatRedacted reports whether value is a placeholder, and returns its display text.
func FormatRedacted(value any) (displayText string, isRedacted bool) {
	object, _ := value.(map[string]any)
	if mac, ok := object["fingerprint"].(string); ok && len(object) == 1 {
		return "(hidden " + text.EscapeControls(mac[:min(len(mac), 6)]) + ")", true
	}
	return "(hidden)", len(object) == 1 && object["withheld"] != nil
}

// String lists the values on one line, escaped for a terminal.
func (v Values) String() string { return v.FormatPairs().String() }

// Pairs are escaped parts of one line, such as name="value".
type Pairs []string

// FormatPairs returns the values in the order of their names.
func (v Values) FormatPairs() Pairs {
	pairs := make(Pairs, 0, len(v))
	for _, name := range slices.Sorted(maps.Keys(v)) {
		displayText, isRedacted := FormatRedacted(v[name])
		if !isRedacted {
			displayText = formatValue(v[name])
		}
		pairs = append(pairs, text.EscapeControls(name)+"="+displayText)
	}
	return pairs
}

// FormatArguments returns the plaintext arguments of calls, as alternatives, or nil if there are none.
func FormatArguments(calls []ToolCall) (alternatives Pairs) {
	hasArguments := false
	for _, call := range calls {
		pairs := call.PlaintextInput().FormatPairs()
		hasArguments = hasArguments || len(pairs) > 0
		if len(pairs) == 0 {
			pairs = Pairs{"(none recorded)"}
		}
		alternatives = slices.Concat(alternatives, Pairs{"or"}, pairs)
	}
	if !hasArguments {
		return nil
	}
	return alternatives[1:]
}

// formatValue returns a JSON or TOML value as JSON that is escaped for a terminal.
func formatValue(value any) string {
	encoded, err := text.EncodeJSON(value)
	if err != nil { // TOML has nan and inf
		return text.EscapeControls(fmt.Sprint(value))
	}
	return encoded
}

func (p Pairs) String() string { return strings.Join(p, " ") }

// Truncate returns the line in about maxBytes. It shortens the longest values, so that a long description cannot
// push a short statement off the line. If that is not enough, it counts the last pairs in place of showing them.
func (p Pairs) Truncate(maxBytes int) string {
	const minValueBytes = 20
	getMinBytes := func(pair string) int { return min(len(pair), strings.IndexByte(pair, '=')+1+minValueBytes, maxBytes) }
	shown := p
	usedBytes := 0
	for i, pair := range p {
		usedBytes += getMinBytes(pair) + len(" ")
		if usedBytes > maxBytes+len(" ") {
			shown = p[:i]
			break
		}
	}
	var maxPairBytes int
	remainingBytes := maxBytes
	for i, pair := range slices.SortedFunc(slices.Values(shown), func(a, b string) int { return len(a) - len(b) }) {
		maxPairBytes = max(maxPairBytes, remainingBytes/(len(shown)-i))
		if len(pair) > maxPairBytes {
			break
		}
		remainingBytes -= len(pair) + len(" ")
	}
	var truncated Pairs
	for _, pair := range shown {
		truncated = append(truncated, text.TruncateWithEllipsis(pair, max(maxPairBytes, getMinBytes(pair))))
	}
	if len(shown) < len(p) {
		truncated = append(truncated, fmt.Sprintf("and %d more", len(p)-len(shown)))
	}
	return truncated.String()
}
