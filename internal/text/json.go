package text

import (
	"cmp"
	"encoding"
	"encoding/json"
	"encoding/json/jsontext"
	"fmt"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"unicode/utf16"
	"unicode/utf8"
)

// EncodeJSON encodes v as encoding/json does, on one line that is safe to print.
func EncodeJSON(v any) (string, error) {
	var e jsonEncoder
	e.writeValue(reflect.ValueOf(v))
	return EscapeJSON(string(e.output)), e.err
}

// A jsonEncoder walks structs and containers itself, and leaves all other values to encoding/json. That library first
// analyses the type of every field, set or not, which in a process that writes one record costs a tenth of the run time.
type jsonEncoder struct {
	output []byte
	err    error
}

func (e *jsonEncoder) writeValue(value reflect.Value) {
	switch kind := value.Kind(); {
	case kind == reflect.Invalid, (kind == reflect.Slice || kind == reflect.Map) && value.IsNil():
		e.output = append(e.output, "null"...)
	case kind == reflect.Pointer, kind == reflect.Interface:
		e.writeValue(value.Elem())
	case kind == reflect.String && value.Type() != reflect.TypeFor[json.Number]():
		e.writeString(value.String())
	case kind == reflect.Bool:
		e.output = strconv.AppendBool(e.output, value.Bool())
	case value.CanInt():
		e.output = strconv.AppendInt(e.output, value.Int(), 10)
	case kind == reflect.Slice:
		e.output = append(e.output, '[')
		for i := range value.Len() {
			e.writeSeparator()
			e.writeValue(value.Index(i))
		}
		e.output = append(e.output, ']')
	case kind == reflect.Map:
		e.output = append(e.output, '{')
		e.writeMapMembers(value)
		e.output = append(e.output, '}')
	case kind == reflect.Struct:
		e.writeStruct(value)
	default:
		encoded, err := json.Marshal(value.Interface())
		e.output = append(e.output, encoded...)
		e.err = cmp.Or(e.err, err)
	}
}

func (e *jsonEncoder) writeStruct(value reflect.Value) {
	if marshaler, isText := value.Interface().(encoding.TextMarshaler); isText {
		encoded, err := marshaler.MarshalText()
		e.writeString(string(encoded))
		e.err = cmp.Or(e.err, err)
		return
	}
	e.output = append(e.output, '{')
	e.writeStructMembers(value)
	e.output = append(e.output, '}')
}

func (e *jsonEncoder) writeMapMembers(value reflect.Value) {
	keys := value.MapKeys()
	slices.SortFunc(keys, func(a, b reflect.Value) int { return strings.Compare(a.String(), b.String()) })
	for _, key := range keys {
		e.writeMember(key.String(), value.MapIndex(key))
	}
}

func (e *jsonEncoder) writeStructMembers(value reflect.Value) {
	for field, member := range value.Fields() {
		name, option, _ := strings.Cut(field.Tag.Get("json"), ",")
		isEmpty := member.IsZero() || (member.Kind() == reflect.Slice || member.Kind() == reflect.Map) && member.Len() == 0
		switch {
		case !field.IsExported(), name == "-":
		case option == "omitzero" && member.IsZero(), option == "omitempty" && isEmpty:
		case field.Anonymous:
			e.writeStructMembers(member)
		default:
			e.writeMember(cmp.Or(name, field.Name), member)
		}
	}
}

func (e *jsonEncoder) writeMember(name string, value reflect.Value) {
	e.writeSeparator()
	e.writeString(name)
	e.output = append(e.output, ':')
	e.writeValue(value)
}

func (e *jsonEncoder) writeSeparator() {
	if last := e.output[len(e.output)-1]; last != '[' && last != '{' {
		e.output = append(e.output, ',')
	}
}

func (e *jsonEncoder) writeString(s string) {
	e.output, _ = jsontext.AppendQuote(e.output, s) // invalid UTF-8 is replaced
}

// EscapeJSON escapes what is not printable in compact JSON. The value that it encodes stays the same.
func EscapeJSON(compact string) string { return EscapeFunc(compact, formatJSONEscape) }

func formatJSONEscape(r rune) string {
	if high, low := utf16.EncodeRune(r); high != utf8.RuneError {
		return fmt.Sprintf(`\u%04x\u%04x`, high, low)
	}
	return fmt.Sprintf(`\u%04x`, r)
}
