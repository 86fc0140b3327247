package rules

import (
	"maps"
	"reflect"
	"slices"
	"unsafe"

	"github.com/itchyny/gojq"

	"elicit-hook/internal/secret"
	"elicit-hook/internal/text"
	"elicit-hook/rules/internal/jqsyntax"
)

// The variable that holds the readTracker of a run, and the functions that instrumented code calls with it.
const (
	trackerVariable = "$__tracker"

	trackRead       = "%read"
	trackHas        = "%has"
	trackContains   = "%contains"
	trackUse        = "%use"
	trackIteration  = "%iteration"
	trackSort       = "%sort"
	trackComparison = "%comparison"
)

// AbsentError says that an expression depends on a value that is absent, or of another type than
// the one that it is compared with. It quotes no value.
type AbsentError struct{ description string }

func (e *AbsentError) Error() string { return e.description }

// readSet is what one run of an expression depended on.
type readSet struct {
	// absent is the first absent value or comparison across types.
	absent *AbsentError
	// unknownKeys are the keys of the input that were read although their values are not known.
	unknownKeys []string
	// usesWholeInput is set if the input went to a function or an operator, as in tojson.
	usesWholeInput bool
	// readsPlaceholder is set if the result may depend on a value that the request's Redaction lacks.
	readsPlaceholder bool
}

// A readTracker collects the reads of one run.
type readTracker struct {
	readSet
	subject    *Subject
	input, env unsafe.Pointer
	envNames   []string
	// paths has the path of each object and array that was reached, by its address. That of the input is "".
	paths map[unsafe.Pointer]string
	// hasTestedNoCall is set once the expression has found that no call is open, as with ".tool == null".
	hasTestedNoCall bool
}

func newReadTracker(s *Subject, input map[string]any, scope Scope) *readTracker {
	t := &readTracker{subject: s, input: getAddress(input), env: getAddress(scope.Env), envNames: scope.envNames}
	t.paths = map[unsafe.Pointer]string{t.input: "", t.env: "$ENV", getAddress(scope.Match): "$match"}
	delete(t.paths, nil)
	return t
}

func listTrackerFunctions() []gojq.CompilerOption {
	define := func(name string, arity int, track func(t *readTracker, input any, args []any)) gojq.CompilerOption {
		return gojq.WithFunction(name, arity+1, arity+1, func(input any, args []any) any {
			track(args[0].(*readTracker), input, args[1:])
			return input
		})
	}
	return []gojq.CompilerOption{
		define(trackRead, 3, func(t *readTracker, input any, args []any) {
			tolerance, _ := gojq.ToInt(args[2])
			t.recordRead(input, args[0], args[1].(string), absenceTolerance(tolerance))
		}),
		define(trackHas, 1, func(t *readTracker, input any, args []any) { t.recordHas(input, args[0]) }),
		define(trackContains, 2, func(t *readTracker, input any, args []any) { t.recordContains(input, args[0], args[1].(string)) }),
		define(trackUse, 0, func(t *readTracker, input any, _ []any) { t.recordUse(input) }),
		define(trackIteration, 0, func(t *readTracker, input any, _ []any) { t.recordIteration(input) }),
		define(trackSort, 0, func(t *readTracker, input any, _ []any) { t.recordSort(input) }),
		gojq.WithFunction(trackComparison, 4, 4, func(_ any, args []any) any {
			args[0].(*readTracker).recordComparison(args[1], args[2], args[3].(string))
			return gojq.Compare(args[1], args[2])
		}),
	}
}

// recordRead follows a list of keys from value. An explicit null counts as absent, as it does for "//".
func (t *readTracker) recordRead(value, keyList any, label string, tolerance absenceTolerance) {
	keys, _ := keyList.([]any)
	path := t.paths[getAddress(value)]
	t.recordPlaceholder(value)
	for _, key := range keys {
		t.recordUnknownKey(value, key, tolerance)
		var isLookup bool
		if value, isLookup = getMember(value, key); !isLookup {
			return
		}
		t.recordPlaceholder(value)
		path = appendKey(path, key, label)
		if address := getAddress(value); address != nil {
			t.paths[address] = path
		}
		isMainConversation := path == "."+agentTypeKey // there, null is the real value
		if value == nil && tolerance == strict && t.absent == nil && !isMainConversation {
			t.absent = &AbsentError{description: t.describeAbsence(path, key)}
		}
	}
}

// describeAbsence says that there is no value at path, which ends with key.
func (t *readTracker) describeAbsence(path string, key any) string {
	description := "reads " + text.EscapeControls(path)
	name, _ := key.(string)
	if call := t.subject.Call; call != nil && path == ".tool.input"+jqsyntax.FormatKey(name) {
		if _, isNull := call.Arguments()[name]; !isNull {
			return description + ", but call " + text.Quote(call.Tool) + " has no argument " + text.Quote(name)
		}
	}
	return description + ", which is absent"
}

func (t *readTracker) recordPlaceholder(value any) {
	t.readsPlaceholder = t.readsPlaceholder || t.subject.Request.Redaction.isPlaceholder(value)
}

func (t *readTracker) recordHas(parent, key any) {
	t.recordUnknownKey(parent, key, strict)
	t.recordPlaceholder(parent)
	// The placeholder of a variable or of a field's default may stand for no member at all.
	if member, _ := getMember(parent, key); member == secret.MaskMarker {
		t.recordPlaceholder(member)
	}
}

// recordUnknownKey records a read of the call or the form while that is not known. A default cannot
// replace those: only ".tool" itself can be tested, and only if no call is open.
func (t *readTracker) recordUnknownKey(parent, key any, tolerance absenceTolerance) {
	name, _ := key.(string)
	switch {
	case parent == nil && t.hasTestedNoCall:
		name = toolKey
	case getAddress(parent) != t.input || t.subject.knowsKey(name):
		return
	case name == toolKey && tolerance != strict && t.subject.hasNoOpenCall:
		t.hasTestedNoCall = true
		return
	case slices.Contains(callKeys, name):
		name = toolKey
	}
	if !slices.Contains(t.unknownKeys, name) {
		t.unknownKeys = append(t.unknownKeys, name)
	}
}

func (t *readTracker) recordUse(value any) {
	t.readsPlaceholder = t.readsPlaceholder || t.subject.Request.Redaction.HasPlaceholder(value)
	t.usesWholeInput = t.usesWholeInput || getAddress(value) == t.input
	if getAddress(value) == t.env {
		for _, name := range t.envNames {
			t.recordRead(value, []any{name}, "", strict)
		}
	}
}

// recordContains records a read of each key that part, the argument of contains, names.
func (t *readTracker) recordContains(value, part any, label string) {
	t.recordUse(value)
	members, _ := part.(map[string]any)
	for _, key := range slices.Sorted(maps.Keys(members)) {
		t.recordRead(value, []any{key}, label, strict)
		member, _ := getMember(value, key)
		t.recordContains(member, members[key], label)
	}
}

func (t *readTracker) recordIteration(value any) {
	t.recordUse(value)
	elements, _ := value.([]any)
	if path, isKnown := t.paths[getAddress(value)]; isKnown {
		path = appendKey(path, nil, "")
		for _, element := range elements {
			if address := getAddress(element); address != nil {
				t.paths[address] = path
			}
		}
	}
}

func (t *readTracker) recordSort(value any) {
	t.readsPlaceholder = t.readsPlaceholder || t.subject.Request.Redaction.HasPlaceholder(value)
	elements, _ := value.([]any)
	for _, element := range elements {
		t.recordComparison(elements[0], element, "")
	}
}

// recordComparison records an ordering across types. name is the path of an operand, or "".
func (t *readTracker) recordComparison(left, right any, name string) {
	leftType, rightType := gojq.TypeOf(left), gojq.TypeOf(right)
	if t.absent == nil && (leftType != rightType || left == nil) {
		description := "compares " + leftType + " with " + rightType
		if name != "" {
			description += " at " + text.EscapeControls(name)
		}
		t.absent = &AbsentError{description: description}
	}
	leftElements, _ := left.([]any)
	rightElements, _ := right.([]any)
	for i := range min(len(leftElements), len(rightElements)) {
		t.recordComparison(leftElements[i], rightElements[i], name)
	}
}

// getAddress identifies an object or an array. It is nil for any other value.
func getAddress(value any) unsafe.Pointer {
	switch value.(type) {
	case map[string]any, []any:
		return reflect.ValueOf(value).UnsafePointer()
	}
	return nil
}

// getMember returns value[key], or nil if there is none. isLookup is false for a slice or a search by an array.
func getMember(value, key any) (member any, isLookup bool) {
	if name, isName := key.(string); isName {
		object, _ := value.(map[string]any)
		return object[name], true
	}
	index, isIndex := gojq.ToInt(key)
	if !isIndex {
		return nil, key == nil
	}
	elements, _ := value.([]any)
	if s, isString := value.(string); isString {
		for _, character := range s {
			elements = append(elements, string(character))
		}
	}
	if index < 0 {
		index += len(elements)
	}
	if index < 0 || index >= len(elements) {
		return nil, true
	}
	return elements[index], true
}

// appendKey extends path as jq writes it. label is the source of a computed key, and is shown in its place.
func appendKey(path string, key any, label string) string {
	const maxPathBytes = 200
	name, isName := key.(string)
	switch {
	case label != "" || key == nil:
		path += "[" + label + "]"
	case isName:
		path += jqsyntax.FormatKey(name)
	default:
		path += "[" + gojq.Preview(key) + "]"
	}
	if path[0] == '[' {
		path = "." + path
	}
	return text.Truncate(path, maxPathBytes)
}
