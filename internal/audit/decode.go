package audit

import (
	"fmt"
	"reflect"
	"slices"
	"strings"
	"sync"

	"github.com/tidwall/gjson"
)

// Decode returns the record, without the top-level keys in omittedKeys. With an error, it has the valid fields.
// It uses gjson, whose strings share the line's memory: encoding/json/v2 takes over twice as long.
func (l Line) Decode(omittedKeys ...string) (*Record, error) {
	r := &Record{}
	if !assignJSON(reflect.ValueOf(r).Elem(), gjson.Parse(l.Text), omittedKeys...) || r.Seq == 0 {
		return r, fmt.Errorf("%s: the record has no seq, or a field of the wrong type; run `elicit-hook verify`", l.FormatLocation())
	}
	return r, nil
}

// getFieldIndexes returns the index of each field by its JSON name, for every struct type in a record.
var getFieldIndexes = sync.OnceValue(func() map[reflect.Type]map[string]int {
	indexes := map[reflect.Type]map[string]int{}
	var addType func(reflect.Type)
	addType = func(t reflect.Type) {
		switch t.Kind() {
		case reflect.Pointer, reflect.Slice:
			addType(t.Elem())
		case reflect.Struct:
			indexes[t] = map[string]int{}
			for field := range t.Fields() {
				name, _, _ := strings.Cut(field.Tag.Get("json"), ",")
				indexes[t][name] = field.Index[0]
				addType(field.Type)
			}
		}
	}
	addType(reflect.TypeFor[Record]())
	return indexes
})

// assignJSON stores value in target, and reports whether all types matched. It skips unknown and omitted keys.
func assignJSON(target reflect.Value, value gjson.Result, omittedKeys ...string) bool {
	isValid := true
	switch kind := target.Kind(); {
	case value.Type == gjson.Null:
	case kind == reflect.String && value.Type == gjson.String:
		target.SetString(value.Str)
	case kind == reflect.Bool && value.IsBool():
		target.SetBool(value.Bool())
	case target.CanInt() && value.Type == gjson.Number:
		target.SetInt(value.Int())
	case target.CanFloat() && value.Type == gjson.Number:
		target.SetFloat(value.Num)
	case kind == reflect.Interface, kind == reflect.Map && value.IsObject():
		target.Set(reflect.ValueOf(value.Value()))
	case kind == reflect.Pointer:
		target.Set(reflect.New(target.Type().Elem()))
		return assignJSON(target.Elem(), value)
	case kind == reflect.Slice && value.IsArray():
		target.Set(reflect.MakeSlice(target.Type(), 0, 0))
		for _, item := range value.ForEach {
			target.Grow(1)
			target.SetLen(target.Len() + 1)
			isValid = assignJSON(target.Index(target.Len()-1), item) && isValid
		}
	case kind == reflect.Struct && value.IsObject():
		indexes := getFieldIndexes()[target.Type()]
		for key, member := range value.ForEach {
			if i, isKnown := indexes[key.Str]; isKnown && !slices.Contains(omittedKeys, key.Str) {
				isValid = assignJSON(target.Field(i), member) && isValid
			}
		}
	default:
		return false
	}
	return isValid
}
