// Package redact turns requests and decisions into records, without the values that must not be logged.
package redact

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/itchyny/gojq"

	"elicit-hook/internal/audit"
	"elicit-hook/internal/form"
	"elicit-hook/internal/secret"
	"elicit-hook/internal/text"
)

// Bounds on one record.
const (
	maxTextBytes = 2048
	maxNameBytes = 256
	maxItemCount = 100
	maxCallCount = 10
	// capacityBytes is for all values, fields and options together. Even escaped, it stays below audit.MaxLineBytes.
	capacityBytes = 48 << 10
)

// A redactor makes the values of one record.
type redactor struct {
	secrets *secret.ValueSet
	// tool is the one whose arguments are being converted.
	tool      secret.ToolClassifier
	loadKey   func() ([]byte, error)
	key       []byte
	err       error
	usedBytes int
	isPartial bool
}

// reserveItem reports whether the record has capacity for the list item at index.
func (rd *redactor) reserveItem(index int) bool {
	const overheadBytes = 16
	rd.usedBytes += overheadBytes
	ok := index < maxItemCount && rd.usedBytes < capacityBytes
	rd.isPartial = rd.isPartial || !ok
	return ok
}

// redactText hides the sensitive values and typed text in s and what detect finds, and truncates it to maxBytes.
func (rd *redactor) redactText(s string, maxBytes int, detect secret.DetectFunc) string {
	return rd.maskAndTruncate(s, maxBytes, func(s string) string { return rd.secrets.MaskWithTyped(s, detect) })
}

// maskAndTruncate masks first, as half a credential might not be recognised.
func (rd *redactor) maskAndTruncate(s string, maxBytes int, mask func(string) string) string {
	const marginBytes = 1024
	window := s[:min(len(s), maxBytes+marginBytes)]
	redacted := mask(window)
	if len(window) < len(s) && len(redacted) <= maxBytes {
		redacted = redacted[:strings.LastIndexAny(redacted, " \n")+1] + text.TruncationMarker
	}
	redacted = text.Truncate(redacted, maxBytes)
	rd.usedBytes += len(redacted)
	return redacted
}

// redactMatchedText is redactText for text that a rule must match exactly. If s changes, the record is partial.
func (rd *redactor) redactMatchedText(s string, maxBytes int, detect secret.DetectFunc) string {
	redacted := rd.redactText(s, maxBytes, detect)
	rd.isPartial = rd.isPartial || redacted != s
	return redacted
}

// redactName is for the name of a field or an option. It masks only what cannot be a name.
func (rd *redactor) redactName(s string) string {
	return rd.redactMatchedText(s, maxNameBytes, secret.DetectTokens)
}

// truncateName is for the name of a server or a tool, which exists before any value is typed, and so needs no masking.
func (rd *redactor) truncateName(s string) string {
	rd.isPartial = rd.isPartial || len(s) > maxNameBytes
	return text.Truncate(s, maxNameBytes)
}

// redactOptions returns a boolean value, or options that the form itself lists.
func (rd *redactor) redactOptions(value any) any {
	switch v := value.(type) {
	case string:
		return rd.redactName(v)
	case []any:
		return rd.convertList(v, func(i int) any { return rd.redactOptions(v[i]) })
	}
	return value
}

func (rd *redactor) convertList(values []any, convert func(index int) any) []any {
	items := []any{}
	for i := range values {
		if !rd.reserveItem(i) {
			return append(items, text.TruncationMarker)
		}
		items = append(items, convert(i))
	}
	return items
}

func (rd *redactor) computeFingerprint(value any) any {
	if rd.key == nil && rd.err == nil {
		rd.key, rd.err = rd.loadKey()
	}
	canonical, _ := gojq.Marshal(value) // it fails only on types that JSON does not have
	mac := hmac.New(sha256.New, rd.key)
	mac.Write(canonical)
	return audit.NewFingerprintValue(hex.EncodeToString(mac.Sum(nil)[:12]))
}

// redactPlaintext returns a value that may be logged in plaintext, with any credential in it masked.
func (rd *redactor) redactPlaintext(value any) any {
	switch v := value.(type) {
	case string:
		// A rule records this value, so typed text in it stays readable.
		recorded := rd.maskAndTruncate(v, maxTextBytes, func(s string) string { return rd.secrets.Mask(s, secret.DetectStrict) })
		rd.isPartial = rd.isPartial || recorded != v
		return recorded
	case []any:
		sensitive := rd.tool.ClassifyElements(v)
		return rd.convertList(v, func(i int) any {
			if sensitive[i] {
				return audit.NewRedactedValue()
			}
			return rd.redactPlaintext(v[i])
		})
	case float64, json.Number:
		digits := secret.ListScalars(v)[0]
		if rd.secrets.Mask(digits) != digits {
			return secret.MaskMarker
		}
	case map[string]any:
		return map[string]any(rd.convertMap(v, func(name string, member any) any {
			if rd.tool.IsSensitiveArgument(v, name) {
				return audit.NewRedactedValue()
			}
			return rd.redactPlaintext(member)
		}))
	}
	return value
}

func (rd *redactor) convertMap(values map[string]any, convert func(name string, value any) any) audit.Values {
	if values == nil {
		return nil
	}
	converted := make(audit.Values, min(len(values), maxItemCount))
	for i, name := range slices.Sorted(maps.Keys(values)) {
		if !rd.reserveItem(i) {
			converted[text.TruncationMarker] = true
			break
		}
		// Names that were truncated or masked to the same text must not overwrite each other.
		logged := rd.redactName(name)
		for n := 2; converted[logged] != nil; n++ {
			logged = rd.redactName(name) + "#" + strconv.Itoa(n)
		}
		converted[logged] = convert(name, values[name])
	}
	return converted
}

// redactContent converts an answer. forms are those that it may belong to; a nil one is not known.
func (rd *redactor) redactContent(content form.Content, forms []*form.Form, literalFields, recordPaths []string) audit.Values {
	return rd.convertMap(content, func(name string, value any) any {
		isDeclared := true // every form has the field
		isOption := true   // every form lists the value as an option
		isSensitive := false
		for _, f := range forms {
			if f == nil || f.Field(name) == nil {
				isDeclared, isOption = false, false
				isSensitive = isSensitive || secret.ToolClassifier{}.IsSensitiveArgument(content, name)
			} else {
				isOption = isOption && f.Field(name).ContainsOption(value)
				isSensitive = isSensitive || f.Field(name).Sensitive
			}
		}
		_, isBool := value.(bool)
		isRecorded := slices.Contains(literalFields, name) || slices.Contains(recordPaths, "content."+name) || slices.Contains(recordPaths, "content")
		switch {
		case isSensitive:
			return audit.NewRedactedValue()
		case isBool, isOption:
			return rd.redactOptions(value)
		case isRecorded && isDeclared: // without the form, nothing says that the field is harmless
			return rd.redactPlaintext(value)
		}
		return rd.computeFingerprint(value)
	})
}

// redactArguments converts a tool's input, or an object at a path inside it.
func (rd *redactor) redactArguments(input map[string]any, path string, recordPaths []string) audit.Values {
	return rd.convertMap(input, func(name string, value any) any {
		_, isBool := value.(bool)
		inner, isObject := value.(map[string]any)
		argumentPath := path + "." + name
		switch {
		case rd.tool.IsSensitiveArgument(input, name):
			return audit.NewRedactedValue()
		case isBool, slices.Contains(recordPaths, argumentPath), slices.Contains(recordPaths, path):
			return rd.redactPlaintext(value)
		case isObject && slices.ContainsFunc(recordPaths, func(recordPath string) bool { return strings.HasPrefix(recordPath, argumentPath+".") }):
			return map[string]any(rd.redactArguments(inner, argumentPath, recordPaths))
		}
		return rd.computeFingerprint(value)
	})
}
