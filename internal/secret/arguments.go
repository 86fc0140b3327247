package secret

import (
	"cmp"
	"maps"
	"slices"
	"strings"
)

// Words in the names of a tool's arguments.
const (
	// valueWords do not say what an argument holds. The others in payloadWords also stand for documents.
	valueWords   = "value values val plaintext"
	payloadWords = valueWords + " data content contents body payload text string literal new entries pairs blob"
	// encodings may follow such a word, as in value_base64.
	encodings = "base64 b64 hex json bytes binary"
)

// maxNameBytes bounds the work on a name or a label.
const maxNameBytes = 256

// ToolClassifier classifies the arguments of one tool call. The zero value classifies by argument names alone.
type ToolClassifier struct {
	// These say that the tool's name, or its server's, refers to credentials.
	storesSecrets, serverStoresSecrets bool
	// program is what the tool runs, if it takes a command and a list of arguments.
	program string
	// nameCache has the names that were classified, since a large input repeats a few.
	nameCache map[string]nameClass
}

// A nameClass is the classification of an argument name.
type nameClass struct {
	isCredential bool
	lastWord     string
}

// NewToolClassifier describes the tool of a call.
func NewToolClassifier(server, name string, input map[string]any) ToolClassifier {
	command, _ := input["command"].(string)
	program, _ := input["program"].(string)
	return ToolClassifier{
		storesSecrets:       IsCredentialName(name) || containsAnyWord(getWords("secret_store_words"), SplitWords(name)),
		serverStoresSecrets: containsAnyWord(getWords("secret_store_words"), SplitWords(server)),
		program:             cmp.Or(command, program),
		nameCache:           map[string]nameClass{},
	}
}

func (t ToolClassifier) classifyArgumentName(name string) nameClass {
	const maxCacheSize = 10_000
	name = name[:min(len(name), maxNameBytes)]
	r, isCached := t.nameCache[name]
	if isCached {
		return r
	}
	r = nameClass{IsCredentialName(name), getLastNameWord(name)}
	if t.nameCache != nil && len(t.nameCache) < maxCacheSize {
		t.nameCache[name] = r
	}
	return r
}

// getLastNameWord returns the last word of name, ignoring an encoding suffix.
func getLastNameWord(name string) string {
	words := SplitWords(strings.TrimSuffix(name, "64"))
	last := getWordAt(words, len(words)-1)
	if containsWord(encodings, last) || containsWord(encodings, last+"64") {
		return getWordAt(words, len(words)-2)
	}
	return last
}

// IsSensitiveArgument reports whether a member of the tool's input, or of an object inside it, is sensitive.
// Its own name may say so. A plain name such as "value" is sensitive where the tool is about secrets,
// or where a member beside it names one, as in {"name": "DB_PASSWORD", "value": "…"}.
func (t ToolClassifier) IsSensitiveArgument(object map[string]any, name string) bool {
	if _, isBool := object[name].(bool); isBool {
		return false
	}
	r := t.classifyArgumentName(name)
	if r.isCredential {
		return true
	}
	if !containsWord(payloadWords, r.lastWord) {
		return false
	}
	// A server called "vault" may keep notes, so its name counts for less than the tool's.
	serverStoresIt := t.serverStoresSecrets && containsWord(valueWords+" data", r.lastWord)
	return t.storesSecrets || serverStoresIt || t.isLabelledSecret(object)
}

// isLabelledSecret reports whether a member of an object says that the object's value is a secret.
func (t ToolClassifier) isLabelledSecret(object map[string]any) bool {
	const maxMemberCount = 32 // a larger object is a table, and not one value with its label
	if len(object) > maxMemberCount {
		return false
	}
	for name, member := range object {
		word := t.classifyArgumentName(name).lastWord
		if member == true && containsWord("secret sensitive masked", word) {
			return true
		}
		label, _ := member.(string)
		isLabel := containsWord(getWords("argument_label_words"), word) && len(label) <= maxNameBytes
		if isLabel && (label == "SecureString" || t.classifyArgumentName(label).isCredential) {
			return true
		}
	}
	return false
}

// ClassifyElements reports which elements of list are sensitive because of their position, as in ["--password", "…"] and
// ["X-Api-Key", "…"].
func (t ToolClassifier) ClassifyElements(list []any) []bool {
	const maxElementCount = 100
	sensitive := make([]bool, len(list))
	var words []string
	for _, element := range list[:min(len(list), maxElementCount)] {
		word, isText := element.(string)
		if !isText {
			break
		}
		words = append(words, word)
	}
	if len(list) == 2 && len(words) == 2 {
		sensitive[1] = t.isHeader(words[0], words[1])
	}
	isFlag := func(word string) bool { return strings.HasPrefix(word, "-") }
	if t.program == "" && !slices.ContainsFunc(words, isFlag) {
		return sensitive
	}
	line, spans := t.buildCommandLine(words)
	found := DetectStrict(line)
	for i, span := range spans {
		// An item that shows its credential by itself is masked like any text, which leaves the rest of it readable.
		if slices.ContainsFunc(found, span.overlaps) && !ContainsCredential(words[i]) {
			sensitive[i] = true
		}
	}
	return sensitive
}

// buildCommandLine joins the program and words into a command line, and returns the span of each word.
func (t ToolClassifier) buildCommandLine(words []string) (line string, spans []Span) {
	const maxBytes = 1024
	line = t.program[:min(len(t.program), maxBytes)]
	for _, word := range words {
		word = word[:min(len(word), maxBytes)]
		if strings.Contains(word, " ") {
			word = "'" + word + "'"
		}
		line += " " + word
		spans = append(spans, Span{len(line) - len(word), len(line)})
	}
	return line, spans
}

// isHeader distinguishes a credential's name and value from a list of two names.
func (t ToolClassifier) isHeader(name, value string) bool {
	isName := strings.Trim(foldASCII(value), "abcdefghijklmnopqrstuvwxyz_-") == ""
	return len(name) <= maxNameBytes && !isName && t.classifyArgumentName(name).isCredential
}

// ListSensitiveValues returns the values of the tool's sensitive arguments, at any depth.
func (t ToolClassifier) ListSensitiveValues(input any) (values []any) {
	switch input := input.(type) {
	case map[string]any:
		for name, member := range input {
			if t.IsSensitiveArgument(input, name) {
				values = append(values, listSecretParts(member)...)
			} else {
				values = append(values, t.ListSensitiveValues(member)...)
			}
		}
	case []any:
		for i, sensitive := range t.ClassifyElements(input) {
			if sensitive {
				values = append(values, input[i])
			} else {
				values = append(values, t.ListSensitiveValues(input[i])...)
			}
		}
	}
	return values
}

// listSecretParts returns the members of a sensitive value, without connection settings. Masking "bearer" or "5432" for the
// rest of the session would hide evidence, and protect nothing.
func listSecretParts(value any) (parts []any) {
	object, isObject := value.(map[string]any)
	if !isObject {
		return []any{value}
	}
	for name, member := range object {
		if !containsWord(getWords("connection_settings"), foldASCII(name)) {
			parts = append(parts, listSecretParts(member)...)
		}
	}
	return parts
}

// MaskSensitiveValues replaces, at any depth of the tool's input, the members that are sensitive or hold a
// credential. It returns their values.
func (t ToolClassifier) MaskSensitiveValues(input any) (removed []any) {
	switch input := input.(type) {
	case map[string]any:
		original := maps.Clone(input) // a member's sensitivity depends on its siblings
		for name, member := range original {
			if t.IsSensitiveArgument(original, name) || ContainsCredential(member) {
				removed = append(removed, member)
				input[name] = newMaskedValue(member)
			} else {
				removed = append(removed, t.MaskSensitiveValues(member)...)
			}
		}
	case []any:
		for i, sensitive := range t.ClassifyElements(input) {
			if sensitive || ContainsCredential(input[i]) {
				removed = append(removed, input[i])
				input[i] = newMaskedValue(input[i])
			} else {
				removed = append(removed, t.MaskSensitiveValues(input[i])...)
			}
		}
	}
	return removed
}

// newMaskedValue keeps the names in an object, by which a saved answer can leave its members free.
func newMaskedValue(value any) any {
	object, isObject := value.(map[string]any)
	if !isObject {
		return MaskMarker
	}
	masked := map[string]any{}
	for name, member := range object {
		masked[MaskStrict(name)] = newMaskedValue(member)
	}
	return masked
}

// ContainsCredential reports whether a value is text with something in it that is certainly a credential.
func ContainsCredential(value any) bool {
	text, isText := value.(string)
	return isText && MaskStrict(text) != text
}
