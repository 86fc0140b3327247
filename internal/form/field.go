package form

import (
	"math"
	"slices"
	"strings"

	"github.com/tidwall/gjson"
)

func parseField(name string, schema gjson.Result) Field {
	f := Field{Name: name}
	if schema.IsObject() {
		f.Type = Type(schema.Get("type").Str)
		for keyword, value := range schema.ForEach {
			isSupported := f.setKeyword(keyword.Str, value)
			if !isSupported {
				f.unsupportedKeyword = keyword.Str
			}
		}
		f.setLabels(schema.Get("enumNames"))
	}
	switch {
	case !slices.Contains([]Type{String, Number, Integer, Boolean, Array}, f.Type):
		f.unsupportedKeyword = "type"
	case f.Type == Array && f.Options == nil:
		f.unsupportedKeyword = "items"
	}
	return f
}

// setKeyword stores one keyword and reports whether Validate can check it.
func (f *Field) setKeyword(keyword string, value gjson.Result) bool {
	switch keyword {
	case "type":
		return Type(value.Str) == f.Type
	case "title":
		f.Title = value.Str
	case "description":
		f.Description = value.Str
	case "default":
		f.setDefault(value)
	case "enumNames", "uniqueItems": // labels are read last, and items are always unique
	case "writeOnly":
		f.Sensitive = f.Sensitive || value.Bool()
	case "format":
		f.Format = value.Str
		f.Sensitive = f.Sensitive || f.Format == "password"
		return f.Type == String && getFormatValidator(f.Format) != nil
	case "enum", "oneOf", "anyOf":
		return f.Type == String && f.setOptions(keyword, value)
	case "items":
		return f.Type == Array && f.setItems(value)
	case "minLength", "maxLength":
		return f.Type == String && f.setBound(keyword, value)
	case "minItems", "maxItems":
		return f.Type == Array && f.setBound(keyword, value)
	case "minimum", "maximum":
		return (f.Type == Number || f.Type == Integer) && f.setBound(keyword, value)
	default:
		return isAnnotation(keyword)
	}
	return true
}

// setDefault does not decode a nested value, which no field can take and whose depth is unbounded.
func (f *Field) setDefault(value gjson.Result) {
	switch first := value.Get("0"); {
	case value.IsObject():
		f.hasNestedDefault = f.hasNestedDefault || len(value.Map()) > 0
	case value.IsArray() && (first.IsArray() || first.IsObject()):
		f.hasNestedDefault = true
	default:
		f.Default = value.Value()
	}
}

func (f *Field) setBound(keyword string, value gjson.Result) bool {
	if value.Type != gjson.Number || math.IsInf(value.Num, 0) {
		return false
	}
	bound := value.Num
	if strings.HasPrefix(keyword, "min") {
		f.Min = &bound
	} else {
		f.Max = &bound
	}
	return true
}

func (f *Field) setItems(items gjson.Result) bool {
	if !items.IsObject() {
		return false
	}
	for keyword, value := range items.ForEach {
		var ok bool
		switch keyword.Str {
		case "type":
			ok = Type(value.Str) == String
		case "enum", "oneOf", "anyOf":
			ok = f.setOptions(keyword.Str, value)
		default:
			ok = keyword.Str == "enumNames" || isAnnotation(keyword.Str)
		}
		if !ok {
			return false
		}
	}
	f.setLabels(items.Get("enumNames"))
	return true
}

func (f *Field) setOptions(keyword string, list gjson.Result) bool {
	if f.Options != nil || !list.IsArray() {
		return false
	}
	f.Options = []Option{}
	seen := map[string]bool{}
	for _, item := range list.ForEach {
		option := Option{Value: item.Str}
		ok := item.Type == gjson.String
		if keyword != "enum" {
			option, ok = parseTitledOption(item)
		}
		if !ok || keyword == "oneOf" && seen[option.Value] { // a value listed twice fails oneOf
			return false
		}
		seen[option.Value] = true
		f.Options = append(f.Options, option)
	}
	return true
}

// parseTitledOption reads an option written as {"const": value, "title": label}.
func parseTitledOption(item gjson.Result) (option Option, ok bool) {
	for keyword, value := range item.ForEach {
		switch {
		case keyword.Str == "const":
			option.Value = value.Str
			ok = value.Type == gjson.String
		case keyword.Str == "title":
			option.Label = value.Str
		case keyword.Str == "type" && Type(value.Str) == String, isAnnotation(keyword.Str):
		default:
			return option, false
		}
	}
	return option, ok
}

// setLabels applies enumNames, unless their number makes it ambiguous which belongs to which value.
func (f *Field) setLabels(names gjson.Result) {
	if labels, ok := parseStringList(names); ok && len(labels) == len(f.Options) {
		for i, label := range labels {
			f.Options[i].Label = label
		}
	}
}

// IsSupported reports whether Validate can check every keyword of the field.
func (f *Field) IsSupported() bool { return f.unsupportedKeyword == "" }
