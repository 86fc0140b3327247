package settings

import (
	"slices"

	"github.com/tailscale/hujson"
	"github.com/tidwall/gjson"
)

// castValue returns value as a T, or the zero T.
func castValue[T hujson.ValueTrimmed](value *hujson.Value) (typed T) {
	if value != nil {
		typed, _ = value.Value.(T)
	}
	return typed
}

func getName(member hujson.ObjectMember) string {
	return castValue[hujson.Literal](&member.Name).String()
}

// getMember returns the value of name, or nil. Of two, the last counts, as in JavaScript.
func getMember(object *hujson.Object, name string) (value *hujson.Value) {
	for i := 0; object != nil && i < len(object.Members); i++ {
		if getName(object.Members[i]) == name {
			value = &object.Members[i].Value
		}
	}
	return value
}

func getValue(object *hujson.Object, name string) gjson.Result {
	if value := getMember(object, name); value != nil {
		return gjson.ParseBytes(value.Pack())
	}
	return gjson.Result{}
}

func getElements(value *hujson.Value) []hujson.Value {
	if array := castValue[*hujson.Array](value); array != nil {
		return array.Elements
	}
	return nil
}

// setMember gives name a value. A new member is spaced like the last one.
func setMember(object *hujson.Object, name string, value hujson.ValueTrimmed) {
	if existing := getMember(object, name); existing != nil {
		existing.Value = value
		return
	}
	added := hujson.ObjectMember{Name: hujson.Value{Value: hujson.String(name)}, Value: hujson.Value{Value: value}}
	if count := len(object.Members); count > 0 {
		added.Name.BeforeExtra = object.Members[count-1].Name.BeforeExtra
		added.Value.BeforeExtra = object.Members[count-1].Value.BeforeExtra
	}
	object.Members = append(object.Members, added)
}

func deleteMembers(object *hujson.Object, names ...string) {
	object.Members = slices.DeleteFunc(object.Members, func(m hujson.ObjectMember) bool { return slices.Contains(names, getName(m)) })
	if count := len(object.Members); count > 0 {
		object.Members[count-1].Value.AfterExtra = nil // or it would be written with a trailing comma
	}
}

// deleteUniqueMember keeps a name that occurs twice, as the overridden member would otherwise take effect or be lost.
func deleteUniqueMember(object *hujson.Object, name string) (isEmpty bool) {
	first := slices.IndexFunc(object.Members, func(m hujson.ObjectMember) bool { return getName(m) == name })
	if &object.Members[first].Value == getMember(object, name) {
		deleteMembers(object, name)
	}
	if len(object.Members) == 0 {
		object.AfterExtra = nil
	}
	return len(object.Members) == 0
}

func deleteElement(list *hujson.Value, element *hujson.Object) (isEmpty bool) {
	array := castValue[*hujson.Array](list)
	array.Elements = slices.DeleteFunc(array.Elements, func(e hujson.Value) bool { return castValue[*hujson.Object](&e) == element })
	if len(array.Elements) == 0 {
		array.AfterExtra = nil
		return true
	}
	array.Elements[len(array.Elements)-1].AfterExtra = nil // or it would be written with a trailing comma
	return false
}
